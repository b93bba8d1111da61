/* An unsigned index may wrap between two lanes, so a vector access would need a test. But in an array of at
 * most INT32_MAX elements, an index with its top bit set is out of bounds. Saying so spares the test. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/analysis/distance.h"
#include "compiler/passes/passes.h"

/* The least size of an element for which what `pointer` points into is that short; or zero. */
static int64_t least_scale(compile_job *job, LLVMValueRef pointer) {
    LLVMValueRef root = ir_pointer_root(job, pointer);
    if (!root || ir_is_shared_variable(root))
        return root != NULL;
    const hd_slot *slot = parameter_in(job, root);
    if (!slot || slot->kind != HD_SLOT_POINTER || !(job->request->facts.flags & HD_FACT_SHORT_ARRAYS))
        return 0;
    return slot->type.size > 0 ? slot->type.size : 1;
}

void cpu_bound_indices(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef address = body.items[i];
        if (!LLVMIsAGetElementPtrInst(address) || !LLVMIsInBounds(address))
            continue;
        for (unsigned at = 1; at < ir_operand_count(address); at++) {
            LLVMValueRef index = LLVMGetOperand(address, at);
            if (!LLVMIsAZExtInst(index) || LLVMGetNNeg(index) ||
                LLVMTypeOf(LLVMGetOperand(index, 0)) != job->i32)
                continue;
            const int64_t least = least_scale(job, LLVMGetOperand(address, 0));
            if (least == 0 || gep_scale(job, address, at, &(bool){false}) < least)
                continue;
            /* The index's other uses promise nothing. */
            ir_build_before(job, address);
            LLVMValueRef bounded = ir_insert_copy(job, index);
            LLVMSetNNeg(bounded, true);
            LLVMSetOperand(address, at, bounded);
        }
    }
}
