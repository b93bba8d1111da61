/* OpenCL 1.2 has relaxed updates of 32-bit integers, and with cl_khr_int64_base_atomics an addition, an
 * exchange and a compare-and-swap of 64-bit ones. Every other atomic is a loop around the compare-and-swap.
 */
#include "compiler/targets/opencl/opencl.h"

#include "device/include/heddle/operations.h"

LLVMAtomicOrdering opencl_ordering_of(LLVMValueRef instruction) {
    if (LLVMIsAAtomicCmpXchgInst(instruction))
        return LLVMGetCmpXchgSuccessOrdering(instruction);
    return ir_address(instruction) || LLVMIsAFenceInst(instruction) ? LLVMGetOrdering(instruction)
                                                                    : LLVMAtomicOrderingNotAtomic;
}

static LLVMValueRef chosen(compile_job *job, LLVMIntPredicate predicate, LLVMValueRef a, LLVMValueRef b) {
    return LLVMBuildSelect(job->builder, LLVMBuildICmp(job->builder, predicate, a, b, ""), a, b, "");
}

LLVMValueRef opencl_updated(compile_job *job, LLVMAtomicRMWBinOp operation, LLVMValueRef old,
                            LLVMValueRef operand) {
    LLVMBuilderRef b = job->builder;
    switch (operation) {
    case LLVMAtomicRMWBinOpXchg:
        return operand;
    case LLVMAtomicRMWBinOpAdd:
        return LLVMBuildAdd(b, old, operand, "");
    case LLVMAtomicRMWBinOpSub:
        return LLVMBuildSub(b, old, operand, "");
    case LLVMAtomicRMWBinOpAnd:
        return LLVMBuildAnd(b, old, operand, "");
    case LLVMAtomicRMWBinOpNand:
        return LLVMBuildNot(b, LLVMBuildAnd(b, old, operand, ""), "");
    case LLVMAtomicRMWBinOpOr:
        return LLVMBuildOr(b, old, operand, "");
    case LLVMAtomicRMWBinOpXor:
        return LLVMBuildXor(b, old, operand, "");
    case LLVMAtomicRMWBinOpMax:
        return chosen(job, LLVMIntSGT, old, operand);
    case LLVMAtomicRMWBinOpMin:
        return chosen(job, LLVMIntSLT, old, operand);
    case LLVMAtomicRMWBinOpUMax:
        return chosen(job, LLVMIntUGT, old, operand);
    case LLVMAtomicRMWBinOpUMin:
        return chosen(job, LLVMIntULT, old, operand);
    case LLVMAtomicRMWBinOpFAdd:
        return LLVMBuildFAdd(b, old, operand, "");
    case LLVMAtomicRMWBinOpFSub:
        return LLVMBuildFSub(b, old, operand, "");
    case LLVMAtomicRMWBinOpFMax:
    case LLVMAtomicRMWBinOpFMin:
        return ir_call_llvm(job, operation == LLVMAtomicRMWBinOpFMax ? "llvm.maxnum" : "llvm.minnum",
                            LLVMTypeOf(old), NULL, VALUES(old, operand));
    default:
        opencl_refuse(job, operand);
    }
}

static LLVMValueRef as_type(compile_job *job, LLVMValueRef value, LLVMTypeRef type) {
    if (LLVMTypeOf(value) == job->pointer && type != job->pointer)
        return LLVMBuildPtrToInt(job->builder, value, type, "");
    if (LLVMTypeOf(value) != job->pointer && type == job->pointer)
        return LLVMBuildIntToPtr(job->builder, value, type, "");
    return LLVMBuildBitCast(job->builder, value, type, "");
}

static LLVMValueRef swap(compile_job *job, LLVMValueRef address, LLVMValueRef expected,
                         LLVMValueRef desired) {
    LLVMTypeRef type = LLVMTypeOf(expected);
    return opencl_call(job, type == job->i64 ? "atom_cmpxchg" : "atomic_cmpxchg", BUILTIN_TOUCHES_MEMORY,
                       type, VALUES(address, expected, desired));
}

typedef struct update {
    LLVMValueRef instruction, address, operand;
    LLVMAtomicRMWBinOp operation;
    LLVMValueRef expected; /* if set, the operand is stored only over this */
} update;

/* The first round guesses zero, which costs what an atomic load would. A narrow value is a part of its word.
 */
