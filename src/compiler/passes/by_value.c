/* LLVM's inliner copies a struct that is passed by value as if it had no alignment, and a GPU then reads it a
 * byte at a time. A copy that is made first keeps the alignment, and the inliner's own comes to nothing. */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"

#include <string.h>

static LLVMAttributeRef attribute_of(LLVMValueRef call, unsigned argument, const char *name) {
    return LLVMGetCallSiteEnumAttribute(call, argument + 1,
                                        LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

static void copy_arguments(compile_job *job, LLVMValueRef call) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMAttributeRef by_value = attribute_of(call, i, "byval"), aligned = attribute_of(call, i, "align");
        LLVMValueRef source = LLVMGetOperand(call, i);
        if (!by_value || !aligned || LLVMIsAAllocaInst(source) || LLVMIsAArgument(source))
            continue;
        LLVMTypeRef type = LLVMGetTypeAttributeValue(by_value);
        const unsigned alignment = (unsigned)LLVMGetEnumAttributeValue(aligned);
        ir_build_before(job, call);
        LLVMValueRef copy = ir_variable(job, type, "argument");
        LLVMSetAlignment(copy, alignment);
        LLVMBuildMemCpy(job->builder, copy, alignment, source, alignment,
                        ir_int(job->i64, (int64_t)ir_size_of(job, type)));
        LLVMSetOperand(call, i, copy);
    }
}

void pass_copy_by_value(compile_job *job) {
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function)) {
        const value_list body = ir_instructions(job, function);
        for (uint32_t i = 0; i < body.count; i++)
            if (LLVMIsACallInst(body.items[i]))
                copy_arguments(job, body.items[i]);
    }
}
