/* Calls with a vector form: LLVM's element-wise intrinsics, and the functions of glibc's libmvec. */
#include "compiler/targets/cpu/emitter.h"

#include <string.h>

/* Overloaded on the type of the first argument. Any argument of another type is a constant. */
static const char *const element_wise[] = {
    "llvm.abs",
    "llvm.bitreverse",
    "llvm.bswap",
    "llvm.ceil",
    "llvm.copysign",
    "llvm.ctlz",
    "llvm.ctpop",
    "llvm.cttz",
    "llvm.fabs",
    "llvm.floor",
    "llvm.fma",
    "llvm.fmuladd",
    "llvm.fshl",
    "llvm.fshr",
    "llvm.is.fpclass",
    "llvm.maximum",
    "llvm.maxnum",
    "llvm.minimum",
    "llvm.minnum",
    "llvm.nearbyint",
    "llvm.rint",
    "llvm.round",
    "llvm.roundeven",
    "llvm.sadd.sat",
    "llvm.sadd.with.overflow",
    "llvm.smax",
    "llvm.smin",
    "llvm.smul.with.overflow",
    "llvm.sqrt",
    "llvm.ssub.sat",
    "llvm.ssub.with.overflow",
    "llvm.trunc",
    "llvm.uadd.sat",
    "llvm.uadd.with.overflow",
    "llvm.umax",
    "llvm.umin",
    "llvm.umul.with.overflow",
    "llvm.usub.sat",
    "llvm.usub.with.overflow",
};

/* As of glibc 2.35. */
static const char *const in_libmvec[] = {
    "acos",  "acosh", "asin", "asinh", "atan",  "atan2", "atanh", "cbrt",  "cos",
    "cosh",  "erf",   "erfc", "exp",   "exp10", "exp2",  "expm1", "hypot", "log",
    "log10", "log1p", "log2", "pow",   "sin",   "sinh",  "tan",   "tanh",
};

static const char *element_wise_intrinsic(LLVMValueRef call) {
    for (size_t i = 0; i < COUNT_OF(element_wise) && LLVMIsAIntrinsicInst(call); i++)
        if (ir_calls(call, element_wise[i]))
            return element_wise[i];
    return NULL;
}

bool cpu_math_is_a_call(LLVMValueRef instruction) {
    return math_function_of(instruction) && !element_wise_intrinsic(instruction);
}

static bool is_in_libmvec(const char *name) {
    for (size_t i = 0; i < COUNT_OF(in_libmvec); i++)
        if (strcmp(name, in_libmvec[i]) == 0)
            return true;
    return false;
}

/* Computes `count` lanes from `first` on, one register at a time. */
static LLVMValueRef call_libmvec(emitter *e, LLVMValueRef call, const LLVMValueRef *arguments, uint32_t first,
                                 uint32_t count) {
    const uint64_t bytes = count * ir_size_of(e->job, LLVMTypeOf(call));
    if (bytes > e->cpu->family->vector_bytes) {
        LLVMValueRef low = call_libmvec(e, call, arguments, first, count / 2);
        return pick(e, low, call_libmvec(e, call, arguments, first + count / 2, count / 2), count, 0, 1);
    }
    const unsigned arity = LLVMGetNumArgOperands(call);
    LLVMValueRef parts[2] = {0};
    for (unsigned i = 0; i < arity; i++)
        parts[i] = pick(e, arguments[i], NULL, count, first, 1);
    /* The x86-64 vector function ABI names SSE, AVX2 and AVX-512 by these letters. */
    const char *name = job_text(e->job, "_ZGV%cN%u%s_%s%s",
                                bytes == 16   ? 'b'
                                : bytes == 32 ? 'd'
                                              : 'e',
                                count, arity == 2 ? "vv" : "v", math_function_of(call),
                                ir_type_is(call, LLVMFloatTypeKind) ? "f" : "");
    return ir_call_named(e->job, name, "nounwind willreturn pure", LLVMTypeOf(parts[0]), parts, arity);
}

LLVMValueRef build_vector_call(emitter *e, LLVMValueRef call) {
    const char *intrinsic_name = element_wise_intrinsic(call), *function = math_function_of(call);
    const unsigned count = LLVMGetNumArgOperands(call);
    if (!intrinsic_name && !(function && is_in_libmvec(function)))
        return NULL;
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(call, 0));
    if (!ir_is_scalar(type))
        return NULL;
    LLVMValueRef arguments[3] = {0};
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef argument = LLVMGetOperand(call, i);
        arguments[i] = LLVMTypeOf(argument) == type ? vector_of(e, argument) : argument;
        /* What a lane that is off holds could send libmvec down its slow path. */
        if (!intrinsic_name && e->mask)
            arguments[i] = blend(e, e->mask, arguments[i], splat(e, LLVMConstReal(type, 0.75)));
    }
    if (intrinsic_name)
        return ir_call_llvm(e->job, intrinsic_name, wide_type(e, type), NULL, arguments, count);
    return call_libmvec(e, call, arguments, 0, e->width);
}
