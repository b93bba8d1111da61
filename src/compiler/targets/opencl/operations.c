/* Calls become OpenCL's builtins or simpler instructions. 16-bit floats are computed as floats. Integers of a
 * width that OpenCL lacks are left with only what numbers.c can split: no calls, divisions or conversions. */
#include "compiler/targets/opencl/opencl.h"

#include <math.h>
#include <string.h>

static LLVMTypeRef integer(const compile_job *job, unsigned bits) {
    return LLVMIntTypeInContext(job->context, bits);
}

static LLVMTypeRef single(const compile_job *job) {
    return LLVMFloatTypeInContext(job->context);
}

static unsigned bits_of(LLVMValueRef value) {
    return ir_integer_bits(LLVMTypeOf(value));
}

static bool is_odd_width(unsigned bits) {
    return bits > 0 && (bits < 8 || bits > 64 || (bits & (bits - 1)) != 0);
}

static bool is_short_float(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMHalfTypeKind || LLVMGetTypeKind(type) == LLVMBFloatTypeKind;
}

static LLVMValueRef resized(compile_job *job, LLVMValueRef value, LLVMTypeRef type, bool is_signed) {
    return LLVMBuildIntCast2(job->builder, value, type, is_signed, "");
}

static LLVMValueRef either(compile_job *job, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildSelect(job->builder, condition, a, b, "");
}

static LLVMValueRef negated_if(compile_job *job, LLVMValueRef condition, LLVMValueRef value) {
    return either(job, condition, LLVMBuildNeg(job->builder, value, ""), value);
}

static LLVMValueRef is_negative(compile_job *job, LLVMValueRef value) {
    return opencl_compare(job, LLVMIntSLT, value, 0);
}

/* ---- 16-bit floats ---- */

static const char *short_name(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMHalfTypeKind ? "half" : "bfloat";
}

static LLVMValueRef widened(compile_job *job, LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (!is_short_float(type))
        return value;
    if (LLVMIsAConstantFP(value))
        return LLVMBuildFPExt(job->builder, value, single(job), "");
    return opencl_call(job, job_text(job, "hd_%s_to_float", short_name(type)), 0, single(job),
                       VALUES(LLVMBuildBitCast(job->builder, value, integer(job, 16), "")));
}

static LLVMValueRef narrowed(compile_job *job, LLVMValueRef value, LLVMTypeRef type) {
    if (!is_short_float(type))
        return value;
    if (LLVMTypeOf(value) != single(job))
        value = opencl_call(job, "hd_round_to_odd", 0, single(job), &value, 1);
    value =
        opencl_call(job, job_text(job, "hd_float_to_%s", short_name(type)), 0, integer(job, 16), &value, 1);
    return LLVMBuildBitCast(job->builder, value, type, "");
}

/* ---- Integers ---- */

static LLVMValueRef count_bits(compile_job *job, const char *builtin, LLVMValueRef value) {
    LLVMBuilderRef b = job->builder;
    const unsigned bits = bits_of(value);
    if (!is_odd_width(bits))
        return opencl_call(job, builtin, 0, LLVMTypeOf(value), &value, 1);
    const bool is_leading = strcmp(builtin, "clz") == 0;
    LLVMValueRef count = ir_int(job->i64, 0);
    for (unsigned low = 0; low < bits; low += 64) {
        LLVMValueRef word = resized(job, opencl_with(job, LLVMLShr, value, low), job->i64, false),
                     own = count_bits(job, builtin, word), sum = LLVMBuildAdd(b, count, own, "");
        count = is_leading ? either(job, opencl_compare(job, LLVMIntEQ, word, 0), sum, own) : sum;
    }
    if (is_leading)
        count = opencl_with(job, LLVMSub, count, (int64_t)(ir_round_up(bits, 64) - bits));
    return resized(job, count, LLVMTypeOf(value), false);
}

