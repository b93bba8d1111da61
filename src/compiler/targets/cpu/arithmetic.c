/* Instructions without side effects, in the form that their shape asks for.
 *
 * Nothing here that involves other lanes than a uniform value's keeps its no-overflow flags: a lane that is
 * off, the first one included, may hold anything. */
#include "compiler/targets/cpu/emitter.h"

/* A binary operator, cast or comparison, on scalars or, but for a division, on vectors. NULL for anything
 * else. */
static LLVMValueRef operate(emitter *e, LLVMValueRef instruction, const LLVMValueRef *operands,
                            LLVMTypeRef type) {
    LLVMOpcode opcode = ir_opcode(instruction);
    if (is_division(opcode))
        return divide_scalars(e, instruction, operands);
    if (LLVMIsABinaryOperator(instruction))
        return LLVMBuildBinOp(e->b, opcode, operands[0], operands[1], "");
    if (opcode == LLVMICmp)
        return LLVMBuildICmp(e->b, LLVMGetICmpPredicate(instruction), operands[0], operands[1], "");
    if (opcode == LLVMFCmp)
        return LLVMBuildFCmp(e->b, LLVMGetFCmpPredicate(instruction), operands[0], operands[1], "");
    if (opcode == LLVMFNeg)
        return LLVMBuildFNeg(e->b, operands[0], "");
    /* The signed forms are the ones that x86 has instructions and addressing for. */
    if ((opcode == LLVMUIToFP || opcode == LLVMZExt) && LLVMGetNNeg(instruction))
        opcode = opcode == LLVMZExt ? LLVMSExt : LLVMSIToFP;
    return LLVMIsACastInst(instruction) ? LLVMBuildCast(e->b, opcode, operands[0], type, "") : NULL;
}

static LLVMValueRef build_scalar(emitter *e, LLVMValueRef instruction, const LLVMValueRef *operands) {
    if (is_division(ir_opcode(instruction)))
        return divide_scalars(e, instruction, operands);
    return build_copy(e, instruction, operands);
}

/* ---- Vectors ---- */

static LLVMValueRef scalar_or_vector(emitter *e, LLVMValueRef value) {
    return is_uniform(e, value) ? scalar_of(e, value) : vector_of(e, value);
}

