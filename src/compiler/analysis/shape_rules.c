/* The shape of one instruction, given those of its operands. */
#include "compiler/analysis/shapes.h"

#include "compiler/analysis/distance.h"
#include "compiler/ir/intrinsics.h"

#include <stdlib.h>

/* Keeps stride arithmetic far from overflow, and still admits the `shl 32` of a sign extension. */
#define LARGEST_STRIDE (INT64_C(1) << 44)

static const shape_rule VARYING = {.result = {.kind = SHAPE_VARYING}};

static unsigned smaller(unsigned a, unsigned b) {
    return a < b ? a : b;
}

static unsigned trailing_zeros(int64_t value) {
    return value == 0 ? 63 : (unsigned)__builtin_ctzll((uint64_t)value);
}

/* How many low bits the distance from the first lane to the last takes. */
static unsigned span_bits(shape s, uint32_t width) {
    const uint64_t span = (uint64_t)llabs(s.stride) * (width - 1);
    return span == 0 ? 0 : 64 - (unsigned)__builtin_clzll(span);
}

bool shape_is_contained(shape s, uint32_t width) {
    return s.kind != SHAPE_VARYING && s.stride >= 0 && span_bits(s, width) <= s.zeros;
}

bool shape_reads_signed(LLVMValueRef instruction) {
    const LLVMOpcode opcode = ir_opcode(instruction);
    return opcode == LLVMSExt || opcode == LLVMAShr || opcode == LLVMSDiv || opcode == LLVMSRem ||
           ir_calls(instruction, "llvm.smin") || ir_calls(instruction, "llvm.smax");
}

/* Zero for a type that cannot be linear. */
static unsigned linear_bits(LLVMValueRef value) {
    const unsigned bits = ir_type_is(value, LLVMPointerTypeKind) ? 64 : ir_integer_bits(LLVMTypeOf(value));
    return bits >= 8 && bits <= 64 ? bits : 0;
}

/* An instruction and its first two operands. */
typedef struct subject {
    const shape_analysis *analysis;
    LLVMValueRef instruction;
    unsigned bits; /* of the result */
    shape a, b;
    shape_kind kind; /* the worst of the operands' */
    bool b_is_constant;
    int64_t constant;
} subject;

static shape_rule rule(const subject *s, shape_recipe recipe, int64_t stride, unsigned exact,
                       unsigned zeros) {
    shape_rule r = {.result = {recipe == RECIPE_END_LANES ? SHAPE_LIKELY : s->kind, stride, exact, 0},
                    .recipe = recipe};
    if (llabs(stride) > LARGEST_STRIDE || (s->bits == 0 && !shape_is_uniform(r.result)))
        return VARYING;
    r.result.zeros = s->bits > 0 ? smaller(zeros, s->bits - 1) : 0;
    if (s->bits == 64 || shape_is_uniform(r.result)) {
        r.result.exact = EXACT_BOTH;
    } else if (exact == 0 && shape_is_contained(r.result, s->analysis->width)) {
        r.result.exact = EXACT_SIGNED;
        r.rebase = true;
    }
    return r;
}

static unsigned available(const subject *s, shape operand) {
    return shape_is_contained(operand, s->analysis->width) ? EXACT_BOTH : operand.exact;
}

/* An operation that is promised not to overflow keeps its operands' exactness. */
static unsigned kept_exactness(const subject *s, bool no_signed_wrap, bool no_unsigned_wrap) {
    const unsigned operands = available(s, s->a) & available(s, s->b);
    if (no_signed_wrap && operands & EXACT_SIGNED)
        return EXACT_SIGNED;
    return no_unsigned_wrap ? operands & EXACT_UNSIGNED : 0;
}

static unsigned promised_exactness(const subject *s) {
    return kept_exactness(s, LLVMGetNSW(s->instruction), LLVMGetNUW(s->instruction));
}

