/* What only the debug information knows: the names of variables, and the lines that a refusal will name. */
#include "compiler/targets/opencl/opencl.h"

#include "compiler/ir/llvm_version.h"
#include "compiler/ir/source.h"
#include "device/include/heddle/operations.h"

#include <string.h>

/* The operands of llvm.dbg.value. */
enum { DESCRIBED, VARIABLE, EXPRESSION };

/* A value takes the name of the first variable that holds it whole. */
static void name_value(compile_job *job, LLVMValueRef note) {
    LLVMValueRef described = LLVMGetOperand(note, DESCRIBED), value = NULL;
    if (!LLVMIsAValueAsMetadata(described) ||
        strcmp(job_adopt_message(job, LLVMPrintValueToString(LLVMGetOperand(note, EXPRESSION))),
               "!DIExpression()") != 0)
        return;
    LLVMGetMDNodeOperands(described, &value);
    const char *name =
        source_operand_text(job, LLVMValueAsMetadata(LLVMGetOperand(note, VARIABLE)), DI_VARIABLE_NAME);
    if (name && strncmp(name, "hd_", 3) != 0 && !opencl_name_of(job, value))
        opencl_named(job, value, name);
}

static bool is_only_printed(LLVMValueRef value) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (intrinsic_of(LLVMGetUser(use)) != INTRINSIC_PRINTF)
            return false;
    return true;
}

static bool is_double(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type) ==
           LLVMDoubleTypeKind;
}

static bool needs_double(LLVMValueRef instruction) {
    if (intrinsic_of(instruction) == INTRINSIC_PRINTF ||
        (LLVMIsAFPExtInst(instruction) && is_only_printed(instruction)))
        return false;
    for (unsigned i = 0; i < ir_operand_count(instruction); i++)
        if (is_double(LLVMGetOperand(instruction, i)))
            return true;
    return is_double(instruction);
}

/* Keeps the place of the first use of whatever is largest. */
static void note(compile_job *job, uint64_t *largest, hd_opencl_feature feature, uint64_t size,
                 LLVMValueRef at) {
    if (size <= largest[feature])
        return;
    largest[feature] = size;
    ((opencl_state *)job->target)->places[feature] = source_place(job, at);
}

static void note_variables(compile_job *job, uint64_t *largest, LLVMValueRef at) {
    for (unsigned i = 0; i < ir_operand_count(at); i++) {
        LLVMValueRef global = LLVMGetOperand(at, i);
        while (LLVMIsAConstantExpr(global))
            global = LLVMGetOperand(global, 0);
        if (LLVMIsAGlobalVariable(global))
            note(job, largest,
                 ir_is_shared_variable(global) ? HD_OPENCL_LOCAL_BYTES : HD_OPENCL_CONSTANT_BYTES,
                 ir_size_of(job, LLVMGlobalGetValueType(global)), at);
    }
}

void opencl_survey(compile_job *job) {
    opencl_state *opencl = job->target;
    opencl->kernel_place = source_place(job, job->thread);
    uint64_t largest[HD_OPENCL_FEATURE_COUNT] = {0};
    /* Only the old format, in which they are calls, shows the notes on variables to the C API. */
    LLVMSetIsNewDbgInfoFormat(job->module, false);
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        if (ir_calls(at, "llvm.dbg.value"))
            name_value(job, at);
        if (LLVMIsADbgInfoIntrinsic(at)) {
            LLVMInstructionEraseFromParent(at);
            continue;
        }
        const LLVMAtomicOrdering ordering = opencl_ordering_of(at);
        note(job, largest, HD_OPENCL_DOUBLE, needs_double(at), at);
        note(job, largest, HD_OPENCL_ATOMICS_64,
             ordering != LLVMAtomicOrderingNotAtomic && ir_address(at) &&
                 ir_size_of(job, ir_access_type(at)) == 8,
             at);
        note_variables(job, largest, at);
        opencl->publishes |= ordering > LLVMAtomicOrderingMonotonic ||
                             (intrinsic_of(at) == INTRINSIC_FENCE &&
                              intrinsic_constant(job, at, 0, HD_SCOPE_SYSTEM_ + 1) != HD_SCOPE_GROUP_);
    }
    LLVMSetIsNewDbgInfoFormat(job->module, true);
}
