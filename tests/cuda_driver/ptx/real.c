#include "ptx/real.h"

#include <math.h>

// The exponent of the smallest subnormal
static int least_exponent(ptx_type type) {
    int bias = (1 << (type.bits - type.fraction_bits - 2)) - 1;
    return 1 - bias - type.fraction_bits;
}

double widen_half(uint64_t bits, ptx_type type) {
    uint64_t magnitude = bits & (sign_bit(type) - 1), unit = (uint64_t)1 << type.fraction_bits;
    int field = (int)(magnitude / unit);
    double value = magnitude == infinity_bits(type) ? INFINITY : NAN;
    if (magnitude < infinity_bits(type))
        value = ldexp((double)(field ? unit + magnitude % unit : magnitude),
                      least_exponent(type) + (field ? field - 1 : 0));
    return bits & sign_bit(type) ? -value : value;
}

uint64_t round_to_type(bool is_negative, uint64_t magnitude, int exponent, ptx_type type,
                       rounding_mode mode) {
    uint64_t sign = is_negative ? sign_bit(type) : 0;
    if (!magnitude)
        return sign;
    int unit_exponent = exponent + 63 - __builtin_clzll(magnitude) - type.fraction_bits;
    if (unit_exponent < least_exponent(type))
        unit_exponent = least_exponent(type);

    // `rest` is what is dropped, as a fraction of 2^64 units.
    int dropped = unit_exponent - exponent;
    uint64_t kept = 0, rest = 1, half = (uint64_t)1 << 63;
    if (dropped <= 0) {
        kept = magnitude << -dropped;
        rest = 0;
    } else if (dropped <= 64) {
        kept = magnitude >> (dropped - 1) >> 1;
        rest = magnitude << (64 - dropped);
    }
    bool is_outward = mode == (is_negative ? ROUND_DOWN : ROUND_UP);
    kept += mode == ROUND_NEAREST ? rest > half || (rest == half && (kept & 1)) : is_outward && rest;

    // The leading bit, and a carry out of the fraction, add to the exponent field as they should.
    uint64_t bits = ((uint64_t)(unit_exponent - least_exponent(type)) << type.fraction_bits) + kept;
    if (bits >= infinity_bits(type))
        bits = infinity_bits(type) - (mode != ROUND_NEAREST && !is_outward);
    return sign | bits;
}

uint64_t narrow_in_software(double value, ptx_type type, rounding_mode mode) {
    if (isnan(value))
        return sign_bit(type) - 1;
    if (isinf(value))
        return (value < 0 ? sign_bit(type) : 0) | infinity_bits(type);
    int exponent;
    uint64_t magnitude = (uint64_t)ldexp(frexp(fabs(value), &exponent), 53);
    return round_to_type(signbit(value), magnitude, exponent - 53, type, mode);
}
