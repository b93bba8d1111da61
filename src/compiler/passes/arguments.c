/* The C API cannot change a function's parameters, so the kernel is called from a new function and inlined.
 */
#include "compiler/passes/passes.h"

#include "compiler/ir/ir.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static LLVMAttributeRef by_value_attribute(LLVMValueRef kernel, uint32_t index) {
    return LLVMGetEnumAttributeAtIndex(kernel, index + 1,
                                       LLVMGetEnumAttributeKindForName("byval", strlen("byval")));
}

/* A private copy of the argument, with the facts written over it. SROA takes it apart again. */
static LLVMValueRef copy_argument(compile_job *job, LLVMValueRef block, uint32_t index, LLVMTypeRef type) {
    const hd_slot *slot = &job->request->kernel.slots[index];
    const hd_facts *facts = &job->request->facts;
    const unsigned alignment =
        slot->offset % HD_ARGUMENT_ALIGNMENT ? slot->offset & -slot->offset : HD_ARGUMENT_ALIGNMENT;
    LLVMValueRef copy = ir_variable(job, type, slot->name);
    if (slot->kind == HD_SLOT_STRUCT && slot->type.alignment > LLVMGetAlignment(copy))
        LLVMSetAlignment(copy, slot->type.alignment);
    if (slot->kind == HD_SLOT_SCALAR && facts->specialized >> index & 1) {
        LLVMTypeRef bits = LLVMIntTypeInContext(job->context, 8 * slot->size);
        LLVMBuildStore(job->builder, ir_int(bits, (int64_t)facts->values[index]), copy);
        return copy;
    }
    LLVMBuildMemCpy(job->builder, copy, LLVMGetAlignment(copy),
                    ir_offset(job, block, ir_int(job->i64, slot->offset)), alignment,
                    ir_int(job->i64, slot->size));
    if (slot->kind == HD_SLOT_VIEW && facts->unit_strides >> index & 1)
        LLVMBuildStore(job->builder, ir_int(job->i64, slot->type.size),
                       ir_offset(job, copy, ir_int(job->i64, offsetof(hd_packed_view, stride))));
    return copy;
}

LLVMValueRef read_argument(compile_job *job, LLVMValueRef block, LLVMValueRef kernel, uint32_t index) {
    LLVMAttributeRef by_value = by_value_attribute(kernel, index);
    if (by_value)
        return copy_argument(job, block, index, LLVMGetTypeAttributeValue(by_value));
    LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(kernel, index));
    LLVMValueRef stored = ir_read(job, copy_argument(job, block, index, type == job->i1 ? job->i8 : type));
    return type == job->i1 ? LLVMBuildTrunc(job->builder, stored, type, "") : stored;
}

void pass_bind_arguments(compile_job *job) {
    const hd_signature *signature = &job->request->kernel;
    LLVMValueRef kernel = job->thread;
    if (!job->source_function)
        LLVMStripModuleDebugInfo(job->module);
    LLVMSetLinkage(kernel, LLVMInternalLinkage);

    job->thread = LLVMAddFunction(job->module, job_text(job, "%s.thread", signature->name),
                                  LLVMFunctionType(job->void_type, &job->pointer, 1, false));
    LLVMValueRef block = LLVMGetParam(job->thread, 0);
    LLVMSetValueName2(block, "arguments", strlen("arguments"));
    ir_add_attributes(job, job->thread, ON_FUNCTION, "nounwind convergent");
    ir_describe_constant_block(job, job->thread, 0, signature->argument_bytes, HD_ARGUMENT_ALIGNMENT);

    ir_build_in(job, ir_new_block(job, job->thread, "start"));
    LLVMValueRef *arguments = NEW(job, LLVMValueRef, signature->slot_count);
    for (uint32_t i = 0; i < signature->slot_count; i++) {
        arguments[i] = read_argument(job, block, kernel, i);
        /* The copy is the kernel's own already. */
        ir_remove_attribute(kernel, i + 1, "byval");
    }
    ir_call(job, kernel, arguments, signature->slot_count);
    LLVMBuildRetVoid(job->builder);
}

const hd_slot *parameter_in(compile_job *job, LLVMValueRef value) {
    if (!LLVMIsALoadInst(value) || !ir_type_is(value, LLVMPointerTypeKind))
        return NULL;
    LLVMValueRef address = LLVMGetOperand(value, 0);
    int64_t offset = 0;
    if (LLVMIsAGetElementPtrInst(address) && LLVMGetGEPSourceElementType(address) == job->i8 &&
        ir_operand_count(address) == 2 && ir_is_constant(LLVMGetOperand(address, 1), &offset))
        address = LLVMGetOperand(address, 0);
    const hd_signature *signature = &job->request->kernel;
    for (uint32_t i = 0; i < signature->slot_count && address == LLVMGetParam(job->thread, 0); i++) {
        const hd_slot *slot = &signature->slots[i];
        if (slot->offset == offset && (slot->kind == HD_SLOT_POINTER || slot->kind == HD_SLOT_VIEW))
            return slot;
    }
    return NULL;
}
