/* The intrinsics that are left once positions are lowered, and other calls. */
#include "compiler/targets/cpu/emitter.h"

static void define_base(const emitter *e, LLVMValueRef call, LLVMValueRef base) {
    LLVMTypeRef type = base_type(e, LLVMTypeOf(call), shape_of(e->shapes, call));
    *lanes_of(e, call) = (lanes){.base = LLVMBuildTruncOrBitCast(e->b, base, type, "")};
}

static uint32_t axis_of(const emitter *e, LLVMValueRef call) {
    return intrinsic_constant(e->job, call, 0, 3);
}

static LLVMValueRef launch_extent(const emitter *e, size_t dim, LLVMValueRef call) {
    return ir_load_at(e->job, e->job->i64, e->launch, dim + axis_of(e, call) * sizeof(int64_t));
}

static LLVMValueRef read_lanes(emitter *e, LLVMValueRef call) {
    LLVMValueRef source = LLVMGetOperand(call, 1), last = int32(e, WARP_LANES - 1);
    /* A lane that is off holds an unspecified value, but not poison. */
    LLVMValueRef words = LLVMBuildFreeze(e->b, vector_of(e, LLVMGetOperand(call, 0)), "");
    if (is_uniform(e, call))
        return LLVMBuildExtractElement(e->b, words, LLVMBuildAnd(e->b, scalar_of(e, source), last, ""), "");
    LLVMValueRef sources = LLVMBuildAnd(e->b, vector_of(e, source), splat(e, last), "");
    if (LLVMIsAConstantDataVector(sources) || LLVMIsAConstantAggregateZero(sources))
        return LLVMBuildShuffleVector(e->b, words, LLVMGetPoison(LLVMTypeOf(words)), sources, "");
    sources = LLVMBuildAnd(e->b, LLVMBuildFreeze(e->b, sources, ""), splat(e, last), "");
    LLVMValueRef room = spill(e, 0, words), result = LLVMGetPoison(LLVMTypeOf(words));
    for (uint32_t lane = 0; lane < e->width; lane++) {
        LLVMValueRef index = LLVMBuildExtractElement(e->b, sources, int32(e, lane), "");
        LLVMValueRef word =
            LLVMBuildLoad2(e->b, e->job->i32, LLVMBuildGEP2(e->b, e->job->i32, room, &index, 1, ""), "");
        result = LLVMBuildInsertElement(e->b, result, word, int32(e, lane), "");
    }
    return result;
}

static LLVMValueRef build_print(emitter *e, LLVMValueRef call, const LLVMValueRef *operands) {
    compile_job *job = e->job;
    const unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef *arguments = NEW(job, LLVMValueRef, count + 1);
    arguments[0] = e->launch;
    for (unsigned i = 0; i < count; i++)
        arguments[i + 1] = operands[i];
    LLVMTypeRef type = LLVMFunctionType(job->i32, (LLVMTypeRef[]){job->pointer, job->pointer}, 2, true);
    return LLVMBuildCall2(e->b, type,
                          ir_load_at(job, job->pointer, e->launch, offsetof(hd_cpu_launch, print)), arguments,
                          count + 1, "");
}