static unsigned result_zeros(const subject *s) {
    switch (ir_opcode(s->instruction)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMOr:
    case LLVMXor:
    case LLVMURem:
        return smaller(s->a.zeros, s->b.zeros);
    case LLVMAnd:
        return s->a.zeros > s->b.zeros ? s->a.zeros : s->b.zeros;
    case LLVMMul:
        return s->a.zeros + s->b.zeros;
    case LLVMShl:
        return s->a.zeros + (s->b_is_constant ? (unsigned)(s->constant & 63) : 0);
    case LLVMLShr:
    case LLVMAShr:
        return s->b_is_constant ? s->a.zeros - smaller(s->a.zeros, (unsigned)(s->constant & 63)) : 0;
    case LLVMTrunc:
    case LLVMSExt:
    case LLVMZExt:
    case LLVMFreeze:
        return s->a.zeros;
    default:
        return 0;
    }
}

static shape_rule affine(const subject *s, int64_t stride, unsigned exact) {
    return rule(s, RECIPE_AFFINE, stride, exact, result_zeros(s));
}

static shape_rule proven(const subject *s, int64_t stride) {
    return rule(s, RECIPE_FIRST_LANE, stride, 0, result_zeros(s));
}

static shape_rule tested(const subject *s, int64_t stride) {
    if (span_bits(s->a, s->analysis->width) >= linear_bits(LLVMGetOperand(s->instruction, 0)))
        return VARYING;
    return rule(s, RECIPE_END_LANES, stride,
                shape_reads_signed(s->instruction) ? EXACT_SIGNED : EXACT_UNSIGNED, 0);
}

static shape_rule scaled(const subject *s, int64_t factor) {
    int64_t stride = 0;
    if (__builtin_mul_overflow(s->a.stride, factor, &stride) || stride == INT64_MIN)
        return VARYING;
    return affine(s, stride,
                  kept_exactness(s, LLVMGetNSW(s->instruction), LLVMGetNUW(s->instruction) && factor > 0));
}

static shape_rule extended(const subject *s) {
    const LLVMOpcode opcode = ir_opcode(s->instruction);
    unsigned needed = opcode == LLVMSExt ? EXACT_SIGNED : EXACT_UNSIGNED;
    if (opcode == LLVMZExt && LLVMGetNNeg(s->instruction)) {
        needed = EXACT_BOTH;
        /* A rising line through values that are not negative starts at most a little below zero. */
        if (!available(s, s->a) && s->bits == 64 && s->a.stride > 0 &&
            span_bits(s->a, s->analysis->width) < linear_bits(LLVMGetOperand(s->instruction, 0)))
            return proven(s, s->a.stride);
    }
    return available(s, s->a) & needed ? affine(s, s->a.stride, EXACT_SIGNED) : tested(s, s->a.stride);
}

static shape_rule address(compile_job *job, const subject *s) {
    int64_t stride = s->a.stride;
    for (unsigned i = 1; i < ir_operand_count(s->instruction); i++) {
        const shape along = shape_of(s->analysis, LLVMGetOperand(s->instruction, i));
        bool is_field = false;
        int64_t step = 0;
        if (!(available(s, along) & EXACT_SIGNED) ||
            __builtin_mul_overflow(along.stride, gep_scale(job, s->instruction, i, &is_field), &step) ||
            __builtin_add_overflow(stride, step, &stride) || stride == INT64_MIN)
            return VARYING;
    }
    return affine(s, stride, 0);
}

/* `x < n` is the same for all lanes if n cannot fall among them. So is `x > n`, for n + 1. */
static shape_rule compared(const subject *s) {
    const bool swapped = shape_is_uniform(s->a);
    const shape line = swapped ? s->b : s->a, bound = swapped ? s->a : s->b;
    const LLVMIntPredicate p = LLVMGetICmpPredicate(s->instruction);
    if (p == LLVMIntEQ || p == LLVMIntNE || !shape_is_uniform(bound) ||
        !shape_is_contained(line, s->analysis->width))
        return VARYING;
    unsigned zeros = bound.zeros;
    if ((p == LLVMIntULT || p == LLVMIntSLT || p == LLVMIntUGE || p == LLVMIntSGE) == swapped)
        zeros = s->b_is_constant ? trailing_zeros(~s->constant) : 0;
    return zeros >= span_bits(line, s->analysis->width) ? proven(s, 0) : VARYING;
}