static LLVMValueRef reversed(compile_job *job, LLVMValueRef value, unsigned unit) {
    LLVMValueRef result = LLVMConstNull(LLVMTypeOf(value));
    for (unsigned low = 0; low < bits_of(value); low += unit) {
        LLVMValueRef piece =
            opencl_with(job, LLVMAnd, opencl_with(job, LLVMLShr, value, low), (1 << unit) - 1);
        result = LLVMBuildOr(job->builder, result,
                             opencl_with(job, LLVMShl, piece, bits_of(value) - unit - low), "");
    }
    return result;
}

static LLVMValueRef funnel(compile_job *job, bool leftwards, LLVMValueRef *operands) {
    LLVMBuilderRef b = job->builder;
    const unsigned bits = bits_of(operands[0]);
    LLVMValueRef by = bits & (bits - 1) ? opencl_with(job, LLVMURem, operands[2], bits)
                                        : opencl_with(job, LLVMAnd, operands[2], bits - 1),
                 rest = LLVMBuildSub(b, ir_int(LLVMTypeOf(by), bits - 1), by, "");
    LLVMValueRef high =
        LLVMBuildShl(b, opencl_with(job, LLVMShl, operands[0], !leftwards), leftwards ? by : rest, "");
    return LLVMBuildOr(
        b, high,
        LLVMBuildLShr(b, opencl_with(job, LLVMLShr, operands[1], leftwards), leftwards ? rest : by, ""), "");
}

/* `name` is as in "sadd.with.overflow" or "usub.sat". The exact result fits twice the width. */
static LLVMValueRef checked(compile_job *job, LLVMValueRef call, const char *name, LLVMValueRef *operands) {
    LLVMBuilderRef b = job->builder;
    const bool is_signed = name[0] == 's';
    const LLVMOpcode operation = name[1] == 'a' ? LLVMAdd : name[1] == 's' ? LLVMSub : LLVMMul;
    const unsigned bits = bits_of(operands[0]);
    LLVMTypeRef type = LLVMTypeOf(operands[0]), wide = integer(job, bits <= 32 ? 64 : 2 * bits);
    LLVMValueRef left = resized(job, operands[0], wide, is_signed),
                 exact = LLVMBuildBinOp(b, operation, left, resized(job, operands[1], wide, is_signed), ""),
                 result = LLVMBuildTrunc(b, exact, type, ""),
                 overflows = LLVMBuildICmp(b, LLVMIntNE, resized(job, result, wide, is_signed), exact, "");
    if (LLVMTypeOf(call) != type)
        return LLVMBuildInsertValue(
            b, LLVMBuildInsertValue(b, LLVMGetPoison(LLVMTypeOf(call)), result, 0, ""), overflows, 1, "");
    LLVMValueRef largest = opencl_with(job, LLVMLShr, LLVMConstAllOnes(type), is_signed);
    return either(job, overflows, either(job, is_negative(job, exact), LLVMBuildNot(b, largest, ""), largest),
                  result);
}

/* Long division, a bit at a time. The quotient takes the place that the dividend leaves. */
static LLVMValueRef divide_wide(compile_job *job, LLVMValueRef at, LLVMValueRef dividend,
                                LLVMValueRef divisor, bool wants_remainder) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = LLVMTypeOf(at);
    LLVMValueRef quotient = opencl_variable(job, type, "quotient"), left = opencl_variable(job, type, "left");
    LLVMBuildStore(b, dividend, quotient);
    LLVMBuildStore(b, LLVMConstNull(type), left);
    LLVMBasicBlockRef rest = opencl_open_detour(job, at);
    const counted_loop loop =
        opencl_open_loop(job, "bit", ir_int(job->i32, 0), ir_int(job->i32, bits_of(at)));
    LLVMValueRef q = ir_read(job, quotient), r = ir_read(job, left), carries = is_negative(job, r);
    r = opencl_with(job, LLVMShl, r, 1);
    r = LLVMBuildOr(b, r, opencl_with(job, LLVMLShr, q, bits_of(at) - 1), "");
    LLVMValueRef fits = LLVMBuildOr(b, carries, LLVMBuildICmp(b, LLVMIntUGE, r, divisor, ""), "");
    LLVMBuildStore(b, either(job, fits, LLVMBuildSub(b, r, divisor, ""), r), left);
    q = opencl_with(job, LLVMShl, q, 1);
    LLVMBuildStore(b, LLVMBuildOr(b, q, LLVMBuildZExt(b, fits, type, ""), ""), quotient);
    opencl_close_loop(job, loop, opencl_with(job, LLVMAdd, loop.index, 1));
    opencl_close_detour(job, rest);
    return ir_read(job, wants_remainder ? left : quotient);
}

