/* Bit functions, for kernels and for host code. Each is defined for every argument, zero included. */
#ifndef HEDDLE_BITS_H
#define HEDDLE_BITS_H

#include <stdint.h>

#ifdef HD_DEVICE_CODE
#include <heddle/intrinsics.h>
#define HD_PORTABLE_ HD_INLINE_
#else
#define HD_PORTABLE_ static inline
#endif

/* The number of bits that are set. */
HD_PORTABLE_ int hd_popcount_u32(uint32_t value) {
    return __builtin_popcount(value);
}

HD_PORTABLE_ int hd_popcount_u64(uint64_t value) {
    return __builtin_popcountll(value);
}

/* The number of zeros above the highest set bit. For 0 it is the width. */
HD_PORTABLE_ int hd_leading_zeros_u32(uint32_t value) {
    return value != 0 ? __builtin_clz(value) : 32;
}

HD_PORTABLE_ int hd_leading_zeros_u64(uint64_t value) {
    return value != 0 ? __builtin_clzll(value) : 64;
}

/* The number of zeros below the lowest set bit. For 0 it is the width. */
HD_PORTABLE_ int hd_trailing_zeros_u32(uint32_t value) {
    return value != 0 ? __builtin_ctz(value) : 32;
}

HD_PORTABLE_ int hd_trailing_zeros_u64(uint64_t value) {
    return value != 0 ? __builtin_ctzll(value) : 64;
}

/* The bits in the opposite order. */
HD_PORTABLE_ uint64_t hd_reverse_bits_u64(uint64_t value) {
#ifdef __clang__
    return __builtin_bitreverse64(value);
#else
    value = (value & 0x5555555555555555U) << 1 | (value >> 1 & 0x5555555555555555U);
    value = (value & 0x3333333333333333U) << 2 | (value >> 2 & 0x3333333333333333U);
    return __builtin_bswap64((value & 0x0f0f0f0f0f0f0f0fU) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0fU));
#endif
}

HD_PORTABLE_ uint32_t hd_reverse_bits_u32(uint32_t value) {
#ifdef __clang__
    return __builtin_bitreverse32(value);
#else
    return (uint32_t)(hd_reverse_bits_u64(value) >> 32);
#endif
}

/* The upper half of the product, which is twice as wide as its factors. */
HD_PORTABLE_ uint32_t hd_multiply_high_u32(uint32_t a, uint32_t b) {
    return (uint32_t)((uint64_t)a * b >> 32);
}

HD_PORTABLE_ int32_t hd_multiply_high_i32(int32_t a, int32_t b) {
    return (int32_t)((int64_t)a * b >> 32);
}

HD_PORTABLE_ uint64_t hd_multiply_high_u64(uint64_t a, uint64_t b) {
#ifdef HD_DEVICE_CODE
    /* Vector units multiply only halves, and OpenCL has no wider type. */
    if (__hd_target_kind() != HD_TARGET_CUDA) {
        const uint64_t a0 = a & UINT32_MAX, a1 = a >> 32, b0 = b & UINT32_MAX, b1 = b >> 32;
        const uint64_t first = a1 * b0 + (a0 * b0 >> 32), second = a0 * b1 + (first & UINT32_MAX);
        return a1 * b1 + (first >> 32) + (second >> 32);
    }
#endif
    return (uint64_t)(__extension__(unsigned __int128) a * b >> 64);
}

HD_PORTABLE_ int64_t hd_multiply_high_i64(int64_t a, int64_t b) {
    const uint64_t x = (uint64_t)a, y = (uint64_t)b;
    return (int64_t)(hd_multiply_high_u64(x, y) - (a < 0 ? y : 0) - (b < 0 ? x : 0));
}

#endif
