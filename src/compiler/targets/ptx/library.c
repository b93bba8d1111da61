/* What PTX has no instruction for comes from the library that the build makes of src/device/cuda. */
#include "compiler/targets/ptx/ptx.h"

#include "compiler/passes/inline.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <string.h>

#define PREFIX "__hd_cuda_"

/* Functions are read only as the linker asks for them. */
static LLVMModuleRef library_of(compile_job *job) {
    ptx_state *ptx = job->target;
    if (ptx->library)
        return ptx->library;
    const char *path = job_text(job, "%s/cuda_library.bc", job->resources);
    LLVMMemoryBufferRef file = NULL;
    LLVMModuleRef library = NULL;
    char *message = NULL;
    if (LLVMCreateMemoryBufferWithContentsOfFile(path, &file, &message))
        job_fail(job, HD_MESSAGE_COMPILE_ERROR, "cannot read %s: %s", path, job_adopt_message(job, message));
    if (LLVMGetBitcodeModuleInContext2(job->context, file, &library))
        job_fail(job, HD_MESSAGE_COMPILE_ERROR, "%s is damaged", path);
    LLVMSetModuleDataLayout(library, LLVMGetModuleDataLayout(job->module));
    for (LLVMValueRef function = LLVMGetFirstFunction(library); function;
         function = LLVMGetNextFunction(function))
        if (ir_name_starts(function, PREFIX))
            LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
    return ptx->library = library;
}

static bool library_has(compile_job *job, const char *name) {
    return LLVMGetNamedFunction(library_of(job), job_text(job, PREFIX "%s", name)) != NULL;
}

LLVMValueRef ptx_call_library(compile_job *job, const char *name, LLVMTypeRef result, LLVMValueRef *arguments,
                              unsigned count) {
    if (!library_has(job, name))
        job_fail(job, HD_MESSAGE_COMPILE_ERROR, "internal error: the CUDA library has no %s", name);
    return ir_call_named(job, job_text(job, PREFIX "%s", name), "nounwind convergent", result, arguments,
                         count);
}

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static LLVMValueRef call_math(compile_job *job, const char *name, LLVMValueRef original,
                              LLVMValueRef *arguments, unsigned count) {
    LLVMTypeRef type = LLVMTypeOf(arguments[0]), result = LLVMTypeOf(original),
                single = LLVMFloatTypeInContext(job->context);
    /* Halves are computed as floats. */
    const bool is_double = LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
    for (unsigned i = 0; i < count && !is_double; i++)
        if (LLVMTypeOf(arguments[i]) == type)
            arguments[i] = LLVMBuildFPCast(job->builder, arguments[i], single, "");
    name = job_text(job, "%s%s", name, is_double ? "" : "f");
    if (job->request->fast_math && library_has(job, job_text(job, "fast_%s", name)))
        name = job_text(job, "fast_%s", name);
    else if (library_has(job, job_text(job, "own_%s", name)))
        name = job_text(job, "own_%s", name);
    LLVMValueRef call =
        ptx_call_library(job, name, result == type ? LLVMTypeOf(arguments[0]) : result, arguments, count);
    return result == type ? LLVMBuildFPCast(job->builder, call, result, "") : call;
}

/* NULL if the back end can select it. */
static LLVMValueRef lower_math(compile_job *job, LLVMValueRef at) {
    static const char *const native[] = {"ceil",      "copysign", "fabs",  "floor", "fma",
                                         "nearbyint", "rint",     "round", "sqrt",  "trunc"};
    LLVMValueRef arguments[3] = {0};
    const char *name = math_function_of(at);
    const unsigned count = name ? LLVMGetNumArgOperands(at) : 2;
    /* The back end's remainder is a division and a truncation, which is not exact. */
    if (ir_opcode(at) == LLVMFRem)
        name = "fmod";
    if (ir_calls(at, "llvm.powi"))
        name = "pow";
    if (!name || is_among(name, native, COUNT_OF(native)) || !ir_is_scalar(LLVMTypeOf(at)))
        return NULL;
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(at, i);
    if (ir_calls(at, "llvm.powi"))
        arguments[1] = LLVMBuildSIToFP(job->builder, arguments[1], LLVMTypeOf(at), "");
    return call_math(job, name, at, arguments, count);
}

