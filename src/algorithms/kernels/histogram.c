/* Counts numbers of one type in even bins. A group counts its tile in shared memory, if the launch gives it
 * any. */
#include <heddle/kernel.h>

#ifndef HD_ALGORITHMS_COMMON_H /* at run time the library puts it in front of this file */
#include "common.h"
#endif

#if HD_IS_FLOAT
typedef struct bounds {
    hd_number_ lower, upper, scale;
} bounds;

/* Gives `plan.bins` for a number that is in none. */
static uint32_t bin_of(hd_number_ value, bounds range, hd_bin_plan_ plan,
                       __attribute__((unused)) bool shifts) {
    const bool is_inside = (value >= range.lower) & (value < range.upper);
    const int32_t bin = (int32_t)(is_inside ? (value - range.lower) * range.scale : 0);
    return is_inside ? HD_MIN_OF_((uint32_t)bin, plan.bins - 1) : plan.bins;
}
#else
typedef struct bounds {
    hd_number_ unused[3];
} bounds;

static uint32_t bin_of(hd_number_ value, __attribute__((unused)) bounds range, hd_bin_plan_ plan,
                       bool shifts) {
#if HD_BITS == 64
    const uint64_t distance = value - plan.lower;
    const uint64_t middle = distance * plan.high, carried = middle + hd_multiply_high_u64(distance, plan.low);
    const uint32_t part = hd_multiply_high_u64(distance, plan.high) + (carried < middle);
#else
    const uint32_t distance = (hd_word_)(value - (hd_word_)plan.lower);
    const uint32_t part =
        ((uint64_t)distance * (uint32_t)(plan.high >> 32) + hd_multiply_high_u32(distance, plan.high)) >> 32;
#endif
    const uint32_t bin = shifts ? distance >> plan.shift : (uint32_t)distance * (uint32_t)plan.whole + part;
    return distance <= (hd_word_)plan.last ? bin : plan.bins;
}
#endif

/* A count of 64 bits is added by halves, which needs no 64-bit atomics of the device. */
static void add(hd_view_u8 counts, uint32_t bin, uint32_t amount) {
    uint32_t *halves = (uint32_t *)&HD_AT(counts, 0, bin);
    if (hd_atomic_add(halves, amount) > UINT32_MAX - amount && counts.size.x == 8)
        hd_atomic_add(halves + 1, 1);
}

static void count_tile(uint32_t *own, hd_const_numbers_ in, bounds range, hd_bin_plan_ plan, bool shifts) {
    const hd_run_ tile = hd_tile_(hd_group_id().x, plan.tile, in.size.x);
    const int thread = (int)hd_local_id().x;
    int64_t row = tile.first;
    if (row + HD_THREADS <= tile.end) {
        /* Each row's bins are found ahead of the last row's updates, so that no load waits for those. */
        uint32_t bin = bin_of(HD_AT(in, row + thread), range, plan, shifts);
        for (row += HD_THREADS; row + HD_THREADS <= tile.end; row += HD_THREADS) {
            const uint32_t next = bin_of(HD_AT(in, row + thread), range, plan, shifts);
            hd_atomic_add(&own[bin], 1);
            bin = next;
        }
        hd_atomic_add(&own[bin], 1);
    }
    if (row + thread < tile.end)
        hd_atomic_add(&own[bin_of(HD_AT(in, row + thread), range, plan, shifts)], 1);
}

/* The shared memory has one more bin, for what is not counted. */
HD_KERNEL HD_GROUP_SIZE(HD_THREADS) void hd_count_in_groups(hd_view_u8 counts, hd_const_numbers_ in,
                                                            bounds range, hd_bin_plan_ plan) {
    uint32_t *own = hd_shared_dynamic();
    for (int64_t bin = hd_local_id().x; bin <= plan.bins; bin += HD_THREADS)
        own[bin] = 0;
    hd_barrier();
    if (!HD_IS_FLOAT && plan.shift >= 0)
        count_tile(own, in, range, plan, true);
    else
        count_tile(own, in, range, plan, false);
    hd_barrier();
    for (int64_t bin = hd_local_id().x; bin < plan.bins; bin += HD_THREADS)
        if (own[bin] != 0)
            add(counts, bin, own[bin]);
}

HD_KERNEL void hd_count_directly(hd_view_u8 counts, hd_const_numbers_ in, bounds range, hd_bin_plan_ plan) {
    const uint32_t bin = bin_of(HD_AT(in, hd_global_id().x), range, plan, false);
    if (bin < plan.bins)
        add(counts, bin, 1);
}
