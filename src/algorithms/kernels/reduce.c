/* Reductions with one family of operations. */
#include <heddle/kernel.h>

#ifndef HD_ALGORITHMS_OPERATIONS_H /* at run time the library puts it in front of this file */
#include "operations.h"
#endif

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
    hd_signed_word_ least = (hd_word_)-1 >> 1;
    int place = 0;
    for (int i = (int)hd_local_id().x; i < size; i += HD_THREADS) {
        const hd_signed_word_ key = HD_LOADED_(HD_AT(in, tile.first + i));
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
