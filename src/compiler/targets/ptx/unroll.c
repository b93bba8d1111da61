/* A loop such as `for (i = id; i < n; i += threads)` waits for memory once a round, unless it is unrolled so
 * that several loads are under way together. LLVM leaves it alone, because counting its rounds takes a
 * division. On a GPU that is cheap beside the wait. */
#include "compiler/targets/ptx/ptx.h"

#include "compiler/passes/passes.h"

enum { ROUNDS = 4, MOST_INSTRUCTIONS = 40 };

static bool is_in(LLVMValueRef value, LLVMBasicBlockRef block) {
    return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == block;
}

/* Whether `next` is what a counter has in the next round, after a step that never changes. */
static bool is_stepped(LLVMValueRef next, LLVMBasicBlockRef loop) {
    if (!is_in(next, loop) || (ir_opcode(next) != LLVMAdd && ir_opcode(next) != LLVMSub))
        return false;
    for (unsigned i = 0; i < 2; i++) {
        LLVMValueRef counter = LLVMIsAPHINode(LLVMGetOperand(next, i));
        if (counter && is_in(counter, loop) && ir_incoming(counter, loop) == next)
            return !is_in(LLVMGetOperand(next, 1 - i), loop);
    }
    return false;
}

/* A loop that LLVM has counted or unrolled ends on an equality. */
static bool runs_to_a_bound(LLVMValueRef branch, LLVMBasicBlockRef block) {
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) ||
        (LLVMGetSuccessor(branch, 0) != block && LLVMGetSuccessor(branch, 1) != block))
        return false;
    LLVMValueRef test = LLVMIsAICmpInst(LLVMGetCondition(branch));
    if (!test || LLVMGetICmpPredicate(test) == LLVMIntEQ || LLVMGetICmpPredicate(test) == LLVMIntNE)
        return false;
    LLVMValueRef left = LLVMGetOperand(test, 0), right = LLVMGetOperand(test, 1);
    return is_in(left, block) ? is_stepped(left, block) && !is_in(right, block) : is_stepped(right, block);
}

/* Threads must meet at the same copy of a barrier or a shuffle, and inline assembly may be either. */
static bool is_arithmetic(LLVMValueRef call) {
    LLVMValueRef callee = ir_callee(call);
    return callee && LLVMGetIntrinsicID(callee) && !ir_has_attribute(callee, "convergent");
}

static bool is_short_and_loads(LLVMBasicBlockRef loop) {
    bool loads = false;
    unsigned count = 0;
    for (LLVMValueRef at = LLVMGetFirstInstruction(loop); at; at = LLVMGetNextInstruction(at)) {
        if (++count > MOST_INSTRUCTIONS || (LLVMIsACallInst(at) && !is_arithmetic(at)))
            return false;
        loads |= LLVMIsALoadInst(at) && ir_is_plain(at) &&
                 LLVMGetPointerAddressSpace(LLVMTypeOf(ir_address(at))) != SHARED_SPACE;
    }
    return loads;
}

void ptx_unroll_strided_loops(compile_job *job) {
    bool has_marked = false;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(job->thread); block;
         block = LLVMGetNextBasicBlock(block)) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
        if (!runs_to_a_bound(branch, block) || !is_short_and_loads(block) ||
            ir_has_loop_hint(job, branch, "llvm.loop.unroll."))
            continue;
        ir_add_loop_hint(job, branch, "llvm.loop.unroll.count", ir_int(job->i32, ROUNDS));
        has_marked = true;
    }
    if (has_marked)
        job_run_llvm(job, "function(loop-unroll<O3;no-partial;no-runtime;no-peeling>," PASS_COMBINE
                          ",simplifycfg)");
}
