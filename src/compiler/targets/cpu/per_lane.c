#include "compiler/targets/cpu/emitter.h"

#include <string.h>

enum { SPILL_BYTES = MOST_LANES * sizeof(uint64_t), DEEPEST = 4 };

LLVMValueRef build_copy(emitter *e, LLVMValueRef instruction, const LLVMValueRef *operands) {
    LLVMValueRef copy = ir_insert_copy(e->job, instruction);
    for (unsigned i = 0; i < ir_operand_count(instruction); i++)
        LLVMSetOperand(copy, i, operands[i]);
    return copy;
}

LLVMValueRef build_once(emitter *e, LLVMValueRef instruction, scalar_builder *build) {
    LLVMValueRef *operands = NEW(e->job, LLVMValueRef, ir_operand_count(instruction));
    for (unsigned i = 0; i < ir_operand_count(instruction); i++)
        operands[i] = scalar_of(e, LLVMGetOperand(instruction, i));
    return build(e, instruction, operands);
}

static LLVMValueRef spill_room(emitter *e, unsigned which) {
    if (!e->spills[which]) {
        e->spills[which] = ir_variable(e->job, LLVMArrayType2(e->job->i8, SPILL_BYTES), "lanes");
        LLVMSetAlignment(e->spills[which], e->cpu->family->vector_bytes);
    }
    return e->spills[which];
}

LLVMValueRef spill(emitter *e, unsigned which, LLVMValueRef vector) {
    LLVMValueRef room = spill_room(e, which);
    LLVMSetAlignment(LLVMBuildStore(e->b, vector, room), LLVMGetAlignment(room));
    return room;
}

/* One lane of an operand. `lanes` is its vector or its spill, or NULL if it lies on a line. */
static LLVMValueRef operand_in_loop(emitter *e, LLVMValueRef operand, LLVMValueRef all, LLVMValueRef lane) {
    LLVMTypeRef type = LLVMTypeOf(operand);
    if (!all)
        return lane_on_line(e, operand, lane);
    if (!LLVMIsAAllocaInst(all))
        return extract_lane(e, all, type, lane);
    return LLVMBuildLoad2(e->b, type, LLVMBuildGEP2(e->b, type, all, &lane, 1, ""), "");
}

LLVMValueRef loop_over_lanes(emitter *e, LLVMValueRef instruction, scalar_builder *build) {
    compile_job *job = e->job;
    if (e->width == 1)
        return unroll_over_lanes(e, instruction, build);
    const unsigned count = ir_operand_count(instruction);
    LLVMValueRef *operands = NEW(job, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++)
        if (shape_of(e->shapes, LLVMGetOperand(instruction, i)).kind != SHAPE_LINEAR)
            operands[i] = vector_of(e, LLVMGetOperand(instruction, i));
    for (unsigned i = 0; i < count && i + 1 < MOST_SPILLS; i++)
        if (operands[i] && ir_packs_like_an_array(job, LLVMTypeOf(LLVMGetOperand(instruction, i))))
            operands[i] = spill(e, i + 1, operands[i]);

    LLVMTypeRef type = LLVMTypeOf(instruction);
    const bool has_result = type != job->void_type && LLVMGetFirstUse(instruction),
               in_array = has_result && ir_packs_like_an_array(job, type);
    LLVMValueRef results = in_array     ? spill_room(e, 0)
                           : has_result ? ir_variable(job, wide_type(e, type), "results")
                                        : NULL;
    LLVMValueRef on = LLVMBuildZExt(e->b, mask_bits(e, current_mask(e)), job->i32, "");
    LLVMBasicBlockRef before = LLVMGetInsertBlock(e->b), loop = new_block(e, "lane"),
                      after = new_block(e, "lanes.done");
    LLVMBuildBr(e->b, loop);

    ir_build_in(job, loop);
    LLVMValueRef left = LLVMBuildPhi(e->b, job->i32, "left");
    LLVMValueRef lane = ir_call_llvm(job, "llvm.cttz", job->i32, NULL, VALUES(left, ir_int(job->i1, 1)));
    for (unsigned i = 0; i < count; i++)
        operands[i] = operand_in_loop(e, LLVMGetOperand(instruction, i), operands[i], lane);
    LLVMValueRef result = build(e, instruction, operands);
    if (in_array)
        LLVMBuildStore(e->b, result, LLVMBuildGEP2(e->b, type, results, &lane, 1, ""));
    else if (has_result)
        LLVMBuildStore(e->b, insert_lane(e, ir_read(job, results), result, lane), results);
    LLVMValueRef rest = LLVMBuildAnd(e->b, left, LLVMBuildSub(e->b, left, int32(e, 1), ""), "");
    LLVMAddIncoming(left, (LLVMValueRef[]){on, rest}, (LLVMBasicBlockRef[]){before, loop}, 2);
    ir_add_loop_hint(e->job, LLVMBuildCondBr(e->b, LLVMBuildIsNotNull(e->b, rest, ""), loop, after),
                     "llvm.loop.unroll.disable", NULL);

    ir_build_in(job, after);
    if (!has_result)
        return type == job->void_type ? NULL : LLVMGetPoison(wide_type(e, type));
    LLVMValueRef all = LLVMBuildLoad2(e->b, wide_type(e, type), results, "");
    LLVMSetAlignment(all, LLVMGetAlignment(results));
    return all;
}

