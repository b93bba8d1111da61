/* The plans that the host passes to the library's kernels, and the helpers that those share.
 *
 * Each kernel file is a template, which ../CMakeLists.txt instantiates with the macros below. A user's
 * operator is compiled in front of this text, so every name at file scope here and in the
 * files that take operators starts with hd_
 * or HD_. */
#ifndef HD_ALGORITHMS_COMMON_H
#define HD_ALGORITHMS_COMMON_H

#include <heddle/types.h>

/* Maps a number's bits, one to one, to a key whose unsigned order is the wanted one. See hd_encode_. */
typedef struct hd_coding_ {
    uint64_t flip, mask, bias;
} hd_coding_;

typedef struct hd_fold_plan_ {
    hd_coding_ coding;
    uint64_t shared_bits; /* all ones where a bit that both operands have stays set */
    int64_t tile;
    uint32_t has_initial, is_exclusive;
} hd_fold_plan_;

typedef struct hd_sort_plan_ {
    hd_coding_ coding;
    int64_t tile;
    int32_t value_word;
    int32_t shift;       /* of the digit, in a sort by groups */
    int32_t bucket_bits; /* in a serial sort */
} hd_sort_plan_;

enum {
    HD_DIGIT_BITS_ = 8,
    HD_MOST_BUCKET_BITS_ = 11,
};

typedef struct hd_bin_plan_ {
    /* An integer at a distance d <= `last` from `lower` is in bin d >> shift, if there is a shift. Otherwise
     * it is in the whole part of d times the fixed-point number `whole`.`high` `low`. */
    uint64_t lower, last, whole, high, low;
    int32_t shift;
    uint32_t bins;
    int64_t tile;
} hd_bin_plan_;

#ifdef HD_DEVICE_CODE
#include <heddle/kernel.h>

#ifndef HD_THREADS /* of a group */
#define HD_THREADS 32
#endif
#ifndef HD_BITS /* of a number */
#define HD_BITS 32
#endif
#ifndef HD_IS_FLOAT
#define HD_IS_FLOAT 0
#endif

#define HD_WIDE_NOW_(before, bits, after) before##bits##after
#define HD_WIDE_(before, bits, after) HD_WIDE_NOW_(before, bits, after)

typedef HD_WIDE_(uint, HD_BITS, _t) hd_word_;
typedef HD_WIDE_(int, HD_BITS, _t) hd_signed_word_;

/* Signed integers travel as unsigned ones. */
#if !HD_IS_FLOAT
typedef hd_word_ hd_number_;
#elif HD_BITS == 32
typedef float hd_number_;
#else
typedef double hd_number_;
#endif

HD_DECLARE_VIEW(hd_words_, hd_word_);
HD_DECLARE_VIEW(hd_const_words_, const hd_word_);
HD_DECLARE_VIEW(hd_numbers_, hd_number_);
HD_DECLARE_VIEW(hd_const_numbers_, const hd_number_);

#define HD_MIN_OF_(a, b) ((a) < (b) ? (a) : (b))

/* A call in place passes an empty `in`, because a launch whose arguments overlap gets the slowest variant. */
#define HD_SOURCE_(in, out)                                                                                  \
    (sizeof HD_AT(in, 0) != sizeof HD_AT(out, 0) || (in).size.x > 0                                          \
         ? (in)                                                                                              \
         : (__typeof__(in)){(void *)&HD_AT(out, 0), (out).size, (out).stride})

/* ---- Tiles ---- */

typedef struct hd_run_ {
    int64_t first, end;
} hd_run_;

static inline hd_run_ hd_tile_(int64_t index, int64_t tile, int64_t count) {
    return (hd_run_){index * tile, HD_MIN_OF_((index + 1) * tile, count)};
}

/* ---- Order ---- */

/* A negative float's magnitude runs the wrong way. */
static inline hd_word_ hd_flip_negative_(hd_word_ bits, hd_coding_ coding) {
    return bits ^ ((hd_word_)((hd_signed_word_)bits >> (HD_BITS - 1)) & (hd_word_)coding.flip);
}

/* The mask sets the sign and the direction right, and the bias turns the NaNs of both signs to one end. */
static inline hd_word_ hd_encode_(hd_word_ bits, hd_coding_ coding) {
    return (hd_flip_negative_(bits, coding) ^ (hd_word_)coding.mask) - (hd_word_)coding.bias;
}

static inline hd_word_ hd_decode_(hd_word_ key, hd_coding_ coding) {
    return hd_flip_negative_((key + (hd_word_)coding.bias) ^ (hd_word_)coding.mask, coding);
}

/* ---- Elements of any type ---- */

/* Such an element is a row of a view of bytes, and `word` is its alignment, or 8 if that is larger. */
static inline void hd_move_(void *to, const void *from, int64_t bytes, int word) {
    if (word == 4 && bytes == 4) {
        *(uint32_t *)to = *(const uint32_t *)from;
    } else if (word == 8 && bytes == 8) {
        *(uint64_t *)to = *(const uint64_t *)from;
    } else if (word >= 4) {
#pragma nounroll
        for (int64_t i = 0; i < bytes / 4; i++)
            ((uint32_t *)to)[i] = ((const uint32_t *)from)[i];
    } else {
#pragma nounroll
        for (int64_t i = 0; i < bytes; i++)
            ((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
    }
}

#define HD_MOVE_(to, to_index, from, from_index, word)                                                       \
    hd_move_(&HD_AT(to, 0, to_index), &HD_AT(from, 0, from_index), (to).size.x, word)

#endif

#endif