/* The result of an intrinsic that gives a base, or NULL. */
static LLVMValueRef build_base(emitter *e, LLVMValueRef call, intrinsic id) {
    compile_job *job = e->job;
    switch (id) {
    case INTRINSIC_STEP_X:
    case INTRINSIC_STEP_ROW:
        return e->row->position[axis_of(e, call)];
    case INTRINSIC_STEP_LANE:
    case INTRINSIC_LAUNCH_SERIAL: /* each launch is checked for a fault before the next */
        return int64(e, 0);
    case INTRINSIC_STEP_WIDTH:
        return int64(e, e->width);
    case INTRINSIC_STEP_MEMORY:
        return private_address(e);
    case INTRINSIC_GROUP_ID:
        return e->tile[axis_of(e, call)];
    case INTRINSIC_GLOBAL_SIZE:
        return launch_extent(e, offsetof(hd_cpu_launch, range), call);
    case INTRINSIC_LOCAL_SIZE:
        return launch_extent(e, offsetof(hd_cpu_launch, group), call);
    case INTRINSIC_GROUP_COUNT:
        return launch_extent(e, offsetof(hd_cpu_launch, tiles), call);
    case INTRINSIC_DYNAMIC_SIZE:
        return ir_load_at(job, job->i64, e->launch, offsetof(hd_cpu_launch, dynamic_shared_bytes));
    case INTRINSIC_FAULT_RECORD:
        return ir_load_at(job, job->pointer, e->launch, offsetof(hd_cpu_launch, fault));
    case INTRINSIC_BALLOT: {
        LLVMValueRef votes =
            narrow_mask(e, LLVMBuildIsNotNull(e->b, vector_of(e, LLVMGetOperand(call, 0)), ""));
        return LLVMBuildZExt(e->b, mask_bits(e, votes), job->i64, "");
    }
    case INTRINSIC_WARP_REDUCE: {
        const hd_reduction_ operation = intrinsic_constant(job, call, 1, HD_REDUCE_XOR_ + 1);
        return reduce_vector(e, operation, reducible_vector(e, operation, LLVMGetOperand(call, 0)));
    }
    case INTRINSIC_READ_LANE:
        return is_uniform(e, call) ? read_lanes(e, call) : NULL;
    default:
        return NULL;
    }
}

static void emit_intrinsic(emitter *e, LLVMValueRef call, intrinsic id) {
    LLVMValueRef base = build_base(e, call, id);
    if (base) {
        define_base(e, call, base);
    } else if (id == INTRINSIC_READ_LANE) {
        define_vector(e, call, read_lanes(e, call));
    } else if (id == INTRINSIC_PRINTF) {
        cpu_note_line(e->job, call, NOTE_SCALAR_CALL);
        define_vector(e, call, loop_over_lanes(e, call, build_print));
    } else if (id == INTRINSIC_LINE) {
        debug_stop_here(e);
    } else if (id == INTRINSIC_FENCE) {
        const bool within_group =
            intrinsic_constant(e->job, call, 0, HD_SCOPE_SYSTEM_ + 1) == HD_SCOPE_GROUP_;
        LLVMBuildFence(e->b, LLVMAtomicOrderingSequentiallyConsistent, within_group, "");
    } else if (id != INTRINSIC_WARP_BARRIER) { /* one that was not cut has nothing to wait for */
        emit_region_intrinsic(e, call, id);
    }
}

/* A promise about one thread says nothing of a step, and the rest is of no use here. */
static bool is_hint(LLVMValueRef call) {
    return ir_calls(call, "llvm.assume") || ir_calls(call, "llvm.experimental.noalias.scope.decl") ||
           ir_calls(call, "llvm.stackrestore");
}

/* Once for each cache line of the step, if its lanes lie on a line. */
static void emit_prefetch(emitter *e, LLVMValueRef call) {
    enum { LINE_BYTES = 64, MOST_LINES = 16 };
    LLVMValueRef address = LLVMGetOperand(call, 0);
    const shape along = shape_of(e->shapes, address);
    if (along.kind == SHAPE_VARYING || along.stride < 0 ||
        along.stride * e->width > (int64_t)MOST_LINES * LINE_BYTES)
        return;
    for (int64_t offset = 0; offset == 0 || offset < along.stride * e->width; offset += LINE_BYTES) {
        LLVMValueRef line = ir_offset(e->job, base_of(e, address, 0), int64(e, offset));
        LLVMSetOperand(ir_insert_copy(e->job, call), 0, line);
    }
}

void emit_call(emitter *e, LLVMValueRef call) {
    const intrinsic id = intrinsic_of(call);
    if (id != INTRINSIC_NONE) {
        emit_intrinsic(e, call, id);
    } else if (LLVMIsAMemIntrinsic(call) && LLVMIsAConstantInt(LLVMGetOperand(call, 2)) &&
               !is_uniform(e, call)) {
        cpu_note_line(e->job, call, NOTE_SCALAR_CALL);
        unroll_over_lanes(e, call, build_copy);
    } else if (ir_calls(call, "llvm.prefetch")) {
        emit_prefetch(e, call);
    } else if (!is_hint(call)) {
        emit_arithmetic(e, call);
    }
}