/* Operations that cut a line into pieces, with a uniform second operand. Either the lanes provably share a
 * piece, or the pieces are long enough that they usually do. */
static shape_rule piecewise(const subject *s) {
    const unsigned span = span_bits(s->a, s->analysis->width);
    const bool contained = shape_is_contained(s->a, s->analysis->width),
               above = contained && s->b.zeros >= span;
    const bool long_pieces = !s->b_is_constant || s->constant >= INT64_C(2) << span;
    const int64_t stride = s->a.stride;
    switch (ir_opcode(s->instruction)) {
    case LLVMOr:
    case LLVMXor:
        return above ? proven(s, stride) : VARYING;
    case LLVMAnd: {
        const uint64_t mask =
            (uint64_t)s->constant | ((UINT64_C(1) << smaller(s->a.zeros, trailing_zeros(stride))) - 1);
        if (above || !s->b_is_constant || trailing_zeros((int64_t)~mask) < span)
            return above ? proven(s, 0) : VARYING;
        if (contained)
            return rule(s, RECIPE_FIRST_LANE, stride, 0, s->a.zeros);
        return (mask & (mask + 1)) == 0 && mask >> span > 0 ? tested(s, stride) : VARYING;
    }
    case LLVMLShr:
    case LLVMAShr:
        if (!s->b_is_constant || s->constant < 0 || s->constant >= s->bits)
            return VARYING;
        if (trailing_zeros(stride) >= s->constant)
            return (contained ? proven : tested)(s, stride / (INT64_C(1) << s->constant));
        if (contained && s->constant >= span)
            return proven(s, 0);
        return s->constant > span ? tested(s, 0) : VARYING;
    case LLVMUDiv:
    case LLVMURem:
        if (above)
            return proven(s, ir_opcode(s->instruction) == LLVMURem ? stride : 0);
        /* fall through */
    case LLVMSDiv:
    case LLVMSRem: {
        const bool is_remainder =
            ir_opcode(s->instruction) == LLVMURem || ir_opcode(s->instruction) == LLVMSRem;
        return long_pieces ? tested(s, is_remainder ? stride : 0) : VARYING;
    }
    default: /* a minimum or maximum, as in a clamped index */
        return tested(s, stride);
    }
}

static bool is_min_or_max(LLVMValueRef call) {
    return shape_reads_signed(call) || ir_calls(call, "llvm.umin") || ir_calls(call, "llvm.umax");
}

/* No operand is varying, and not all are uniform. */
static shape_rule on_lines(compile_job *job, const subject *s) {
    const LLVMOpcode opcode = ir_opcode(s->instruction);
    switch (opcode) {
    case LLVMAdd:
        return affine(s, s->a.stride + s->b.stride, promised_exactness(s));
    case LLVMSub:
        return affine(s, s->a.stride - s->b.stride, promised_exactness(s));
    case LLVMTrunc:
        return affine(s, s->a.stride, promised_exactness(s));
    case LLVMSExt:
    case LLVMZExt:
        return extended(s);
    case LLVMFreeze:
        return affine(s, s->a.stride, s->a.exact);
    case LLVMPtrToInt:
    case LLVMIntToPtr:
        return linear_bits(LLVMGetOperand(s->instruction, 0)) == 64 ? affine(s, s->a.stride, 0) : VARYING;
    case LLVMGetElementPtr:
        return address(job, s);
    case LLVMICmp:
        return compared(s);
    case LLVMSelect: {
        const shape chosen = shape_join(s->b, shape_of(s->analysis, LLVMGetOperand(s->instruction, 2)));
        return chosen.kind == SHAPE_VARYING ? VARYING
                                            : (shape_rule){.result = chosen, .recipe = RECIPE_AFFINE};
    }
    default:
        break;
    }
    if (!LLVMIsABinaryOperator(s->instruction) && !is_min_or_max(s->instruction))
        return VARYING;
    if (s->a.stride == 0 && s->b.stride == 0)
        return proven(s, 0);
    if (opcode == LLVMOr && LLVMGetIsDisjoint(s->instruction))
        return affine(s, s->a.stride + s->b.stride, kept_exactness(s, true, true));
    if (opcode == LLVMXor && s->b_is_constant && s->constant == -1)
        return affine(s, -s->a.stride, kept_exactness(s, true, false));
    if (opcode == LLVMMul)
        return s->b_is_constant ? scaled(s, s->constant) : VARYING;
    if (opcode == LLVMShl)
        return s->b_is_constant && s->constant >= 0 && s->constant < s->bits - 1
                   ? scaled(s, INT64_C(1) << s->constant)
                   : VARYING;
    return shape_is_uniform(s->b) ? piecewise(s) : VARYING;
}

