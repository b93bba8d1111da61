#include "compiler/targets/sim/sim.h"

#include "compiler/ir/intrinsics.h"
#include "compiler/passes/passes.h"

static void require(sim_function *f, LLVMValueRef at, LLVMValueRef fails, const char *problem) {
    compile_job *job = f->job;
    if (ir_type_is(fails, LLVMVectorTypeKind))
        fails = ir_call_llvm(job, "llvm.vector.reduce.or", LLVMTypeOf(fails), NULL, &fails, 1);
    if (LLVMIsNull(fails))
        return;
    LLVMValueRef holds = LLVMBuildZExt(f->b, LLVMBuildNot(f->b, fails, ""), job->i32, "");
    sim_hook(f, "require", NULL, VALUES(sim_site(f, at, (hd_sim_site){.problem = problem}), holds));
}

static void check_division(sim_function *f, LLVMValueRef division, bool is_signed) {
    LLVMBuilderRef b = f->b;
    LLVMValueRef divisor = LLVMGetOperand(division, 1), minus_one = LLVMConstAllOnes(LLVMTypeOf(divisor));
    require(f, division, LLVMBuildIsNull(b, divisor, ""), "integer division by zero");
    LLVMValueRef negates = is_signed ? LLVMBuildICmp(b, LLVMIntEQ, divisor, minus_one, "") : NULL;
    if (!negates || LLVMIsNull(negates))
        return;
    LLVMValueRef least = LLVMBuildNot(b, LLVMBuildLShr(b, minus_one, LLVMConstNeg(minus_one), ""), "");
    require(f, division,
            LLVMBuildAnd(b, negates, LLVMBuildICmp(b, LLVMIntEQ, LLVMGetOperand(division, 0), least, ""), ""),
            "integer division overflows: the least value is divided by -1");
}

static LLVMValueRef read_field(sim_function *f, LLVMValueRef call, size_t offset) {
    return ir_load_at(f->job, LLVMTypeOf(call), f->self, offset);
}

static LLVMValueRef read_position(sim_function *f, LLVMValueRef call, size_t offset) {
    return read_field(f, call, offset + intrinsic_constant(f->job, call, 0, 3) * sizeof(int64_t));
}

static LLVMValueRef meet(sim_function *f, LLVMValueRef call, hd_sim_action action) {
    compile_job *job = f->job;
    const unsigned count = LLVMGetNumArgOperands(call);
    LLVMValueRef value = count > 0 ? LLVMGetOperand(call, 0) : ir_int(job->i64, 0), others[3];
    const uint64_t bytes = ir_size_of(job, LLVMTypeOf(value));
    LLVMTypeRef bits = LLVMIntTypeInContext(job->context, 8 * (unsigned)bytes);
    LLVMValueRef site = sim_site(
        f, call, (hd_sim_site){.action = action, .bytes = bytes, .is_float = ir_is_float(LLVMTypeOf(value))});
    LLVMValueRef rounds = sim_rounds(f, call);
    for (unsigned i = 0; i < COUNT_OF(others); i++)
        others[i] = i + 1 < count ? LLVMGetOperand(call, i + 1) : ir_int(job->i32, 0);
    value = LLVMBuildZExtOrBitCast(f->b, LLVMBuildBitCast(f->b, value, bits, ""), job->i64, "");
    LLVMValueRef result =
        sim_hook(f, "meet", job->i64, VALUES(site, rounds, value, others[0], others[1], others[2]));
    if (LLVMTypeOf(call) == job->void_type)
        return NULL;
    if (LLVMTypeOf(call) == job->i64)
        return result;
    return LLVMBuildBitCast(f->b, LLVMBuildTruncOrBitCast(f->b, result, bits, ""), LLVMTypeOf(call), "");
}

static char kind_of(LLVMValueRef call, unsigned index) {
    LLVMValueRef value = LLVMGetOperand(call, index);
    const unsigned bits = ir_integer_bits(LLVMTypeOf(value));
    if (bits > 0 && bits <= 64)
        return 'i';
    if (ir_type_is(value, LLVMDoubleTypeKind))
        return 'f';
    return ir_type_is(value, LLVMPointerTypeKind) && !sim_by_value_type(call, index) ? 'p' : '?';
}

