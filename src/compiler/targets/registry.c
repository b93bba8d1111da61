#include "compiler/targets/registry.h"

#include "compiler/targets/cpu/cpu.h"
#include "compiler/targets/opencl/opencl.h"
#include "compiler/targets/ptx/ptx.h"
#include "compiler/targets/sim/sim.h"

#include <string.h>

static const compile_target *const targets[] = {&cpu_target, &ptx_target, &opencl_target, &sim_target};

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

static hd_build_request *read_request(compile_job *job, hd_span message) {
    hd_build_request *request = NEW(job, hd_build_request, 1);
    hd_codec reader = hd_codec_reader(message, &job->arena);
    hd_code_build_request(&reader, request);
    if (hd_codec_finish(&reader) != HD_CODEC_OK)
        job_fail(job, HD_MESSAGE_BAD_REQUEST, "the compiler cannot read the request");
    return request;
}

static void build(compile_job *job, const hd_build_request *request) {
    if (request->kernel.refusal)
        job_fail(job, HD_MESSAGE_COMPILE_ERROR, "%s", request->kernel.refusal);
    job->request = request;
    const compile_target *chosen = find_target(job);
    job_load_kernel(job, request->bitcode, request->kernel.name);
    job->thread = LLVMGetNamedFunction(job->module, request->kernel.name);
    if (!job->thread || LLVMCountParams(job->thread) != request->kernel.slot_count)
        job_fail(job, HD_MESSAGE_BAD_REQUEST, "the bitcode does not hold kernel %s", request->kernel.name);
    pipeline_run(job, chosen);
}

static void build_as_asked(compile_job *job, hd_span message) {
    build(job, read_request(job, message));
}

static bool is_internal_error(const char *message) {
    return strncmp(message, "internal error", strlen("internal error")) == 0;
}

void targets_build(compile_job *job, hd_span message) {
    hd_build_request *request = read_request(job, message);
    /* Keeping variables can take a kernel past a limit, and a debugger must not make it fail. */
    if (request->debug == HD_DEBUG_LEVEL_FULL) {
        job->reply_kind = job_run(job->resources, build_as_asked, message, &job->reply);
        if (job->reply_kind != HD_MESSAGE_COMPILE_ERROR || is_internal_error(hd_bytes_text(&job->reply)))
            return;
        hd_bytes_free(&job->reply);
        request->debug = HD_DEBUG_LEVEL_LINES;
    }
    build(job, request);
}
