/* A test such as `x >= 0 && x < width` comes out the same in nearly every step. Where it compares lines with
 * uniform values, the end lanes tell that, at the price of a few scalar instructions. */
#include "compiler/targets/cpu/emitter.h"

#include <stdlib.h>

enum { DEEPEST = 6 };

static LLVMIntPredicate negated(LLVMIntPredicate p) {
    static const LLVMIntPredicate pairs[][2] = {{LLVMIntEQ, LLVMIntNE},
                                                {LLVMIntULT, LLVMIntUGE},
                                                {LLVMIntUGT, LLVMIntULE},
                                                {LLVMIntSLT, LLVMIntSGE},
                                                {LLVMIntSGT, LLVMIntSLE}};
    size_t i = 0;
    while (pairs[i][0] != p && pairs[i][1] != p)
        i++;
    return pairs[i][pairs[i][0] == p];
}

static LLVMValueRef line_agrees(emitter *e, LLVMValueRef comparison, bool outcome) {
    const bool is_swapped = is_uniform(e, LLVMGetOperand(comparison, 0));
    LLVMValueRef line = LLVMGetOperand(comparison, is_swapped),
                 bound = LLVMGetOperand(comparison, !is_swapped);
    const shape along = shape_of(e->shapes, line);
    const unsigned bits = ir_integer_bits(LLVMTypeOf(line));
    const LLVMIntPredicate p =
        outcome ? LLVMGetICmpPredicate(comparison) : negated(LLVMGetICmpPredicate(comparison));
    const int64_t span = llabs(along.stride) * (e->width - 1);
    if (along.kind == SHAPE_VARYING || !is_uniform(e, bound) || bits == 0 ||
        (bits < 64 && span >> (bits - 1) != 0) || (p == LLVMIntEQ && span > 0))
        return NULL;
    LLVMValueRef low = lane_on_line(e, line, int32(e, along.stride < 0 ? e->width - 1 : 0)),
                 limit = scalar_of(e, bound);
    LLVMValueRef reach = ir_int(LLVMTypeOf(line), span), high = LLVMBuildAdd(e->b, low, reach, ""),
                 agrees = NULL;
    if (p == LLVMIntNE) {
        agrees = LLVMBuildICmp(e->b, LLVMIntUGT, LLVMBuildSub(e->b, limit, low, ""), reach, "");
    } else {
        const bool is_less = p == LLVMIntULT || p == LLVMIntULE || p == LLVMIntSLT || p == LLVMIntSLE;
        LLVMValueRef nearest = is_less != is_swapped ? high : low;
        agrees = LLVMBuildAnd(
            e->b, LLVMBuildICmp(e->b, p, is_swapped ? limit : nearest, is_swapped ? nearest : limit, ""),
            LLVMBuildICmp(e->b, p >= LLVMIntSGT ? LLVMIntSLE : LLVMIntULE, low, high, ""), "");
    }
    return holds_of(e, line) ? LLVMBuildAnd(e->b, agrees, holds_of(e, line), "") : agrees;
}

/* Finds the operands of `a && b` or `a || b`, and which outcome needs both of them. */
static bool is_logic(LLVMValueRef condition, LLVMValueRef parts[2], bool *needs_both) {
    const LLVMOpcode opcode = ir_opcode(condition);
    if (opcode != LLVMAnd && opcode != LLVMOr && opcode != LLVMSelect)
        return false;
    *needs_both = opcode == LLVMAnd || (opcode == LLVMSelect && LLVMIsNull(LLVMGetOperand(condition, 2)));
    parts[0] = LLVMGetOperand(condition, 0);
    parts[1] = LLVMGetOperand(condition, opcode == LLVMSelect && !*needs_both ? 2 : 1);
    return opcode != LLVMSelect || *needs_both ||
           LLVMGetOperand(condition, 1) == LLVMConstAllOnes(LLVMTypeOf(condition));
}

static LLVMValueRef agrees(emitter *e, LLVMValueRef condition, bool outcome, unsigned depth) {
    LLVMValueRef parts[2] = {0};
    bool needs_both = false;
    /* A part that the others make needless may be poison. */
    if (is_uniform(e, condition))
        return LLVMBuildFreeze(
            e->b, outcome ? scalar_of(e, condition) : LLVMBuildNot(e->b, scalar_of(e, condition), ""), "");
    if (LLVMIsAICmpInst(condition)) {
        LLVMValueRef test = line_agrees(e, condition, outcome);
        return test ? LLVMBuildFreeze(e->b, test, "") : NULL;
    }
    if (depth < DEEPEST && ir_opcode(condition) == LLVMXor &&
        LLVMGetOperand(condition, 1) == LLVMConstAllOnes(e->job->i1))
        return agrees(e, LLVMGetOperand(condition, 0), !outcome, depth + 1);
    if (depth == DEEPEST || !is_logic(condition, parts, &needs_both))
        return NULL;
    LLVMValueRef a = agrees(e, parts[0], outcome, depth + 1), b = agrees(e, parts[1], outcome, depth + 1);
    return a && b ? LLVMBuildBinOp(e->b, needs_both == outcome ? LLVMAnd : LLVMOr, a, b, "") : NULL;
}

LLVMValueRef all_lanes_surely_give(emitter *e, LLVMValueRef condition, bool outcome) {
    return agrees(e, condition, outcome, 0);
}
