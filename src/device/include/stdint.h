/* Clang's <stdint.h>, but for the fast types of 16 and 32 bits. The host's C library makes those 64 bits
 * wide, and a struct that holds one must have the same layout on both sides. */
#ifndef HEDDLE_STDINT_H
#define HEDDLE_STDINT_H

#define int_fast16_t hd_narrow_int_fast16_
#define uint_fast16_t hd_narrow_uint_fast16_
#define int_fast32_t hd_narrow_int_fast32_
#define uint_fast32_t hd_narrow_uint_fast32_
#include_next <stdint.h>
#undef int_fast16_t
#undef uint_fast16_t
#undef int_fast32_t
#undef uint_fast32_t

typedef int64_t int_fast16_t, int_fast32_t;
typedef uint64_t uint_fast16_t, uint_fast32_t;

#undef INT_FAST16_MIN
#undef INT_FAST16_MAX
#undef UINT_FAST16_MAX
#undef INT_FAST32_MIN
#undef INT_FAST32_MAX
#undef UINT_FAST32_MAX
#define INT_FAST16_MIN INT64_MIN
#define INT_FAST16_MAX INT64_MAX
#define UINT_FAST16_MAX UINT64_MAX
#define INT_FAST32_MIN INT64_MIN
#define INT_FAST32_MAX INT64_MAX
#define UINT_FAST32_MAX UINT64_MAX

#endif
