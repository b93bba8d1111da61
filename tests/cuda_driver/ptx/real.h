// The four float formats. A double holds any of their values exactly.
#ifndef TEST_CUDA_REAL_H
#define TEST_CUDA_REAL_H

#include "ptx/program.h"

#include <string.h>

// Only 16-bit formats come two to a register.
#define HALF_BITS 16U

#define TYPE_F32 ((ptx_type){KIND_FLOAT, 32, 1, 23})
#define TYPE_F64 ((ptx_type){KIND_FLOAT, 64, 1, 52})

static inline uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t sign_bit(ptx_type type) {
    return (uint64_t)1 << (type.bits - 1);
}

static inline uint64_t infinity_bits(ptx_type type) {
    return (sign_bit(type) - 1) >> type.fraction_bits << type.fraction_bits;
}

static inline uint64_t flush_subnormal(uint64_t bits, ptx_type type) {
    return bits & infinity_bits(type) ? bits : bits & sign_bit(type);
}

double widen_half(uint64_t bits, ptx_type type);
// Rounds magnitude * 2^exponent.
uint64_t round_to_type(bool is_negative, uint64_t magnitude, int exponent, ptx_type type, rounding_mode mode);
uint64_t narrow_in_software(double value, ptx_type type, rounding_mode mode);

static inline double widen(uint64_t bits, ptx_type type) {
    if (type.bits != 32)
        return type.bits == 64 ? double_of_bits(bits) : widen_half(bits, type);
    float single;
    memcpy(&single, &bits, sizeof single);
    return single;
}

// A NaN of a format narrower than double becomes the canonical one.
static inline uint64_t narrow(double value, ptx_type type, rounding_mode mode) {
    if (type.bits == 64)
        return bits_of_double(value);
    if (type.bits != 32 || mode != ROUND_NEAREST || __builtin_isnan(value))
        return narrow_in_software(value, type, mode);
    float single = (float)value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    return bits;
}

#endif