/* NULL unless it converts between a float and an integer of 65 to 128 bits. */
static LLVMValueRef lower_wide_conversion(compile_job *job, LLVMValueRef at) {
    const LLVMOpcode opcode = ir_opcode(at);
    const bool to_float = opcode == LLVMSIToFP || opcode == LLVMUIToFP;
    if (!to_float && opcode != LLVMFPToSI && opcode != LLVMFPToUI)
        return NULL;
    LLVMBuilderRef b = job->builder;
    LLVMValueRef value = LLVMGetOperand(at, 0);
    const unsigned bits = ir_integer_bits(LLVMTypeOf(to_float ? value : at));
    if (bits <= 64 || bits > 128)
        return NULL;
    LLVMTypeRef wide = LLVMInt128TypeInContext(job->context), real = LLVMDoubleTypeInContext(job->context);
    if (!to_float)
        return LLVMBuildTrunc(
            b, ptx_call_library(job, "double_to_wide", wide, VALUES(LLVMBuildFPCast(b, value, real, ""))),
            LLVMTypeOf(at), "");
    const bool is_double = LLVMTypeOf(at) == real, is_signed = opcode == LLVMSIToFP;
    value = ptx_call_library(
        job, is_double ? "wide_to_double" : "wide_to_float",
        is_double ? real : LLVMFloatTypeInContext(job->context),
        VALUES(LLVMBuildIntCast2(b, value, wide, is_signed, ""), ir_int(job->i32, is_signed)));
    return LLVMBuildFPCast(b, value, LLVMTypeOf(at), "");
}

/* The driver's printf knows no `z`, `j` or `t`, each of which means `l` here. */
static LLVMValueRef portable_format(compile_job *job, LLVMValueRef format) {
    const char *original = ir_string(format);
    if (!original)
        return format;
    char *text = memcpy(NEW(job, char, strlen(original) + 1), original, strlen(original));
    for (char *at = strchr(text, '%'); at; at = *at ? strchr(at + 1, '%') : NULL) {
        at += 1 + strspn(at + 1, "-+ #0123456789.*");
        if (*at && strchr("zjt", *at))
            *at = 'l';
    }
    return strcmp(text, original) == 0 ? format : LLVMBuildGlobalString(job->builder, text, "format");
}

/* vprintf takes the arguments in a struct. Clang has promoted them already. */
static LLVMValueRef lower_printf(compile_job *job, LLVMValueRef call) {
    enum { MOST_ARGUMENTS = 32 };
    const unsigned count = LLVMGetNumArgOperands(call) - 1;
    if (count > MOST_ARGUMENTS)
        job_fail(job, HD_MESSAGE_COMPILE_ERROR,
                 "kernel %s: a printf has %u arguments, and CUDA's limit is %d", job->request->kernel.name,
                 count, MOST_ARGUMENTS);
    LLVMTypeRef types[MOST_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(LLVMGetOperand(call, i + 1));
    LLVMTypeRef record = LLVMStructTypeInContext(job->context, types, count, false);
    LLVMValueRef values = count > 0 ? ir_variable(job, record, "printed") : LLVMConstNull(job->pointer);
    for (unsigned i = 0; i < count; i++)
        LLVMBuildStore(job->builder, LLVMGetOperand(call, i + 1),
                       LLVMBuildStructGEP2(job->builder, record, values, i, ""));
    return ir_call_named(job, "vprintf", "nounwind nobuiltin", job->i32,
                         VALUES(portable_format(job, LLVMGetOperand(call, 0)), values));
}

void ptx_lower_calls(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        ir_build_before(job, at);
        LLVMValueRef lowered =
            intrinsic_of(at) == INTRINSIC_PRINTF ? lower_printf(job, at) : lower_math(job, at);
        if (!lowered)
            lowered = lower_wide_conversion(job, at);
        if (lowered)
            ir_replace(at, lowered);
    }
}

void ptx_link_library(compile_job *job) {
    const ptx_state *ptx = job->target;
    if (!ptx->library)
        return;
    const bool failed = LLVMLinkModules2(job->module, ptx->library);
    job_check_llvm(job);
    if (failed)
        job_fail(job, HD_MESSAGE_COMPILE_ERROR, "internal error: the CUDA library cannot be linked");
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function)) {
        if (LLVMIsDeclaration(function) || function == job->thread || inline_is_kept(function))
            continue;
        LLVMSetLinkage(function, LLVMInternalLinkage);
        ir_force_inlining(job, function);
    }
}
