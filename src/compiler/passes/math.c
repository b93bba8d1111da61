/* The source's math calls are to unknown functions, as far as Clang is concerned. Those that LLVM has an
 * intrinsic for become that, so that it can fold and simplify them. The rest become pure. */
#include "compiler/passes/passes.h"

#include "compiler/ir/intrinsics.h"

#include <math.h>
#include <string.h>

static const char *llvm_intrinsic_for(const char *name) {
    static const char *const intrinsics[] = {
        "llvm.ceil",  "llvm.copysign", "llvm.cos",   "llvm.exp",   "llvm.exp2", "llvm.fabs",
        "llvm.floor", "llvm.fma",      "llvm.log",   "llvm.log10", "llvm.log2", "llvm.nearbyint",
        "llvm.pow",   "llvm.rint",     "llvm.round", "llvm.sin",   "llvm.sqrt", "llvm.trunc"};
    for (size_t i = 0; i < COUNT_OF(intrinsics); i++)
        if (strcmp(intrinsics[i] + strlen("llvm."), name) == 0)
            return intrinsics[i];
    if (strcmp(name, "fmin") == 0)
        return "llvm.minnum";
    return strcmp(name, "fmax") == 0 ? "llvm.maxnum" : NULL;
}

/* LLVM would turn pow(8, x) into exp2(3 * x), and the product's rounding costs tens of ulp in a float. What
 * it does for a base of 2, or for a constant exponent, is accurate. */
static void keep_power_accurate(compile_job *job, LLVMValueRef call) {
    static const char name[] = "nobuiltin";
    if (job->request->fast_math || LLVMIsAConstantFP(LLVMGetOperand(call, 1)) ||
        LLVMGetOperand(call, 0) == LLVMConstReal(LLVMTypeOf(call), 2))
        return;
    const unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAddCallSiteAttribute(call, ON_FUNCTION, LLVMCreateEnumAttribute(job->context, kind, 0));
}

static LLVMValueRef rebuild(compile_job *job, LLVMValueRef call, const char *name) {
    LLVMValueRef arguments[3] = {0};
    const unsigned count = LLVMGetNumArgOperands(call);
    LLVMTypeRef type = LLVMTypeOf(call);
    bool same_types = true;
    for (unsigned i = 0; i < count; i++) {
        arguments[i] = LLVMGetOperand(call, i);
        same_types &= LLVMTypeOf(arguments[i]) == type;
    }
    if (same_types && llvm_intrinsic_for(name)) {
        LLVMValueRef result = ir_call_llvm(job, llvm_intrinsic_for(name), type, NULL, arguments, count);
        if (strcmp(name, "pow") == 0)
            keep_power_accurate(job, result);
        return result;
    }
    LLVMValueRef callee = ir_callee(call);
    ir_remove_attribute(callee, ON_FUNCTION, "convergent");
    ir_add_attributes(job, callee, ON_FUNCTION, "nounwind willreturn pure nobuiltin");
    return LLVMBuildCall2(job->builder, LLVMGetCalledFunctionType(call), callee, arguments, count, "");
}

static bool may_be_an_integer(LLVMValueRef real, unsigned depth) {
    enum { DEEPEST = 3 };
    const LLVMOpcode opcode = ir_opcode(real);
    const bool passes_on = opcode == LLVMFPTrunc || opcode == LLVMFPExt || opcode == LLVMFNeg ||
                           opcode == LLVMSelect || opcode == LLVMPHI;
    for (unsigned i = 0; passes_on && depth < DEEPEST && i < ir_operand_count(real); i++)
        if (may_be_an_integer(LLVMGetOperand(real, i), depth + 1))
            return true;
    return opcode == LLVMSIToFP || opcode == LLVMUIToFP;
}

/* LLVM takes an integer with few significant bits to be exact as a half, however large it is. */
static void keep_overflow_of_half(compile_job *job, LLVMValueRef conversion) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef single = LLVMFloatTypeInContext(job->context), half = LLVMTypeOf(conversion);
    LLVMValueRef source = LLVMGetOperand(conversion, 0);
    ir_build_before(job, conversion);
    if (!ir_is_float(LLVMTypeOf(source)))
        source = LLVMBuildCast(b, ir_opcode(conversion), source, single, "");
    LLVMValueRef result = ir_insert_copy(job, conversion);
    for (int sign = -1; sign <= 1; sign += 2) {
        LLVMValueRef overflows = LLVMBuildFCmp(b, sign < 0 ? LLVMRealOLE : LLVMRealOGE, source,
                                               LLVMConstReal(LLVMTypeOf(source), sign * 65520.0), "");
        result = LLVMBuildSelect(b, overflows, LLVMConstReal(half, sign * HUGE_VAL), result, "");
    }
    ir_replace(conversion, result);
}

