/* A function's blocks and loops, numbered so that every edge runs forward except those that close a loop,
 * and so that a loop, and all that a block dominates within its loop, are runs of consecutive numbers. */
#ifndef HD_COMPILER_CFG_H
#define HD_COMPILER_CFG_H

#include "compiler/ir/ir.h"
#include "compiler/ir/map.h"

/* What the analyses need of a function: two-way branches, loops with one entry and one latch, and a phi
 * wherever a value leaves a loop. The order matters; some of these crash on a switch. */
#define CFG_CANONICAL_FORM "lower-switch,fix-irreducible,loop-simplify,lcssa"

typedef LIST(uint32_t) index_list;

typedef struct cfg_block {
    LLVMBasicBlockRef ref;
    /* As the branch has them: first where it goes if its condition holds. A return goes to `count`. */
    uint32_t successors[2], successor_count;
    index_list predecessors;
    bool is_header;
    uint32_t depth; /* how many loops hold it */
    /* The end of the run that can only be entered here. For a header, that is its loop. */
    uint32_t span_end;
} cfg_block;

typedef struct flow_graph {
    LLVMValueRef function;
    cfg_block *blocks; /* only those that can be reached */
    uint32_t count;
    index_map indices;
} flow_graph;

flow_graph cfg_build(compile_job *job, LLVMValueRef function);
/* NO_INDEX for a block that cannot be reached. */
uint32_t cfg_index(const flow_graph *graph, LLVMBasicBlockRef block);

#endif
