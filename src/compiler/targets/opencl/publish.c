/* Between groups, OpenCL 1.2 keeps only atomics coherent: a plain load may come from a stale cache whatever
 * fences went before. So in a kernel that has such fences, a buffer that it both writes and loads is accessed
 * by atomics. Those come in words. What is narrower is volatile, which bypasses the caches of the GPUs that
 * have such. */
#include "compiler/targets/opencl/families.h"

static LLVMValueRef move_word(compile_job *job, LLVMValueRef address, LLVMValueRef stored) {
    return LLVMBuildAtomicRMW(job->builder, stored ? LLVMAtomicRMWBinOpXchg : LLVMAtomicRMWBinOpAdd, address,
                              stored ? stored : ir_int(job->i32, 0), LLVMAtomicOrderingMonotonic, false);
}

static void make_atomic(compile_job *job, LLVMValueRef access) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = ir_access_type(access), bits = opencl_integer_like(job, type);
    ir_build_before(job, access);
    LLVMValueRef stored = LLVMIsAStoreInst(access) ? LLVMBuildBitCast(b, LLVMGetOperand(access, 0), bits, "")
                                                   : NULL,
                 loaded = move_word(job, ir_address(access),
                                    stored ? LLVMBuildTruncOrBitCast(b, stored, job->i32, "") : NULL);
    if (bits == job->i64) {
        LLVMValueRef upper = ir_offset(job, ir_address(access), ir_int(job->i64, sizeof(uint32_t)));
        upper = move_word(job, upper,
                          stored ? LLVMBuildTrunc(b, opencl_with(job, LLVMLShr, stored, 32), job->i32, "")
                                 : NULL);
        loaded = opencl_call(job, "upsample", 0, job->i64, VALUES(upper, loaded));
    }
    opencl_replace(job, access, LLVMBuildBitCast(b, loaded, type, ""));
}

void opencl_publish(compile_job *job) {
    if (!((const opencl_state *)job->target)->publishes)
        return;
    const family_set set = families_find(job);
    const value_list body = ir_instructions(job, job->thread);
    value_list shared = {0};
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        const family *f =
            LLVMIsALoadInst(at) || LLVMIsAStoreInst(at) ? family_of(job, &set, ir_address(at)) : NULL;
        if (f && family_changes(&set, f) && (f->is_loaded || !set.are_apart))
            LIST_PUSH(job, shared, at);
    }
    for (uint32_t i = 0; i < shared.count; i++)
        if (ir_size_of(job, ir_access_type(shared.items[i])) >= sizeof(uint32_t))
            make_atomic(job, shared.items[i]);
        else
            LLVMSetVolatile(shared.items[i], true);
}
