/* Random numbers, for kernels and for host code. docs/random.md is the reference.
 *
 * The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2,
 * 3", 2011). Each seed has 2^64 streams of 32-bit words, and any word can be computed without those before
 * it. Integers and uniform draws are the same on the host and on every device, and never change. Normal draws
 * may differ in their last bits, as the math functions do, and need -lm on the host.
 *
 * Nothing here allocates, blocks or fails. It is not for cryptography. */
#ifndef HEDDLE_RANDOM_H
#define HEDDLE_RANDOM_H

#include <heddle/bits.h>
#include <heddle/types.h>
#include <math.h>

/* ---- Without a state ---- */

/* The block function, Philox4x32-10, with its words in the published order. */
HD_PORTABLE_ hd_uint4 hd_philox(hd_uint4 counter, hd_uint2 key) {
#ifdef HD_DEVICE_CODE
#pragma unroll
#endif
    for (int i = 0; i < 10; i++) {
        const uint64_t first = (uint64_t)0xd2511f53U * counter.x, second = (uint64_t)0xcd9e8d57U * counter.z;
        counter.x = (uint32_t)(second >> 32) ^ counter.y ^ key.x;
        counter.y = (uint32_t)second;
        counter.z = (uint32_t)(first >> 32) ^ counter.w ^ key.y;
        counter.w = (uint32_t)first;
        key.x += 0x9e3779b9U;
        key.y += 0xbb67ae85U;
    }
    return counter;
}

/* Words 4 * block to 4 * block + 3 of a stream, as x, y, z and w. */
HD_PORTABLE_ hd_uint4 hd_random_block(uint64_t seed, uint64_t stream, uint64_t block) {
    const hd_uint4 counter = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)stream,
                              (uint32_t)(stream >> 32)};
    const hd_uint2 key = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    return hd_philox(counter, key);
}

/* Uniform in [0, 1): the upper 24 bits, as a fraction. */
HD_PORTABLE_ float hd_uniform_from_u32(uint32_t bits) {
    return (float)(int32_t)(bits >> 8) * 0x1p-24F;
}

/* Uniform in [0, 1): the upper 53 bits, as a fraction. In two parts, since AVX2 converts only 32 bits. */
HD_PORTABLE_ double hd_uniform_from_u64(uint64_t bits) {
    return (double)(int32_t)(bits >> 37) * 0x1p-27 + (double)(int32_t)(bits >> 11 & 0x3ffffffU) * 0x1p-53;
}

/* Two independent normal numbers of mean 0 and variance 1, by Box and Muller's method. Their size is at most
 * 6.77. */
HD_PORTABLE_ hd_float2 hd_normals_from_u32(uint32_t first, uint32_t second) {
    const float radius = sqrtf(-2 * logf((float)first * 0x1p-32F + 0x1p-33F));
    const float angle = (float)(int32_t)second * 0x1.921fb6p-30F;
    const hd_float2 pair = {radius * cosf(angle), radius * sinf(angle)};
    return pair;
}

/* The same in double, of a size of at most 8.58. */
HD_PORTABLE_ hd_double2 hd_normals_from_u64(uint64_t first, uint64_t second) {
    const double radius = sqrt(-2 * log(hd_uniform_from_u64(first) + 0x1p-53));
    const double angle = (hd_uniform_from_u64(second) - 0.5) * 0x1.921fb54442d18p2;
    const hd_double2 pair = {radius * cos(angle), radius * sin(angle)};
    return pair;
}

/* ---- With a state ---- */

/* A place in a stream. 48 bytes, aligned to 16, and the same on the host and in kernels. `position` counts
 * the words drawn, and may be read or set at any time. For another seed or stream, start a new state. */
typedef struct hd_random_state {
    uint64_t seed, stream, position;
    uint64_t hd_held; /* one more than the number of the block in hd_words, or 0 */
    hd_uint4 hd_words;
} hd_random_state;

/* The start of a stream. Give each thread its own, such as its global position. */
HD_PORTABLE_ hd_random_state hd_random_start(uint64_t seed, uint64_t stream) {
    const hd_random_state state = {seed, stream, 0, 0, {0, 0, 0, 0}};
    return state;
}

/* The next word. */
HD_PORTABLE_ uint32_t hd_random_u32(hd_random_state *state) {
    const uint64_t at = state->position++;
    if (state->hd_held != at / 4 + 1) {
        state->hd_words = hd_random_block(state->seed, state->stream, at / 4);
        state->hd_held = at / 4 + 1;
    }
    /* An index would force the state into memory. */
    const uint32_t x = state->hd_words.x, y = state->hd_words.y, z = state->hd_words.z, w = state->hd_words.w;
    const uint32_t even = at & 2 ? z : x, odd = at & 2 ? w : y;
    return at & 1 ? odd : even;
}

/* The next two words, the first as the lower half. */
HD_PORTABLE_ uint64_t hd_random_u64(hd_random_state *state) {
    const uint64_t low = hd_random_u32(state);
    return (uint64_t)hd_random_u32(state) << 32 | low;
}

/* Uniform in [0, bound), with no bias, by Lemire's method: it draws again with a chance below bound / 2^32.
 * A bound of 0 gives 0. */
HD_PORTABLE_ uint32_t hd_random_below_u32(hd_random_state *state, uint32_t bound) {
    uint32_t bits, rest;
    do {
        bits = hd_random_u32(state);
        rest = bits * bound;
    } while (rest < bound && rest < (0U - bound) % bound);
    return hd_multiply_high_u32(bits, bound);
}

/* The same from two words at a time. */
HD_PORTABLE_ uint64_t hd_random_below_u64(hd_random_state *state, uint64_t bound) {
    uint64_t bits, rest;
    do {
        bits = hd_random_u64(state);
        rest = bits * bound;
    } while (rest < bound && rest < (0U - bound) % bound);
    return hd_multiply_high_u64(bits, bound);
}

/* Uniform in [0, 1), from one word and from two. */
HD_PORTABLE_ float hd_random_uniform_f32(hd_random_state *state) {
    return hd_uniform_from_u32(hd_random_u32(state));
}

HD_PORTABLE_ double hd_random_uniform_f64(hd_random_state *state) {
    return hd_uniform_from_u64(hd_random_u64(state));
}

/* Two independent normal numbers, from two words and from four. */
HD_PORTABLE_ hd_float2 hd_random_normals_f32(hd_random_state *state) {
    const uint32_t first = hd_random_u32(state);
    return hd_normals_from_u32(first, hd_random_u32(state));
}

HD_PORTABLE_ hd_double2 hd_random_normals_f64(hd_random_state *state) {
    const uint64_t first = hd_random_u64(state);
    return hd_normals_from_u64(first, hd_random_u64(state));
}

/* The first of such a pair. */
HD_PORTABLE_ float hd_random_normal_f32(hd_random_state *state) {
    return hd_random_normals_f32(state).x;
}

HD_PORTABLE_ double hd_random_normal_f64(hd_random_state *state) {
    return hd_random_normals_f64(state).x;
}

#endif
