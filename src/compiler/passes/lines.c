#include "compiler/passes/passes.h"

#include "compiler/ir/map.h"
#include "compiler/ir/source.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

void pass_keep_lines(compile_job *job) {
    if (job->request->debug == HD_DEBUG_LEVEL_LINES)
        job_run_llvm(job, "strip-nonlinetable-debuginfo");
    if (job->request->debug != HD_DEBUG_LEVEL_OFF)
        job->source_function = LLVMGetSubprogram(job->thread);
}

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

void pass_anchor_files(compile_job *job) {
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function))
        if (job->request->directory && !LLVMIsDeclaration(function) && LLVMGetSubprogram(function))
            anchor_files(job, function);
}
