/* Hints for LLVM's unroller, which knows neither what a private array costs nor what a gather does. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/analysis/distance.h"
#include "compiler/ir/intrinsics.h"

enum { MOST_ELEMENTS_IN_REGISTERS = 32, DEEPEST = 8, LARGEST_ROW_LOOP = 40 };

/* The branch that closes the loop, if `phi` counts its rounds by a constant step. */
static LLVMValueRef latch_of_counter(LLVMValueRef phi, int64_t *step) {
    for (unsigned i = 0; LLVMIsAPHINode(phi) && i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef next = LLVMGetIncomingValue(phi, i);
        if (ir_opcode(next) == LLVMAdd && LLVMGetOperand(next, 0) == phi &&
            ir_is_constant(LLVMGetOperand(next, 1), step))
            return LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, i));
    }
    return NULL;
}

static bool is_affine(LLVMValueRef value) {
    const LLVMOpcode opcode = LLVMIsAInstruction(value) ? ir_opcode(value) : 0;
    return opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl ||
           opcode == LLVMSExt || opcode == LLVMZExt || opcode == LLVMGetElementPtr ||
           (opcode == LLVMOr && LLVMGetIsDisjoint(value));
}

/* Lists the latches of the loops whose counters make up a value. False if anything else goes into it. */
static bool find_counters(compile_job *job, LLVMValueRef value, unsigned depth, value_list *latches) {
    int64_t step = 0;
    LLVMValueRef latch = latch_of_counter(value, &step);
    if (LLVMIsAConstantInt(value) || LLVMIsAAllocaInst(value))
        return true;
    if (depth == DEEPEST || (!latch && !is_affine(value)))
        return false;
    if (latch)
        LIST_PUSH(job, *latches, latch);
    for (unsigned i = 0; i < ir_operand_count(value); i++) {
        const bool is_next = latch && LLVMGetIncomingBlock(value, i) == LLVMGetInstructionParent(latch);
        if (!is_next && !find_counters(job, LLVMGetOperand(value, i), depth + 1, latches))
            return false;
    }
    return true;
}

/* An index that stays inside a small array also keeps its loops short. */
void cpu_hint_array_loops(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef address = ir_address(body.items[i]),
                     array = address ? ir_pointer_root(job, address) : NULL;
        value_list latches = {0};
        if (!array || !LLVMIsAAllocaInst(array) ||
            ir_size_of(job, LLVMGetAllocatedType(array)) >
                MOST_ELEMENTS_IN_REGISTERS * ir_size_of(job, ir_access_type(body.items[i])) ||
            !find_counters(job, address, 0, &latches))
            continue;
        for (uint32_t l = 0; l < latches.count; l++)
            if (!ir_has_loop_hint(job, latches.items[l], "llvm.loop.unroll"))
                ir_add_loop_hint(job, latches.items[l], "llvm.loop.unroll.full", NULL);
    }
}

/* Whether the value grows by one with each round of this one-block loop. */
static bool counts_up(LLVMValueRef value, LLVMBasicBlockRef loop, unsigned depth) {
    int64_t step = 0;
    if (!LLVMIsAInstruction(value) || LLVMGetInstructionParent(value) != loop || depth == DEEPEST)
        return false;
    if (latch_of_counter(value, &step))
        return step == 1;
    const LLVMOpcode opcode = ir_opcode(value);
    unsigned counting = 0, changing = 0;
    for (unsigned i = 0; i < ir_operand_count(value); i++) {
        LLVMValueRef operand = LLVMGetOperand(value, i);
        changing += LLVMIsAInstruction(operand) && LLVMGetInstructionParent(operand) == loop;
        counting += counts_up(operand, loop, depth + 1);
    }
    return counting == 1 && changing == 1 &&
           (opcode == LLVMAdd || opcode == LLVMSExt || opcode == LLVMZExt || opcode == LLVMGetElementPtr);
}

static bool walks_own_row(compile_job *job, const shape_analysis *step, LLVMValueRef access) {
    LLVMValueRef address = cpu_has_vector_access(job, access) ? ir_address(access) : NULL;
    if (!address || !LLVMIsAGetElementPtrInst(address) ||
        ir_size_of(job, ir_access_type(access)) != sizeof(uint32_t))
        return false;
    const shape along = shape_of(step, address);
    return (along.kind == SHAPE_VARYING || along.stride > CHUNK_BYTES) &&
           gep_scale(job, address, ir_operand_count(address) - 1, &(bool){false}) == sizeof(uint32_t) &&
           counts_up(address, LLVMGetInstructionParent(access), 0);
}

/* Where each thread walks a row of its own, four rounds together make a chunk. */
void cpu_unroll_row_loops(compile_job *job) {
    const shape_analysis step = shapes_analyse(job, job->thread, cpu_likely_width(job), NULL);
    bool has_hints = false;
    for (uint32_t b = 0; b < step.graph.count; b++) {
        const cfg_block *block = &step.graph.blocks[b];
        LLVMValueRef latch = LLVMGetBasicBlockTerminator(block->ref);
        if (!block->is_header || block->span_end != b + 1 || step.divergent[b] ||
            step.first_value[b + 1] - step.first_value[b] > LARGEST_ROW_LOOP ||
            ir_has_loop_hint(job, latch, "llvm.loop.unroll"))
            continue;
        bool gains = false, meets_others = false;
        for (uint32_t id = step.first_value[b]; id < step.first_value[b + 1]; id++) {
            gains |= walks_own_row(job, &step, step.values.items[id]);
            meets_others |= intrinsic_of(step.values.items[id]) != INTRINSIC_NONE;
        }
        if (gains && !meets_others)
            ir_add_loop_hint(job, latch, "llvm.loop.unroll.count", ir_int(job->i32, CHUNK_WORDS));
        has_hints |= gains && !meets_others;
    }
    if (has_hints)
        job_run_llvm(job, "function(loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound;full-"
                          "unroll-max=0>,early-cse," CFG_CANONICAL_FORM ")");
}
