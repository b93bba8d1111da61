/* OpenCL C has no memcpy. A copy moves 32-bit words if its ends and its size allow, since most data is made
 * of them, and else smaller pieces. */
#include "compiler/targets/opencl/opencl.h"

#include <string.h>

enum { LARGEST_PIECE = 4, MOST_UNROLLED_PIECES = 16 };

static unsigned alignment_of(LLVMValueRef call, unsigned argument) {
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(
        call, argument + 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
    return attribute ? (unsigned)LLVMGetEnumAttributeValue(attribute) : 1;
}

static unsigned piece_size(LLVMValueRef call) {
    int64_t size = 1;
    ir_is_constant(LLVMGetOperand(call, 2), &size);
    const unsigned from = LLVMIsAMemSetInst(call) ? 0 : alignment_of(call, 1);
    return opencl_alignment_at(LARGEST_PIECE, (uint64_t)size | alignment_of(call, 0) | from);
}

static LLVMValueRef piece_at(compile_job *job, LLVMValueRef call, unsigned argument, LLVMTypeRef type,
                             LLVMValueRef index) {
    return LLVMBuildGEP2(job->builder, type, LLVMGetOperand(call, argument), &index, 1, "");
}

static LLVMValueRef as_volatile_as(LLVMValueRef call, LLVMValueRef access) {
    LLVMSetVolatile(access, !LLVMIsNull(LLVMGetOperand(call, 3)));
    return access;
}

static LLVMValueRef read_piece(compile_job *job, LLVMValueRef call, LLVMTypeRef type, LLVMValueRef index) {
    if (LLVMIsAMemSetInst(call))
        return opencl_with(job, LLVMMul,
                           LLVMBuildZExtOrBitCast(job->builder, LLVMGetOperand(call, 1), type, ""),
                           0x01010101);
    return as_volatile_as(call, LLVMBuildLoad2(job->builder, type, piece_at(job, call, 1, type, index), ""));
}

static void write_piece(compile_job *job, LLVMValueRef call, LLVMValueRef index, LLVMValueRef piece) {
    as_volatile_as(call,
                   LLVMBuildStore(job->builder, piece, piece_at(job, call, 0, LLVMTypeOf(piece), index)));
}

static void lower_copy(compile_job *job, LLVMValueRef call) {
    LLVMBuilderRef b = job->builder;
    const unsigned size = piece_size(call);
    LLVMTypeRef type = LLVMIntTypeInContext(job->context, 8 * size);
    LLVMValueRef count =
        opencl_with(job, LLVMUDiv, LLVMBuildIntCast2(b, LLVMGetOperand(call, 2), job->i64, false, ""), size);
    int64_t known = 0;
    if (!LLVMIsAMemMoveInst(call) && ir_is_constant(count, &known) &&
        (uint64_t)known <= MOST_UNROLLED_PIECES) {
        for (int64_t i = 0; i < known; i++)
            write_piece(job, call, ir_int(job->i64, i), read_piece(job, call, type, ir_int(job->i64, i)));
        return;
    }
    LLVMValueRef backwards = LLVMIsAMemMoveInst(call) ? LLVMBuildICmp(b, LLVMIntUGT, LLVMGetOperand(call, 0),
                                                                      LLVMGetOperand(call, 1), "")
                                                      : NULL;
    LLVMBasicBlockRef rest = opencl_open_detour(job, call);
    const counted_loop loop = opencl_open_loop(job, "piece", ir_int(job->i64, 0), count);
    LLVMValueRef index = loop.index;
    if (backwards)
        index = LLVMBuildSelect(b, backwards, LLVMBuildSub(b, opencl_with(job, LLVMSub, count, 1), index, ""),
                                index, "");
    write_piece(job, call, index, read_piece(job, call, type, index));
    opencl_close_loop(job, loop, opencl_with(job, LLVMAdd, loop.index, 1));
    opencl_close_detour(job, rest);
}

void opencl_lower_copies(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++) {
        if (!LLVMIsAMemIntrinsic(body.items[i]))
            continue;
        ir_build_before(job, body.items[i]);
        lower_copy(job, body.items[i]);
        LLVMInstructionEraseFromParent(body.items[i]);
    }
}
