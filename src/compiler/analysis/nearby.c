#include "compiler/analysis/nearby.h"

#include "compiler/analysis/distance.h"

#include <math.h>

enum { DEEPEST = 8 };

/* How much a value usually grows from one lane to the next: where masks and limits let the lanes' differences
 * through, and where they do not. */
typedef struct slope {
    double open, shut;
    bool bends; /* it is worth more than a test for a line */
} slope;

static const slope UNKNOWN = {NAN, NAN, false};

static slope scaled(slope s, double factor) {
    return factor == 0 ? UNKNOWN : (slope){s.open * factor, s.shut * factor, s.bends};
}

static bool is_flat(slope s) {
    return s.open == 0 && s.shut == 0;
}

static double constant_factor(LLVMValueRef operation) {
    LLVMValueRef operand = LLVMGetOperand(operation, 1);
    const LLVMOpcode opcode = ir_opcode(operation);
    int64_t constant = 0;
    if (LLVMIsAConstantFP(operand))
        return LLVMConstRealGetDouble(operand, &(LLVMBool){0});
    if (!ir_is_constant(operand, &constant))
        return 0;
    const bool shifts = opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr;
    return shifts ? (double)(UINT64_C(1) << (constant & 63)) : (double)constant;
}

static slope slope_of(const shape_analysis *step, LLVMValueRef value, unsigned depth) {
    const shape along = shape_of(step, value);
    if (along.kind == SHAPE_LINEAR)
        return (slope){(double)along.stride, (double)along.stride, false};
    if (depth == DEEPEST || LLVMIsAPHINode(value) || ir_address(value) || ir_operand_count(value) == 0)
        return UNKNOWN;
    const LLVMOpcode opcode = ir_opcode(value);
    if (opcode == LLVMSelect)
        return (slope){slope_of(step, LLVMGetOperand(value, 1), depth + 1).open,
                       slope_of(step, LLVMGetOperand(value, 2), depth + 1).open, true};
    const slope a = slope_of(step, LLVMGetOperand(value, 0), depth + 1);
    if ((LLVMIsACastInst(value) && opcode != LLVMBitCast) || opcode == LLVMFreeze ||
        ir_calls(value, "llvm.floor"))
        return a;
    const bool is_limit = ir_calls(value, "llvm.smin") || ir_calls(value, "llvm.smax") ||
                          ir_calls(value, "llvm.umin") || ir_calls(value, "llvm.umax");
    if (!LLVMIsABinaryOperator(value) && !is_limit)
        return UNKNOWN;
    const slope b = slope_of(step, LLVMGetOperand(value, 1), depth + 1);
    const bool has_uniform = is_flat(a) || is_flat(b);
    switch (opcode) {
    case LLVMAdd:
    case LLVMFAdd:
    case LLVMOr:
    case LLVMXor:
        return has_uniform || opcode != LLVMXor
                   ? (slope){a.open + b.open, a.shut + b.shut, a.bends || b.bends || opcode == LLVMXor}
                   : UNKNOWN;
    case LLVMSub:
    case LLVMFSub:
        return (slope){a.open - b.open, a.shut - b.shut, a.bends || b.bends};
    case LLVMMul:
    case LLVMFMul:
    case LLVMShl:
        return scaled(a, constant_factor(value));
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMFDiv:
    case LLVMLShr:
    case LLVMAShr:
        return constant_factor(value) != 0 ? scaled(a, 1 / constant_factor(value)) : UNKNOWN;
    case LLVMAnd:
    case LLVMCall:
        return has_uniform ? (slope){a.open + b.open, 0, a.bends || b.bends || is_limit} : UNKNOWN;
    default:
        return UNKNOWN;
    }
}

static bool is_uniform_from(const shape_analysis *step, LLVMValueRef gep, unsigned first, unsigned end) {
    for (unsigned i = first; i < end; i++)
        if (!shape_is_uniform(shape_of(step, LLVMGetOperand(gep, i))))
            return false;
    return true;
}

nearby_index find_nearby_index(const compile_job *job, const shape_analysis *step, LLVMValueRef access) {
    LLVMValueRef gep = ir_address(access);
    const shape_kind kind = shape_of(step, gep).kind;
    while (LLVMIsAGetElementPtrInst(gep) && is_uniform_from(step, gep, 1, ir_operand_count(gep)))
        gep = LLVMGetOperand(gep, 0);
    if (kind == SHAPE_LINEAR || !LLVMIsAGetElementPtrInst(gep))
        return (nearby_index){0};
    const unsigned last = ir_operand_count(gep) - 1;
    LLVMValueRef index = LLVMGetOperand(gep, last);
    const slope along = slope_of(step, index, 0);
    if (!is_uniform_from(step, gep, 0, last) ||
        gep_scale(job, gep, last, &(bool){false}) != (int64_t)ir_size_of(job, ir_access_type(access)) ||
        !(fabs(along.open) <= 2 && fabs(along.shut) <= 2) || (kind == SHAPE_LIKELY && !along.bends))
        return (nearby_index){0};
    const bool is_extended = LLVMIsASExtInst(index) || LLVMIsAZExtInst(index);
    if (is_extended && ir_integer_bits(LLVMTypeOf(LLVMGetOperand(index, 0))) == 32)
        return (nearby_index){LLVMGetOperand(index, 0), LLVMIsASExtInst(index) != NULL, gep};
    return (nearby_index){ir_integer_bits(LLVMTypeOf(index)) == 64 ? index : NULL, true, gep};
}
