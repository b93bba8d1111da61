#ifndef HEDDLE_STDLIB_H
#define HEDDLE_STDLIB_H

#include <heddle/intrinsics.h>

#define HD_DECLARE_INTEGER_MATH_(prefix, T)                                                                  \
    typedef struct {                                                                                         \
        T quot, rem;                                                                                         \
    } prefix##div_t;                                                                                         \
    HD_INLINE_ prefix##div_t prefix##div(T dividend, T divisor) {                                            \
        return (prefix##div_t){dividend / divisor, dividend % divisor};                                      \
    }                                                                                                        \
    HD_INLINE_ T prefix##abs(T value) {                                                                      \
        return __builtin_##prefix##abs(value);                                                               \
    }

HD_DECLARE_INTEGER_MATH_(, int)
HD_DECLARE_INTEGER_MATH_(l, long)
HD_DECLARE_INTEGER_MATH_(ll, long long)

/* Ends the calling thread, like a failed assert. */
HD_INLINE_ _Noreturn void abort(void) {
    __hd_fault("abort() was called");
}

/* Kernels have no heap. These are declared so that a header which the host shares still compiles, and so
 * that a kernel which reaches one is refused with its call chain. */
void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *block, size_t size);
void free(void *block);

#endif