static LLVMValueRef print(sim_function *f, LLVMValueRef call) {
    compile_job *job = f->job;
    const unsigned count = LLVMGetNumArgOperands(call);
    char *kinds = NEW(job, char, count);
    LLVMValueRef *arguments = NEW(job, LLVMValueRef, count + 3);
    for (unsigned i = 0; i < count; i++) {
        arguments[i + 3] = LLVMGetOperand(call, i);
        if (i > 0)
            kinds[i - 1] = kind_of(call, i);
    }
    arguments[0] = f->self;
    arguments[1] = sim_site(f, call, (hd_sim_site){0});
    arguments[2] = LLVMBuildGlobalString(f->b, kinds, "kinds");
    LLVMTypeRef fixed[] = {job->pointer, job->i32, job->pointer, job->pointer};
    LLVMValueRef hook = LLVMGetNamedFunction(job->module, "hd_sim_print");
    if (!hook)
        hook = LLVMAddFunction(job->module, "hd_sim_print",
                               LLVMFunctionType(job->i32, fixed, COUNT_OF(fixed), true));
    return ir_call(job, hook, arguments, count + 3);
}

static LLVMValueRef lower_intrinsic(sim_function *f, LLVMValueRef call) {
    compile_job *job = f->job;
    switch (intrinsic_of(call)) {
    case INTRINSIC_GLOBAL_ID:
        return read_position(f, call, offsetof(hd_sim_thread, global_id));
    case INTRINSIC_GLOBAL_SIZE:
        return read_position(f, call, offsetof(hd_sim_thread, global_size));
    case INTRINSIC_LOCAL_ID:
        return read_position(f, call, offsetof(hd_sim_thread, local_id));
    case INTRINSIC_LOCAL_SIZE:
        return read_position(f, call, offsetof(hd_sim_thread, local_size));
    case INTRINSIC_GROUP_ID:
        return read_position(f, call, offsetof(hd_sim_thread, group_id));
    case INTRINSIC_GROUP_COUNT:
        return read_position(f, call, offsetof(hd_sim_thread, group_count));
    case INTRINSIC_DYNAMIC_SIZE:
        return read_field(f, call, offsetof(hd_sim_thread, dynamic_shared_bytes));
    case INTRINSIC_WARP_SIZE:
        return read_field(f, call, offsetof(hd_sim_thread, warp_size));
    case INTRINSIC_LANE_ID:
        return read_field(f, call, offsetof(hd_sim_thread, lane_id));
    case INTRINSIC_WARP_ID:
        return read_field(f, call, offsetof(hd_sim_thread, warp_id));
    case INTRINSIC_BARRIER:
        return meet(f, call, HD_SIM_BARRIER);
    case INTRINSIC_BARRIER_COUNT:
        return meet(f, call, HD_SIM_BARRIER_COUNT);
    case INTRINSIC_GROUP_BROADCAST:
        return meet(f, call, HD_SIM_BROADCAST);
    case INTRINSIC_GROUP_REDUCE:
        return meet(f, call, HD_SIM_GROUP_REDUCE);
    case INTRINSIC_WARP_BARRIER:
        return meet(f, call, HD_SIM_WARP_BARRIER);
    case INTRINSIC_BALLOT:
        return meet(f, call, HD_SIM_BALLOT);
    case INTRINSIC_SHUFFLE:
        return meet(f, call, HD_SIM_SHUFFLE);
    case INTRINSIC_WARP_REDUCE:
        return meet(f, call, HD_SIM_WARP_REDUCE);
    case INTRINSIC_FENCE:
        f->sim->image.has_fences = true;
        sim_hook(f, "fence", NULL,
                 VALUES(ir_int(job->i32,
                               intrinsic_constant(job, call, 0, HD_SCOPE_SYSTEM_ + 1) != HD_SCOPE_GROUP_)));
        return NULL;
    case INTRINSIC_PRINTF:
        return print(f, call);
    case INTRINSIC_TARGET_KIND:
        return ir_int(job->i32, HD_TARGET_SIM);
    case INTRINSIC_TARGET_VERSION:
    case INTRINSIC_BARRIER_WARPS: /* only in code for the other targets */
        return ir_int(job->i32, 0);
    default:
        return call;
    }
}

LLVMValueRef sim_lower_builtin(sim_function *f, LLVMValueRef instruction) {
    const LLVMOpcode opcode = ir_opcode(instruction);
    const char *fault = fault_of(instruction);
    ir_build_before(f->job, instruction);
    if (fault) {
        sim_hook(f, "fail", NULL,
                 VALUES(sim_site(f, instruction, (hd_sim_site){.problem = job_text(f->job, "%s", fault)})));
        return NULL;
    }
    if (ir_calls(instruction, SIM_ELEMENT_MARK))
        return LLVMGetOperand(instruction, 0);
    if (opcode == LLVMUDiv || opcode == LLVMURem || opcode == LLVMSDiv || opcode == LLVMSRem)
        check_division(f, instruction, opcode == LLVMSDiv || opcode == LLVMSRem);
    if (opcode == LLVMUnreachable)
        require(f, instruction, ir_int(f->job->i1, true), "code that is marked as unreachable was reached");
    return lower_intrinsic(f, instruction);
}
