/* C11's <math.h> without long double or errno, with rsqrt, exp10 and sincos added. */
#ifndef HEDDLE_MATH_H
#define HEDDLE_MATH_H

#include <heddle/intrinsics.h>
#include <heddle/math_functions.h>

typedef float float_t;
typedef double double_t;

#define HUGE_VAL __builtin_huge_val()
#define HUGE_VALF __builtin_huge_valf()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401

#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#define FP_ILOGB0 (-__INT_MAX__ - 1)
#define FP_ILOGBNAN (-__INT_MAX__ - 1)

#define fpclassify(x) __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf(x)
#define isnan(x) __builtin_isnan(x)
#define isnormal(x) __builtin_isnormal(x)
#define signbit(x) __builtin_signbit(x)
#define isgreater(x, y) __builtin_isgreater(x, y)
#define isgreaterequal(x, y) __builtin_isgreaterequal(x, y)
#define isless(x, y) __builtin_isless(x, y)
#define islessequal(x, y) __builtin_islessequal(x, y)
#define islessgreater(x, y) __builtin_islessgreater(x, y)
#define isunordered(x, y) __builtin_isunordered(x, y)

#define HD_DECLARE_FLOAT_(name, result, parameters) result name##f parameters;
#define HD_DECLARE_DOUBLE_(name, result, parameters) result name parameters;
HD_MATH_FUNCTIONS_(HD_DECLARE_FLOAT_, float)
HD_MATH_FUNCTIONS_(HD_DECLARE_DOUBLE_, double)

/* The rest follows from those, the same way on every target. */
#define HD_DERIVE_MATH_(T, f)                                                                                \
    HD_INLINE_ T fdim##f(T x, T y) {                                                                         \
        return x <= y ? 0 : x - y;                                                                           \
    }                                                                                                        \
    HD_INLINE_ T frexp##f(T x, int *exponent) {                                                              \
        *exponent = x != 0 && isfinite(x) ? ilogb##f(x) + 1 : 0;                                             \
        return ldexp##f(x, -*exponent);                                                                      \
    }                                                                                                        \
    HD_INLINE_ long long llrint##f(T x) {                                                                    \
        return (long long)rint##f(x);                                                                        \
    }                                                                                                        \
    HD_INLINE_ long long llround##f(T x) {                                                                   \
        return (long long)round##f(x);                                                                       \
    }                                                                                                        \
    HD_INLINE_ long lrint##f(T x) {                                                                          \
        return (long)rint##f(x);                                                                             \
    }                                                                                                        \
    HD_INLINE_ long lround##f(T x) {                                                                         \
        return (long)round##f(x);                                                                            \
    }                                                                                                        \
    HD_INLINE_ T modf##f(T x, T *whole) {                                                                    \
        *whole = trunc##f(x);                                                                                \
        return copysign##f(isinf(x) ? 0 : x - *whole, x);                                                    \
    }                                                                                                        \
    HD_INLINE_ T nan##f(const char *payload) {                                                               \
        (void)payload;                                                                                       \
        return NAN;                                                                                          \
    }                                                                                                        \
    HD_INLINE_ T remquo##f(T x, T y, int *quotient) {                                                        \
        const T result = remainder##f(x, y), step = fabs##f(y);                                              \
        const T low = fmod##f(fabs##f(x), 8 * step), left = signbit(x) ? -result : result;                   \
        const int count = isnan(result) ? 0 : (int)rint##f(low / step - left / step);                        \
        *quotient = signbit(x) == signbit(y) ? count : -count;                                               \
        return result;                                                                                       \
    }                                                                                                        \
    HD_INLINE_ T scalbn##f(T x, int exponent) {                                                              \
        return ldexp##f(x, exponent);                                                                        \
    }                                                                                                        \
    HD_INLINE_ T scalbln##f(T x, long exponent) {                                                            \
        return ldexp##f(x, exponent < -9999 ? -9999 : exponent > 9999 ? 9999 : (int)exponent);               \
    }                                                                                                        \
    HD_INLINE_ void sincos##f(T x, T *sine, T *cosine) {                                                     \
        *sine = sin##f(x);                                                                                   \
        *cosine = cos##f(x);                                                                                 \
    }

HD_DERIVE_MATH_(float, f)
HD_DERIVE_MATH_(double, )

#endif
