#include "compiler/targets/cpu/emitter.h"

LLVMValueRef int32(const emitter *e, int64_t value) {
    return ir_int(e->job->i32, value);
}

LLVMValueRef int64(const emitter *e, int64_t value) {
    return ir_int(e->job->i64, value);
}

LLVMBasicBlockRef new_block(const emitter *e, const char *name) {
    return ir_new_block(e->job, e->cpu->entry, name);
}

/* ---- Aggregates, and vectors of the source's own, are handled a field at a time ---- */

static unsigned field_count(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMStructTypeKind:
        return LLVMCountStructElementTypes(type);
    case LLVMArrayTypeKind:
        return (unsigned)LLVMGetArrayLength2(type);
    default:
        return LLVMGetVectorSize(type);
    }
}

static LLVMTypeRef field_type(LLVMTypeRef type, unsigned index) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index)
                                                       : LLVMGetElementType(type);
}

static LLVMValueRef get_field(const emitter *e, LLVMValueRef whole, unsigned index) {
    return ir_type_is(whole, LLVMVectorTypeKind) ? LLVMBuildExtractElement(e->b, whole, int32(e, index), "")
                                                 : LLVMBuildExtractValue(e->b, whole, index, "");
}

static LLVMValueRef set_field(const emitter *e, LLVMValueRef whole, unsigned index, LLVMValueRef field) {
    return ir_type_is(whole, LLVMVectorTypeKind)
               ? LLVMBuildInsertElement(e->b, whole, field, int32(e, index), "")
               : LLVMBuildInsertValue(e->b, whole, field, index, "");
}

LLVMTypeRef wide_type(const emitter *e, LLVMTypeRef type) {
    if (ir_is_scalar(type))
        return LLVMVectorType(type, e->width);
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return LLVMArrayType2(wide_type(e, LLVMGetElementType(type)), field_count(type));
    LLVMTypeRef *fields = NEW(e->job, LLVMTypeRef, field_count(type));
    for (unsigned i = 0; i < field_count(type); i++)
        fields[i] = wide_type(e, field_type(type, i));
    return LLVMStructTypeInContext(e->job->context, fields, field_count(type), false);
}

LLVMTypeRef base_type(const emitter *e, LLVMTypeRef type, shape s) {
    return shape_is_uniform(s) || ir_integer_bits(type) == 0 ? type : e->job->i64;
}

LLVMValueRef sequence(const emitter *e, LLVMTypeRef type, uint32_t count, int64_t first, int64_t step) {
    LLVMValueRef *elements = NEW(e->job, LLVMValueRef, count);
    for (uint32_t i = 0; i < count; i++)
        elements[i] = ir_int(type, first + step * i);
    return LLVMConstVector(elements, count);
}

LLVMValueRef pick(const emitter *e, LLVMValueRef low, LLVMValueRef high, uint32_t count, int64_t first,
                  int64_t step) {
    return LLVMBuildShuffleVector(e->b, low, high ? high : LLVMGetPoison(LLVMTypeOf(low)),
                                  sequence(e, e->job->i32, count, first, step), "");
}

LLVMValueRef splat(const emitter *e, LLVMValueRef scalar) {
    LLVMTypeRef type = LLVMTypeOf(scalar);
    LLVMValueRef wide = LLVMGetPoison(wide_type(e, type));
    if (ir_is_scalar(type))
        return pick(e, set_field(e, wide, 0, scalar), NULL, e->width, 0, 0);
    for (unsigned i = 0; i < field_count(type); i++)
        wide = set_field(e, wide, i, splat(e, get_field(e, scalar, i)));
    return wide;
}

LLVMValueRef blend(const emitter *e, LLVMValueRef mask, LLVMValueRef on, LLVMValueRef off) {
    if (ir_type_is(on, LLVMVectorTypeKind) || !ir_type_is(mask, LLVMVectorTypeKind))
        return LLVMBuildSelect(e->b, mask, on, off, "");
    for (unsigned i = 0; i < field_count(LLVMTypeOf(on)); i++)
        off = set_field(e, off, i, blend(e, mask, get_field(e, on, i), get_field(e, off, i)));
    return off;
}

