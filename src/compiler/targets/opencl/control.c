/* Loops and switches, in the form that reads best. */
#include "compiler/targets/opencl/opencl.h"

#include "compiler/ir/llvm_version.h"
#include "compiler/ir/map.h"

/* A longer switch becomes a binary search. */
enum { MOST_CHAINED_CASES = 32 };

/* Collectives pass a value a word at a time, in a loop that would otherwise keep it in memory. */
void opencl_unroll(compile_job *job) {
    bool any = false;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(job->thread); block;
         block = LLVMGetNextBasicBlock(block)) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        if (ir_has_loop_hint(job, branch, "llvm.loop.unroll.enable") ||
            ir_has_loop_hint(job, branch, "llvm.loop.unroll.full"))
            any = true;
        else if (ir_metadata(job, branch, "llvm.loop"))
            ir_add_loop_hint(job, branch, "llvm.loop.unroll.disable", NULL);
    }
    if (any)
        job_run_llvm(job, "function(loop-unroll<O2;no-partial;no-runtime;no-peeling;no-upperbound>,"
                          "instsimplify,sroa<preserve-cfg>)");
}

/* `tests[i]` is the block that now jumps to successor i of `choice`. */
static void redirect_phi(compile_job *job, LLVMValueRef phi, LLVMValueRef choice, LLVMBasicBlockRef *tests) {
    LLVMBasicBlockRef old = LLVMGetInstructionParent(choice);
    ir_build_before(job, phi);
    LLVMValueRef fresh = LLVMBuildPhi(job->builder, LLVMTypeOf(phi), "");
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (LLVMGetIncomingBlock(phi, i) != old)
            LLVMAddIncoming(fresh, &(LLVMValueRef){LLVMGetIncomingValue(phi, i)},
                            &(LLVMBasicBlockRef){LLVMGetIncomingBlock(phi, i)}, 1);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(choice); i++)
        if (LLVMGetSuccessor(choice, i) == LLVMGetInstructionParent(phi))
            LLVMAddIncoming(fresh, &(LLVMValueRef){ir_incoming(phi, old)}, &tests[i], 1);
    opencl_replace(job, phi, fresh);
}

/* Successor 0 is the default. */
static void chain_cases(compile_job *job, LLVMValueRef choice) {
    const unsigned count = LLVMGetNumSuccessors(choice);
    LLVMBasicBlockRef *tests = NEW(job, LLVMBasicBlockRef, count);
    for (unsigned i = 0; i < count; i++)
        tests[i] = ir_new_block(job, job->thread, "case");
    for (unsigned i = 1; i < count; i++) {
        ir_build_in(job, tests[i]);
        LLVMBuildCondBr(
            job->builder,
            LLVMBuildICmp(job->builder, LLVMIntEQ, LLVMGetOperand(choice, 0), llvm_case_value(choice, i), ""),
            LLVMGetSuccessor(choice, i), tests[(i + 1) % count]);
    }
    ir_build_in(job, tests[0]);
    LLVMBuildBr(job->builder, LLVMGetSuccessor(choice, 0));
    index_map seen = {0};
    for (unsigned i = 0; i < count; i++) {
        if (!map_add(job, &seen, LLVMGetSuccessor(choice, i)))
            continue;
        for (LLVMValueRef phi = LLVMGetFirstInstruction(LLVMGetSuccessor(choice, i)), next;
             LLVMIsAPHINode(phi); phi = next) {
            next = LLVMGetNextInstruction(phi);
            redirect_phi(job, phi, choice, tests);
        }
    }
    ir_build_before(job, choice);
    LLVMBuildBr(job->builder, tests[count > 1 ? 1 : 0]);
    LLVMInstructionEraseFromParent(choice);
}

void opencl_lower_switches(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    value_list choices = {0};
    for (uint32_t i = 0; i < body.count; i++)
        if (LLVMIsASwitchInst(body.items[i]) && LLVMGetNumSuccessors(body.items[i]) <= MOST_CHAINED_CASES)
            LIST_PUSH(job, choices, body.items[i]);
    for (uint32_t i = 0; i < choices.count; i++)
        chain_cases(job, choices.items[i]);
}
