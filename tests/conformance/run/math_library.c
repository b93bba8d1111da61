// Every math function agrees with an identity or a known value, in float and in double, and under a branch.
// run: floats --range 67 wrong=zeros:1 --print wrong
// out: 0
// run: doubles --range 67 wrong=zeros:1 --print wrong
// out: 0
// run: floats --range 67 --fast-math wrong=zeros:1 --print wrong
// out: 0
#include <heddle/kernel.h>
#include <math.h>

// Bit n of the result is set if check n fails for some thread.
#define CHECKS(name, T, f, tolerance)                                                                        \
    HD_KERNEL void name(uint64_t *wrong) {                                                                   \
        int i = hd_global_id().x, exponent, quotient;                                                        \
        if (i % 5 == 3)                                                                                      \
            return;                                                                                          \
        T x = (T)(i + 5) / 80, whole, sine, cosine;                                                          \
        T fraction = frexp##f(x, &exponent), part = modf##f(x + 3, &whole),                                  \
          left = remquo##f(x + 6, 2, &quotient);                                                             \
        sincos##f(x, &sine, &cosine);                                                                        \
        const T pairs[][2] = {                                                                               \
            {asin##f(sin##f(x)), x},                                                                         \
            {cos##f(acos##f(x)), x},                                                                         \
            {atan##f(tan##f(x)), x},                                                                         \
            {atan2##f(sine, cosine), x},                                                                     \
            {asinh##f(sinh##f(x)), x},                                                                       \
            {cosh##f(acosh##f(x + 1)), x + 1},                                                               \
            {atanh##f(tanh##f(x)), x},                                                                       \
            {exp##f(log##f(x)), x},                                                                          \
            {exp2##f(log2##f(x)), x},                                                                        \
            {exp10##f(log10##f(x)), x},                                                                      \
            {expm1##f(log1p##f(x)), x},                                                                      \
            {exp##f(x), pow##f((T)M_E, x)},                                                                  \
            {cbrt##f(x * x * x), x},                                                                         \
            {sqrt##f(x) * rsqrt##f(x), 1},                                                                   \
            {hypot##f(3 * x, 4 * x), 5 * x},                                                                 \
            {erf##f(x) + erfc##f(x), 1},                                                                     \
            {tgamma##f(x + 1), x * tgamma##f(x)},                                                            \
            {lgamma##f(x + 3), log##f(tgamma##f(x + 3))},                                                    \
            {fmod##f(x + 6, 2), x},                                                                          \
            {left, x},                                                                                       \
            {(T)quotient, 3},                                                                                \
            {ldexp##f(fraction, exponent), x},                                                               \
            {logb##f(x), (T)(exponent - 1)},                                                                 \
            {scalbn##f(x, 3), 8 * x},                                                                        \
            {part + whole, x + 3},                                                                           \
            {floor##f(x) + ceil##f(x) + trunc##f(-x), 1},                                                    \
            {round##f((T)i + (T)0.5), (T)(i + 1)},                                                           \
            {rint##f((T)(2 * i) + (T)0.5), (T)(2 * i)},                                                      \
            {(T)lround##f(x + 9), x < (T)0.5 ? 9 : 10},                                                      \
            {fma##f(x, 2, x), 3 * x},                                                                        \
            {fmax##f(x, NAN), x},                                                                            \
            {fmin##f(NAN, x), x},                                                                            \
            {fdim##f(x + 1, 1), x},                                                                          \
            {copysign##f(x, -1), -fabs##f(x)},                                                               \
            {(T)(nextafter##f(x, 1) > x), 1},                                                                \
            {sin##f(x), x - x * x * x / 6 *                                                                  \
                                (1 - x * x / 20 * (1 - x * x / 42 * (1 - x * x / 72 * (1 - x * x / 110))))}, \
        };                                                                                                   \
        for (size_t n = 0; n < sizeof pairs / sizeof *pairs; n++)                                            \
            if (!(fabs##f(pairs[n][0] - pairs[n][1]) <= (tolerance) * fmax##f(1, fabs##f(pairs[n][1]))))     \
                hd_atomic_or(wrong, UINT64_C(1) << n);                                                       \
    }

CHECKS(floats, float, f, 4e-6f)
CHECKS(doubles, double, , 1e-10)