LLVMValueRef extract_lane(const emitter *e, LLVMValueRef wide, LLVMTypeRef type, LLVMValueRef lane) {
    if (ir_is_scalar(type))
        return LLVMBuildExtractElement(e->b, wide, lane, "");
    LLVMValueRef whole = LLVMGetPoison(type);
    for (unsigned i = 0; i < field_count(type); i++)
        whole = set_field(e, whole, i, extract_lane(e, get_field(e, wide, i), field_type(type, i), lane));
    return whole;
}

LLVMValueRef insert_lane(const emitter *e, LLVMValueRef wide, LLVMValueRef scalar, LLVMValueRef lane) {
    if (ir_is_scalar(LLVMTypeOf(scalar)))
        return LLVMBuildInsertElement(e->b, wide, scalar, lane, "");
    for (unsigned i = 0; i < field_count(LLVMTypeOf(scalar)); i++)
        wide = set_field(e, wide, i, insert_lane(e, get_field(e, wide, i), get_field(e, scalar, i), lane));
    return wide;
}

/* ---- Masks ---- */

LLVMValueRef current_mask(const emitter *e) {
    return e->mask ? e->mask : LLVMConstAllOnes(e->mask_type);
}

LLVMValueRef mask_bits(const emitter *e, LLVMValueRef mask) {
    return LLVMBuildBitCast(e->b, mask, LLVMIntTypeInContext(e->job->context, e->width), "");
}

LLVMValueRef any_lane(const emitter *e, LLVMValueRef mask) {
    return LLVMBuildIsNotNull(e->b, mask_bits(e, mask), "any");
}

LLVMValueRef all_lanes(const emitter *e, LLVMValueRef mask) {
    LLVMValueRef bits = mask_bits(e, mask);
    return LLVMBuildICmp(e->b, LLVMIntEQ, bits, LLVMConstAllOnes(LLVMTypeOf(bits)), "all");
}

/* A select and not an `and`, since the condition may be poison in a lane that is off. */
LLVMValueRef narrow_mask(const emitter *e, LLVMValueRef condition) {
    return e->mask ? blend(e, e->mask, condition, LLVMConstNull(e->mask_type)) : condition;
}

/* ---- Two ways ---- */

two_ways begin_likely_way(const emitter *e, LLVMValueRef holds) {
    const two_ways ways = {{new_block(e, "usual"), new_block(e, "rare")}, new_block(e, "joined"), NULL};
    LLVMMetadataRef weights[] = {ir_metadata_text(e->job, "branch_weights"),
                                 LLVMValueAsMetadata(int32(e, 1000)), LLVMValueAsMetadata(int32(e, 1))};
    /* The test is poison only if a lane that is off made it so, and then either way will do. */
    LLVMValueRef branch = LLVMBuildCondBr(e->b, LLVMBuildFreeze(e->b, holds, ""), ways.ends[0], ways.ends[1]);
    ir_set_metadata(e->job, branch, "prof", ir_node(e->job, weights, COUNT_OF(weights)));
    ir_build_in(e->job, ways.ends[0]);
    return ways;
}

void begin_other_way(const emitter *e, two_ways *ways, LLVMValueRef likely_result) {
    ways->result = likely_result;
    ways->ends[0] = LLVMGetInsertBlock(e->b);
    LLVMBuildBr(e->b, ways->after);
    ir_build_in(e->job, ways->ends[1]);
}

LLVMValueRef join_ways(const emitter *e, two_ways *ways, LLVMValueRef other_result) {
    ways->ends[1] = LLVMGetInsertBlock(e->b);
    LLVMBuildBr(e->b, ways->after);
    ir_build_in(e->job, ways->after);
    if (!ways->result)
        return NULL;
    LLVMValueRef merged = LLVMBuildPhi(e->b, LLVMTypeOf(ways->result), "");
    LLVMAddIncoming(merged, (LLVMValueRef[]){ways->result, other_result}, ways->ends, 2);
    return merged;
}

/* ---- Values ---- */

lanes *lanes_of(const emitter *e, LLVMValueRef instruction) {
    return &e->row->values[shapes_id(e->shapes, instruction)];
}

bool is_uniform(const emitter *e, LLVMValueRef value) {
    return shape_is_uniform(shape_of(e->shapes, value));
}

static LLVMValueRef place_variable(compile_job *job, void *e, LLVMValueRef variable) {
    (void)job;
    return shared_address(e, variable);
}

