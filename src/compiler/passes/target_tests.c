/* hd_target() becomes a constant, and the code for other targets goes. Only then is it known whether any
 * inline assembly is left that this target cannot run. */
#include "compiler/passes/passes.h"

#include "compiler/ir/intrinsics.h"
#include "compiler/ir/source.h"

void pass_choose_target(compile_job *job, hd_target_kind kind, uint32_t version) {
    value_list body = ir_instructions(job, job->thread);
    bool tests_target = false;
    for (uint32_t i = 0; i < body.count; i++) {
        const intrinsic id = intrinsic_of(body.items[i]);
        if (id == INTRINSIC_TARGET_KIND || id == INTRINSIC_TARGET_VERSION) {
            ir_replace(body.items[i], ir_int(job->i32, id == INTRINSIC_TARGET_KIND ? kind : version));
            tests_target = true;
        }
    }
    if (tests_target) {
        job_run_llvm(job, "function(instsimplify,sccp)");
        body = ir_instructions(job, job->thread);
    }
    for (uint32_t i = 0; i < body.count && kind != HD_TARGET_CUDA; i++)
        if (ir_is_ptx(body.items[i]))
            job_fail(
                job, HD_MESSAGE_COMPILE_ERROR, "%s",
                source_error(
                    job, body.items[i],
                    job_text(job,
                             "inline PTX cannot run on %s; put it under `if (hd_target() == HD_TARGET_CUDA)`",
                             job->request->arch)));
}
