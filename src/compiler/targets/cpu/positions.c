/* A step is consecutive threads along x, in one row. Every position is built from the step's place here, in
 * 32 bits where the facts allow and with its range attached, so that LLVM narrows the kernel's own index
 * arithmetic and proves that it does not wrap. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/ir/intrinsics.h"

typedef struct lowering {
    compile_job *job;
    LLVMBuilderRef b;
    const cpu_state *cpu;
    LLVMTypeRef index; /* holds any global position */
} lowering;

static LLVMValueRef int32(const lowering *l, int64_t value) {
    return ir_int(l->job->i32, value);
}

static LLVMValueRef ranged(const lowering *l, intrinsic id, LLVMTypeRef type, uint32_t axis, int64_t low,
                           int64_t high) {
    if (high == low + 1)
        return ir_int(type, low);
    return ir_set_range(l->job, intrinsic_call(l->job, id, type, VALUES(int32(l, axis))), low, high);
}

static LLVMValueRef widen(const lowering *l, LLVMValueRef value, LLVMTypeRef type) {
    return LLVMBuildIntCast2(l->b, value, type, true, "");
}

static LLVMValueRef multiply_add(const lowering *l, LLVMValueRef a, LLVMValueRef b, LLVMValueRef c) {
    LLVMValueRef product = LLVMBuildNSWMul(l->b, a, b, ""), sum = LLVMBuildNSWAdd(l->b, product, c, "");
    if (LLVMIsAInstruction(product))
        LLVMSetNUW(product, true);
    if (LLVMIsAInstruction(sum))
        LLVMSetNUW(sum, true);
    return sum;
}

static LLVMValueRef local_size(const lowering *l, uint32_t axis) {
    if (l->cpu->group[axis])
        return int32(l, l->cpu->group[axis]);
    return ranged(l, INTRINSIC_LOCAL_SIZE, l->job->i32, axis, 1, HD_MAX_GROUP_THREADS + 1);
}

static LLVMValueRef place_in_rows(const lowering *l, LLVMTypeRef type, uint32_t axis, int64_t extent) {
    return ranged(l, axis == 0 ? INTRINSIC_STEP_X : INTRINSIC_STEP_ROW, type, axis, 0, extent);
}

static LLVMValueRef place_in_one_row(const lowering *l) {
    const uint32_t *group = l->cpu->group;
    return place_in_rows(l, l->job->i32, 0, group[0] ? group[0] * group[1] * group[2] : HD_MAX_GROUP_THREADS);
}

static LLVMValueRef local_id(const lowering *l, uint32_t axis) {
    const uint32_t *group = l->cpu->group;
    if (!l->cpu->walks_one_row)
        return place_in_rows(l, l->job->i32, axis, group[axis] ? group[axis] : HD_MAX_GROUP_THREADS);
    LLVMValueRef rest = place_in_one_row(l);
    for (uint32_t before = 0; before < axis; before++)
        rest = LLVMBuildUDiv(l->b, rest, local_size(l, before), "");
    const bool is_last = axis == 2 || (group[2] == 1 && (axis == 1 || group[1] == 1));
    return is_last ? rest : LLVMBuildURem(l->b, rest, local_size(l, axis), "");
}

static LLVMValueRef linear_id(const lowering *l) {
    if (l->cpu->walks_one_row)
        return place_in_one_row(l);
    LLVMValueRef row = multiply_add(l, local_id(l, 2), local_size(l, 1), local_id(l, 1));
    return multiply_add(l, row, local_size(l, 0), local_id(l, 0));
}

static LLVMValueRef group_id(const lowering *l, uint32_t axis) {
    const uint32_t size = l->cpu->group[axis];
    return ranged(l, INTRINSIC_GROUP_ID, l->index, axis, 0,
                  size > 1 && l->index == l->job->i32 ? INT32_MAX / size : 0);
}

static LLVMValueRef global_id(const lowering *l, uint32_t axis) {
    if (!l->cpu->uses_groups)
        return place_in_rows(l, l->index, axis, 0);
    return multiply_add(l, group_id(l, axis), widen(l, local_size(l, axis), l->index),
                        widen(l, local_id(l, axis), l->index));
}

static LLVMValueRef lane_id(const lowering *l) {
    if (l->cpu->steps_are_warps)
        return ranged(l, INTRINSIC_STEP_LANE, l->job->i32, 0, 0, WARP_LANES);
    return LLVMBuildAnd(l->b, linear_id(l), int32(l, WARP_LANES - 1), "");
}

