#include "compiler/targets/native/linker.h"

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_version.h"
#include "compiler/passes/passes.h"

void native_prepare_for_debuggers(compile_job *job) {
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function))
            ir_add_attribute(job, function, ON_FUNCTION, "uwtable", LLVM_UNWIND_AT_ANY_INSTRUCTION);
    pass_anchor_files(job);
}
