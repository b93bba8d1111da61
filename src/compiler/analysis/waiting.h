/* Where other threads may be waiting while a block runs.
 *
 * Threads that run in lockstep and part at a branch follow one rule: always run the earliest block, in the
 * order of cfg.h, that any of them is at. That brings them together again as soon as possible, and keeps
 * every branch on which they agree a real branch. The sets below are that rule worked out ahead of time. They
 * tell which blocks need a mask (a set that is not empty), which phis merge threads that came different ways
 * (the block is in a predecessor's set), and where to jump (the earliest candidate).
 *
 * The idea is partial control-flow linearization (Moll and Hack, 2018). */
#ifndef HD_COMPILER_WAITING_H
#define HD_COMPILER_WAITING_H

#include "compiler/analysis/cfg.h"

/* Ascending, and never changed once made. Zero is empty. */
typedef struct index_set {
    const uint32_t *items;
    uint32_t count;
} index_set;

index_set set_union(compile_job *job, index_set a, index_set b);
index_set set_with(compile_job *job, index_set set, uint32_t item);
bool set_has(index_set set, uint32_t item);

/* A set that is not empty, without its first item. */
static inline index_set set_rest(index_set set) {
    return (index_set){set.items + 1, set.count - 1};
}

/* The sets of the blocks `first` to `end`, for threads that all enter at `first`. */
typedef struct waiting_plan {
    uint32_t first, end;
    index_set *sets;
} waiting_plan;

waiting_plan waiting_empty_plan(compile_job *job, uint32_t first, uint32_t end);
/* Carries a block's set along its edges. Returns whether any set grew. */
bool waiting_advance(compile_job *job, const flow_graph *graph, waiting_plan *plan, uint32_t block,
                     bool divergent);
waiting_plan waiting_full_plan(compile_job *job, const flow_graph *graph, const bool *divergent,
                               uint32_t first, uint32_t end);

static inline index_set waiting_at(const waiting_plan *plan, uint32_t block) {
    return plan->sets[block - plan->first];
}

/* Whether every thread that is not in this block has nothing left to do but return. */
bool waiting_only_to_return(const flow_graph *graph, const waiting_plan *plan, uint32_t block);

#endif
