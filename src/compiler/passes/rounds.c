/* Threads meet in the same round of each loop, so a loop around a barrier or a warp operation has to stay one
 * loop. LLVM threads jumps through a header that hands no value on, which can make two nested loops of it,
 * and some threads would then go round without the others. A count of the meetings, threaded through calls
 * that LLVM cannot see into, gives each such header a value to hand on. */
#include "compiler/passes/passes.h"

#include "compiler/ir/intrinsics.h"

void pass_pin_rounds(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    LLVMValueRef count = NULL;
    for (uint32_t i = 0; i < body.count; i++) {
        if (!intrinsic_has(intrinsic_of(body.items[i]), TRAIT_BARRIER | TRAIT_WARP))
            continue;
        if (!count) {
            ir_build_before(job, body.items[0]);
            count = ir_variable(job, job->i32, "meetings");
            LLVMBuildStore(job->builder, ir_int(job->i32, 0), count);
        }
        ir_build_before(job, body.items[i]);
        LLVMValueRef next = intrinsic_call(job, INTRINSIC_MEETING, job->i32, VALUES(ir_read(job, count)));
        LLVMBuildStore(job->builder, next, count);
    }
}

void pass_unpin_rounds(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++)
        if (intrinsic_of(body.items[i]) == INTRINSIC_MEETING)
            ir_replace(body.items[i], ir_int(job->i32, 0));
}
