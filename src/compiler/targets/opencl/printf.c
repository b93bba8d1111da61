/* printf becomes a call of the helper that writes its record (format/opencl_image.h). The arguments go in an
 * array of words, and pointers as numbers, since only the format says which are strings. */
#include "compiler/targets/opencl/opencl.h"

static LLVMValueRef as_word(compile_job *job, LLVMValueRef call, LLVMValueRef value) {
    LLVMBuilderRef b = job->builder;
    if (LLVMTypeOf(value) == job->pointer)
        return LLVMBuildPtrToInt(b, value, job->i64, "");
    /* C promotes a float, which must not make the kernel need doubles. */
    if (LLVMIsAFPExtInst(value) && ir_type_is(LLVMGetOperand(value, 0), LLVMFloatTypeKind))
        return opencl_call(job, "hd_double_bits", 0, job->i64, VALUES(LLVMGetOperand(value, 0)));
    if (!ir_is_scalar(LLVMTypeOf(value)))
        opencl_refuse(job, call);
    value = LLVMBuildBitCast(b, value, opencl_integer_like(job, LLVMTypeOf(value)), "");
    return LLVMBuildIntCast2(b, value, job->i64, false, "");
}

LLVMValueRef opencl_lower_printf(compile_job *job, LLVMValueRef call) {
    const unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef words = opencl_refer(
        job, opencl_add_array(job, "printed", SPACE_PRIVATE, count * sizeof(uint64_t), sizeof(uint64_t)));
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef word = as_word(job, call, LLVMGetOperand(call, i));
        LLVMBuildStore(job->builder, word,
                       ir_offset(job, words, ir_int(job->i64, (int64_t)(i * sizeof(uint64_t)))));
    }
    const named_object *output =
        opencl_parameter(job, "output", (hd_opencl_parameter){HD_OPENCL_OUTPUT, 0, 0}, job->pointer);
    return opencl_call(job, "hd_printf", BUILTIN_SIGNED | BUILTIN_TOUCHES_MEMORY, job->i32,
                       VALUES(opencl_refer(job, output), words, ir_int(job->i32, count)));
}
