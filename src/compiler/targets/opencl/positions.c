/* Positions stay intrinsics, which the writer spells as OpenCL's work-item functions, unless the facts or the
 * launch's parameters give them. */
#include "compiler/targets/opencl/opencl.h"

static LLVMValueRef launch_field(compile_job *job, const char *name, size_t at) {
    const hd_opencl_parameter field = {HD_OPENCL_LAUNCH_BYTES, (uint32_t)at, sizeof(uint64_t)};
    return opencl_refer(job, opencl_parameter(job, name, field, job->i64));
}

static LLVMValueRef position(compile_job *job, intrinsic id, uint32_t axis) {
    const bool is_flat = axis > 0 && job->request->facts.flags & HD_FACT_ONE_ROW;
    const uint32_t size = is_flat ? 1 : ((const opencl_state *)job->target)->group[axis];
    if (id == INTRINSIC_LOCAL_SIZE && size > 0)
        return ir_int(job->i64, size);
    if (is_flat || (id == INTRINSIC_LOCAL_ID && size == 1))
        return ir_int(job->i64, id == INTRINSIC_GLOBAL_SIZE || id == INTRINSIC_GROUP_COUNT);
    if (id == INTRINSIC_GLOBAL_SIZE)
        return launch_field(job, job_text(job, "range_%c", "xyz"[axis]),
                            offsetof(hd_opencl_launch, range) + axis * sizeof(int64_t));
    return intrinsic_call(job, id, job->i64, VALUES(ir_int(job->i32, axis)));
}

static LLVMValueRef local(compile_job *job, intrinsic id, uint32_t axis) {
    return LLVMBuildTrunc(job->builder, position(job, id, axis), job->i32, "");
}

LLVMValueRef opencl_thread_index(compile_job *job) {
    LLVMValueRef index = local(job, INTRINSIC_LOCAL_ID, 2);
    for (uint32_t axis = 2; axis-- > 0;) {
        LLVMValueRef earlier = LLVMBuildMul(job->builder, index, local(job, INTRINSIC_LOCAL_SIZE, axis), ""),
                     own = local(job, INTRINSIC_LOCAL_ID, axis);
        index = LLVMIsNull(index) ? own : LLVMBuildAdd(job->builder, earlier, own, "");
    }
    return opencl_named(job, index, "thread");
}

LLVMValueRef opencl_thread_count(compile_job *job) {
    LLVMValueRef count = local(job, INTRINSIC_LOCAL_SIZE, 0);
    for (uint32_t axis = 1; axis < 3; axis++)
        count = LLVMBuildMul(job->builder, count, local(job, INTRINSIC_LOCAL_SIZE, axis), "");
    return opencl_named(job, count, "threads");
}

static LLVMValueRef lower_position(compile_job *job, LLVMValueRef call) {
    const intrinsic id = intrinsic_of(call);
    switch (id) {
    case INTRINSIC_GLOBAL_ID:
    case INTRINSIC_GLOBAL_SIZE:
    case INTRINSIC_LOCAL_ID:
    case INTRINSIC_LOCAL_SIZE:
    case INTRINSIC_GROUP_ID:
    case INTRINSIC_GROUP_COUNT:
        return position(job, id, intrinsic_constant(job, call, 0, 3));
    case INTRINSIC_DYNAMIC_SIZE:
        return launch_field(job, "dynamic_shared_size", offsetof(hd_opencl_launch, dynamic_shared_bytes));
    case INTRINSIC_WARP_SIZE:
        return ir_int(job->i32, WARP_LANES);
    case INTRINSIC_LANE_ID:
    case INTRINSIC_WARP_ID:
        return opencl_with(job, id == INTRINSIC_LANE_ID ? LLVMURem : LLVMUDiv, opencl_thread_index(job),
                           WARP_LANES);
    case INTRINSIC_FAULT_RECORD:
        return opencl_refer(job, opencl_parameter(job, "fault_record",
                                                  (hd_opencl_parameter){HD_OPENCL_FAULT_RECORD, 0, 0},
                                                  job->pointer));
    case INTRINSIC_LAUNCH_SERIAL:
        return launch_field(job, "launch_serial", offsetof(hd_opencl_launch, serial));
    default:
        return NULL;
    }
}

void opencl_lower_positions(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++) {
        ir_build_before(job, body.items[i]);
        LLVMValueRef lowered = lower_position(job, body.items[i]);
        if (lowered)
            opencl_replace(job, body.items[i], lowered);
    }
}

void opencl_guard_range(compile_job *job) {
    if (((const opencl_state *)job->target)->group[0] || job->request->kernel.group_reason)
        return;
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->thread)), outside = NULL;
    while (LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
    LLVMBasicBlockRef rest = opencl_open_detour(job, first);
    for (uint32_t axis = 0; axis < 3; axis++) {
        LLVMValueRef id = position(job, INTRINSIC_GLOBAL_ID, axis),
                     past = LLVMBuildICmp(job->builder, LLVMIntSGE, id,
                                          position(job, INTRINSIC_GLOBAL_SIZE, axis), "");
        outside = outside ? LLVMBuildOr(job->builder, outside, past, "") : past;
    }
    LLVMBasicBlockRef inside = opencl_open_if(job, outside);
    LLVMBuildRetVoid(job->builder);
    ir_build_in(job, inside);
    opencl_close_detour(job, rest);
}
