/* As in C, this file may be included again after NDEBUG changes. */
#include <heddle/intrinsics.h>

#undef assert
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : __hd_fault("assertion failed: " #__VA_ARGS__))
#endif

#if !defined(static_assert) && !defined(__cplusplus)
#define static_assert _Static_assert
#endif