static LLVMValueRef divide(compile_job *job, LLVMValueRef at) {
    const LLVMOpcode opcode = ir_opcode(at);
    const bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem,
               wants_remainder = opcode == LLVMSRem || opcode == LLVMURem;
    LLVMValueRef a = LLVMGetOperand(at, 0), b = LLVMGetOperand(at, 1);
    if (bits_of(at) <= 64) {
        a = resized(job, a, job->i64, is_signed);
        b = resized(job, b, job->i64, is_signed);
        return resized(job, LLVMBuildBinOp(job->builder, opcode, a, b, ""), LLVMTypeOf(at), false);
    }
    if (!is_signed)
        return divide_wide(job, at, a, b, wants_remainder);
    LLVMValueRef negates = is_negative(job, wants_remainder ? a : LLVMBuildXor(job->builder, a, b, ""));
    a = negated_if(job, is_negative(job, a), a);
    b = negated_if(job, is_negative(job, b), b);
    return negated_if(job, negates, divide_wide(job, at, a, b, wants_remainder));
}

static LLVMValueRef scaled(compile_job *job, LLVMValueRef value, LLVMValueRef exponent) {
    return opencl_call(job, "ldexp", BUILTIN_SIGNED, LLVMTypeOf(value), VALUES(value, exponent));
}

static LLVMValueRef excess(compile_job *job, LLVMValueRef count, int64_t limit) {
    return opencl_with(job, LLVMSub,
                       opencl_updated(job, LLVMAtomicRMWBinOpMax, count, ir_int(job->i32, limit)), limit);
}

/* Bits that do not fit 64 leave a mark in the last, so that there is one rounding. */
static LLVMValueRef to_float(compile_job *job, LLVMValueRef value, LLVMTypeRef type, bool is_signed) {
    LLVMBuilderRef b = job->builder;
    if (bits_of(value) <= 64)
        return LLVMBuildCast(b, is_signed ? LLVMSIToFP : LLVMUIToFP,
                             is_odd_width(bits_of(value)) ? resized(job, value, job->i64, is_signed) : value,
                             type, "");
    LLVMValueRef negative = is_signed ? is_negative(job, value) : ir_int(job->i1, false),
                 size = negated_if(job, negative, value),
                 zeros = resized(job, count_bits(job, "clz", size), job->i32, false),
                 dropped = excess(job, LLVMBuildSub(b, ir_int(job->i32, bits_of(value)), zeros, ""), 64),
                 shift = resized(job, dropped, LLVMTypeOf(value), false),
                 top = LLVMBuildLShr(b, size, shift, ""),
                 inexact = LLVMBuildZExt(
                     b, LLVMBuildICmp(b, LLVMIntNE, LLVMBuildShl(b, top, shift, ""), size, ""), job->i64, ""),
                 result =
                     scaled(job,
                            LLVMBuildUIToFP(
                                b, LLVMBuildOr(b, resized(job, top, job->i64, false), inexact, ""), type, ""),
                            dropped);
    return either(job, negative, LLVMBuildFNeg(b, result, ""), result);
}

static LLVMValueRef to_integer(compile_job *job, LLVMValueRef value, LLVMTypeRef type, bool is_signed) {
    LLVMBuilderRef b = job->builder;
    if (ir_integer_bits(type) <= 64)
        return resized(job,
                       LLVMBuildCast(b, is_signed ? LLVMFPToSI : LLVMFPToUI, value,
                                     is_odd_width(ir_integer_bits(type)) ? job->i64 : type, ""),
                       type, false);
    LLVMValueRef size = opencl_call(job, "fabs", 0, LLVMTypeOf(value), &value, 1),
                 dropped = excess(job, opencl_call(job, "ilogb", BUILTIN_SIGNED, job->i32, &size, 1), 63),
                 top = resized(
                     job, LLVMBuildFPToUI(b, scaled(job, size, LLVMBuildNeg(b, dropped, "")), job->i64, ""),
                     type, false),
                 result = LLVMBuildShl(b, top, resized(job, dropped, type, false), "");
    return negated_if(job, LLVMBuildFCmp(b, LLVMRealOLT, value, LLVMConstNull(LLVMTypeOf(value)), ""),
                      result);
}

