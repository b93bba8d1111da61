/* Reductions and scans with one family of operations. A group is at most one warp, and takes one tile of the
 * elements, a row of one for each lane at a time. No operation needs an identity. */
#include <heddle/kernel.h>

#ifndef HD_ALGORITHMS_COMMON_H /* at run time the library puts it in front of this file */
#include "common.h"
#endif

/* ---- The families ---- */

/* An element is loaded, joined with others, and stored. Only a user's operator, for which the library defines
 * hd_item_ and hd_operate_, may fail to commute. */
#if defined HD_CUSTOM
#define HD_JOINED_(a, b) hd_operate_(a, b)
#elif defined HD_LEAST
#define HD_JOINED_(a, b) __builtin_elementwise_min(a, b)
#elif defined HD_BITWISE
#define HD_JOINED_(a, b) (((a) ^ (b)) | ((a) & (b) & (hd_word_)plan.shared_bits))
#else
#define HD_JOINED_(a, b) ((a) + (b))
#endif

#if defined HD_LEAST
#define HD_LOADED_(item) hd_encode_(item, plan.coding)
#define HD_STORED_(item) hd_decode_(item, plan.coding)
#elif defined HD_BITWISE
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
typedef hd_number_ hd_item_;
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

/* ---- Reductions ---- */

/* Lane 0 gets the reduction of the first `present` lanes. */
static hd_item_ hd_reduce_lanes_(hd_item_ own, int present, __attribute__((unused)) hd_fold_plan_ plan) {
    for (int distance = 1; distance < HD_THREADS; distance *= 2) {
        const hd_item_ later = HD_EXCHANGED_(hd_shuffle_down, own, distance);
        if (hd_local_id().x + distance < present)
            own = HD_JOINED_(own, later);
    }
    return own;
}

/* Where operations commute, each lane keeps to its column until the end. Elsewhere lane 0 gets each row. */
static hd_item_ hd_load_row_(hd_const_items_ in, int64_t row, int present, hd_item_ absent,
                             hd_fold_plan_ plan) {
    const int lane = (int)hd_local_id().x;
    const hd_item_ own = present == HD_THREADS || lane < present ? HD_LOADED_(HD_AT(in, row + lane)) : absent;
    return HD_IS_BUILT_IN_ ? own : hd_reduce_lanes_(own, present, plan);
}

HD_KERNEL HD_GROUP_SIZE(HD_THREADS) void hd_reduce_tiles(hd_items_ out, hd_const_items_ in, hd_boxed_ initial,
                                                         hd_fold_plan_ plan) {
    const hd_run_ tile = hd_tile_(hd_group_id().x, plan.tile, in.size.x);
    const int lane = (int)hd_local_id().x, columns = hd_lanes_before_end_(tile.first, tile.end);
    const bool joins = HD_IS_BUILT_IN_ || lane == 0;
    hd_item_ sum = hd_load_row_(in, tile.first, columns, initial.item, plan);
    int64_t row = tile.first + HD_THREADS;
    for (; row + hd_rows_() * HD_THREADS <= tile.end; row += hd_rows_() * HD_THREADS) {
        hd_item_ part = hd_load_row_(in, row, HD_THREADS, sum, plan);
        for (int i = 1; i < hd_rows_(); i++) {
            const hd_item_ next = hd_load_row_(in, row + i * HD_THREADS, HD_THREADS, sum, plan);
            if (joins)
                part = HD_JOINED_(part, next);
        }
        if (joins)
            sum = HD_JOINED_(sum, part);
    }
#pragma nounroll
    for (; row < tile.end; row += HD_THREADS) {
        const int present = hd_lanes_before_end_(row, tile.end);
        const hd_item_ next = hd_load_row_(in, row, present, sum, plan);
        if (joins && lane < present)
            sum = HD_JOINED_(sum, next);
    }
    if (HD_IS_BUILT_IN_)
        sum = hd_reduce_lanes_(sum, columns, plan);
    if (lane == 0)
        HD_AT(out, hd_group_id().x) =
            HD_STORED_(plan.has_initial ? HD_JOINED_(HD_LOADED_(initial.item), sum) : sum);
}

/* ---- Scans ---- */

/* The reduction of all that comes before a row. The host gives every built-in operation an initial element.
 */
typedef struct hd_carry_ {
    hd_item_ item;
    bool exists;
} hd_carry_;