/* A move that LLVM cannot fold away. */
static LLVMValueRef opaque_copy(emitter *e, LLVMValueRef word) {
    static const char text[] = "movq $1, $0", constraints[] = "=r,r";
    LLVMTypeRef type = LLVMFunctionType(e->job->i64, &e->job->i64, 1, false);
    LLVMValueRef move = LLVMGetInlineAsm(type, text, strlen(text), constraints, strlen(constraints), false,
                                         false, LLVMInlineAsmDialectATT, false);
    LLVMValueRef copy = LLVMBuildCall2(e->b, type, move, &word, 1, "");
    ir_add_attributes(e->job, copy, ON_FUNCTION, "pure nounwind willreturn");
    return copy;
}

static bool fills_words(const emitter *e, LLVMTypeRef type) {
    const unsigned bits = ir_integer_bits(type);
    return bits >= 8 && 64 % bits == 0 && bits * e->width % 64 == 0;
}

/* Takes 64 bits out of the vector at a time, and parts them in the integer unit. That is faster than a
 * `pextr` for each lane. And on Zen 4, updates in a row through an index that `pextr` wrote to one of r8 to
 * r15 can take 25 times as long, as if each load were taken for that of the last store. */
static void split_words(emitter *e, LLVMValueRef value, LLVMValueRef *all) {
    LLVMTypeRef type = LLVMTypeOf(value), i64 = e->job->i64;
    const unsigned bits = ir_integer_bits(type), in_word = 64 / bits;
    LLVMValueRef words =
        LLVMBuildBitCast(e->b, vector_of(e, value), LLVMVectorType(i64, e->width / in_word), "");
    for (uint32_t first = 0; first < e->width; first += in_word) {
        LLVMValueRef word =
            opaque_copy(e, LLVMBuildExtractElement(e->b, words, int32(e, first / in_word), ""));
        for (unsigned i = 0; i < in_word; i++)
            all[first + i] = LLVMBuildTruncOrBitCast(
                e->b, LLVMBuildLShr(e->b, word, ir_int(i64, (int64_t)i * bits), ""), type, "");
    }
}

/* Addresses are computed a lane at a time from their narrowest index, where the processor's addressing does
 * the rest, and not as a vector of pointers. */
