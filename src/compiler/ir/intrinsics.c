#include "compiler/ir/intrinsics.h"

#include "compiler/ir/source.h"
#include "device/include/heddle/math_functions.h"

#include <string.h>

#define INTRINSIC_ROW(id, name, traits, group_reason) [INTRINSIC_##id] = {name, traits, group_reason},
static const struct {
    const char *name;
    unsigned traits;
    const char *group_reason;
} table[INTRINSIC_COUNT] = {INTRINSICS(INTRINSIC_ROW)};

/* An overload adds its type to the name: after a dot, or in the source as in "_i32" and "_f64". */
static bool is_overload_suffix(const char *suffix) {
    return suffix[0] == 0 || suffix[0] == '.' ||
           (suffix[0] == '_' && strlen(suffix) == 4 && strchr("36", suffix[2]) != NULL);
}

static intrinsic declared_by(LLVMValueRef function) {
    if (!function || !LLVMIsDeclaration(function) || LLVMGetIntrinsicID(function) != 0)
        return INTRINSIC_NONE;
    for (intrinsic id = INTRINSIC_NONE + 1; id < INTRINSIC_COUNT; id++)
        if (ir_name_starts(function, table[id].name) &&
            is_overload_suffix(ir_name(function) + strlen(table[id].name)))
            return id;
    return INTRINSIC_NONE;
}

intrinsic intrinsic_of(LLVMValueRef value) {
    return declared_by(ir_callee(value));
}

bool intrinsic_has(intrinsic id, unsigned trait) {
    return (table[id].traits & trait) != 0;
}

const char *intrinsic_name(intrinsic id) {
    return table[id].name;
}

const char *intrinsic_group_reason(intrinsic id) {
    return table[id].group_reason;
}

static const char *attributes_of(intrinsic id) {
    if (intrinsic_has(id, TRAIT_PURE))
        return "nounwind willreturn pure speculatable";
    return intrinsic_has(id, TRAIT_MEMORY) ? "nounwind convergent" : "nounwind willreturn convergent hidden";
}

LLVMValueRef intrinsic_call(compile_job *job, intrinsic id, LLVMTypeRef result, LLVMValueRef *arguments,
                            unsigned count) {
    LLVMTypeRef overload = result == job->void_type && count > 0 ? LLVMTypeOf(arguments[0]) : result;
    const char *name =
        job_text(job, "%s.%s", table[id].name, job_adopt_message(job, LLVMPrintTypeToString(overload)));
    return ir_call_named(job, name, attributes_of(id), result, arguments, count);
}

uint32_t intrinsic_constant(compile_job *job, LLVMValueRef call, unsigned index, uint32_t limit) {
    int64_t value = 0;
    if (index >= LLVMGetNumArgOperands(call) || !ir_is_constant(LLVMGetOperand(call, index), &value) ||
        value < 0 || value >= limit)
        job_fail(job, HD_MESSAGE_COMPILE_ERROR, "%s",
                 source_error(job, call,
                              job_text(job, "%s is for <heddle/kernel.h> alone", ir_name(ir_callee(call)))));
    return (uint32_t)value;
}

void intrinsic_describe_all(compile_job *job) {
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function)) {
        const intrinsic id = declared_by(function);
        if (id != INTRINSIC_NONE)
            ir_add_attributes(job, function, ON_FUNCTION, attributes_of(id));
    }
}

static const char *math_function_named_by(LLVMValueRef function) {
#define MATH_ROW(name, result, parameters) {#name, "llvm." #name ".", #parameters},
    static const struct {
        const char *name, *intrinsic, *parameters;
    } functions[] = {HD_MATH_FUNCTIONS_(MATH_ROW, T)};

    if (!LLVMIsDeclaration(function) || LLVMCountParams(function) == 0)
        return NULL;
    const bool is_float = ir_type_is(LLVMGetParam(function, 0), LLVMFloatTypeKind);
    if (!is_float && !ir_type_is(LLVMGetParam(function, 0), LLVMDoubleTypeKind))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        const bool named = ir_name_starts(function, functions[i].name) &&
                           strcmp(ir_name(function) + strlen(functions[i].name), is_float ? "f" : "") == 0;
        if (!named && !ir_name_starts(function, functions[i].intrinsic))
            continue;
        unsigned count = 1;
        for (const char *at = functions[i].parameters; *at; at++)
            count += *at == ',';
        return count == LLVMCountParams(function) ? functions[i].name : NULL;
    }
    return NULL;
}

const char *math_function_of(LLVMValueRef value) {
    LLVMValueRef callee = ir_callee(value);
    const bool is_sound = callee && LLVMGetCalledFunctionType(value) == LLVMGlobalGetValueType(callee);
    return is_sound ? math_function_named_by(callee) : NULL;
}

bool is_math_function(LLVMValueRef function) {
    return math_function_named_by(function) != NULL;
}
