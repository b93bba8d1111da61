/* `blockIdx.x * blockDim.x + threadIdx.x` becomes the global position, and `gridDim.x * blockDim.x` the
 * range. Targets know those not to wrap, and a kernel that uses no others needs no group. */
#include "compiler/front/cuda.h"

#include "compiler/ir/intrinsics.h"

#include <string.h>

typedef struct position {
    intrinsic id; /* INTRINSIC_NONE for any other value */
    int axis;
} position;

static const struct {
    intrinsic id;
    const char *variable;
} variables[] = {{INTRINSIC_LOCAL_ID, "threadIdx"},
                 {INTRINSIC_GROUP_ID, "blockIdx"},
                 {INTRINSIC_LOCAL_SIZE, "blockDim"},
                 {INTRINSIC_GROUP_COUNT, "gridDim"}};

/* A getter is named as "__hd_cu.threadIdx.x". */
static position getter_of(LLVMValueRef value) {
    static const char prefix[] = "__hd_cu.";
    LLVMValueRef callee = ir_callee(value);
    for (size_t i = 0; callee && ir_name_starts(callee, prefix) && i < COUNT_OF(variables); i++) {
        const char *name = ir_name(callee) + strlen(prefix);
        const size_t length = strlen(variables[i].variable);
        if (strncmp(name, variables[i].variable, length) == 0 && strlen(name) == length + 2)
            return (position){variables[i].id, name[length + 1] - 'x'};
    }
    return (position){INTRINSIC_NONE, 0};
}

/* A cast to a 64-bit type may come first. */
static position operand_of(LLVMValueRef value, unsigned index) {
    LLVMValueRef operand = LLVMGetOperand(value, index);
    return getter_of(LLVMIsAZExtInst(operand) ? LLVMGetOperand(operand, 0) : operand);
}

/* The axis on which `value` is blockDim times this position, or -1. */
static int axis_of_product(LLVMValueRef value, intrinsic factor) {
    for (unsigned side = 0; side < 2 && LLVMIsAInstruction(value) && ir_opcode(value) == LLVMMul; side++) {
        const position a = operand_of(value, side), b = operand_of(value, 1 - side);
        if (a.id == factor && b.id == INTRINSIC_LOCAL_SIZE && a.axis == b.axis)
            return a.axis;
    }
    return -1;
}

static position idiom_of(LLVMValueRef value) {
    const int range_axis = axis_of_product(value, INTRINSIC_GROUP_COUNT);
    if (range_axis >= 0)
        return (position){INTRINSIC_GLOBAL_SIZE, range_axis};
    for (unsigned side = 0; side < 2 && ir_opcode(value) == LLVMAdd; side++) {
        const position offset = operand_of(value, side);
        if (offset.id == INTRINSIC_LOCAL_ID &&
            axis_of_product(LLVMGetOperand(value, 1 - side), INTRINSIC_GROUP_ID) == offset.axis)
            return (position){INTRINSIC_GLOBAL_ID, offset.axis};
    }
    return (position){INTRINSIC_NONE, 0};
}

/* Erases what is left of an idiom. Nothing else uses the parts of an expression. */
static void erase_unused(LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) || LLVMGetFirstUse(value))
        return;
    LLVMValueRef operands[2] = {0};
    for (unsigned i = 0; i < ir_operand_count(value) && i < COUNT_OF(operands); i++)
        operands[i] = LLVMGetOperand(value, i);
    LLVMInstructionEraseFromParent(value);
    erase_unused(operands[0]);
    erase_unused(operands[1]);
}

static void replace_all(compile_job *job, LLVMValueRef function, position (*recognize)(LLVMValueRef)) {
    const value_list body = ir_instructions(job, function);
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef value = body.items[i];
        const position found = recognize(value);
        if (found.id == INTRINSIC_NONE)
            continue;
        ir_build_before(job, value);
        LLVMValueRef wide = ir_call_named(job, intrinsic_name(found.id), "nounwind convergent", job->i64,
                                          VALUES(ir_int(job->i32, found.axis)));
        LLVMReplaceAllUsesWith(value, LLVMBuildIntCast2(job->builder, wide, LLVMTypeOf(value), false, ""));
        erase_unused(value);
    }
}

void cuda_lower_positions(compile_job *job) {
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function)) {
        replace_all(job, function, idiom_of);
        replace_all(job, function, getter_of);
    }
}

const char *cuda_group_reason(const char *reason) {
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (reason == intrinsic_group_reason(variables[i].id))
            return variables[i].variable;
    if (reason == intrinsic_group_reason(INTRINSIC_BARRIER))
        return "__syncthreads()";
    return reason == intrinsic_group_reason(INTRINSIC_WARP_BARRIER) ? "__syncwarp()" : reason;
}
