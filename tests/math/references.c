/* The true values, from MPFR. */
#include "accuracy.h"
#include "functions.h"

#include <math.h>
#include <mpfr.h>
#include <stdint.h>
#include <stdlib.h>

#define ROW(name, arguments, ulps, value, reference) {#name, arguments, ulps},
const function functions[] = {FUNCTIONS(ROW)};
const size_t function_count = COUNT(functions);

static long exponent_of(mpfr_srcptr x) {
    return mpfr_regular_p(x) ? mpfr_get_exp(x) : 0;
}

/* MPFR's own gives +infinity for -0, where IEEE 754 keeps the sign. */
static int exact_rsqrt(mpfr_ptr r, mpfr_srcptr x) {
    return mpfr_zero_p(x) ? mpfr_ui_div(r, 1, x, MPFR_RNDZ) : mpfr_rec_sqrt(r, x, MPFR_RNDZ);
}

static int exact_logb(mpfr_ptr r, mpfr_srcptr x) {
    if (mpfr_regular_p(x))
        return mpfr_set_si(r, exponent_of(x) - 1, MPFR_RNDZ);
    mpfr_abs(r, x, MPFR_RNDZ);
    return mpfr_log2(r, r, MPFR_RNDZ);
}

static int exact_ilogb(mpfr_ptr r, mpfr_srcptr x) {
    return mpfr_regular_p(x) ? exact_logb(r, x)
                             : mpfr_set_si(r, mpfr_inf_p(x) ? INT32_MAX : INT32_MIN, MPFR_RNDZ);
}

/* An integer has no negative zero. */
static int exact_long(mpfr_ptr r, mpfr_srcptr x, int (*to_whole)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) {
    to_whole(r, x, MPFR_RNDZ);
    return mpfr_set_si(r, mpfr_get_si(r, MPFR_RNDZ), MPFR_RNDZ);
}

static int exact_fraction(mpfr_ptr r, mpfr_srcptr x) {
    MPFR_DECL_INIT(whole, LDBL_MANT_DIG);
    return mpfr_modf(whole, r, x, MPFR_RNDZ);
}

/* C promises the sign and three bits. Without a remainder, Heddle gives 0. */
static int exact_quotient(mpfr_ptr r, mpfr_srcptr x, mpfr_srcptr y) {
    long quotient = 0;
    mpfr_remquo(r, &quotient, x, y, MPFR_RNDZ);
    return mpfr_set_si(r, mpfr_nan_p(r) ? 0 : quotient % 8, MPFR_RNDZ);
}

/* MPFR has no subnormal numbers, so this is the C library's. */
static int exact_next(mpfr_ptr r, mpfr_srcptr x, mpfr_srcptr y, const precision *real) {
    const double from = mpfr_get_d(x, MPFR_RNDZ), to = mpfr_get_d(y, MPFR_RNDZ);
    return mpfr_set_d(r, is_float(real) ? nextafterf((float)from, (float)to) : nextafter(from, to),
                      MPFR_RNDZ);
}

/* A bit for each answer, as in kernel.c. */
static int set_bits(mpfr_ptr r, const bool *answers, size_t count) {
    long bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= (long)answers[i] << i;
    return mpfr_set_si(r, bits, MPFR_RNDZ);
}

static int exact_classes(mpfr_ptr r, mpfr_srcptr x, const precision *real) {
    const bool is_normal = mpfr_regular_p(x) && exponent_of(x) >= real->least_exponent;
    const bool answers[] = {mpfr_nan_p(x), mpfr_inf_p(x),  mpfr_zero_p(x), mpfr_regular_p(x) && !is_normal,
                            is_normal,     mpfr_nan_p(x),  mpfr_inf_p(x),  mpfr_number_p(x),
                            is_normal,     mpfr_signbit(x)};
    return set_bits(r, answers, COUNT(answers));
}

static int exact_orders(mpfr_ptr r, mpfr_srcptr x, mpfr_srcptr y) {
    const bool answers[] = {mpfr_less_p(x, y),         mpfr_lessequal_p(x, y),   mpfr_greater_p(x, y),
                            mpfr_greaterequal_p(x, y), mpfr_lessgreater_p(x, y), mpfr_unordered_p(x, y)};
    return set_bits(r, answers, COUNT(answers));
}

#define UNUSED __attribute__((unused))
#define REFERENCE(name, arguments, ulps, value, reference)                                                   \
    static int reference_##name(mpfr_ptr r, UNUSED mpfr_srcptr x, UNUSED mpfr_srcptr y,                      \
                                UNUSED mpfr_srcptr z, UNUSED const precision *real) {                        \
        return reference;                                                                                    \
    }
FUNCTIONS(REFERENCE)

#define REFERENCE_NAME(name, arguments, ulps, value, reference) reference_##name,
static int (*const references[])(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_srcptr,
                                 const precision *) = {FUNCTIONS(REFERENCE_NAME)};

static void set_argument(mpfr_ptr to, double value) {
    mpfr_set_d(to, value, MPFR_RNDN);
    mpfr_setsign(to, to, signbit(value), MPFR_RNDN);
}

long double true_value(const precision *real, size_t function_index, sample at) {
    MPFR_DECL_INIT(r, LDBL_MANT_DIG);
    MPFR_DECL_INIT(x, DBL_MANT_DIG);
    MPFR_DECL_INIT(y, DBL_MANT_DIG);
    MPFR_DECL_INIT(z, DBL_MANT_DIG);
    set_argument(x, at.x);
    set_argument(y, at.y);
    set_argument(z, at.z);
    const bool is_inexact = references[function_index](r, x, y, z, real) != 0;
    const bool is_negative = mpfr_signbit(r);
    if (is_inexact && mpfr_min_prec(r) < LDBL_MANT_DIG)
        (is_negative ? mpfr_nextbelow : mpfr_nextabove)(r);
    /* Far outside the range of a double, any such size will do. */
    if (mpfr_regular_p(r) && labs(exponent_of(r)) > LDBL_MAX_EXP / 2)
        mpfr_set_exp(r, exponent_of(r) < 0 ? -LDBL_MAX_EXP / 2 : LDBL_MAX_EXP / 2);
    return mpfr_get_ld(r, MPFR_RNDZ);
}
