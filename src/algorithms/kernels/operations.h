/* The families of operations, for reduce.c and scan.c. There a group is at most one warp. It takes one tile
 * of the elements, a row of one for each lane at a time. No operation needs an identity. */
#ifndef HD_ALGORITHMS_OPERATIONS_H
#define HD_ALGORITHMS_OPERATIONS_H

#ifndef HD_ALGORITHMS_COMMON_H
#include "common.h"
#endif

/* An element is loaded, joined with others, and stored. Only a user's operator, for which the library defines
 * hd_item_ and hd_operate_, may fail to commute. */
#if defined HD_CUSTOM
#define HD_JOINED_(a, b) hd_operate_(a, b)
#elif defined HD_LEAST
#define HD_JOINED_(a, b) ((hd_word_)__builtin_elementwise_min((hd_signed_word_)(a), (hd_signed_word_)(b)))
#elif defined HD_BITWISE
#define HD_JOINED_(a, b) (((a) ^ (b)) | ((a) & (b) & (hd_word_)plan.shared_bits))
#else
#define HD_JOINED_(a, b) ((a) + (b))
#endif

#if defined HD_LEAST && HD_IS_FLOAT
#define HD_LOADED_(item) hd_encode_(item, plan.coding)
#define HD_STORED_(item) hd_decode_(item, plan.coding)
#elif defined HD_LEAST || defined HD_BITWISE
#define HD_LOADED_(item) ((item) ^ (hd_word_)plan.coding.mask)
#define HD_STORED_(item) HD_LOADED_(item)
#else
#define HD_LOADED_(item) (item)
#define HD_STORED_(item) (item)
#endif

#ifdef HD_CUSTOM
enum { HD_IS_BUILT_IN_ = false };
#else
enum { HD_IS_BUILT_IN_ = true };
#ifdef HD_LEAST
typedef hd_word_ hd_item_; /* its keys are signed, since AVX2 compares no others of 64 bits */
#else
typedef hd_number_ hd_item_;
#endif
#endif

HD_DECLARE_VIEW(hd_items_, hd_item_);
HD_DECLARE_VIEW(hd_const_items_, const hd_item_);

/* So that the host passes an element of any type in one way. */
typedef struct hd_boxed_ {
    hd_item_ item;
} hd_boxed_;

/* A group of one thread uses no warp operation, and so is plain scalar code on the cpu. */
#if HD_THREADS > 1
#define HD_EXCHANGED_(shuffle, item, operand) shuffle(item, operand)
#else
#define HD_EXCHANGED_(shuffle, item, operand) (item)
#endif

enum { HD_MOST_ROWS_ = 8 };

/* How many rows are loaded together. A GPU needs that many in flight to keep its memory busy. */
static int hd_rows_(void) {
    return hd_target() == HD_TARGET_CUDA && sizeof(hd_item_) <= 16 ? HD_MOST_ROWS_ : 4;
}

static int hd_lanes_before_end_(int64_t row, int64_t end) {
    return (int)HD_MIN_OF_(end - row, HD_THREADS);
}

#endif
