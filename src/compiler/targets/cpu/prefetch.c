/* The processor's own prefetcher loses two kinds of stream. Each round of a grid-stride loop is in another
 * page. And a group reads in one burst and then works for long, with no loads in flight. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/analysis/distance.h"

#include <stdlib.h>

enum { DEEPEST = 6, MOST_PREFETCHES = 8, ROUNDS_AHEAD = 3, BYTES_AHEAD = 4096, LINE_BYTES = 64 };

/* What each round adds to an index that is consecutive across lanes; or NULL. */
static LLVMValueRef stride_of(const shape_analysis *step, LLVMValueRef index, unsigned depth) {
    if (depth == DEEPEST || !LLVMIsAInstruction(index) || shape_of(step, index).stride != 1)
        return NULL;
    for (unsigned i = 0; i < ir_operand_count(index); i++) {
        LLVMValueRef operand = LLVMGetOperand(index, i), found = NULL;
        if (!LLVMIsAPHINode(index))
            found = stride_of(step, operand, depth + 1);
        else if (ir_opcode(operand) == LLVMAdd &&
                 (LLVMGetOperand(operand, 0) == index || LLVMGetOperand(operand, 1) == index))
            found = LLVMGetOperand(operand, LLVMGetOperand(operand, 0) == index);
        /* It must be known before the loop. */
        if (found && (LLVMIsAConstant(found) || shapes_id(step, found) < shapes_id(step, index)))
            return found;
    }
    return NULL;
}

static bool is_served(const compile_job *job, value_list served, LLVMValueRef address) {
    int64_t distance = 0;
    for (uint32_t i = 0; i < served.count; i++)
        if (constant_distance(job, served.items[i], address, &distance) && llabs(distance) < LINE_BYTES)
            return true;
    return false;
}

/* In bytes; NULL if it is best left to the processor. */
static LLVMValueRef build_lead(compile_job *job, const shape_analysis *step, LLVMValueRef access) {
    const cpu_state *cpu = job->target;
    LLVMValueRef address = ir_address(access);
    LLVMValueRef stride = LLVMIsAGetElementPtrInst(address) && ir_operand_count(address) == 2
                              ? stride_of(step, LLVMGetOperand(address, 1), 0)
                              : NULL;
    if (stride && !LLVMIsAConstant(stride))
        return LLVMBuildMul(job->builder, LLVMBuildIntCast2(job->builder, stride, job->i64, true, ""),
                            ir_int(job->i64, ROUNDS_AHEAD * gep_scale(job, address, 1, &(bool){false})), "");
    /* Any other loop most likely goes over what is in the cache. */
    const bool goes_on =
        stride || step->graph.blocks[cfg_index(&step->graph, LLVMGetInstructionParent(access))].depth == 0;
    const bool has_bursts =
        cpu->uses_groups ? cpu->group[1] == 1 : shape_of(step, address).stride >= CHUNK_BYTES;
    return goes_on && has_bursts ? ir_int(job->i64, BYTES_AHEAD) : NULL;
}

void cpu_prefetch_streams(compile_job *job) {
    const cpu_state *cpu = job->target;
    const shape_analysis step = shapes_analyse(job, job->thread, cpu->width, NULL);
    value_list served = {0};
    for (uint32_t id = 0; id < step.values.count && served.count < MOST_PREFETCHES; id++) {
        LLVMValueRef access = step.values.items[id], address = ir_address(access);
        const shape along = address ? shape_of(&step, address) : SHAPE_OF_VARYING;
        LLVMValueRef root =
            along.kind != SHAPE_VARYING && along.stride > 0 ? ir_pointer_root(job, address) : NULL;
        if (!root || !LLVMIsALoadInst(root) || is_served(job, served, address) ||
            !(LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)))
            continue;
        ir_build_before(job, access);
        LLVMValueRef lead = build_lead(job, &step, access);
        if (!lead)
            continue;
        LIST_PUSH(job, served, address);
        /* To be read, into the second-level cache, as data. */
        ir_call_llvm(job, "llvm.prefetch", job->pointer, NULL,
                     VALUES(ir_offset(job, address, lead), ir_int(job->i32, 0), ir_int(job->i32, 2),
                            ir_int(job->i32, 1)));
    }
}
