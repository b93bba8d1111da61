/* Scans with one family of operations. */
#include <heddle/kernel.h>

#ifndef HD_ALGORITHMS_OPERATIONS_H /* at run time the library puts it in front of this file */
#include "operations.h"
#endif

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

/* `ends` holds the inclusive scan just before each tile. If it is one short, the first tile starts from
 * `initial`. */
HD_KERNEL HD_GROUP_SIZE(HD_THREADS) void hd_scan_tiles(hd_items_ out, hd_const_items_ in,
                                                       hd_const_items_ ends, hd_boxed_ initial,
                                                       hd_fold_plan_ plan) {
    const hd_const_items_ source = HD_SOURCE_(in, out);
    const int64_t before = hd_group_id().x + ends.size.x - hd_group_count().x;
    const hd_run_ tile = hd_tile_(hd_group_id().x, plan.tile, out.size.x);
    const int lane = (int)hd_local_id().x;
    hd_carry_ carry = {HD_LOADED_(initial.item), HD_IS_BUILT_IN_ || plan.has_initial};
    if (before >= 0)
        carry = (hd_carry_){HD_LOADED_(HD_AT(ends, before)), true};
    int64_t row = tile.first;
    /* On OpenCL each shuffle is a barrier, and rows in flight would only make the code long. */
    const bool takes_batches = hd_target() != HD_TARGET_OPENCL;
    for (; takes_batches && row + hd_rows_() * HD_THREADS <= tile.end; row += hd_rows_() * HD_THREADS) {
        hd_item_ batch[HD_MOST_ROWS_];
        for (int i = 0; i < hd_rows_(); i++)
            batch[i] = HD_LOADED_(HD_AT(source, row + i * HD_THREADS + lane));
#pragma unroll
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
