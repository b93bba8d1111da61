/* Each function has a row of its own in each buffer. */
#include <heddle/kernel.h>
#include <math.h>

#include "functions.h"

#ifdef DOUBLE
typedef double real;
#define F(name) name
#else
typedef float real;
#define F(name) name##f
#endif

/* A bit for each answer. The first five are those of fpclassify. */
#define CLASSES(x)                                                                                           \
    (1 << fpclassify(x) | !!isnan(x) << 5 | !!isinf(x) << 6 | !!isfinite(x) << 7 | !!isnormal(x) << 8 |      \
     !!signbit(x) << 9)
#define ORDERS(x, y)                                                                                         \
    (isless(x, y) | islessequal(x, y) << 1 | isgreater(x, y) << 2 | isgreaterequal(x, y) << 3 |              \
     islessgreater(x, y) << 4 | isunordered(x, y) << 5)

#define EVALUATE(name, arguments, ulps, value, reference)                                                    \
    {                                                                                                        \
        __attribute__((unused)) real x = xs[at], y = ys[at], z = zs[at];                                     \
        __attribute__((unused)) int n;                                                                       \
        out[at] = (real)(value);                                                                             \
        at += hd_global_size().x;                                                                            \
    }

HD_KERNEL void evaluate(real *out, const real *xs, const real *ys, const real *zs) {
    int64_t at = hd_global_id().x;
    FUNCTIONS(EVALUATE) // NOLINT(clang-analyzer-deadcode.DeadStores)
}
