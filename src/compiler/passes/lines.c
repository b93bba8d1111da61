#include "compiler/passes/passes.h"

#include <llvm-c/DebugInfo.h>

void pass_keep_lines(compile_job *job) {
    if (job->request->debug == HD_DEBUG_LEVEL_LINES)
        job_run_llvm(job, "strip-nonlinetable-debuginfo");
    if (job->request->debug != HD_DEBUG_LEVEL_OFF)
        job->source_function = LLVMGetSubprogram(job->thread);
}
