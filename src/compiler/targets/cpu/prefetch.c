/* Each round of a grid-stride loop is in another page, where the processor's own prefetcher does not look. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/analysis/distance.h"

enum { DEEPEST = 6, MOST_PREFETCHES = 8, ROUNDS_AHEAD = 3 };

/* What each round adds to an index that is consecutive across lanes; or NULL, also if that is a constant. */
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
        if (found && LLVMIsAInstruction(found) && shapes_id(step, found) < shapes_id(step, index))
            return found;
    }
    return NULL;
}

void cpu_prefetch_strided_loops(compile_job *job) {
    const shape_analysis step = shapes_analyse(job, job->thread, cpu_likely_width(job), NULL);
    index_map served = {0};
    for (uint32_t id = 0; id < step.values.count && served.count < MOST_PREFETCHES; id++) {
        LLVMValueRef address = ir_address(step.values.items[id]);
        if (!address || !LLVMIsAGetElementPtrInst(address) || ir_operand_count(address) != 2 ||
            shape_of(&step, address).kind == SHAPE_VARYING)
            continue;
        LLVMValueRef stride = stride_of(&step, LLVMGetOperand(address, 1), 0),
                     root = ir_pointer_root(job, address);
        if (!stride || !root || !LLVMIsALoadInst(root) || !map_add(job, &served, address))
            continue;
        ir_build_before(job, LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(step.values.items[id])));
        LLVMValueRef ahead =
            LLVMBuildMul(job->builder, LLVMBuildIntCast2(job->builder, stride, job->i64, true, ""),
                         ir_int(job->i64, ROUNDS_AHEAD * gep_scale(job, address, 1, &(bool){false})), "");
        /* To be read, into the second-level cache, as data. */
        ir_call_llvm(job, "llvm.prefetch", job->pointer, NULL,
                     VALUES(ir_offset(job, address, ahead), ir_int(job->i32, 0), ir_int(job->i32, 2),
                            ir_int(job->i32, 1)));
    }
}