void pass_recognize_math(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++) {
        if (LLVMIsACastInst(body.items[i]) && ir_type_is(body.items[i], LLVMHalfTypeKind) &&
            may_be_an_integer(body.items[i], 0)) {
            keep_overflow_of_half(job, body.items[i]);
            continue;
        }
        const char *name = math_function_of(body.items[i]);
        if (name && !LLVMIsAIntrinsicInst(body.items[i])) {
            ir_build_before(job, body.items[i]);
            ir_replace(body.items[i], rebuild(job, body.items[i], name));
        }
    }
}

/* glibc's cube roots are off by up to 3 ulp. One step of Newton's method leaves at most 1.2, or else NaN
 * where the root is zero or infinite. */
static LLVMValueRef refined_cbrt(compile_job *job, LLVMValueRef call) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef root = ir_insert_copy(job, call),
                 other = LLVMBuildFDiv(b, LLVMGetOperand(call, 0), LLVMBuildFMul(b, root, root, ""), ""),
                 step = LLVMBuildFMul(b, LLVMBuildFSub(b, other, root, ""),
                                      LLVMConstReal(LLVMTypeOf(call), 1.0 / 3), "");
    return LLVMBuildSelect(b, LLVMBuildFCmp(b, LLVMRealUNO, step, step, ""), root,
                           LLVMBuildFAdd(b, root, step, ""), "");
}

/* C promises that hypot(x, 0) is exact, and libmvec's is not. */
static LLVMValueRef hypot_exact_on_axes(compile_job *job, LLVMValueRef call) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMValueRef x = LLVMGetOperand(call, 0), y = LLVMGetOperand(call, 1), zero = LLVMConstNull(type),
                 is_on_axis = LLVMBuildOr(b, LLVMBuildFCmp(b, LLVMRealOEQ, x, zero, ""),
                                          LLVMBuildFCmp(b, LLVMRealOEQ, y, zero, ""), ""),
                 size = ir_call_llvm(job, "llvm.fabs", type, NULL, VALUES(LLVMBuildFAdd(b, x, y, "")));
    return LLVMBuildSelect(b, is_on_axis, size, ir_insert_copy(job, call), "");
}

static LLVMValueRef expanded_rsqrt(compile_job *job, LLVMValueRef call) {
    LLVMValueRef x = LLVMGetOperand(call, 0),
                 root = ir_call_llvm(job, "llvm.sqrt", LLVMTypeOf(x), NULL, &x, 1);
    return LLVMBuildFDiv(job->builder, LLVMConstReal(LLVMTypeOf(x), 1), root, "");
}

void pass_complete_libm(compile_job *job) {
    static const struct {
        const char *name;
        LLVMValueRef (*build)(compile_job *job, LLVMValueRef call);
    } replacements[] = {{"cbrt", refined_cbrt}, {"hypot", hypot_exact_on_axes}, {"rsqrt", expanded_rsqrt}};
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++) {
        const char *name = ir_is_float(LLVMTypeOf(body.items[i])) ? math_function_of(body.items[i]) : NULL;
        for (size_t r = 0; name && r < COUNT_OF(replacements); r++) {
            if (strcmp(name, replacements[r].name) != 0)
                continue;
            ir_build_before(job, body.items[i]);
            ir_replace(body.items[i], replacements[r].build(job, body.items[i]));
            break;
        }
    }
}

/* Infinities and NaNs keep their meaning: kernels use them as sentinels. */
void pass_fast_math(compile_job *job) {
    const LLVMFastMathFlags flags = LLVMFastMathAllowReassoc | LLVMFastMathNoSignedZeros |
                                    LLVMFastMathAllowReciprocal | LLVMFastMathAllowContract |
                                    LLVMFastMathApproxFunc;
    const value_list body = job->request->fast_math ? ir_instructions(job, job->thread) : (value_list){0};
    for (uint32_t i = 0; i < body.count; i++)
        if (LLVMCanValueUseFastMathFlags(body.items[i]))
            LLVMSetFastMathFlags(body.items[i], flags);
}
