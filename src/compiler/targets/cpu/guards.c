/* In a region such as `if (t < stride) sum[t] += sum[t + stride];`, the threads past the bound do nothing but
 * reach the next barrier, which the first step reports for them. This finds such guards, so that a row can
 * end at the bound. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/ir/intrinsics.h"

typedef struct guard_finder {
    const region_set *cut;
    const shape_analysis *group;
    uint32_t *came_from; /* by block, on the path being followed */
    uint32_t blocks_left;
} guard_finder;

static bool has_effect(LLVMValueRef instruction) {
    if (LLVMIsALoadInst(instruction))
        return !ir_is_plain(instruction);
    if (!LLVMIsACallInst(instruction))
        return ir_address(instruction) || LLVMIsAFenceInst(instruction);
    if (ir_calls(instruction, "llvm.prefetch"))
        return false;
    const intrinsic id = intrinsic_of(instruction);
    return id == INTRINSIC_NONE ? ir_type_is(instruction, LLVMVoidTypeKind) : !intrinsic_has(id, TRAIT_PURE);
}

/* Whether a save on the current path stores what is there already, or what the first step has stored. */
static bool is_needless(const guard_finder *f, LLVMValueRef save) {
    const flow_graph *graph = &f->group->graph;
    LLVMValueRef value = LLVMGetOperand(save, 0), slot = LLVMGetOperand(save, 1);
    while (LLVMIsAPHINode(value)) {
        const uint32_t from = f->came_from[cfg_index(graph, LLVMGetInstructionParent(value))];
        if (from == NO_INDEX)
            break;
        value = ir_incoming(value, graph->blocks[from].ref);
    }
    return f->cut->slots.items[LLVMConstIntGetZExtValue(slot)].storage == ONCE_PER_GROUP ||
           (intrinsic_of(value) == INTRINSIC_RESTORE && LLVMGetOperand(value, 0) == slot);
}

static bool is_idle_from(guard_finder *f, uint32_t block, uint32_t from) {
    const shape_analysis *group = f->group;
    if (block == group->graph.count)
        return true;
    if (group->graph.blocks[block].is_header || f->blocks_left == 0)
        return false;
    f->blocks_left--;
    f->came_from[block] = from;
    bool idle = true;
    for (uint32_t id = group->first_value[block]; id < group->first_value[block + 1] && idle; id++) {
        LLVMValueRef at = group->values.items[id];
        idle = intrinsic_of(at) == INTRINSIC_SAVE ? is_needless(f, at)
                                                  : intrinsic_of(at) == INTRINSIC_YIELD || !has_effect(at);
    }
    for (uint32_t i = 0; i < group->graph.blocks[block].successor_count && idle; i++)
        idle = is_idle_from(f, group->graph.blocks[block].successors[i], block);
    f->came_from[block] = NO_INDEX;
    return idle;
}

static bool is_x(LLVMValueRef value) {
    while (LLVMIsAZExtInst(value) || LLVMIsASExtInst(value))
        value = LLVMGetOperand(value, 0);
    return intrinsic_of(value) == INTRINSIC_STEP_X;
}

static row_guard guard_of(guard_finder *f, uint32_t block) {
    enum { MOST_IDLE_BLOCKS = 16 };
    const cfg_block *branch = &f->group->graph.blocks[block];
    LLVMValueRef test = LLVMIsAICmpInst(LLVMGetCondition(LLVMGetBasicBlockTerminator(branch->ref)));
    const bool swapped = test && is_x(LLVMGetOperand(test, 1));
    LLVMValueRef bound = test && is_x(LLVMGetOperand(test, swapped)) ? LLVMGetOperand(test, !swapped) : NULL;
    if (!bound || !shape_is_uniform(shape_of(f->group, bound)) || ir_integer_bits(LLVMTypeOf(bound)) > 64)
        return (row_guard){0};
    const LLVMIntPredicate p = LLVMGetICmpPredicate(test);
    const bool is_order = p != LLVMIntEQ && p != LLVMIntNE;
    const bool is_greater = p == LLVMIntUGT || p == LLVMIntUGE || p == LLVMIntSGT || p == LLVMIntSGE;
    const bool splits_below = p == LLVMIntULT || p == LLVMIntUGE || p == LLVMIntSLT || p == LLVMIntSGE;
    const bool holds_past_bound = is_order ? is_greater != swapped : p == LLVMIntNE;
    f->blocks_left = MOST_IDLE_BLOCKS;
    if (!is_idle_from(f, branch->successors[!holds_past_bound], block))
        return (row_guard){0};
    return (row_guard){bound, p >= LLVMIntSGT, is_order && splits_below != swapped};
}

const row_guard *cpu_find_row_guards(compile_job *job, uint32_t region) {
    const cpu_state *cpu = job->target;
    const shape_analysis group = regions_analyse(job, &cpu->cut, region, WHOLE_GROUP);
    const uint32_t blocks = group.graph.count;
    row_guard *guards = NEW(job, row_guard, blocks);
    guard_finder f = {&cpu->cut, &group, NEW(job, uint32_t, blocks), 0};
    /* By block: some way there has an effect, or is not the way that all threads take. */
    bool *is_late = NEW(job, bool, blocks + 1);
    for (uint32_t b = 0; b < blocks; b++)
        f.came_from[b] = NO_INDEX;
    for (uint32_t b = 0; b < blocks; b++) {
        is_late[b] |= group.graph.blocks[b].is_header;
        for (uint32_t id = group.first_value[b]; id < group.first_value[b + 1] && !is_late[b]; id++)
            is_late[b] = has_effect(group.values.items[id]);
        if (!is_late[b] && group.divergent[b])
            guards[b] = guard_of(&f, b);
        for (uint32_t i = 0; i < group.graph.blocks[b].successor_count; i++)
            is_late[group.graph.blocks[b].successors[i]] |= is_late[b] || group.divergent[b];
    }
    return guards;
}