static LLVMValueRef retry(compile_job *job, const update *u) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = LLVMTypeOf(u->operand), bits = opencl_integer_like(job, type),
                word = bits == job->i64 ? bits : job->i32;
    LLVMValueRef address = u->address, shift = NULL;
    if (bits != word) {
        LLVMValueRef inside = opencl_with(job, LLVMAnd, LLVMBuildPtrToInt(b, address, job->i64, ""), 3);
        address = ir_offset(job, address, LLVMBuildNeg(b, inside, ""));
        shift = opencl_with(job, LLVMMul, LLVMBuildTrunc(b, inside, word, ""), 8);
    }
    LLVMBasicBlockRef rest = opencl_open_detour(job, u->instruction), before = LLVMGetInsertBlock(b),
                      loop = ir_new_block(job, job->thread, "retry");
    opencl_close_if(job, loop);
    LLVMValueRef guess = opencl_named(job, LLVMBuildPhi(b, word, ""), "guess"),
                 old_bits = shift ? LLVMBuildTrunc(b, LLVMBuildLShr(b, guess, shift, ""), bits, "") : guess,
                 old = as_type(job, old_bits, type),
                 fresh = opencl_updated(job, u->operation, old, u->operand);
    if (u->expected)
        fresh = LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntEQ, old, u->expected, ""), fresh, old, "");
    fresh = as_type(job, fresh, bits);
    if (shift)
        fresh = LLVMBuildXor(
            b, guess,
            LLVMBuildShl(b, LLVMBuildZExt(b, LLVMBuildXor(b, fresh, old_bits, ""), word, ""), shift, ""), "");
    LLVMValueRef found = opencl_named(job, swap(job, address, guess, fresh), "found");
    LLVMAddIncoming(guess, (LLVMValueRef[]){ir_int(word, 0), found}, (LLVMBasicBlockRef[]){before, loop}, 2);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, found, guess, ""), rest, loop);
    ir_build_before(job, u->instruction);
    return old;
}

/* Returns the old value. */
static LLVMValueRef perform(compile_job *job, const update *u) {
    LLVMTypeRef type = LLVMTypeOf(u->operand), bits = opencl_integer_like(job, type);
    if (ir_integer_bits(bits) > 64)
        opencl_refuse(job, u->instruction);
    const bool is_basic = u->operation == LLVMAtomicRMWBinOpXchg || u->operation == LLVMAtomicRMWBinOpAdd ||
                          u->operation == LLVMAtomicRMWBinOpSub;
    if (bits == job->i64 ? !is_basic
                         : bits != job->i32 || u->operation == LLVMAtomicRMWBinOpNand ||
                               u->operation > LLVMAtomicRMWBinOpUMin)
        return retry(job, u);
    LLVMValueRef operand = as_type(job, u->operand, bits);
    return as_type(job,
                   u->expected ? swap(job, u->address, as_type(job, u->expected, bits), operand)
                               : LLVMBuildAtomicRMW(job->builder, u->operation, u->address, operand,
                                                    LLVMAtomicOrderingMonotonic, false),
                   type);
}

static LLVMValueRef lower_access(compile_job *job, LLVMValueRef at) {
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = ir_access_type(at);
    update u = {at, ir_address(at), .operation = LLVMAtomicRMWBinOpXchg};
    if (LLVMIsALoadInst(at)) {
        u.operation = LLVMAtomicRMWBinOpAdd;
        u.operand = LLVMConstNull(opencl_integer_like(job, type));
        return as_type(job, perform(job, &u), type);
    }
    if (LLVMIsAAtomicCmpXchgInst(at)) {
        u.expected = LLVMGetOperand(at, 1);
        u.operand = LLVMGetOperand(at, 2);
        LLVMValueRef old = perform(job, &u),
                     result = LLVMBuildInsertValue(b, LLVMGetPoison(LLVMTypeOf(at)), old, 0, "");
        return LLVMBuildInsertValue(b, result, LLVMBuildICmp(b, LLVMIntEQ, old, u.expected, ""), 1, "");
    }
    u.operand = LLVMGetOperand(at, LLVMIsAStoreInst(at) ? 0 : 1);
    if (LLVMIsAAtomicRMWInst(at))
        u.operation = LLVMGetAtomicRMWBinOp(at);
    return perform(job, &u);
}

static void fence(compile_job *job, bool beyond_group) {
    opencl_call(job, beyond_group ? "hd_fence_device" : "hd_fence_group", BUILTIN_TOUCHES_MEMORY,
                job->void_type, NULL, 0);
}

void opencl_lower_atomics(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        ir_build_before(job, at);
        if (intrinsic_of(at) == INTRINSIC_FENCE || LLVMIsAFenceInst(at)) {
            /* The fence in a fault's report is for a host that reads it early, which OpenCL's cannot. */
            if (LLVMIsAFenceInst(at) ||
                intrinsic_constant(job, at, 0, HD_SCOPE_SYSTEM_ + 1) == HD_SCOPE_GROUP_)
                fence(job, LLVMIsAFenceInst(at));
            else if (((const opencl_state *)job->target)->publishes)
                fence(job, true);
            LLVMInstructionEraseFromParent(at);
        } else if (ir_address(at) && opencl_ordering_of(at) != LLVMAtomicOrderingNotAtomic) {
            const bool is_ordered = opencl_ordering_of(at) > LLVMAtomicOrderingMonotonic;
            if (is_ordered)
                fence(job, true);
            LLVMValueRef result = lower_access(job, at);
            if (is_ordered)
                fence(job, true);
            opencl_replace(job, at, result);
        }
    }
}
