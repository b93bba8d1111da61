/* Aligned pointers let neighbouring accesses become one wide one. A buffer that nothing writes during the
 * launch can be read through the non-coherent cache. */
#include "compiler/targets/ptx/ptx.h"

#include "compiler/passes/passes.h"

/* Whether everything that the kernel writes is provably not a const parameter. */
static bool leaves_const_alone(compile_job *job, value_list body) {
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        if (ir_calls_helper(at) || (LLVMIsACallInst(at) && LLVMIsAInlineAsm(LLVMGetCalledValue(at))))
            return false;
        LLVMValueRef place = LLVMIsAMemIntrinsic(at) ? LLVMGetOperand(at, 0)
                             : LLVMIsALoadInst(at)   ? NULL
                                                     : ir_address(at);
        if (!place)
            continue;
        LLVMValueRef root = ir_pointer_root(job, place);
        const hd_slot *slot = root ? parameter_in(job, root) : NULL;
        if (!(slot ? !slot->is_const
                   : root && (LLVMIsAAllocaInst(root) || ir_is_shared_variable(root) ||
                              intrinsic_of(root) == INTRINSIC_FAULT_RECORD)))
            return false;
    }
    return true;
}

void ptx_describe_buffers(compile_job *job) {
    const uint32_t facts = job->request->facts.flags;
    const value_list body = ir_instructions(job, job->thread);
    const bool const_is_constant = facts & HD_FACT_NO_OVERLAP && leaves_const_alone(job, body);
    LLVMMetadataRef sixteen = LLVMValueAsMetadata(ir_int(job->i64, 16));
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef load = LLVMIsALoadInst(body.items[i]);
        if (!load)
            continue;
        const hd_slot *loaded = parameter_in(job, load);
        if (loaded && loaded->kind == HD_SLOT_POINTER && facts & HD_FACT_ALIGNED)
            ir_set_metadata(job, load, "align", ir_node(job, &sixteen, 1));
        LLVMValueRef root =
            const_is_constant && ir_is_plain(load) ? ir_pointer_root(job, ir_address(load)) : NULL;
        const hd_slot *source = root ? parameter_in(job, root) : NULL;
        if (source && source->is_const)
            ir_set_metadata(job, load, "invariant.load", ir_node(job, NULL, 0));
    }
}