LLVMValueRef scalar_of(emitter *e, LLVMValueRef uniform) {
    if (LLVMIsAInstruction(uniform))
        return lanes_of(e, uniform)->base;
    if (LLVMIsAArgument(uniform))
        return e->arguments;
    return ir_place_shared(e->job, uniform, place_variable, e);
}

LLVMValueRef vector_of(emitter *e, LLVMValueRef value) {
    const shape s = shape_of(e->shapes, value);
    if (shape_is_uniform(s))
        return splat(e, scalar_of(e, value));
    const lanes *form = lanes_of(e, value);
    LLVMTypeRef type = LLVMTypeOf(value);
    if (s.kind != SHAPE_LINEAR)
        return form->vector ? form->vector : build_vector(e, value);
    if (ir_integer_bits(type) == 0)
        return ir_offset(e->job, form->base, sequence(e, e->job->i64, e->width, 0, s.stride));
    return LLVMBuildAdd(e->b, splat(e, LLVMBuildTrunc(e->b, form->base, type, "")),
                        sequence(e, type, e->width, 0, s.stride), "");
}

static LLVMValueRef extend(const emitter *e, LLVMValueRef value, unsigned exact) {
    if (ir_integer_bits(LLVMTypeOf(value)) == 0)
        return value;
    return LLVMBuildIntCast2(e->b, value, e->job->i64, exact != EXACT_UNSIGNED, "");
}

LLVMValueRef base_of(emitter *e, LLVMValueRef value, unsigned exact) {
    const shape s = shape_of(e->shapes, value);
    if (shape_is_uniform(s))
        return extend(e, scalar_of(e, value), exact);
    if (exact == 0 || s.exact & exact)
        return lanes_of(e, value)->base;
    return extend(e, lane_on_line(e, value, int32(e, 0)), exact);
}

LLVMValueRef holds_of(const emitter *e, LLVMValueRef value) {
    return shape_of(e->shapes, value).kind == SHAPE_LIKELY ? lanes_of(e, value)->holds : NULL;
}

static LLVMValueRef step_along(const emitter *e, LLVMValueRef base, int64_t stride, LLVMValueRef lane) {
    LLVMValueRef distance =
        LLVMBuildMul(e->b, LLVMBuildZExt(e->b, lane, e->job->i64, ""), int64(e, stride), "");
    if (LLVMIsNull(distance))
        return base;
    return ir_type_is(base, LLVMPointerTypeKind) ? ir_offset(e->job, base, distance)
                                                 : LLVMBuildAdd(e->b, base, distance, "");
}

LLVMValueRef lane_on_line(emitter *e, LLVMValueRef value, LLVMValueRef lane) {
    const shape s = shape_of(e->shapes, value);
    if (shape_is_uniform(s))
        return scalar_of(e, value);
    return LLVMBuildTruncOrBitCast(e->b, step_along(e, lanes_of(e, value)->base, s.stride, lane),
                                   LLVMTypeOf(value), "");
}

LLVMValueRef base_as(emitter *e, LLVMValueRef value, shape s) {
    const shape found = shape_of(e->shapes, value);
    if (found.kind == SHAPE_LINEAR && found.stride == s.stride && (found.exact & s.exact) == s.exact)
        return shape_is_uniform(s) ? scalar_of(e, value) : base_of(e, value, s.exact);
    LLVMValueRef lane = int32(e, 0);
    if (e->mask) {
        LLVMValueRef bits = LLVMBuildZExt(e->b, mask_bits(e, e->mask), e->job->i32, "");
        lane = ir_call_llvm(e->job, "llvm.cttz", e->job->i32, NULL, VALUES(bits, ir_int(e->job->i1, 1)));
    }
    LLVMValueRef first = extract_lane(e, vector_of(e, value), LLVMTypeOf(value), lane);
    return shape_is_uniform(s) ? first : step_along(e, extend(e, first, s.exact), -s.stride, lane);
}

void define_vector(const emitter *e, LLVMValueRef instruction, LLVMValueRef vector) {
    if (!vector)
        return;
    /* With one lane, even the result of an atomic is uniform. */
    *lanes_of(e, instruction) =
        e->width == 1 ? (lanes){.base = extract_lane(e, vector, LLVMTypeOf(instruction), int32(e, 0))}
                      : (lanes){.vector = vector};
}
