/* x86 has no vector division of integers, and before AVX-512 no vector conversion of 64-bit ones. A division
 * never traps, for a lane that is off or for one that is on: that would end the host. */
#include "compiler/targets/cpu/emitter.h"

static bool is_signed_operation(LLVMOpcode opcode) {
    return opcode == LLVMSDiv || opcode == LLVMSRem || opcode == LLVMSIToFP;
}

bool is_division(LLVMOpcode opcode) {
    return opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem;
}

static bool has_harmless_divisor(LLVMValueRef division) {
    int64_t constant = 0;
    return ir_is_constant(LLVMGetOperand(division, 1), &constant) && constant != 0 && constant != -1;
}

LLVMValueRef divide_scalars(emitter *e, LLVMValueRef division, const LLVMValueRef *operands) {
    const LLVMOpcode opcode = ir_opcode(division);
    if (has_harmless_divisor(division))
        return LLVMBuildBinOp(e->b, opcode, operands[0], operands[1], "");
    LLVMTypeRef type = LLVMTypeOf(division);
    LLVMValueRef a = operands[0], b = LLVMBuildFreeze(e->b, operands[1], ""),
                 traps = LLVMBuildIsNull(e->b, b, "");
    if (is_signed_operation(opcode)) {
        /* Dividing -a by 1 is dividing a by -1, and wraps where that would trap. */
        LLVMValueRef negates = LLVMBuildICmp(e->b, LLVMIntEQ, b, LLVMConstAllOnes(type), "");
        a = LLVMBuildSelect(e->b, negates, LLVMBuildNeg(e->b, a, ""), a, "");
        traps = LLVMBuildOr(e->b, traps, negates, "");
    }
    return LLVMBuildBinOp(e->b, opcode, a, LLVMBuildSelect(e->b, traps, ir_int(type, 1), b, ""), "");
}

/* A quotient of 32-bit numbers is exact enough in a double. So is the product with a reciprocal that is a
 * little too large, which never falls short of a whole quotient. `b` may be a scalar. */
static LLVMValueRef divide_narrow(const emitter *e, LLVMValueRef division, bool is_signed, LLVMValueRef a,
                                  LLVMValueRef b) {
    const bool is_quotient = ir_opcode(division) == LLVMSDiv || ir_opcode(division) == LLVMUDiv;
    const bool is_uniform_divisor = !ir_type_is(b, LLVMVectorTypeKind);
    LLVMValueRef divisors = is_uniform_divisor ? splat(e, b) : b;
    if (has_harmless_divisor(division))
        return LLVMBuildBinOp(e->b, ir_opcode(division), a, divisors, "");
    const LLVMOpcode convert = is_signed ? LLVMSIToFP : LLVMUIToFP;
    LLVMTypeRef real = LLVMDoubleTypeInContext(e->job->context), reals = wide_type(e, real);
    LLVMValueRef ratio = LLVMBuildCast(e->b, convert, a, reals, "");
    if (is_uniform_divisor) {
        LLVMValueRef reciprocal = LLVMBuildFDiv(e->b, LLVMConstReal(real, 1 + 0x1p-48),
                                                LLVMBuildCast(e->b, convert, b, real, ""), "");
        ratio = LLVMBuildFMul(e->b, ratio, splat(e, reciprocal), "");
    } else {
        ratio = LLVMBuildFDiv(e->b, ratio, LLVMBuildCast(e->b, convert, b, reals, ""), "");
    }
    LLVMValueRef quotient = LLVMBuildFreeze(
        e->b, LLVMBuildCast(e->b, is_signed ? LLVMFPToSI : LLVMFPToUI, ratio, LLVMTypeOf(a), ""), "");
    return is_quotient ? quotient : LLVMBuildSub(e->b, a, LLVMBuildMul(e->b, quotient, divisors, ""), "");
}

static LLVMValueRef to_32_bits(const emitter *e, LLVMValueRef value) {
    return LLVMBuildTrunc(
        e->b, value, ir_type_is(value, LLVMVectorTypeKind) ? wide_type(e, e->job->i32) : e->job->i32, "");
}