static shape_rule intrinsic_rule(const subject *s, intrinsic id) {
    const uint32_t width = s->analysis->width;
    if (id == INTRINSIC_RESTORE)
        return (shape_rule){
            .result = s->analysis->restored[LLVMConstIntGetZExtValue(LLVMGetOperand(s->instruction, 0))]};
    if (intrinsic_has(id, width == WHOLE_GROUP ? TRAIT_GROUP_WIDE : TRAIT_STEP_WIDE))
        return (shape_rule){.result = SHAPE_OF_UNIFORM};
    if (width != WHOLE_GROUP && id == INTRINSIC_READ_LANE && shape_is_uniform(s->b))
        return (shape_rule){.result = SHAPE_OF_UNIFORM};
    if (width != WHOLE_GROUP && intrinsic_has(id, TRAIT_CONSECUTIVE))
        return rule(s, RECIPE_AFFINE, 1, EXACT_SIGNED,
                    id == INTRINSIC_STEP_LANE ? 63 : trailing_zeros(width));
    return VARYING;
}

shape_rule shape_rule_for(compile_job *job, const shape_analysis *analysis, LLVMValueRef instruction) {
    if (analysis->width == 1)
        return (shape_rule){.result = SHAPE_OF_UNIFORM};
    subject s = {analysis,
                 instruction,
                 linear_bits(instruction),
                 SHAPE_OF_UNIFORM,
                 SHAPE_OF_UNIFORM,
                 SHAPE_LINEAR,
                 false,
                 0};
    bool all_uniform = true;
    for (unsigned i = 0; i < ir_operand_count(instruction); i++) {
        const shape operand = shape_of(analysis, LLVMGetOperand(instruction, i));
        all_uniform &= shape_is_uniform(operand);
        s.kind = operand.kind > s.kind ? operand.kind : s.kind;
        if (i < 2)
            *(i == 0 ? &s.a : &s.b) = operand;
    }
    s.b_is_constant =
        ir_operand_count(instruction) > 1 && ir_is_constant(LLVMGetOperand(instruction, 1), &s.constant);

    const intrinsic id = intrinsic_of(instruction);
    if (id != INTRINSIC_NONE)
        return intrinsic_rule(&s, id);
    const LLVMOpcode opcode = ir_opcode(instruction);
    /* Steps run one after another, so two of them can see different values of an atomic. */
    const bool changes = opcode == LLVMLoad && !ir_is_plain(instruction) && analysis->width == WHOLE_GROUP;
    /* Assembly can read anything, the thread's position included. A helper may hold an atomic. */
    if (s.kind == SHAPE_VARYING || changes || ir_is_ptx(instruction) || ir_is_x86(instruction) ||
        ir_calls_helper(instruction) || opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg ||
        opcode == LLVMAlloca)
        return VARYING;
    return all_uniform ? rule(&s, RECIPE_SCALAR, 0, 0, result_zeros(&s)) : on_lines(job, &s);
}
