/* Kernels that move elements of any type: gathers, scatters and selections. */
#include <heddle/kernel.h>

#ifndef HD_ALGORITHMS_COMMON_H /* at run time the library puts it in front of this file */
#include "common.h"
#endif

#include <assert.h>

/* ---- By index ---- */

/* A negative index comes out larger than any length. */
static uint64_t index_at(hd_view_const_u8 indices, int64_t i, bool is_signed) {
    const void *index = &HD_AT(indices, 0, i);
    if (indices.size.x == 8)
        return *(const uint64_t *)index;
    return is_signed ? (uint64_t)*(const int32_t *)index : *(const uint32_t *)index;
}

HD_KERNEL void hd_gather(hd_view_u8 out, hd_view_const_u8 in, hd_view_const_u8 indices, bool is_signed,
                         int word) {
    const int64_t i = hd_global_id().x;
    const uint64_t index = index_at(indices, i, is_signed), length_of_in = in.size.y;
    assert(index < length_of_in && "the index at this thread's position is out of range");
    HD_MOVE_(out, i, in, index, word);
}

HD_KERNEL void hd_scatter(hd_view_u8 out, hd_view_const_u8 in, hd_view_const_u8 indices, bool is_signed,
                          int word) {
    const int64_t i = hd_global_id().x;
    const uint64_t index = index_at(indices, i, is_signed), length_of_out = out.size.y;
    assert(index < length_of_out && "the index at this thread's position is out of range");
    HD_MOVE_(out, index, in, i, word);
}

/* ---- By choice ---- */

static bool is_set(const void *flag, int64_t bytes) {
    return bytes == 1   ? *(const uint8_t *)flag != 0
           : bytes == 4 ? *(const uint32_t *)flag != 0
           : bytes == 8 ? *(const uint64_t *)flag != 0
                        : *(const uint16_t *)flag != 0;
}

static bool differ(const void *a, const void *b, int64_t bytes, int word) {
    uint32_t difference = 0;
#pragma nounroll
    for (int64_t i = 0; i < bytes; i += word < 4 ? 1 : 4) {
        const uint8_t *first = (const uint8_t *)a + i, *second = (const uint8_t *)b + i;
        difference |= word < 4 ? *first ^ *second : *(const uint32_t *)first ^ *(const uint32_t *)second;
    }
    return difference != 0;
}

/* Without flags, the first of each run is chosen. */
static bool is_chosen(hd_view_const_u8 in, hd_view_const_u8 flags, int64_t i, int word) {
    if (flags.size.y > 0)
        return is_set(&HD_AT(flags, 0, i), flags.size.x);
    return i == 0 || differ(&HD_AT(in, 0, i - 1), &HD_AT(in, 0, i), in.size.x, word);
}

/* A bit for each thread of the group, which is at most one warp. */
static uint64_t votes(bool vote) {
#if HD_THREADS > 1
    return hd_ballot(vote);
#else
    return vote;
#endif
}

static int count_of(uint64_t lanes) {
    return HD_THREADS == 1 ? (int)lanes : HD_THREADS <= 32 ? hd_popcount_u32(lanes) : hd_popcount_u64(lanes);
}

HD_KERNEL HD_GROUP_SIZE(HD_THREADS) void hd_count_chosen(uint64_t *counts, hd_view_const_u8 in,
                                                         hd_view_const_u8 flags, int64_t tile_size,
                                                         int word) {
    const hd_run_ tile = hd_tile_(hd_group_id().x, tile_size, in.size.y);
    int count = 0;
    for (int64_t i = tile.first + hd_local_id().x; i < tile.end; i += HD_THREADS)
        count += is_chosen(in, flags, i, word);
#if HD_THREADS > 1
    count = hd_warp_sum(count);
#endif
    if (hd_local_id().x == 0)
        counts[hd_group_id().x] = count;
}

/* `starts` is the exclusive scan of the tiles' counts. */
HD_KERNEL HD_GROUP_SIZE(HD_THREADS) void hd_move_chosen(hd_view_u8 out, int64_t *count,
                                                        const uint64_t *starts, hd_view_const_u8 in,
                                                        hd_view_const_u8 flags, int64_t tile_size, int word) {
    const hd_run_ tile = hd_tile_(hd_group_id().x, tile_size, in.size.y);
    const int lane = (int)hd_local_id().x;
    int64_t next = starts[hd_group_id().x];
    for (int64_t row = tile.first; row < tile.end; row += HD_THREADS) {
        const bool moves = row + lane < tile.end && is_chosen(in, flags, row + lane, word);
        const uint64_t movers = votes(moves);
        if (moves)
            HD_MOVE_(out, next + count_of(movers & (((uint64_t)1 << lane) - 1)), in, row + lane, word);
        next += count_of(movers);
    }
    if (lane == 0 && tile.end == in.size.y)
        *count = next;
}
