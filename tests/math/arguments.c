/* Where the functions are tried: special values, then random ones from the places where errors hide. */
#include "accuracy.h"

#include <heddle/random.h>

enum { SPECIAL_VALUES = 31 };
_Static_assert(SPECIAL_VALUES *SPECIAL_VALUES == SPECIAL_PAIRS, "every pair has an index");

static double special_value(const precision *real, size_t index) {
    const double epsilon = ldexp(1, 1 - real->digits), normal = ldexp(1, real->least_exponent - 1);
    // clang-format off
    const double sizes[SPECIAL_VALUES / 2] = {
        0, normal * epsilon, normal - normal * epsilon, normal,
        0.5 - epsilon / 4, 0.5, 1 - epsilon / 2, 1, 1 + epsilon, 2, 3,
        1 / epsilon - 0.5, 1 / epsilon + 1, ldexp(2 - epsilon, real->exponent_end - 1), INFINITY};
    // clang-format on
    return index == SPECIAL_VALUES - 1 ? NAN : index % 2 ? -sizes[index / 2] : sizes[index / 2];
}

/* From `low` up to `end`, which is left out. */
static int integer_in(hd_random_state *random, int low, int end) {
    return low + (int)hd_random_below_u32(random, (uint32_t)(end - low));
}

static double within(hd_random_state *random, double reach) {
    return (2 * hd_random_uniform_f64(random) - 1) * reach;
}

static double with_exponent_in(hd_random_state *random, int low, int end) {
    const double fraction = within(random, 1);
    return ldexp(fraction + copysign(1, fraction), integer_in(random, low, end));
}

static double near(hd_random_state *random, const precision *real, double mark) {
    return mark + mark * with_exponent_in(random, -real->digits - 4, -1);
}

/* The reaches take in where each function bends, overflows and underflows, in both precisions. */
static double any_value(hd_random_state *random, const precision *real, double landmark) {
    static const double reaches[] = {1, 3, 11, 45, 190, 1100};
    const double reach = reaches[integer_in(random, 0, COUNT(reaches))];
    switch (integer_in(random, 0, 6)) {
    case 0:
        return with_exponent_in(random, real->least_exponent - real->digits, real->exponent_end);
    case 1:
        return with_exponent_in(random, -real->digits - 2, real->digits + 12);
    case 2:
        return near(random, real, landmark * round(within(random, reach) / landmark));
    default:
        return within(random, reach);
    }
}

static double second_value(hd_random_state *random, const precision *real, argument_kind kind, double x) {
    const int span = real->exponent_end + real->digits;
    const bool follows_x = integer_in(random, 0, 2);
    if (kind == ANY_AND_INTEGER)
        return follows_x ? integer_in(random, -span, span) - logb(x) : integer_in(random, -40, 40);
    if (!follows_x)
        return any_value(random, real, 0.5);
    if (kind != POWER)
        return x * with_exponent_in(random, -6, 6);
    const double exponent = within(random, span) / log2(fabs(x));
    return x < 0 ? round(exponent) : exponent;
}

static sample unrestricted_sample(const precision *real, argument_kind kind, size_t index) {
    hd_random_state random = hd_random_start(kind, index);
    if (index < (kind < ANY_TWO ? SPECIAL_VALUES : SPECIAL_PAIRS))
        return (sample){special_value(real, index % SPECIAL_VALUES),
                        special_value(real, index / SPECIAL_VALUES),
                        special_value(real, (size_t)integer_in(&random, 0, SPECIAL_VALUES))};
    const double x = rounded(real, any_value(&random, real, kind == ANGLE ? M_PI_2 : 0.5));
    const double y = rounded(real, second_value(&random, real, kind, x));
    return (sample){x, y,
                    rounded(real, index % 2 ? near(&random, real, -x * y) : any_value(&random, real, 0.5))};
}

sample sample_at(const precision *real, argument_kind kind, size_t index) {
    sample at = unrestricted_sample(real, kind, index);
    if (kind == FITS_LONG && !(fabs(at.x) < 0x1p63))
        at.x = 2.5;
    if (kind == ANY_AND_INTEGER)
        at.y = trunc(fmin(fmax(at.y, INT32_MIN), 0x1.fffffep30));
    if (kind == COMPARED && at.x == at.y)
        at.y = at.x;
    return at;
}
