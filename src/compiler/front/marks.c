/* HD_KERNEL, HD_GROUP_SIZE, HD_SPECIALIZE and CUDA's like of them reach the IR as Clang's annotations. */
#include "compiler/front/front.h"

#include "compiler/ir/map.h"
#include "compiler/ir/source.h"

#include <string.h>

/* The fields of an entry of llvm.global.annotations. */
enum { ANNOTATED = 0, LABEL = 1, ARGUMENTS = 4 };

static bool is_labelled(LLVMValueRef annotation, const char *label) {
    const char *text = ir_string(LLVMGetOperand(annotation, LABEL));
    return text && strcmp(text, label) == 0;
}

static value_list arguments_of(compile_job *job, LLVMValueRef annotation) {
    value_list arguments = {0};
    LLVMValueRef holder = LLVMIsAGlobalVariable(LLVMGetOperand(annotation, ARGUMENTS));
    const unsigned count = holder ? LLVMCountStructElementTypes(LLVMGlobalGetValueType(holder)) : 0;
    for (unsigned i = 0; i < count; i++)
        LIST_PUSH(job, arguments, LLVMGetAggregateElement(LLVMGetInitializer(holder), i));
    return arguments;
}

/* The annotation is on the parameter's variable. The parameter is what is stored there, widened if a bool. */
static LLVMValueRef parameter_kept_in(compile_job *job, LLVMValueRef variable) {
    if (LLVMIsAArgument(variable))
        return variable;
    const value_list users = ir_users(job, variable);
    for (uint32_t i = users.count; i-- > 0;) {
        LLVMValueRef stored = LLVMIsAStoreInst(users.items[i]) ? LLVMGetOperand(users.items[i], 0) : NULL;
        if (stored && LLVMIsAZExtInst(stored))
            stored = LLVMGetOperand(stored, 0);
        if (stored && LLVMIsAArgument(stored))
            return stored;
    }
    return NULL;
}

static uint64_t take_specialized(compile_job *job, LLVMValueRef function) {
    uint64_t specialized = 0;
    const value_list body = ir_instructions(job, function);
    for (uint32_t i = 0; i < body.count; i++) {
        if (!ir_calls(body.items[i], "llvm.var.annotation"))
            continue;
        LLVMValueRef parameter = is_labelled(body.items[i], "heddle.specialize")
                                     ? parameter_kept_in(job, LLVMGetOperand(body.items[i], ANNOTATED))
                                     : NULL;
        for (unsigned p = 0; p < LLVMCountParams(function) && p < HD_MAX_PARAMETERS; p++)
            specialized |= (uint64_t)(LLVMGetParam(function, p) == parameter) << p;
        LLVMInstructionEraseFromParent(body.items[i]);
    }
    return specialized;
}

kernel_list front_take_marks(compile_job *job) {
    LLVMValueRef holder = LLVMGetNamedGlobal(job->module, "llvm.global.annotations");
    LLVMValueRef annotations = holder ? LLVMGetInitializer(holder) : NULL;
    const unsigned count = annotations ? ir_operand_count(annotations) : 0;

    kernel_list kernels = {0};
    index_map indices = {0};
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef annotation = LLVMGetOperand(annotations, i);
        LLVMValueRef function = LLVMIsAFunction(LLVMGetOperand(annotation, ANNOTATED));
        if (function && !LLVMIsDeclaration(function) && is_labelled(annotation, "heddle.kernel") &&
            map_add(job, &indices, function))
            LIST_PUSH(job, kernels, (marked_kernel){.function = function});
    }
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef annotation = LLVMGetOperand(annotations, i);
        const uint32_t index = map_get(&indices, LLVMGetOperand(annotation, ANNOTATED));
        if (index < kernels.count && is_labelled(annotation, "heddle.group"))
            kernels.items[index].group_size = arguments_of(job, annotation);
        if (index < kernels.count && is_labelled(annotation, "heddle.bounds"))
            kernels.items[index].bounds = arguments_of(job, annotation);
    }
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function)) {
        const uint64_t specialized = take_specialized(job, function);
        const uint32_t index = map_get(&indices, function);
        if (index < kernels.count)
            kernels.items[index].specialized = specialized;
    }
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(job->module); alias;
         alias = LLVMGetNextGlobalAlias(alias)) {
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
        LLVMSetLinkage(alias, LLVMInternalLinkage);
    }
    for (LLVMValueRef global = LLVMGetFirstGlobal(job->module), next; global; global = next) {
        next = LLVMGetNextGlobal(global);
        /* Clang takes the section of a shared variable at file scope for a read-only one. */
        if (ir_is_shared_variable(global))
            LLVMSetGlobalConstant(global, false);
        /* The lists of annotations, of what is marked as used, and of constructors, which never run. */
        if (ir_name_starts(global, "llvm."))
            LLVMDeleteGlobal(global);
    }
    return kernels;
}
