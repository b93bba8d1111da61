/* Every function of the kernels' <math.h>, for both the kernel and its judge.
 *
 * X(name, arguments, ulps, value, reference): the kernel computes `value` from x, y and z, where F(name) is
 * the function for their type. `reference` sets r by MPFR, and gives 0 if that is exact. The bounds are those
 * of OpenCL's full profile, and at least 4 for a transcendental function; 0 means correctly rounded. OpenCL
 * has none for lgamma. */
#ifndef HD_TESTS_MATH_FUNCTIONS_H
#define HD_TESTS_MATH_FUNCTIONS_H

#define OF_ONE(X, name, arguments, ulps, mpfr) X(name, arguments, ulps, F(name)(x), mpfr(r, x, MPFR_RNDZ))
#define OF_TWO(X, name, arguments, ulps, mpfr)                                                               \
    X(name, arguments, ulps, F(name)(x, y), mpfr(r, x, y, MPFR_RNDZ))
#define SCALING(X, name, Integer)                                                                            \
    X(name, ANY_AND_INTEGER, 0, F(name)(x, (Integer)y),                                                      \
      mpfr_mul_2si(r, x, mpfr_get_si(y, MPFR_RNDZ), MPFR_RNDZ))

// clang-format off
#define FUNCTIONS(X) \
    OF_ONE(X, acos,      ANY,        4,  mpfr_acos) \
    OF_ONE(X, acosh,     ANY,        4,  mpfr_acosh) \
    OF_ONE(X, asin,      ANY,        4,  mpfr_asin) \
    OF_ONE(X, asinh,     ANY,        4,  mpfr_asinh) \
    OF_ONE(X, atan,      ANY,        5,  mpfr_atan) \
    OF_TWO(X, atan2,     ANY_TWO,    6,  mpfr_atan2) \
    OF_ONE(X, atanh,     ANY,        5,  mpfr_atanh) \
    OF_ONE(X, cbrt,      ANY,        2,  mpfr_cbrt) \
    OF_ONE(X, cos,       ANGLE,      4,  mpfr_cos) \
    OF_ONE(X, cosh,      ANY,        4,  mpfr_cosh) \
    OF_ONE(X, erf,       ANY,        16, mpfr_erf) \
    OF_ONE(X, erfc,      ANY,        16, mpfr_erfc) \
    OF_ONE(X, exp,       ANY,        4,  mpfr_exp) \
    OF_ONE(X, exp10,     ANY,        4,  mpfr_exp10) \
    OF_ONE(X, exp2,      ANY,        4,  mpfr_exp2) \
    OF_ONE(X, expm1,     ANY,        4,  mpfr_expm1) \
    OF_TWO(X, hypot,     ANY_TWO,    4,  mpfr_hypot) \
    X(lgamma,            ANY,        32, F(lgamma)(x), mpfr_lgamma(r, &(int){0}, x, MPFR_RNDZ)) \
    OF_ONE(X, log,       ANY,        4,  mpfr_log) \
    OF_ONE(X, log10,     ANY,        4,  mpfr_log10) \
    OF_ONE(X, log1p,     ANY,        4,  mpfr_log1p) \
    OF_ONE(X, log2,      ANY,        4,  mpfr_log2) \
    OF_TWO(X, pow,       POWER,      16, mpfr_pow) \
    X(rsqrt,             ANY,        2,  F(rsqrt)(x), exact_rsqrt(r, x)) \
    OF_ONE(X, sin,       ANGLE,      4,  mpfr_sin) \
    X(sincos_cosine,     ANGLE,      4,  (F(sincos)(x, &y, &z), z), mpfr_cos(r, x, MPFR_RNDZ)) \
    X(sincos_sine,       ANGLE,      4,  (F(sincos)(x, &y, &z), y), mpfr_sin(r, x, MPFR_RNDZ)) \
    OF_ONE(X, sinh,      ANY,        4,  mpfr_sinh) \
    OF_ONE(X, tan,       ANGLE,      5,  mpfr_tan) \
    OF_ONE(X, tanh,      ANY,        5,  mpfr_tanh) \
    OF_ONE(X, tgamma,    ANY,        16, mpfr_gamma) \
    OF_ONE(X, ceil,      ANY,        0,  mpfr_rint_ceil) \
    OF_TWO(X, copysign,  ANY_TWO,    0,  mpfr_copysign) \
    X(division,          ANY_TWO,    0,  x / y, mpfr_div(r, x, y, MPFR_RNDZ)) \
    OF_ONE(X, fabs,      ANY,        0,  mpfr_abs) \
    OF_TWO(X, fdim,      ANY_TWO,    0,  mpfr_dim) \
    OF_ONE(X, floor,     ANY,        0,  mpfr_rint_floor) \
    X(fma,               ANY_THREE,  0,  F(fma)(x, y, z), mpfr_fma(r, x, y, z, MPFR_RNDZ)) \
    OF_TWO(X, fmax,      COMPARED,   0,  mpfr_max) \
    OF_TWO(X, fmin,      COMPARED,   0,  mpfr_min) \
    OF_TWO(X, fmod,      ANY_TWO,    0,  mpfr_fmod) \
    X(fpclassify,        ANY,        0,  CLASSES(x), exact_classes(r, x, real)) \
    X(frexp,             ANY,        0,  F(frexp)(x, &n), mpfr_mul_2si(r, x, -exponent_of(x), MPFR_RNDZ)) \
    X(frexp_exponent,    ANY,        0,  (F(frexp)(x, &n), n), mpfr_set_si(r, exponent_of(x), MPFR_RNDZ)) \
    X(ilogb,             ANY,        0,  F(ilogb)(x), exact_ilogb(r, x)) \
    X(isless,            ANY_TWO,    0,  ORDERS(x, y), exact_orders(r, x, y)) \
    SCALING(X, ldexp, int) \
    X(llrint,            FITS_LONG,  0,  F(llrint)(x), exact_long(r, x, mpfr_rint_roundeven)) \
    X(llround,           FITS_LONG,  0,  F(llround)(x), exact_long(r, x, mpfr_rint_round)) \
    X(logb,              ANY,        0,  F(logb)(x), exact_logb(r, x)) \
    X(lrint,             FITS_LONG,  0,  F(lrint)(x), exact_long(r, x, mpfr_rint_roundeven)) \
    X(lround,            FITS_LONG,  0,  F(lround)(x), exact_long(r, x, mpfr_rint_round)) \
    X(modf,              ANY,        0,  F(modf)(x, &y), exact_fraction(r, x)) \
    X(modf_whole,        ANY,        0,  (F(modf)(x, &y), y), mpfr_rint_trunc(r, x, MPFR_RNDZ)) \
    X(nan,               ANY,        0,  F(nan)(""), (mpfr_set_nan(r), 0)) \
    OF_ONE(X, nearbyint, ANY,        0,  mpfr_rint_roundeven) \
    X(nextafter,         ANY_TWO,    0,  F(nextafter)(x, y), exact_next(r, x, y, real)) \
    OF_TWO(X, remainder, ANY_TWO,    0,  mpfr_remainder) \
    X(remquo,            ANY_TWO,    0,  F(remquo)(x, y, &n), mpfr_remainder(r, x, y, MPFR_RNDZ)) \
    X(remquo_quotient,   ANY_TWO,    0,  (F(remquo)(x, y, &n), n % 8), exact_quotient(r, x, y)) \
    OF_ONE(X, rint,      ANY,        0,  mpfr_rint_roundeven) \
    OF_ONE(X, round,     ANY,        0,  mpfr_rint_round) \
    SCALING(X, scalbln, long) \
    SCALING(X, scalbn, int) \
    OF_ONE(X, sqrt,      ANY,        0,  mpfr_sqrt) \
    OF_ONE(X, trunc,     ANY,        0,  mpfr_rint_trunc)
// clang-format on

#endif