/* ---- Floats ---- */

static LLVMValueRef test(compile_job *job, const char *builtin, LLVMValueRef value) {
    return opencl_compare(job, LLVMIntNE, opencl_call(job, builtin, BUILTIN_SIGNED, job->i32, &value, 1), 0);
}

/* The mask has a bit for signalling NaN, for quiet NaN, and for each class from minus to plus infinity.
 * Within a sign, each class is a range of the other bits. */
static LLVMValueRef is_in_classes(compile_job *job, LLVMValueRef value, unsigned mask) {
    enum { NANS = 0x3, INFINITIES = 0x204, NORMALS = 0x108, FINITES = 0x1f8 };
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = LLVMTypeOf(value), word = opencl_integer_like(job, type);
    if (!is_short_float(type) && (mask == NANS || mask == INFINITIES || mask == NORMALS || mask == FINITES))
        return test(job,
                    mask == NANS         ? "isnan"
                    : mask == INFINITIES ? "isinf"
                    : mask == NORMALS    ? "isnormal"
                                         : "isfinite",
                    value);
    const uint64_t infinity = LLVMConstIntGetZExtValue(LLVMConstBitCast(LLVMConstReal(type, INFINITY), word)),
                   normal = infinity & -infinity;
    const uint64_t starts[] = {
        0, 1, normal, infinity, infinity + 1, infinity + normal / 2, infinity + normal};
    LLVMValueRef bits = LLVMBuildBitCast(b, value, word, ""),
                 size = opencl_with(job, LLVMAnd, bits, (int64_t)(infinity + normal - 1)),
                 result = ir_int(job->i1, false);
    for (unsigned bit = 0; bit < 10; bit++) {
        if (!(mask >> bit & 1))
            continue;
        const unsigned range = bit < 2 ? 4 + bit : bit < 6 ? 5 - bit : bit - 6;
        LLVMValueRef inside =
            opencl_compare(job, LLVMIntULT, opencl_with(job, LLVMSub, size, (int64_t)starts[range]),
                           (int64_t)(starts[range + 1] - starts[range]));
        if (bit >= 2)
            inside =
                LLVMBuildAnd(b, inside, opencl_compare(job, bit < 6 ? LLVMIntSLT : LLVMIntSGE, bits, 0), "");
        result = LLVMBuildOr(b, result, inside, "");
    }
    return result;
}

/* Some runtime gets these wrong, so they go through helpers.c. */
static const char *math_name(compile_job *job, const char *name, LLVMTypeRef type) {
    const bool is_single = type == single(job);
    if (strcmp(name, "log1p") == 0 || strcmp(name, "tgamma") == 0 || (is_single && strcmp(name, "tanh") == 0))
        return job_text(job, "hd_%s%s", name, is_single ? "f" : "");
    return strcmp(name, "nearbyint") == 0 ? "rint" : name;
}

static LLVMValueRef math(compile_job *job, const char *name, LLVMTypeRef result, LLVMValueRef *operands,
                         unsigned count) {
    LLVMValueRef call = opencl_call(job, math_name(job, name, LLVMTypeOf(operands[0])), BUILTIN_SIGNED,
                                    result, operands, count);
    /* OpenCL lets each device choose these two results. */
    if (strcmp(name, "ilogb") == 0)
        return either(
            job,
            LLVMBuildFCmp(job->builder, LLVMRealUEQ, operands[0], LLVMConstNull(LLVMTypeOf(operands[0])), ""),
            ir_int(job->i32, INT32_MIN), call);
    return call;
}

static bool is_named(const char *name, const char *stem) {
    return strncmp(name, stem, strlen(stem)) == 0 && (name[strlen(stem)] == '.' || !name[strlen(stem)]);
}

