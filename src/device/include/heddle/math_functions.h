/* The math functions that each target supplies, in float and double. <math.h> declares them from this list,
 * and the compiler recognizes them by it.
 *
 * X(name, result, parameters): T stands for the floating type. */
#ifndef HEDDLE_MATH_FUNCTIONS_H
#define HEDDLE_MATH_FUNCTIONS_H

// clang-format off
#define HD_MATH_FUNCTIONS_(X, T) \
    X(acos, T, (T))          X(acosh, T, (T))        X(asin, T, (T))          X(asinh, T, (T)) \
    X(atan, T, (T))          X(atan2, T, (T, T))     X(atanh, T, (T))         X(cbrt, T, (T)) \
    X(ceil, T, (T))          X(copysign, T, (T, T))  X(cos, T, (T))           X(cosh, T, (T)) \
    X(erf, T, (T))           X(erfc, T, (T))         X(exp, T, (T))           X(exp10, T, (T)) \
    X(exp2, T, (T))          X(expm1, T, (T))        X(fabs, T, (T))          X(floor, T, (T)) \
    X(fma, T, (T, T, T))     X(fmax, T, (T, T))      X(fmin, T, (T, T))       X(fmod, T, (T, T)) \
    X(hypot, T, (T, T))      X(ilogb, int, (T))      X(ldexp, T, (T, int))    X(lgamma, T, (T)) \
    X(log, T, (T))           X(log10, T, (T))        X(log1p, T, (T))         X(log2, T, (T)) \
    X(logb, T, (T))          X(nearbyint, T, (T))    X(nextafter, T, (T, T))  X(pow, T, (T, T)) \
    X(remainder, T, (T, T))  X(rint, T, (T))         X(round, T, (T))         X(rsqrt, T, (T)) \
    X(sin, T, (T))           X(sinh, T, (T))         X(sqrt, T, (T))          X(tan, T, (T)) \
    X(tanh, T, (T))          X(tgamma, T, (T))       X(trunc, T, (T))
// clang-format on

#endif
