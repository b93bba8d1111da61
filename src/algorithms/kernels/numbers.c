/* Kernels that make numbers of one type: sequences, random draws and conversions. */
#include <heddle/kernel.h>

#ifndef HD_ALGORITHMS_COMMON_H /* at run time the library puts it in front of this file */
#include "common.h"
#endif

#include <heddle/random.h>

/* In two statements, so that no device fuses them and all give the same bits. */
static hd_number_ scaled(hd_number_ value, hd_number_ scale, hd_number_ offset) {
    const hd_number_ product = value * scale;
    return product + offset;
}

HD_KERNEL void hd_sequence(hd_numbers_ out, hd_number_ start, hd_number_ step) {
    const int64_t i = hd_global_id().x;
    HD_AT(out, i) = scaled((hd_number_)i, step, start);
}

/* ---- Random draws ---- */

/* A thread makes one block of the stream, which gives `count` elements. */
static void store_block(hd_numbers_ out, const hd_number_ *draws, int count) {
    const int64_t first = hd_global_id().x * count;
    if (first + count <= out.size.x) {
        for (int i = 0; i < count; i++)
            HD_AT(out, first + i) = draws[i];
    } else {
        for (int i = 0; i < count - 1; i++)
            if (first + i < out.size.x)
                HD_AT(out, first + i) = draws[i];
    }
}

static uint64_t joined(uint32_t low, uint32_t high) {
    return (uint64_t)high << 32 | low;
}

enum { DRAWS = 128 / HD_BITS };

#if HD_IS_FLOAT
/* `largest` keeps a uniform draw from rounding up to its bound. */
HD_KERNEL void hd_draw(hd_numbers_ out, uint64_t seed, uint64_t stream, bool is_normal, hd_number_ offset,
                       hd_number_ scale, hd_number_ largest) {
    const hd_uint4 words = hd_random_block(seed, stream, hd_global_id().x);
#if HD_BITS == 32
    float draws[] = {hd_uniform_from_u32(words.x), hd_uniform_from_u32(words.y), hd_uniform_from_u32(words.z),
                     hd_uniform_from_u32(words.w)};
    if (is_normal) {
        const hd_float2 first = hd_normals_from_u32(words.x, words.y);
        const hd_float2 second = hd_normals_from_u32(words.z, words.w);
        draws[0] = first.x, draws[1] = first.y, draws[2] = second.x, draws[3] = second.y;
    }
#else
    const uint64_t first = joined(words.x, words.y), second = joined(words.z, words.w);
    double draws[] = {hd_uniform_from_u64(first), hd_uniform_from_u64(second)};
    if (is_normal) {
        const hd_double2 pair = hd_normals_from_u64(first, second);
        draws[0] = pair.x, draws[1] = pair.y;
    }
#endif
    for (int i = 0; i < DRAWS; i++) {
        const hd_number_ draw = scaled(draws[i], scale, offset);
        draws[i] = HD_MIN_OF_(draw, largest);
    }
    store_block(out, draws, DRAWS);
}
#else
/* A range of 0 stands for all values. Any other takes two words for each draw, to keep its bias small. */
HD_KERNEL void hd_draw(hd_numbers_ out, uint64_t seed, uint64_t stream, hd_number_ lower, hd_number_ range) {
    const hd_uint4 words = hd_random_block(seed, stream, hd_global_id().x);
    const uint64_t first = joined(words.x, words.y), second = joined(words.z, words.w);
    if (range != 0)
        store_block(out,
                    (hd_number_[]){lower + (hd_number_)hd_multiply_high_u64(first, range),
                                   lower + (hd_number_)hd_multiply_high_u64(second, range)},
                    2);
    else if (HD_BITS == 32)
        store_block(out, (hd_number_[]){words.x, words.y, words.z, words.w}, DRAWS);
    else
        store_block(out, (hd_number_[]){first, second}, 2);
}
#endif

/* ---- Conversions ---- */

#define SIGN_BIT ((hd_word_)1 << (HD_BITS - 1))

#if HD_IS_FLOAT
#define FROM_FLOAT(T, value) ((hd_number_)(value))
#else
#define FROM_FLOAT(T, value)                                                                                 \
    (!is_signed               ? (value) >= 2 * (T)SIGN_BIT ? (hd_word_) - 1                                  \
                                : (value) > 0              ? (hd_word_)(value)                               \
                                                           : 0                                               \
     : (value) >= (T)SIGN_BIT ? SIGN_BIT - 1                                                                 \
     : (value) > -(T)SIGN_BIT ? (hd_word_)(hd_signed_word_)(value)                                           \
     : __builtin_isnan(value) ? 0                                                                            \
                              : SIGN_BIT)
#endif

#define FROM_INTEGER(Signed, value) (is_signed ? (hd_number_)(Signed)(value) : (hd_number_)(value))

/* `is_signed` is about the source if that is an integer, and otherwise about the result. */
#define CONVERSION(suffix, convert, T)                                                                       \
    HD_KERNEL void hd_from_##suffix(hd_numbers_ out, hd_view_const_##suffix in,                              \
                                    __attribute__((unused)) bool is_signed) {                                \
        const hd_view_const_##suffix source = HD_SOURCE_(in, out);                                           \
        const __auto_type value = HD_AT(source, hd_global_id().x);                                           \
        HD_AT(out, hd_global_id().x) = convert(T, value);                                                    \
    }

/* Between two types of one width and kind, the host copies. */
#if HD_IS_FLOAT || HD_BITS != 32
CONVERSION(u32, FROM_INTEGER, int32_t)
#endif
#if HD_IS_FLOAT || HD_BITS != 64
CONVERSION(u64, FROM_INTEGER, int64_t)
#endif
#if !HD_IS_FLOAT || HD_BITS != 32
CONVERSION(f32, FROM_FLOAT, float)
#endif
#if !HD_IS_FLOAT || HD_BITS != 64
CONVERSION(f64, FROM_FLOAT, double)
#endif