/* `name` follows "llvm.", and the operands are no longer short. */
static LLVMValueRef lower_float_intrinsic(compile_job *job, LLVMValueRef call, const char *name,
                                          LLVMValueRef *operands, unsigned count) {
    static const char *const builtins[][2] = {
        {"minnum", "fmin"},  {"maxnum", "fmax"},      {"roundeven", "rint"}, {"powi", "pown"},
        {"lround", "round"}, {"llround", "round"},    {"lrint", "rint"},     {"llrint", "rint"},
        {"fabs", "fabs"},    {"copysign", "copysign"}};
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = LLVMTypeOf(operands[0]);
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (!is_named(name, builtins[i][0]))
            continue;
        LLVMValueRef result = math(job, builtins[i][1], type, operands, count);
        return bits_of(call) > 0 ? LLVMBuildFPToSI(b, result, LLVMTypeOf(call), "") : result;
    }
    if (is_named(name, "canonicalize") || is_named(name, "arithmetic.fence"))
        return operands[0];
    if (is_named(name, "minimum") || is_named(name, "maximum")) {
        /* Equal numbers can differ only in the sign of a zero. */
        LLVMTypeRef word = opencl_integer_like(job, type);
        LLVMValueRef first = LLVMBuildBitCast(b, operands[0], word, ""),
                     tie = LLVMBuildBitCast(b,
                                            LLVMBuildBinOp(b, name[1] == 'i' ? LLVMOr : LLVMAnd, first,
                                                           LLVMBuildBitCast(b, operands[1], word, ""), ""),
                                            type, ""),
                     result = math(job, name[1] == 'i' ? "fmin" : "fmax", type, operands, 2);
        result = either(job, LLVMBuildFCmp(b, LLVMRealOEQ, operands[0], operands[1], ""), tie, result);
        return either(job, LLVMBuildFCmp(b, LLVMRealUNO, operands[0], operands[1], ""),
                      LLVMConstReal(type, NAN), result);
    }
    if (is_named(name, "frexp")) {
        LLVMValueRef is_special =
                         LLVMBuildOr(b, LLVMBuildNot(b, test(job, "isfinite", operands[0]), ""),
                                     LLVMBuildFCmp(b, LLVMRealOEQ, operands[0], LLVMConstNull(type), ""), ""),
                     exponent = either(
                         job, is_special, ir_int(job->i32, 0),
                         opencl_with(job, LLVMAdd,
                                     opencl_call(job, "ilogb", BUILTIN_SIGNED, job->i32, operands, 1), 1)),
                     fraction = narrowed(job, scaled(job, operands[0], LLVMBuildNeg(b, exponent, "")),
                                         LLVMTypeOf(LLVMGetOperand(call, 0)));
        return LLVMBuildInsertValue(
            b, LLVMBuildInsertValue(b, LLVMGetPoison(LLVMTypeOf(call)), fraction, 0, ""), exponent, 1, "");
    }
    /* The same intrinsic on floats comes back here, and is then known by its name or refused. */
    if (is_short_float(LLVMTypeOf(call)))
        return ir_call_llvm(job, job_text(job, "llvm.%.*s", (int)strcspn(name, "."), name), type,
                            is_named(name, "ldexp") ? job->i32 : NULL, operands, count);
    opencl_refuse(job, call);
}

/* ---- Dispatch ---- */

/* The updates that "llvm.NAME" makes of two operands, and "llvm.vector.reduce.NAME" of many. */
static bool find_update(const char *name, LLVMAtomicRMWBinOp *operation) {
    static const struct {
        const char *name;
        LLVMAtomicRMWBinOp operation;
    } updates[] = {{"smin", LLVMAtomicRMWBinOpMin},  {"smax", LLVMAtomicRMWBinOpMax},
                   {"umin", LLVMAtomicRMWBinOpUMin}, {"umax", LLVMAtomicRMWBinOpUMax},
                   {"add", LLVMAtomicRMWBinOpAdd},   {"and", LLVMAtomicRMWBinOpAnd},
                   {"or", LLVMAtomicRMWBinOpOr},     {"xor", LLVMAtomicRMWBinOpXor},
                   {"fmin", LLVMAtomicRMWBinOpFMin}, {"fmax", LLVMAtomicRMWBinOpFMax}};
    for (size_t i = 0; i < COUNT_OF(updates); i++) {
        *operation = updates[i].operation;
        if (is_named(name, updates[i].name))
            return true;
    }
    return false;
}

