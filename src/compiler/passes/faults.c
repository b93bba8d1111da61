/* A failed assert must not trap: the host has to survive, and the group's other threads go on. All sites
 * share one block, in which the first thread to fail claims the fault record. */
#include "compiler/passes/passes.h"

#include "compiler/ir/intrinsics.h"
#include "compiler/ir/source.h"
#include "format/image.h"

/* Returns the phi that takes the number of the site. */
static LLVMValueRef build_report(compile_job *job) {
    LLVMBuilderRef b = job->builder;
    LLVMBasicBlockRef claim = ir_new_block(job, job->thread, "fault");
    LLVMBasicBlockRef write = ir_new_block(job, job->thread, "fault.first");
    LLVMBasicBlockRef end = ir_new_block(job, job->thread, "fault.end");

    ir_build_in(job, claim);
    LLVMValueRef site = LLVMBuildPhi(b, job->i32, "site");
    LLVMValueRef record = intrinsic_call(job, INTRINSIC_FAULT_RECORD, job->pointer, NULL, 0);
    LLVMValueRef swap =
        LLVMBuildAtomicCmpXchg(b, record, ir_int(job->i32, 0), site, LLVMAtomicOrderingMonotonic,
                               LLVMAtomicOrderingMonotonic, false);
    LLVMBuildCondBr(b, LLVMBuildExtractValue(b, swap, 1, ""), write, end);

    ir_build_in(job, write);
    for (size_t axis = 0; axis < 3; axis++) {
        const size_t offset = offsetof(hd_fault_record, thread) + axis * sizeof(int64_t);
        LLVMValueRef position =
            intrinsic_call(job, INTRINSIC_GLOBAL_ID, job->i64, VALUES(ir_int(job->i32, (int64_t)axis)));
        LLVMBuildStore(b, position, ir_offset(job, record, ir_int(job->i64, (int64_t)offset)));
    }
    intrinsic_call(job, INTRINSIC_FENCE, job->void_type, VALUES(ir_int(job->i32, HD_SCOPE_SYSTEM_)));
    LLVMValueRef serial = intrinsic_call(job, INTRINSIC_LAUNCH_SERIAL, job->i64, NULL, 0);
    LLVMBuildStore(b, serial, ir_offset(job, record, ir_int(job->i64, offsetof(hd_fault_record, launch))));
    LLVMBuildBr(b, end);

    ir_build_in(job, end);
    LLVMBuildRetVoid(b);
    return site;
}

const char *fault_of(LLVMValueRef instruction) {
    if (ir_calls(instruction, "llvm.trap") || ir_calls(instruction, "llvm.debugtrap"))
        return "the kernel trapped";
    if (intrinsic_of(instruction) != INTRINSIC_FAULT)
        return NULL;
    const char *text = ir_string(LLVMGetOperand(instruction, 0));
    return text ? text : "the kernel failed";
}

void pass_lower_faults(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    LLVMValueRef site = NULL;
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef call = body.items[i];
        const char *fault = fault_of(call);
        if (!fault)
            continue;
        LIST_PUSH(job, job->fault_sites, job_text(job, "%s: %s", source_place(job, call), fault));
        site = site ? site : build_report(job);
        LLVMValueRef jump = ir_split_before(job, call), number = ir_int(job->i32, job->fault_sites.count);
        LLVMBasicBlockRef from = LLVMGetInstructionParent(jump);
        LLVMSetSuccessor(jump, 0, LLVMGetInstructionParent(site));
        LLVMAddIncoming(site, &number, &from, 1);
        LLVMInstructionEraseFromParent(call);
    }
}