static LLVMValueRef build_address(emitter *e, LLVMValueRef gep) {
    const unsigned count = ir_operand_count(gep);
    LLVMValueRef *operands = NEW(e->job, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        operands[i] = scalar_or_vector(e, LLVMGetOperand(gep, i));
    LLVMValueRef address =
        LLVMBuildGEP2(e->b, LLVMGetGEPSourceElementType(gep), operands[0], operands + 1, count - 1, "");
    return ir_type_is(address, LLVMVectorTypeKind) ? address : splat(e, address);
}

static LLVMValueRef build_field_access(emitter *e, LLVMValueRef instruction) {
    LLVMValueRef whole = vector_of(e, LLVMGetOperand(instruction, 0));
    const unsigned index = LLVMGetIndices(instruction)[0];
    if (ir_opcode(instruction) == LLVMExtractValue)
        return LLVMBuildExtractValue(e->b, whole, index, "");
    return LLVMBuildInsertValue(e->b, whole, vector_of(e, LLVMGetOperand(instruction, 1)), index, "");
}

static LLVMValueRef build_element_access(emitter *e, LLVMValueRef instruction) {
    LLVMValueRef whole = LLVMGetOperand(instruction, 0);
    int64_t index = 0;
    if (!ir_is_constant(LLVMGetOperand(instruction, ir_operand_count(instruction) - 1), &index) ||
        (uint64_t)index >= LLVMGetVectorSize(LLVMTypeOf(whole)))
        return NULL;
    whole = vector_of(e, whole);
    if (ir_opcode(instruction) == LLVMExtractElement)
        return LLVMBuildExtractValue(e->b, whole, (unsigned)index, "");
    return LLVMBuildInsertValue(e->b, whole, vector_of(e, LLVMGetOperand(instruction, 1)), (unsigned)index,
                                "");
}

/* NULL if the instruction has no vector form. */
static LLVMValueRef try_vector(emitter *e, LLVMValueRef instruction) {
    LLVMValueRef first = LLVMGetOperand(instruction, 0);
    const LLVMOpcode opcode = ir_opcode(instruction);
    if (opcode == LLVMCall)
        return build_vector_call(e, instruction);
    if (opcode == LLVMExtractValue || opcode == LLVMInsertValue)
        return LLVMGetNumIndices(instruction) == 1 ? build_field_access(e, instruction) : NULL;
    if (opcode == LLVMExtractElement || opcode == LLVMInsertElement)
        return build_element_access(e, instruction);
    if (opcode == LLVMFreeze)
        return LLVMBuildFreeze(e->b, vector_of(e, first), "");
    if (!ir_is_scalar(LLVMTypeOf(first)))
        return NULL;
    if (opcode == LLVMSelect) {
        LLVMValueRef condition = scalar_or_vector(e, first),
                     on = vector_of(e, LLVMGetOperand(instruction, 1));
        return blend(e, condition, on, vector_of(e, LLVMGetOperand(instruction, 2)));
    }
    if (!ir_is_scalar(LLVMTypeOf(instruction)))
        return NULL;
    if (opcode == LLVMGetElementPtr)
        return build_address(e, instruction);
    if (is_division(opcode))
        return build_vector_division(e, instruction);
    LLVMValueRef converted =
        opcode == LLVMSIToFP || opcode == LLVMUIToFP ? build_wide_conversion(e, instruction) : NULL;
    if (converted)
        return converted;
    LLVMValueRef operands[2] = {vector_of(e, first)};
    if (ir_operand_count(instruction) > 1)
        operands[1] = vector_of(e, LLVMGetOperand(instruction, 1));
    return operate(e, instruction, operands, wide_type(e, LLVMTypeOf(instruction)));
}

LLVMValueRef build_vector(emitter *e, LLVMValueRef instruction) {
    LLVMValueRef last = LLVMGetLastInstruction(LLVMGetInsertBlock(e->b)), vector = try_vector(e, instruction);
    if (!vector && LLVMIsACallInst(instruction))
        cpu_note_line(e->job, instruction, NOTE_SCALAR_CALL);
    if (!vector)
        return loop_over_lanes(e, instruction, build_scalar);
    if (vector != last && vector == LLVMGetLastInstruction(LLVMGetInsertBlock(e->b)))
        ir_copy_fast_math(vector, instruction);
    return vector;
}

/* ---- Lines ---- */

static LLVMValueRef on_lane(emitter *e, LLVMValueRef instruction, uint32_t lane) {
    LLVMValueRef operands[3] = {0}; /* a minimum or maximum also has its callee */
    for (unsigned i = 0; i < ir_operand_count(instruction); i++)
        operands[i] = lane_on_line(e, LLVMGetOperand(instruction, i), int32(e, lane));
    if (LLVMIsACallInst(instruction))
        return ir_call(e->job, ir_callee(instruction), operands, 2);
    return operate(e, instruction, operands, LLVMTypeOf(instruction));
}

static LLVMValueRef affine_address(emitter *e, LLVMValueRef gep) {
    const unsigned count = ir_operand_count(gep);
    LLVMValueRef *operands = NEW(e->job, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(gep, i);
        operands[i] = is_uniform(e, operand) ? scalar_of(e, operand) : base_of(e, operand, EXACT_SIGNED);
    }
    return LLVMBuildGEP2(e->b, LLVMGetGEPSourceElementType(gep), operands[0], operands + 1, count - 1, "");
}

static LLVMValueRef affine_base(emitter *e, LLVMValueRef instruction, const shape_rule *rule) {
    const LLVMOpcode opcode = ir_opcode(instruction);
    const unsigned exact = rule->rebase || rule->result.exact == EXACT_BOTH ? 0 : rule->result.exact;
    LLVMValueRef first = LLVMGetOperand(instruction, 0);
    switch (opcode) {
    case LLVMGetElementPtr:
        return affine_address(e, instruction);
    case LLVMSExt:
        return base_of(e, first, EXACT_SIGNED);
    case LLVMZExt:
        return base_of(e, first, LLVMGetNNeg(instruction) ? EXACT_BOTH : EXACT_UNSIGNED);
    case LLVMTrunc:
        return base_of(e, first, exact);
    case LLVMFreeze:
        return LLVMBuildFreeze(e->b, base_of(e, first, exact), "");
    case LLVMPtrToInt:
        return LLVMBuildPtrToInt(e->b, base_of(e, first, 0), e->job->i64, "");
    case LLVMIntToPtr:
        return LLVMBuildIntToPtr(e->b, base_of(e, first, 0), e->job->pointer, "");
    case LLVMSelect: {
        LLVMValueRef on = base_of(e, LLVMGetOperand(instruction, 1), exact);
        return LLVMBuildSelect(e->b, scalar_of(e, first), on,
                               base_of(e, LLVMGetOperand(instruction, 2), exact), "");
    }
    default: {
        LLVMValueRef a = base_of(e, first, exact), b = base_of(e, LLVMGetOperand(instruction, 1), exact);
        return LLVMBuildBinOp(e->b, opcode == LLVMOr ? LLVMAdd : opcode, a, b, "");
    }
    }
}

static LLVMValueRef both_hold(const emitter *e, LLVMValueRef a, LLVMValueRef b) {
    return a && b && a != b ? LLVMBuildAnd(e->b, a, b, "") : a ? a : b;
}

/* These operations only ever lose ground where they cut a line. So if the operand does not wrap, and the
 * end lanes are as far apart as the stride says, so are all between. */
static LLVMValueRef ends_agree(emitter *e, LLVMValueRef instruction, LLVMValueRef base, int64_t stride) {
    const bool is_signed = shape_reads_signed(instruction);
    LLVMValueRef operand = LLVMGetOperand(instruction, 0), last = on_lane(e, instruction, e->width - 1);
    LLVMValueRef low = lane_on_line(e, operand, int32(e, 0)),
                 high = lane_on_line(e, operand, int32(e, e->width - 1));
    const bool rises = shape_of(e->shapes, operand).stride > 0;
    LLVMValueRef holds =
        LLVMBuildICmp(e->b, is_signed ? LLVMIntSLE : LLVMIntULE, rises ? low : high, rises ? high : low, "");
    if (!LLVMIsACastInst(instruction)) {
        LLVMValueRef distance =
            LLVMBuildSub(e->b, LLVMBuildIntCast2(e->b, last, e->job->i64, is_signed, ""), base, "");
        holds = both_hold(e, holds,
                          LLVMBuildICmp(e->b, LLVMIntEQ, distance, int64(e, stride * (e->width - 1)), ""));
    }
    return holds;
}

static uint32_t lazy_depth(const emitter *e, LLVMValueRef instruction) {
    uint32_t depth = 0;
    for (unsigned i = 0; i < ir_operand_count(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (shape_of(e->shapes, operand).kind != SHAPE_LINEAR && !lanes_of(e, operand)->vector &&
            lanes_of(e, operand)->depth >= depth)
            depth = lanes_of(e, operand)->depth + 1;
    }
    return depth;
}

static bool is_for_addresses(LLVMValueRef instruction) {
    bool is_index = LLVMIsASExtInst(instruction) || LLVMIsAZExtInst(instruction);
    for (LLVMUseRef use = LLVMGetFirstUse(instruction); use && is_index; use = LLVMGetNextUse(use))
        is_index = LLVMIsAGetElementPtrInst(LLVMGetUser(use)) != NULL;
    return is_index || LLVMIsAGetElementPtrInst(instruction);
}

static lanes build_line(emitter *e, LLVMValueRef instruction, const shape_rule *rule) {
    LLVMTypeRef type = LLVMTypeOf(instruction);
    lanes line = {.depth = lazy_depth(e, instruction)};
    for (unsigned i = 0; i < ir_operand_count(instruction); i++)
        line.holds = both_hold(e, line.holds, holds_of(e, LLVMGetOperand(instruction, i)));
    line.base =
        rule->recipe == RECIPE_AFFINE ? affine_base(e, instruction, rule) : on_lane(e, instruction, 0);
    if (ir_integer_bits(type) == 0)
        return line;
    if (rule->rebase)
        line.base = LLVMBuildTrunc(e->b, line.base, type, "");
    const bool is_signed = rule->recipe != RECIPE_END_LANES || shape_reads_signed(instruction);
    line.base = LLVMBuildIntCast2(e->b, line.base, base_type(e, type, shape_of(e->shapes, instruction)),
                                  is_signed, "");
    if (rule->recipe == RECIPE_END_LANES)
        line.holds = both_hold(e, line.holds, ends_agree(e, instruction, line.base, rule->result.stride));
    return line;
}

void emit_arithmetic(emitter *e, LLVMValueRef instruction) {
    enum { DEEPEST_LAZY_VECTOR = 6 };
    const shape s = shape_of(e->shapes, instruction);
    if (s.kind == SHAPE_VARYING) {
        /* Most accesses need a vector of addresses only on their rare way, or not at all. */
        const uint32_t depth = lazy_depth(e, instruction);
        if (depth < DEEPEST_LAZY_VECTOR && is_for_addresses(instruction))
            *lanes_of(e, instruction) = (lanes){.depth = depth};
        else
            define_vector(e, instruction, build_vector(e, instruction));
        return;
    }
    const shape_rule rule = shape_rule_for(e->job, e->shapes, instruction);
    if (rule.recipe == RECIPE_SCALAR && shape_is_uniform(s)) {
        *lanes_of(e, instruction) = (lanes){.base = build_once(e, instruction, build_scalar)};
        return;
    }
    lanes line = build_line(e, instruction, &rule);
    if (line.depth >= DEEPEST_LAZY_VECTOR)
        line = (lanes){line.base, line.holds, build_vector(e, instruction), 0};
    *lanes_of(e, instruction) = line;
}