/* Whether the lanes that are on, or a scalar, lie from `least` to INT32_MAX. */
static LLVMValueRef is_small(const emitter *e, LLVMValueRef value, int64_t least) {
    const bool is_vector = ir_type_is(value, LLVMVectorTypeKind);
    LLVMValueRef low = int64(e, least), span = int64(e, INT32_MAX - least);
    LLVMValueRef above =
        LLVMBuildSub(e->b, LLVMBuildFreeze(e->b, value, ""), is_vector ? splat(e, low) : low, "");
    LLVMValueRef is_large = LLVMBuildICmp(e->b, LLVMIntUGT, above, is_vector ? splat(e, span) : span, "");
    return LLVMBuildNot(e->b, is_vector ? any_lane(e, narrow_mask(e, is_large)) : is_large, "");
}

/* Indices of 64 bits nearly always fit in 32. */
static LLVMValueRef divide_wide(emitter *e, LLVMValueRef division, LLVMValueRef a, LLVMValueRef b) {
    const bool is_signed = is_signed_operation(ir_opcode(division));
    LLVMValueRef fits = LLVMBuildAnd(e->b, is_small(e, a, is_signed ? -INT32_MAX : 0), is_small(e, b, 1), "");
    int64_t constant = 1;
    if (ir_is_constant(b, &constant) && (constant < 1 || constant > INT32_MAX))
        return unroll_over_lanes(e, division, divide_scalars);
    two_ways ways = begin_likely_way(e, fits);
    /* Numbers this small divide alike as signed ones, which x86 converts faster. */
    LLVMValueRef narrow = divide_narrow(e, division, true, to_32_bits(e, a), to_32_bits(e, b));
    begin_other_way(e, &ways, LLVMBuildSExt(e->b, narrow, LLVMTypeOf(a), ""));
    return join_ways(e, &ways, loop_over_lanes(e, division, divide_scalars));
}

/* A remainder by a constant often takes a hash, and so all 64 bits. */
static bool is_probably_large(LLVMValueRef value) {
    const LLVMOpcode opcode = ir_opcode(value);
    int64_t factor = 0;
    return opcode == LLVMXor || (opcode == LLVMMul && ir_is_constant(LLVMGetOperand(value, 1), &factor) &&
                                 factor != (int32_t)factor);
}

LLVMValueRef build_vector_division(emitter *e, LLVMValueRef division) {
    LLVMValueRef dividend = LLVMGetOperand(division, 0), divisor = LLVMGetOperand(division, 1);
    const unsigned bits = ir_integer_bits(LLVMTypeOf(division));
    int64_t constant = 0;
    if (ir_is_constant(divisor, &constant) && constant > 0 && (constant & (constant - 1)) == 0)
        return LLVMBuildBinOp(e->b, ir_opcode(division), vector_of(e, dividend), vector_of(e, divisor), "");
    if (bits > 32 && (bits != 64 || is_probably_large(dividend)))
        return unroll_over_lanes(e, division, divide_scalars);
    LLVMValueRef a = vector_of(e, dividend),
                 b = is_uniform(e, divisor) ? scalar_of(e, divisor) : vector_of(e, divisor);
    return bits == 64 ? divide_wide(e, division, a, b)
                      : divide_narrow(e, division, is_signed_operation(ir_opcode(division)), a, b);
}

LLVMValueRef build_wide_conversion(emitter *e, LLVMValueRef conversion) {
    LLVMValueRef source = LLVMGetOperand(conversion, 0);
    const bool is_signed = ir_opcode(conversion) == LLVMSIToFP || LLVMGetNNeg(conversion);
    if (e->cpu->family->has_mask_registers || LLVMTypeOf(source) != e->job->i64 || !is_signed ||
        ir_opcode(source) == LLVMLShr || is_probably_large(source))
        return NULL;
    LLVMValueRef integers = vector_of(e, source);
    two_ways ways = begin_likely_way(e, is_small(e, integers, INT32_MIN));
    begin_other_way(e, &ways,
                    LLVMBuildSIToFP(e->b, to_32_bits(e, integers), wide_type(e, LLVMTypeOf(conversion)), ""));
    return join_ways(e, &ways, loop_over_lanes(e, conversion, build_copy));
}
