/* What other algorithms use of reductions and scans. */
#ifndef HD_ALGORITHMS_FOLD_H
#define HD_ALGORITHMS_FOLD_H

#include "algorithms/call.h"

/* Counts, as uint64_t, that become the places where what they count starts. */
typedef struct hd_tally {
    hd_view counts, levels;
} hd_tally;

void hd_reserve_tally(hd_call *call, hd_tally *tally, int64_t count);
hd_status hd_turn_counts_to_starts(const hd_call *call, const hd_tally *tally);

/* Checks that a built-in operation suits a view that was taken. Only hd_reduce has positions. */
hd_status hd_check_op(const hd_call *call, const hd_view *view, hd_op op);
/* out[i] = in[i] op other[i], on flat views. */
hd_status hd_join_pairs(const hd_call *call, hd_view out, hd_view in, hd_view other, hd_op op);

#endif
