#include "compiler/passes/passes.h"

#include "compiler/ir/intrinsics.h"
#include "compiler/passes/inline.h"

#include <string.h>

void pass_retarget(compile_job *job) {
    LLVMSetModuleInlineAsm2(job->module, "", 0);
    if (!job->machine)
        return;
    LLVMSetTarget(job->module, job_adopt_message(job, LLVMGetTargetMachineTriple(job->machine)));
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(job->machine);
    LLVMSetModuleDataLayout(job->module, layout);
    LLVMDisposeTargetData(layout);
}

static bool is_called(compile_job *job, LLVMValueRef function) {
    const value_list users = ir_users(job, function);
    for (uint32_t i = 0; i < users.count; i++)
        if (ir_callee(users.items[i]) == function)
            return true;
    return false;
}

/* A table may hold a function that the kernel never calls. Only its address matters, so a byte will do. */
static void replace_uncalled_functions(compile_job *job) {
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function)) {
        if (!LLVMGetFirstUse(function) || inline_is_kept(function) ||
            (LLVMIsDeclaration(function) && is_called(job, function)))
            continue;
        LLVMValueRef stand_in = LLVMAddGlobal(job->module, job->i8, "function");
        LLVMSetInitializer(stand_in, ir_int(job->i8, 0));
        LLVMSetGlobalConstant(stand_in, true);
        LLVMSetLinkage(stand_in, LLVMInternalLinkage);
        LLVMReplaceAllUsesWith(function, stand_in);
    }
}

/* LLVM's scalarizer compares an index with each position in the index's own type, so a bool finds two. */
static void widen_vector_indices(compile_job *job, LLVMValueRef function) {
    const value_list body = ir_instructions(job, function);
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        if (!LLVMIsAExtractElementInst(at) && !LLVMIsAInsertElementInst(at))
            continue;
        const unsigned last = ir_operand_count(at) - 1;
        LLVMValueRef index = LLVMGetOperand(at, last);
        if (ir_integer_bits(LLVMTypeOf(index)) >= 32)
            continue;
        ir_build_before(job, at);
        LLVMSetOperand(at, last, LLVMBuildZExt(job->builder, index, job->i32, ""));
    }
}

void pass_flatten(compile_job *job) {
    pass_retarget(job);
    inline_root root = {.function = job->thread};
    inline_everything(job, &root, 1);
    if (root.refusal)
        job_fail(job, HD_MESSAGE_COMPILE_ERROR, "%s", root.refusal);
    replace_uncalled_functions(job);
    intrinsic_describe_all(job);
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function))
        widen_vector_indices(job, function);
    /* Other threads write shared variables, so LLVM must not take their lack of an initializer to heart. */
    for (LLVMValueRef global = LLVMGetFirstGlobal(job->module); global; global = LLVMGetNextGlobal(global)) {
        if (ir_is_shared_variable(global)) {
            LLVMSetInitializer(global, NULL);
            LLVMSetLinkage(global, LLVMExternalLinkage);
        } else {
            /* The source's names must not meet those of the functions that an image imports. */
            const char *name = job_text(job, "%s.constant", ir_name(global));
            LLVMSetValueName2(global, name, strlen(name));
            LLVMSetSection(global, "");
        }
    }
}
