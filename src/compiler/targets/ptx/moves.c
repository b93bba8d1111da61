/* LLVM 19 turns a long memmove into a loop, but drops it without a word if its two addresses are in different
 * spaces. The back end infers spaces again, so both are hidden from it. */
#include "compiler/targets/ptx/ptx.h"

#include <string.h>

enum { SHORTEST_LOOP_BYTES = 128 };
enum { TO, FROM, BYTES, IS_VOLATILE };

static LLVMValueRef hide_space(compile_job *job, LLVMValueRef address) {
    static const char text[] = "mov.b64 $0, $1;", constraints[] = "=l,l";
    LLVMTypeRef type = LLVMFunctionType(job->pointer, &job->pointer, 1, false);
    LLVMValueRef copy = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), false,
                                         false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef generic = LLVMBuildPointerCast(job->builder, address, job->pointer, "");
    return LLVMBuildCall2(job->builder, type, copy, &generic, 1, "");
}

static void keep_moves_in(compile_job *job, LLVMValueRef function) {
    const value_list body = ir_instructions(job, function);
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef move = body.items[i];
        if (!LLVMIsAMemMoveInst(move))
            continue;
        LLVMValueRef bytes = LLVMGetOperand(move, BYTES);
        if (LLVMIsAConstantInt(bytes) && LLVMConstIntGetZExtValue(bytes) < SHORTEST_LOOP_BYTES)
            continue;
        ir_build_before(job, move);
        LLVMValueRef to = hide_space(job, LLVMGetOperand(move, TO));
        LLVMValueRef from = hide_space(job, LLVMGetOperand(move, FROM));
        LLVMSetOperand(LLVMBuildMemMove(job->builder, to, 1, from, 1, bytes), IS_VOLATILE,
                       LLVMGetOperand(move, IS_VOLATILE));
        LLVMInstructionEraseFromParent(move);
    }
}

void ptx_keep_long_moves(compile_job *job) {
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function))
        keep_moves_in(job, function);
}
