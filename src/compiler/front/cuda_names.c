/* Kernels and variables are found by their names in the module, and messages quote those. The source's own
 * come from the debug information. */
#include "compiler/front/cuda.h"

#include "compiler/front/c_types.h"
#include "compiler/ir/source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static void set_name(LLVMValueRef value, const char *name) {
    LLVMSetValueName2(value, name, strlen(name));
}

static bool is_mangled(LLVMValueRef value) {
    return ir_name_starts(value, "_Z");
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

/* Clang writes an unsigned template argument as 256U. */
static const char *without_suffixes(compile_job *job, const char *name) {
    char *text = NEW(job, char, strlen(name) + 1), *end = text;
    for (const char *at = name; *at;) {
        const bool starts_number = isdigit((unsigned char)*at) && (at == name || !is_in_word(at[-1]));
        const size_t length = starts_number ? strspn(at, "0123456789") : 1;
        end = mempcpy(end, at, length);
        at += length;
        at += starts_number ? strspn(at, "UL") : 0;
    }
    return text;
}

/* With the namespaces and classes around it. One that has no name adds nothing. */
static const char *qualified(compile_job *job, LLVMMetadataRef scope, const char *name) {
    for (; scope && (LLVMGetMetadataKind(scope) == LLVMDINamespaceMetadataKind ||
                     LLVMGetMetadataKind(scope) == LLVMDICompositeTypeMetadataKind);
         scope = source_operand(job, scope, DI_SCOPE_PARENT)) {
        const char *outer = source_operand_text(job, scope, DI_SCOPE_NAME);
        if (outer)
            name = job_text(job, "%s::%s", outer, name);
    }
    return without_suffixes(job, name);
}

/* NULL for a function without a description. */
static const char *function_name(compile_job *job, LLVMMetadataRef function) {
    const char *name = source_operand_text(job, function, DI_SUBPROGRAM_NAME);
    return name ? qualified(job, source_operand(job, function, DI_SCOPE_PARENT), name) : NULL;
}

/* As "scale(const float *, int)". */
static const char *overload_name(compile_job *job, LLVMValueRef kernel, const char *name) {
    LLVMMetadataRef type = source_operand(job, LLVMGetSubprogram(kernel), DI_SUBPROGRAM_TYPE);
    const value_list types = source_operands(job, source_operand(job, type, DI_TYPE_BASE));
    const char *list = "";
    for (uint32_t i = 1; i < types.count; i++) {
        const c_type parameter = c_type_of(job, types.items[i] ? LLVMValueAsMetadata(types.items[i]) : NULL);
        const bool points_to_const = parameter.form == C_POINTER && c_type_of(job, parameter.inner).is_const;
        list = job_text(job, "%s%s%s%s", list, i > 1 ? ", " : "", points_to_const ? "const " : "",
                        parameter.name);
    }
    return job_text(job, "%s(%s)", name, list);
}

/* An instance that the request asks for is known by the request's spelling. */
static void name_instances(compile_job *job, const hd_parse_request *request, kernel_list kernels) {
    for (uint32_t i = 0; i < request->instance_count; i++) {
        LLVMValueRef holder = LLVMGetNamedGlobal(job->module, job_text(job, CUDA_INSTANCE_PREFIX "%u", i));
        LLVMValueRef function = holder ? LLVMGetInitializer(holder) : NULL;
        bool is_kernel = false;
        for (uint32_t k = 0; k < kernels.count; k++)
            is_kernel |= kernels.items[k].function == function;
        if (!is_kernel)
            job_fail(job, HD_MESSAGE_COMPILE_ERROR, "%s: error: %s is not a __global__ function with a body",
                     request->path, request->instances[i]);
        if (is_mangled(function))
            set_name(function, request->instances[i]);
        LLVMDeleteGlobal(holder);
    }
}

static void name_kernels(compile_job *job, kernel_list kernels) {
    const char **names = NEW(job, const char *, kernels.count);
    for (uint32_t i = 0; i < kernels.count; i++)
        names[i] = function_name(job, LLVMGetSubprogram(kernels.items[i].function));
    for (uint32_t i = 0; i < kernels.count; i++) {
        LLVMValueRef kernel = kernels.items[i].function;
        if (!names[i] || !is_mangled(kernel))
            continue;
        bool is_overloaded = LLVMGetNamedFunction(job->module, names[i]) != NULL;
        for (uint32_t k = 0; k < kernels.count; k++)
            is_overloaded |= k != i && names[k] && strcmp(names[k], names[i]) == 0;
        set_name(kernel, is_overloaded ? overload_name(job, kernel, names[i]) : names[i]);
    }
}

/* What has no definition has no description. Its mangled name starts with its parts, each after its length.
 */
static const char *declared_name(compile_job *job, const char *mangled) {
    const char *at = mangled + strlen("_Z"), *name = NULL;
    const bool is_nested = *at == 'N';
    at += strspn(at, "NKL");
    while (isdigit((unsigned char)*at) && (is_nested || !name)) {
        char *part = NULL;
        const size_t length = strtoul(at, &part, 10), known = strnlen(part, length);
        name = job_text(job, "%s%s%.*s", name ? name : "", name ? "::" : "", (int)known, part);
        at = part + known;
    }
    return name ? name : mangled;
}

static void name_function(compile_job *job, LLVMValueRef function) {
    const char *name = function_name(job, LLVMGetSubprogram(function));
    /* The brackets keep an overload from being taken for a function of <math.h>. */
    if (LLVMIsDeclaration(function))
        set_name(function, job_text(job, "%s()", declared_name(job, ir_name(function))));
    else if (name)
        set_name(function, name);
}

/* As in C, a function's static variable is FUNCTION.NAME. */
static void name_variable(compile_job *job, LLVMValueRef global) {
    LLVMMetadataRef variable = source_global_variable(job, global);
    LLVMMetadataRef scope = variable ? LLVMDIVariableGetScope(variable) : NULL;
    const char *name = source_operand_text(job, variable, DI_VARIABLE_NAME);
    const char *owner = function_name(job, source_function_around(job, scope));
    if (!name)
        set_name(global, declared_name(job, job_text(job, "%s", ir_name(global))));
    else
        set_name(global, owner ? job_text(job, "%s.%s", owner, name) : qualified(job, scope, name));
}

void cuda_restore_names(compile_job *job, const hd_parse_request *request, kernel_list kernels) {
    name_instances(job, request, kernels);
    name_kernels(job, kernels);
    for (LLVMValueRef global = LLVMGetFirstGlobal(job->module); global; global = LLVMGetNextGlobal(global))
        if (is_mangled(global))
            name_variable(job, global);
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function))
        if (is_mangled(function))
            name_function(job, function);
}
