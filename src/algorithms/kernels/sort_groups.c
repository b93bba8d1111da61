/* One pass of a radix sort from the lowest digit, for GPUs. Each group counts the digits of its tile; the
 * host scans those counts; and each group then moves its tile, a batch at a time. It first sorts a batch in
 * shared memory, so that neighbouring threads write to neighbouring places. */
#include <heddle/kernel.h>

#ifndef HD_ALGORITHMS_COMMON_H /* at run time the library puts it in front of this file */
#include "common.h"
#endif

#ifndef HD_WARP
#define HD_WARP 32
#endif

enum {
    DIGITS = 1 << HD_DIGIT_BITS_,
    OWN_DIGITS = DIGITS / HD_THREADS,
    LANES = HD_MIN_OF_(HD_WARP, 32), /* of a team, which is a warp or half of one */
    TEAMS = HD_MIN_OF_(HD_THREADS / LANES, 8),
    ROWS = 256 / HD_BITS,
    BATCH = ROWS * HD_THREADS,
};

_Static_assert(TEAMS *LANES == HD_THREADS && OWN_DIGITS * HD_THREADS == DIGITS, "the group has a wrong size");

static int digit_of(hd_word_ key, hd_sort_plan_ plan) {
    return (int)(key >> plan.shift) & (DIGITS - 1);
}

/* The table has a row for each digit, and a column for each tile. */
static int64_t own_cell(int digit) {
    return digit * hd_group_count().x + hd_group_id().x;
}

HD_KERNEL HD_GROUP_SIZE(HD_THREADS) void hd_count_digits(uint64_t *table, hd_const_words_ keys,
                                                         hd_sort_plan_ plan) {
    HD_SHARED uint32_t counts[DIGITS];
    const hd_run_ tile = hd_tile_(hd_group_id().x, plan.tile, keys.size.x);
    const int thread = (int)hd_local_id().x;
    for (int digit = thread; digit < DIGITS; digit += HD_THREADS)
        counts[digit] = 0;
    hd_barrier();
    for (int64_t i = tile.first + thread; i < tile.end; i += HD_THREADS)
        hd_atomic_add(&counts[digit_of(hd_encode_(HD_AT(keys, i), plan.coding), plan)], 1);
    hd_barrier();
    for (int digit = thread; digit < DIGITS; digit += HD_THREADS)
        table[own_cell(digit)] = counts[digit];
}

typedef struct workspace {
    uint32_t peers[TEAMS][DIGITS];  /* the lanes of the row in hand that have each digit */
    uint16_t counts[TEAMS][DIGITS]; /* and then where each team's keys of each digit start in the batch */
    int64_t distances[DIGITS];      /* from a place in the sorted batch to its place in the output */
    hd_word_ keys[BATCH];
    uint16_t origins[BATCH];
} workspace;

/* How many earlier keys of this team have the digit. */
static int rank_in_team(workspace *space, int team, int lane, int digit) {
    hd_atomic_or(&space->peers[team][digit], 1U << lane);
    hd_warp_barrier();
    const uint32_t peers = space->peers[team][digit];
    const int rank = space->counts[team][digit] + hd_popcount_u32(peers & ((1U << lane) - 1));
    hd_warp_barrier();
    if (peers >> lane == 1) {
        space->counts[team][digit] = rank + 1;
        space->peers[team][digit] = 0;
    }
    hd_warp_barrier();
    return rank;
}

/* `next` is where the output goes on for each of this thread's digits. */
static void place_digits(workspace *space, int64_t *next) {
    const int first = (int)hd_local_id().x * OWN_DIGITS;
    int total = 0;
    for (int i = 0; i < OWN_DIGITS; i++)
        for (int team = 0; team < TEAMS; team++)
            total += space->counts[team][first + i];
    int start = hd_group_exclusive_sum(total);
    for (int i = 0; i < OWN_DIGITS; i++) {
        space->distances[first + i] = next[i] - start;
        for (int team = 0; team < TEAMS; team++) {
            const int count = space->counts[team][first + i];
            space->counts[team][first + i] = start;
            start += count;
            next[i] += count;
        }
    }
}

HD_KERNEL HD_GROUP_SIZE(HD_THREADS) void hd_move_by_digit(hd_words_ keys_out, hd_view_u8 values_out,
                                                          hd_const_words_ keys, hd_view_const_u8 values,
                                                          const uint64_t *table, hd_sort_plan_ plan) {
    HD_SHARED workspace space;
    const hd_run_ tile = hd_tile_(hd_group_id().x, plan.tile, keys.size.x);
    const int thread = (int)hd_local_id().x, team = thread / LANES, lane = thread % LANES;
    const int first_origin = team * ROWS * LANES + lane;
    int64_t next[OWN_DIGITS];
    for (int i = 0; i < OWN_DIGITS; i++)
        next[i] = table[own_cell(thread * OWN_DIGITS + i)];
    for (int digit = lane; digit < DIGITS; digit += LANES)
        space.peers[team][digit] = 0;

    for (int64_t batch = tile.first; batch < tile.end; batch += BATCH) {
        const int size = (int)HD_MIN_OF_(tile.end - batch, BATCH);
        hd_word_ own[ROWS];
        int ranks[ROWS];
        for (int digit = lane; digit < DIGITS; digit += LANES)
            space.counts[team][digit] = 0;
        /* What fills a short batch sorts to its end. */
        for (int row = 0, origin = first_origin; row < ROWS; row++, origin += LANES)
            own[row] = origin < size ? hd_encode_(HD_AT(keys, batch + origin), plan.coding) : (hd_word_)-1;
        hd_warp_barrier();
        for (int row = 0; row < ROWS; row++)
            ranks[row] = rank_in_team(&space, team, lane, digit_of(own[row], plan));
        hd_barrier();
        place_digits(&space, next);
        hd_barrier();
        for (int row = 0; row < ROWS; row++) {
            const int place = space.counts[team][digit_of(own[row], plan)] + ranks[row];
            space.keys[place] = own[row];
            space.origins[place] = first_origin + row * LANES;
        }
        hd_barrier();
        for (int place = thread; place < size; place += HD_THREADS) {
            const int64_t to = place + space.distances[digit_of(space.keys[place], plan)];
            HD_AT(keys_out, to) = hd_decode_(space.keys[place], plan.coding);
            if (plan.value_word != 0)
                HD_MOVE_(values_out, to, values, batch + space.origins[place], plan.value_word);
        }
    }
}