static LLVMValueRef shuffle(const lowering *l, LLVMValueRef call) {
    LLVMBuilderRef b = l->b;
    LLVMValueRef lane = lane_id(l), operand = LLVMGetOperand(call, 2), width = LLVMGetOperand(call, 3);
    LLVMValueRef last = LLVMBuildSub(b, width, int32(l, 1), ""), inside = LLVMBuildAnd(b, lane, last, "");
    LLVMValueRef source = NULL, reach = NULL; /* the largest operand that stays inside the width */
    switch (intrinsic_constant(l->job, call, 1, HD_SHUFFLE_XOR_ + 1)) {
    case HD_SHUFFLE_INDEX_:
        source = LLVMBuildOr(b, LLVMBuildAnd(b, lane, LLVMBuildNot(b, last, ""), ""),
                             LLVMBuildAnd(b, operand, last, ""), "");
        reach = int32(l, -1);
        break;
    case HD_SHUFFLE_UP_:
        source = LLVMBuildSub(b, lane, operand, "");
        reach = inside;
        break;
    case HD_SHUFFLE_DOWN_:
        source = LLVMBuildAdd(b, lane, operand, "");
        reach = LLVMBuildSub(b, last, inside, "");
        break;
    default:
        source = LLVMBuildXor(b, lane, operand, "");
        reach = last;
    }
    source = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULE, operand, reach, ""), source, lane, "");
    return intrinsic_call(l->job, INTRINSIC_READ_LANE, l->job->i32, VALUES(LLVMGetOperand(call, 0), source));
}

static LLVMValueRef group_reduce(const lowering *l, LLVMValueRef value, hd_reduction_ operation) {
    return intrinsic_call(l->job, INTRINSIC_GROUP_REDUCE, LLVMTypeOf(value),
                          VALUES(value, int32(l, operation)));
}

static uint32_t axis_of(const lowering *l, LLVMValueRef call) {
    return intrinsic_constant(l->job, call, 0, 3);
}

/* NULL leaves the call as it is. */
static LLVMValueRef lower(const lowering *l, LLVMValueRef call) {
    switch (intrinsic_of(call)) {
    case INTRINSIC_GLOBAL_ID:
        return global_id(l, axis_of(l, call));
    case INTRINSIC_LOCAL_ID:
        return local_id(l, axis_of(l, call));
    case INTRINSIC_LOCAL_SIZE:
        return local_size(l, axis_of(l, call));
    case INTRINSIC_GROUP_ID:
        return group_id(l, axis_of(l, call));
    case INTRINSIC_GLOBAL_SIZE:
    case INTRINSIC_GROUP_COUNT:
        return ranged(l, intrinsic_of(call), l->index, axis_of(l, call), 1, 0);
    case INTRINSIC_WARP_SIZE:
        return int32(l, WARP_LANES);
    case INTRINSIC_LANE_ID:
        return lane_id(l);
    case INTRINSIC_WARP_ID:
        return LLVMBuildUDiv(l->b, linear_id(l), int32(l, WARP_LANES), "");
    case INTRINSIC_SHUFFLE:
        return shuffle(l, call);
    case INTRINSIC_BARRIER_COUNT:
        return group_reduce(l, LLVMGetOperand(call, 0), HD_REDUCE_SUM_);
    case INTRINSIC_BARRIER_WARPS: {
        LLVMValueRef warp = LLVMBuildUDiv(l->b, linear_id(l), int32(l, WARP_LANES), "");
        return group_reduce(l, LLVMBuildShl(l->b, int32(l, 1), warp, ""), HD_REDUCE_OR_);
    }
    case INTRINSIC_GROUP_BROADCAST: {
        LLVMValueRef sends = LLVMBuildICmp(l->b, LLVMIntEQ, linear_id(l), LLVMGetOperand(call, 1), "");
        LLVMValueRef word = LLVMBuildFreeze(l->b, LLVMGetOperand(call, 0), "");
        return group_reduce(l, LLVMBuildSelect(l->b, sends, word, ir_int(l->job->i64, 0), ""), HD_REDUCE_OR_);
    }
    default:
        return NULL;
    }
}

/* A float sum depends on its order. Whole warps give it one that no other choice here can change. */
static bool needs_whole_warps(LLVMValueRef instruction) {
    const intrinsic id = intrinsic_of(instruction);
    return intrinsic_has(id, TRAIT_WARP) ||
           (id == INTRINSIC_GROUP_REDUCE && ir_is_float(LLVMTypeOf(instruction)));
}

void cpu_lower_positions(compile_job *job) {
    cpu_state *cpu = job->target;
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++)
        cpu->steps_are_warps |= needs_whole_warps(body.items[i]);
    cpu->walks_one_row = cpu->steps_are_warps && (cpu->group[0] == 0 || cpu->group[0] % WARP_LANES != 0);

    const lowering l = {job, job->builder, cpu,
                        job->request->facts.flags & HD_FACT_SMALL_RANGE ? job->i32 : job->i64};
    for (uint32_t i = 0; i < body.count; i++) {
        /* A loop's stride is often one of these, and LLVM would not take the call out of the loop. */
        const intrinsic id = intrinsic_of(body.items[i]);
        const bool is_extent =
            id == INTRINSIC_GLOBAL_SIZE || id == INTRINSIC_GROUP_COUNT || id == INTRINSIC_LOCAL_SIZE;
        ir_build_before(job, is_extent ? LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->thread))
                                       : body.items[i]);
        LLVMValueRef lowered = lower(&l, body.items[i]);
        if (lowered)
            ir_replace(body.items[i], widen(&l, lowered, LLVMTypeOf(body.items[i])));
    }
}
