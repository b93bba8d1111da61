#include "compiler/passes/pipeline.h"

#include "format/image.h"

#include <llvm-c/Analysis.h>
#include <string.h>

static void verify(compile_job *job, const char *after) {
    char *message = NULL;
    const bool broken = LLVMVerifyModule(job->module, LLVMReturnStatusAction, &message);
    const char *problem = job_adopt_message(job, message);
    if (broken)
        job_fail(job, HD_MESSAGE_COMPILE_ERROR,
                 "internal error: the IR of kernel %s is invalid after pass %s:\n%.4000s",
                 job->request->kernel.name, after, problem);
}

static size_t passes_to_run(compile_job *job, const compile_target *chosen) {
    const char *last = job->request->stop_after, *names = "";
    if (!last)
        return chosen->pass_count;
    for (size_t i = 0; i < chosen->pass_count; i++) {
        if (strcmp(chosen->passes[i].name, last) == 0)
            return i + 1;
        names = job_text(job, "%s%s%s", names, i > 0 ? ", " : "", chosen->passes[i].name);
    }
    job_fail(job, HD_MESSAGE_BAD_REQUEST, "there is no pass named '%s'; the passes for %s are: %s", last,
             job->request->arch, names);
}

hd_span pipeline_generate(compile_job *job, LLVMCodeGenFileType kind) {
    char *message = NULL;
    LLVMMemoryBufferRef buffer = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(job->machine, job->module, kind, &message, &buffer))
        job->llvm_error = job_adopt_message(job, message);
    hd_bytes output = {0};
    if (buffer) {
        hd_bytes_append(&output, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
        LLVMDisposeMemoryBuffer(buffer);
    }
    const hd_span code = job_adopt(job, &output);
    job_check_llvm(job);
    return code;
}

static void write_output(compile_job *job, const compile_target *chosen) {
    if (job->request->output == HD_OUTPUT_LLVM) {
        hd_bytes_print(&job->reply, "%s", job_adopt_message(job, LLVMPrintModuleToString(job->module)));
    } else if (job->request->output == HD_OUTPUT_EXPLANATION) {
        chosen->explain(job, &job->reply);
    } else if (job->request->output == HD_OUTPUT_ASSEMBLY) {
        const hd_span text = chosen->make_assembly(job);
        hd_bytes_append(&job->reply, text.data, text.size);
    } else {
        hd_image image = {job->fault_sites.count, job->fault_sites.items, chosen->make_code(job)};
        hd_codec codec = hd_codec_writer(&job->reply);
        hd_code_image(&codec, &image);
    }
    job->reply_kind = HD_MESSAGE_OUTPUT;
}

void pipeline_run(compile_job *job, const compile_target *chosen) {
    const size_t count = passes_to_run(job, chosen);
    if (job->request->output == HD_OUTPUT_EXPLANATION && !chosen->explain)
        job_fail(job, HD_MESSAGE_BAD_REQUEST, "only code for the cpu can be explained, not that for %s",
                 job->request->arch);
    for (const pass *step = chosen->passes; step < chosen->passes + count; step++) {
        if (step->level > job->request->level)
            continue;
        if (step->run)
            step->run(job);
        if (step->run && job->request->verify)
            verify(job, step->name);
        if (step->llvm)
            job_run_llvm(job, step->llvm);
        if (step->llvm && job->request->verify)
            verify(job, step->name);
    }
    write_output(job, chosen);
}