static const LLVMValueRef *lanes_within(emitter *e, LLVMValueRef value, unsigned depth, bool is_updated) {
    LLVMValueRef *all = NEW(e->job, LLVMValueRef, e->width);
    const LLVMOpcode opcode = ir_opcode(value);
    if (shape_of(e->shapes, value).kind == SHAPE_LINEAR) {
        for (uint32_t lane = 0; lane < e->width; lane++)
            all[lane] = lane > 0 && is_uniform(e, value) ? all[0] : lane_on_line(e, value, int32(e, lane));
        return all;
    }
    /* The part that varies is often the same in every round of a loop. */
    LLVMValueRef sum =
        opcode == LLVMSExt || (opcode == LLVMZExt && LLVMGetNNeg(value)) ? LLVMGetOperand(value, 0) : value;
    if (depth > 0 && depth < DEEPEST && LLVMTypeOf(value) == e->job->i64 && ir_opcode(sum) == LLVMAdd &&
        (sum == value || LLVMGetNSW(sum)) &&
        (is_uniform(e, LLVMGetOperand(sum, 0)) || is_uniform(e, LLVMGetOperand(sum, 1)))) {
        const LLVMValueRef *a = lanes_within(e, LLVMGetOperand(sum, 0), depth + 1, is_updated),
                           *b = lanes_within(e, LLVMGetOperand(sum, 1), depth + 1, is_updated);
        for (uint32_t lane = 0; lane < e->width; lane++)
            all[lane] = LLVMBuildAdd(e->b, LLVMBuildSExtOrBitCast(e->b, a[lane], e->job->i64, ""),
                                     LLVMBuildSExtOrBitCast(e->b, b[lane], e->job->i64, ""), "");
        return all;
    }
    const bool widens = (opcode == LLVMSExt || opcode == LLVMZExt) &&
                        ir_integer_bits(LLVMTypeOf(LLVMGetOperand(value, 0))) >= 8;
    if (depth < DEEPEST && (opcode == LLVMGetElementPtr || widens)) {
        const unsigned count = ir_operand_count(value);
        LLVMValueRef *operands = NEW(e->job, LLVMValueRef, (size_t)count * e->width);
        for (unsigned i = 0; i < count; i++) {
            const LLVMValueRef *operand = lanes_within(e, LLVMGetOperand(value, i), depth + 1, is_updated);
            for (uint32_t lane = 0; lane < e->width; lane++)
                operands[lane * count + i] = operand[lane];
        }
        for (uint32_t lane = 0; lane < e->width; lane++)
            all[lane] = build_copy(e, value, operands + (size_t)lane * count);
        return all;
    }
    if (is_updated && fills_words(e, LLVMTypeOf(value))) {
        split_words(e, value, all);
        return all;
    }
    LLVMValueRef vector = vector_of(e, value);
    for (uint32_t lane = 0; lane < e->width; lane++)
        all[lane] = extract_lane(e, vector, LLVMTypeOf(value), int32(e, lane));
    return all;
}

const LLVMValueRef *each_lane(emitter *e, LLVMValueRef value) {
    return lanes_within(e, value, 0, false);
}

/* Moves the arithmetic that only `value` needs down to the builder, so that a lane's address does not hold a
 * register while the lanes before it run. */
static void sink(emitter *e, LLVMValueRef value, unsigned depth) {
    const bool is_arithmetic =
        LLVMIsAGetElementPtrInst(value) || LLVMIsACastInst(value) || LLVMIsABinaryOperator(value);
    if (depth > 2 * DEEPEST || !is_arithmetic || LLVMGetInstructionParent(value) != LLVMGetInsertBlock(e->b))
        return;
    LLVMUseRef use = LLVMGetFirstUse(value);
    if (use && (depth == 0 || LLVMGetNextUse(use)))
        return;
    for (unsigned i = 0; i < ir_operand_count(value); i++)
        sink(e, LLVMGetOperand(value, i), depth + 1);
    LLVMInstructionRemoveFromParent(value);
    LLVMInsertIntoBuilder(e->b, value);
}

LLVMValueRef unroll_over_lanes(emitter *e, LLVMValueRef instruction, scalar_builder *build) {
    if (e->mask && e->width > 1)
        return loop_over_lanes(e, instruction, build);
    const unsigned count = ir_operand_count(instruction);
    const LLVMValueRef **inputs = NEW(e->job, const LLVMValueRef *, count);
    const bool updates =
        e->width > 1 && (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction));
    for (unsigned i = 0; i < count; i++)
        inputs[i] = lanes_within(e, LLVMGetOperand(instruction, i), 0, updates && i == 0);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    LLVMValueRef all = type == e->job->void_type ? NULL : LLVMGetPoison(wide_type(e, type));
    LLVMValueRef *operands = NEW(e->job, LLVMValueRef, count);
    for (uint32_t lane = 0; lane < e->width; lane++) {
        for (unsigned i = 0; i < count; i++)
            operands[i] = inputs[i][lane];
        if (updates)
            sink(e, operands[0], 0);
        LLVMValueRef result = build(e, instruction, operands);
        if (all)
            all = insert_lane(e, all, result, int32(e, lane));
    }
    return all;
}
