/* Reductions across lanes, always in the same order. */
#include "compiler/targets/cpu/emitter.h"

#include <math.h>

LLVMValueRef reduction_identity(const emitter *e, hd_reduction_ operation, LLVMTypeRef type) {
    if (ir_is_float(type))
        return splat(e, LLVMConstReal(type, operation == HD_REDUCE_SUM_ ? -0.0 : (double)NAN));
    const int64_t largest = (int64_t)(UINT64_MAX >> (65 - ir_integer_bits(type)));
    const int64_t identities[HD_REDUCE_XOR_ + 1] = {[HD_REDUCE_MIN_] = largest,
                                                    [HD_REDUCE_MAX_] = ~largest,
                                                    [HD_REDUCE_UMIN_] = -1,
                                                    [HD_REDUCE_AND_] = -1};
    return splat(e, ir_int(type, identities[operation]));
}

LLVMValueRef combine(const emitter *e, hd_reduction_ operation, LLVMValueRef a, LLVMValueRef b) {
    LLVMTypeRef type = LLVMTypeOf(a);
    const bool is_float = ir_is_float(ir_type_is(a, LLVMVectorTypeKind) ? LLVMGetElementType(type) : type);
    switch (operation) {
    case HD_REDUCE_SUM_:
        return LLVMBuildBinOp(e->b, is_float ? LLVMFAdd : LLVMAdd, a, b, "");
    case HD_REDUCE_MIN_:
        return ir_call_llvm(e->job, is_float ? "llvm.minnum" : "llvm.smin", type, NULL, VALUES(a, b));
    case HD_REDUCE_MAX_:
        return ir_call_llvm(e->job, is_float ? "llvm.maxnum" : "llvm.smax", type, NULL, VALUES(a, b));
    case HD_REDUCE_UMIN_:
        return ir_call_llvm(e->job, "llvm.umin", type, NULL, VALUES(a, b));
    case HD_REDUCE_UMAX_:
        return ir_call_llvm(e->job, "llvm.umax", type, NULL, VALUES(a, b));
    case HD_REDUCE_AND_:
        return LLVMBuildAnd(e->b, a, b, "");
    case HD_REDUCE_OR_:
        return LLVMBuildOr(e->b, a, b, "");
    default:
        return LLVMBuildXor(e->b, a, b, "");
    }
}

LLVMValueRef reducible_vector(emitter *e, hd_reduction_ operation, LLVMValueRef value) {
    LLVMValueRef vector = vector_of(e, value);
    return e->mask ? blend(e, e->mask, vector, reduction_identity(e, operation, LLVMTypeOf(value))) : vector;
}

LLVMValueRef reduce_vector(const emitter *e, hd_reduction_ operation, LLVMValueRef vector) {
    for (uint32_t half = e->width / 2; half > 0; half /= 2)
        vector =
            combine(e, operation, pick(e, vector, NULL, half, 0, 1), pick(e, vector, NULL, half, half, 1));
    return LLVMBuildExtractElement(e->b, vector, int32(e, 0), "");
}
