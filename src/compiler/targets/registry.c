#include "compiler/targets/registry.h"

#include "compiler/targets/cpu/cpu.h"
#include "compiler/targets/ptx/ptx.h"

static const compile_target *const targets[] = {&cpu_target, &ptx_target};

static const compile_target *find_target(compile_job *job) {
    const char *known = "";
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (targets[i]->accept(job))
            return targets[i];
        known = job_text(job, "%s%s%s", known, i > 0 ? ", " : "", targets[i]->architectures);
    }
    job_fail(job, HD_MESSAGE_BAD_REQUEST, "unknown architecture '%s'; the compiler knows %s",
             job->request->arch, known);
}

void targets_build(compile_job *job, hd_span message) {
    hd_build_request *request = NEW(job, hd_build_request, 1);
    hd_codec reader = hd_codec_reader(message, &job->arena);
    hd_code_build_request(&reader, request);
    if (hd_codec_finish(&reader) != HD_CODEC_OK)
        job_fail(job, HD_MESSAGE_BAD_REQUEST, "the compiler cannot read the request");
    if (request->kernel.refusal)
        job_fail(job, HD_MESSAGE_COMPILE_ERROR, "%s", request->kernel.refusal);
    job->request = request;
    const compile_target *chosen = find_target(job);
    job_load_bitcode(job, request->bitcode);
    job->thread = LLVMGetNamedFunction(job->module, request->kernel.name);
    if (!job->thread || LLVMCountParams(job->thread) != request->kernel.slot_count)
        job_fail(job, HD_MESSAGE_BAD_REQUEST, "the bitcode does not hold kernel %s", request->kernel.name);
    pipeline_run(job, chosen);
}