static LLVMValueRef reduce_vector(compile_job *job, LLVMValueRef call, const char *name,
                                  LLVMValueRef vector) {
    LLVMAtomicRMWBinOp operation;
    const bool multiplies = !find_update(name, &operation);
    if (multiplies && !is_named(name, "mul"))
        opencl_refuse(job, call);
    LLVMValueRef result = NULL;
    for (unsigned i = 0; i < LLVMGetVectorSize(LLVMTypeOf(vector)); i++) {
        LLVMValueRef item = LLVMBuildExtractElement(job->builder, vector, ir_int(job->i32, i), "");
        result = !result      ? item
                 : multiplies ? LLVMBuildMul(job->builder, result, item, "")
                              : opencl_updated(job, operation, result, item);
    }
    return result;
}

static LLVMValueRef lower_integer_intrinsic(compile_job *job, LLVMValueRef call, const char *name,
                                            LLVMValueRef *operands) {
    LLVMAtomicRMWBinOp operation;
    if (find_update(name, &operation))
        return opencl_updated(job, operation, operands[0], operands[1]);
    if (is_named(name, "abs"))
        return negated_if(job, is_negative(job, operands[0]), operands[0]);
    if (is_named(name, "ctlz") || is_named(name, "ctpop"))
        return count_bits(job, is_named(name, "ctlz") ? "clz" : "popcount", operands[0]);
    if (is_named(name, "cttz")) {
        LLVMValueRef below = opencl_with(job, LLVMSub, operands[0], 1);
        return count_bits(job, "popcount",
                          LLVMBuildAnd(job->builder, LLVMBuildNot(job->builder, operands[0], ""), below, ""));
    }
    if (is_named(name, "bswap") || is_named(name, "bitreverse"))
        return reversed(job, operands[0], is_named(name, "bswap") ? 8 : 1);
    if (is_named(name, "fshl") || is_named(name, "fshr"))
        return funnel(job, is_named(name, "fshl"), operands);
    if (strstr(name, ".with.overflow.") || strstr(name, "add.sat.") || strstr(name, "sub.sat."))
        return checked(job, call, name, operands);
    opencl_refuse(job, call);
}

static bool is_only_a_hint(const char *name) {
    static const char *const hints[] = {
        "lifetime",  "assume",    "prefetch",     "donothing",      "sideeffect",
        "invariant", "stacksave", "stackrestore", "var.annotation", "experimental.noalias.scope.decl"};
    for (size_t i = 0; i < COUNT_OF(hints); i++)
        if (is_named(name, hints[i]))
            return true;
    return false;
}

static LLVMValueRef lower_call(compile_job *job, LLVMValueRef call) {
    if (intrinsic_of(call) == INTRINSIC_PRINTF)
        return opencl_lower_printf(job, call);
    LLVMValueRef operands[4] = {0};
    const unsigned count = LLVMGetNumArgOperands(call);
    const char *known = math_function_of(call),
               *name = LLVMIsAIntrinsicInst(call) ? ir_name(ir_callee(call)) + strlen("llvm.") : NULL;
    if ((!known && !name) || LLVMIsAMemIntrinsic(call) ||
        (ir_calls(call, "llvm.fmuladd") && !is_short_float(LLVMTypeOf(call))))
        return NULL;
    if (!known && is_only_a_hint(name))
        return LLVMGetPoison(LLVMTypeOf(call) == job->void_type ? job->i1 : LLVMTypeOf(call));
    if (count == 0 || count > COUNT_OF(operands))
        opencl_refuse(job, call);
    LLVMValueRef first = LLVMGetOperand(call, 0);
    if (!known && is_named(name, "is.fpclass") && ir_is_float(LLVMTypeOf(first)))
        return is_in_classes(job, first, (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(call, 1)));
    for (unsigned i = 0; i < count; i++)
        operands[i] = widened(job, LLVMGetOperand(call, i));
    if (known)
        return math(job, known, LLVMTypeOf(call), operands, count);
    if (is_named(name, "annotation") || is_named(name, "ptr.annotation"))
        return first;
    if (is_named(name, "ptrmask")) {
        LLVMValueRef lost = LLVMBuildNot(job->builder, operands[1], "");
        lost = LLVMBuildAnd(job->builder, LLVMBuildPtrToInt(job->builder, first, job->i64, ""), lost, "");
        return ir_offset(job, first, LLVMBuildNeg(job->builder, lost, ""));
    }
    if (is_named(name, "vector.reduce") && count == 1)
        return reduce_vector(job, call, name + strlen("vector.reduce."), first);
    if (ir_is_float(LLVMTypeOf(first)))
        return narrowed(job, lower_float_intrinsic(job, call, name, operands, count), LLVMTypeOf(call));
    if (bits_of(first) == 0)
        opencl_refuse(job, call);
    return lower_integer_intrinsic(job, call, name, operands);
}