/* Gives this lane's result, and moves the carry past the row. */
static hd_item_ hd_scan_row_(hd_item_ own, int present, hd_carry_ *carry, hd_fold_plan_ plan) {
    const int lane = (int)hd_local_id().x;
    const bool joins = HD_IS_BUILT_IN_ || lane < present;
    for (int distance = 1; distance < HD_THREADS; distance *= 2) {
        const hd_item_ earlier = HD_EXCHANGED_(hd_shuffle_up, own, distance);
        if (joins && lane >= distance)
            own = HD_JOINED_(earlier, own);
    }
    if (joins && carry->exists)
        own = HD_JOINED_(carry->item, own);
    hd_item_ result = own;
    if (plan.is_exclusive) {
        const hd_item_ previous = HD_EXCHANGED_(hd_shuffle_up, own, 1);
        result = lane > 0 ? previous : carry->item;
    }
    *carry = (hd_carry_){HD_EXCHANGED_(hd_shuffle, own, HD_THREADS - 1), true};
    return HD_STORED_(result);
}

/* `ends` holds the inclusive scan at the end of each tile. */
HD_KERNEL HD_GROUP_SIZE(HD_THREADS) void hd_scan_tiles(hd_items_ out, hd_const_items_ in,
                                                       hd_const_items_ ends, hd_boxed_ initial,
                                                       hd_fold_plan_ plan) {
    const hd_const_items_ source = HD_SOURCE_(in, out);
    const int64_t index = hd_group_id().x;
    const hd_run_ tile = hd_tile_(index, plan.tile, out.size.x);
    const int lane = (int)hd_local_id().x;
    hd_carry_ carry = {HD_LOADED_(index > 0 ? HD_AT(ends, index - 1) : initial.item),
                       HD_IS_BUILT_IN_ || index > 0 || plan.has_initial};
    int64_t row = tile.first;
    /* On OpenCL each shuffle is a barrier, and rows in flight would only make the code long. */
    const bool takes_batches = hd_target() != HD_TARGET_OPENCL;
    for (; takes_batches && row + hd_rows_() * HD_THREADS <= tile.end; row += hd_rows_() * HD_THREADS) {
        hd_item_ batch[HD_MOST_ROWS_];
        for (int i = 0; i < hd_rows_(); i++)
            batch[i] = HD_LOADED_(HD_AT(source, row + i * HD_THREADS + lane));
        for (int i = 0; i < hd_rows_(); i++)
            HD_AT(out, row + i * HD_THREADS + lane) = hd_scan_row_(batch[i], HD_THREADS, &carry, plan);
    }
#pragma nounroll
    for (; row < tile.end; row += HD_THREADS) {
        const int present = hd_lanes_before_end_(row, tile.end);
        const hd_item_ own = lane < present ? HD_LOADED_(HD_AT(source, row + lane)) : carry.item;
        const hd_item_ result = hd_scan_row_(own, present, &carry, plan);
        if (lane < present)
            HD_AT(out, row + lane) = result;
    }
}

/* ---- What only the built-in operations have ---- */

#ifndef HD_CUSTOM
HD_KERNEL void hd_join_pairs(hd_items_ out, hd_const_items_ in, hd_const_items_ other,
                             __attribute__((unused)) hd_fold_plan_ plan) {
    const int64_t i = hd_global_id().x;
    const hd_const_items_ firsts = HD_SOURCE_(in, out), seconds = HD_SOURCE_(other, out);
    const hd_item_ first = HD_LOADED_(HD_AT(firsts, i)), second = HD_LOADED_(HD_AT(seconds, i));
    HD_AT(out, i) = HD_STORED_(HD_JOINED_(first, second));
}
#endif

#ifdef HD_LEAST
/* Turns the number of a tile, which is 0 without an initial one, into the first position of its least
 * element. */
HD_KERNEL HD_GROUP_SIZE(HD_THREADS) void hd_locate(int64_t *position, hd_const_items_ in,
                                                   hd_fold_plan_ plan) {
    const hd_run_ tile = hd_tile_(plan.has_initial ? *position : 0, plan.tile, in.size.x);
    const int size = (int)(tile.end - tile.first);
    hd_word_ least = (hd_word_)-1;
    int place = 0;
    for (int i = (int)hd_local_id().x; i < size; i += HD_THREADS) {
        const hd_word_ key = HD_LOADED_(HD_AT(in, tile.first + i));
        place = key < least ? i : place;
        least = HD_MIN_OF_(key, least);
    }
#if HD_THREADS > 1
    place = hd_warp_min(least == hd_warp_min(least) ? place : size);
    hd_warp_barrier();
#endif
    if (hd_local_id().x == 0)
        *position = tile.first + place;
}
#endif
