#include "compiler/targets/native/linker.h"

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_version.h"
#include "compiler/ir/map.h"
#include "compiler/ir/source.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

/* Clang names files as it was given them, in the directory ".", so that a module is the same everywhere. */
static void anchor_file(compile_job *job, LLVMMetadataRef scope) {
    LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
    const char *directory = source_operand_text(job, file, DI_FILE_DIRECTORY);
    if (directory && strcmp(directory, ".") == 0)
        source_set_operand(job, file, DI_FILE_DIRECTORY, ir_metadata_text(job, job->request->directory));
}

static void anchor_files(compile_job *job, LLVMValueRef function) {
    anchor_file(job, source_operand(job, LLVMGetSubprogram(function), DI_SUBPROGRAM_UNIT));
    const value_list body = ir_instructions(job, function);
    index_map seen = {0};
    for (uint32_t i = 0; i < body.count; i++)
        for (LLVMMetadataRef at = LLVMInstructionGetDebugLoc(body.items[i]); at;
             at = LLVMDILocationGetInlinedAt(at))
            if (map_add(job, &seen, LLVMDILocationGetScope(at)))
                anchor_file(job, LLVMDILocationGetScope(at));
}

void native_prepare_for_debuggers(compile_job *job) {
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function))
            continue;
        ir_add_attribute(job, function, ON_FUNCTION, "uwtable", LLVM_UNWIND_AT_ANY_INSTRUCTION);
        if (job->request->directory && LLVMGetSubprogram(function))
            anchor_files(job, function);
    }
}