/* NULL if the instruction can stay. */
static LLVMValueRef lower(compile_job *job, LLVMValueRef at) {
    LLVMBuilderRef b = job->builder;
    const LLVMOpcode opcode = ir_opcode(at);
    LLVMValueRef first = ir_operand_count(at) > 0 ? LLVMGetOperand(at, 0) : NULL;
    LLVMTypeRef type = LLVMTypeOf(at);
    const bool from_short = first && is_short_float(LLVMTypeOf(first));
    switch (opcode) {
    case LLVMCall:
        return lower_call(job, at);
    case LLVMUDiv:
    case LLVMSDiv:
    case LLVMURem:
    case LLVMSRem:
        return is_odd_width(bits_of(at)) ? divide(job, at) : NULL;
    case LLVMSIToFP:
    case LLVMUIToFP:
        if (!is_short_float(type) && (bits_of(first) == 1 || !is_odd_width(bits_of(first))))
            return NULL;
        return narrowed(
            job, to_float(job, first, is_short_float(type) ? single(job) : type, opcode == LLVMSIToFP), type);
    case LLVMFPToSI:
    case LLVMFPToUI:
        return from_short || is_odd_width(bits_of(at))
                   ? to_integer(job, widened(job, first), type, opcode == LLVMFPToSI)
                   : NULL;
    case LLVMFPExt:
        return from_short ? LLVMBuildFPCast(b, widened(job, first), type, "") : NULL;
    case LLVMFPTrunc:
        return is_short_float(type) ? narrowed(job, first, type) : NULL;
    case LLVMFNeg:
        return from_short ? LLVMBuildBitCast(b,
                                             opencl_with(job, LLVMXor,
                                                         LLVMBuildBitCast(b, first, integer(job, 16), ""),
                                                         INT16_MIN),
                                             type, "")
                          : NULL;
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMFRem:
    case LLVMFCmp: {
        if (!from_short && opcode != LLVMFRem)
            return NULL;
        LLVMValueRef operands[] = {widened(job, first), NULL};
        operands[1] = widened(job, LLVMGetOperand(at, 1));
        if (opcode == LLVMFCmp)
            return LLVMBuildFCmp(b, LLVMGetFCmpPredicate(at), operands[0], operands[1], "");
        return narrowed(job,
                        opcode == LLVMFRem ? math(job, "fmod", LLVMTypeOf(operands[0]), operands, 2)
                                           : LLVMBuildBinOp(b, opcode, operands[0], operands[1], ""),
                        type);
    }
    default:
        return NULL;
    }
}

void opencl_lower_operations(compile_job *job) {
    for (bool changed = true; changed;) {
        const value_list body = ir_instructions(job, job->thread);
        changed = false;
        for (uint32_t i = 0; i < body.count; i++) {
            ir_build_before(job, body.items[i]);
            LLVMValueRef lowered = lower(job, body.items[i]);
            if (lowered)
                opencl_replace(job, body.items[i], lowered);
            changed |= lowered != NULL;
        }
    }
}
