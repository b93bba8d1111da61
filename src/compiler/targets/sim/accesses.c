#include "compiler/targets/sim/sim.h"

#include <string.h>

/* As far as it is stored: a vector of three has room for four. */
static uint64_t stored_bytes(const compile_job *job, LLVMTypeRef type) {
    return LLVMStoreSizeOfType(LLVMGetModuleDataLayout(job->module), type);
}

static LLVMValueRef only_user(LLVMValueRef value) {
    LLVMUseRef use = LLVMGetFirstUse(value);
    return use && !LLVMGetNextUse(use) ? LLVMGetUser(use) : NULL;
}

/* Clang writes a bit-field as load, and, or, store; and a vector's element as load, insert, store. */
static bool is_read_to_be_written_back(LLVMValueRef load) {
    LLVMValueRef changed = only_user(load);
    if (changed && ir_opcode(changed) == LLVMAnd && LLVMIsAConstant(LLVMGetOperand(changed, 1))) {
        changed = only_user(changed);
        if (!changed || ir_opcode(changed) != LLVMOr)
            return false;
    } else if (!changed ||
               (ir_opcode(changed) != LLVMInsertElement && ir_opcode(changed) != LLVMShuffleVector)) {
        return false;
    }
    LLVMValueRef store = only_user(changed);
    return store && LLVMIsAStoreInst(store) && ir_address(store) == ir_address(load);
}

static hd_sim_action action_of(LLVMValueRef access) {
    const LLVMOpcode opcode = ir_opcode(access);
    if (opcode == LLVMAtomicCmpXchg)
        return HD_SIM_ATOMIC_UPDATE;
    if (opcode == LLVMAtomicRMW)
        return LLVMGetAtomicRMWBinOp(access) == LLVMAtomicRMWBinOpXchg ? HD_SIM_ATOMIC_SWAP
                                                                       : HD_SIM_ATOMIC_UPDATE;
    if (LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic)
        return opcode == LLVMLoad ? HD_SIM_ATOMIC_LOAD : HD_SIM_ATOMIC_STORE;
    if (opcode == LLVMStore)
        return HD_SIM_STORE;
    if (is_read_to_be_written_back(access))
        return HD_SIM_READ_AROUND;
    if (!ir_is_scalar(LLVMTypeOf(access)))
        return HD_SIM_READ_WHOLE;
    return LLVMGetVolatile(access) ? HD_SIM_READ_VOLATILE : HD_SIM_READ;
}

static void fence(sim_function *f) {
    f->sim->image.has_fences = true;
    sim_hook(f, "fence", NULL, VALUES(ir_int(f->job->i32, true)));
}

static void check_atomic(sim_function *f, LLVMValueRef access, LLVMValueRef site, LLVMValueRef origin) {
    const bool compares = ir_opcode(access) == LLVMAtomicCmpXchg, only_reads = LLVMIsALoadInst(access);
    const LLVMAtomicOrdering ordering =
        compares ? LLVMGetCmpXchgSuccessOrdering(access) : LLVMGetOrdering(access);
    if (ordering >= LLVMAtomicOrderingRelease && !only_reads)
        fence(f);
    sim_hook(f, "begin_atomic", NULL, VALUES(site, origin, ir_address(access)));
    sim_build_after(f, access);
    LLVMValueRef has_written =
        compares ? LLVMBuildZExt(f->b, LLVMBuildExtractValue(f->b, access, 1, ""), f->job->i32, "")
                 : ir_int(f->job->i32, !only_reads);
    sim_hook(f, "end_atomic", NULL, VALUES(has_written));
}

static void check_store(sim_function *f, LLVMValueRef store, LLVMValueRef site, LLVMValueRef origin) {
    LLVMValueRef value = LLVMGetOperand(store, 0), scratch = sim_recall(f, &f->scratches, LLVMTypeOf(value));
    if (!scratch)
        scratch = sim_remember(f, &f->scratches, LLVMTypeOf(value),
                               ir_variable(f->job, LLVMTypeOf(value), "stored"));
    LLVMBuildStore(f->b, value, scratch);
    sim_hook(f, "store", NULL, VALUES(site, origin, ir_address(store), scratch));
}

static void check_value_access(sim_function *f, LLVMValueRef access) {
    const hd_sim_site what = {.action = action_of(access),
                              .bytes = stored_bytes(f->job, ir_access_type(access)),
                              .alignment = LLVMGetAlignment(access)};
    if (sim_is_safe(f, ir_address(access), what.bytes, what.alignment))
        return;
    LLVMValueRef origin = sim_origin(f, ir_address(access)), site = sim_site(f, access, what);
    ir_build_before(f->job, access);
    if (what.action >= HD_SIM_ATOMIC_LOAD)
        check_atomic(f, access, site, origin);
    else if (what.action == HD_SIM_STORE)
        check_store(f, access, site, origin);
    else
        sim_hook(f, "read", NULL, VALUES(site, origin, ir_address(access)));
}

static uint32_t argument_alignment(LLVMValueRef call, unsigned index) {
    LLVMAttributeRef attribute = LLVMGetCallSiteEnumAttribute(
        call, index + 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
    return attribute ? (uint32_t)LLVMGetEnumAttributeValue(attribute) : 1;
}

static LLVMValueRef check_block_access(sim_function *f, LLVMValueRef call) {
    compile_job *job = f->job;
    const bool is_fill = ir_calls(call, "llvm.memset");
    LLVMValueRef to = LLVMGetOperand(call, 0), from = LLVMGetOperand(call, 1),
                 bytes = LLVMGetOperand(call, 2);
    const hd_sim_site what = {.alignment = argument_alignment(call, 0),
                              .source_alignment = argument_alignment(call, 1)};
    int64_t known = 0;
    if (ir_is_constant(bytes, &known) && sim_is_safe(f, to, (uint64_t)known, what.alignment) &&
        (is_fill || sim_is_safe(f, from, (uint64_t)known, what.source_alignment)))
        return call;
    LLVMValueRef to_origin = sim_origin(f, to), from_origin = is_fill ? NULL : sim_origin(f, from);
    LLVMValueRef site = sim_site(f, call, what);
    ir_build_before(job, call);
    bytes = LLVMBuildZExtOrBitCast(f->b, bytes, job->i64, "");
    if (is_fill)
        sim_hook(f, "fill", NULL,
                 VALUES(site, to_origin, to, LLVMBuildZExt(f->b, from, job->i32, ""), bytes));
    else
        sim_hook(f, "copy", NULL, VALUES(site, to_origin, to, from_origin, from, bytes));
    return NULL;
}

/* The call itself copies a struct that it passes. */
static void check_passed_structs(sim_function *f, LLVMValueRef call) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        LLVMTypeRef type = sim_by_value_type(call, i);
        if (!type)
            continue;
        LLVMValueRef address = LLVMGetOperand(call, i);
        const hd_sim_site what = {.action = HD_SIM_READ_WHOLE,
                                  .bytes = ir_size_of(f->job, type),
                                  .alignment = argument_alignment(call, i)};
        if (sim_is_safe(f, address, what.bytes, what.alignment))
            continue;
        LLVMValueRef origin = sim_origin(f, address), site = sim_site(f, call, what);
        ir_build_before(f->job, call);
        sim_hook(f, "read", NULL, VALUES(site, origin, address));
    }
}

LLVMValueRef sim_check_access(sim_function *f, LLVMValueRef instruction) {
    if (ir_address(instruction)) {
        check_value_access(f, instruction);
    } else if (ir_opcode(instruction) == LLVMFence) {
        ir_build_before(f->job, instruction);
        fence(f);
    } else if (LLVMIsAMemIntrinsic(instruction)) {
        return check_block_access(f, instruction);
    } else if (LLVMIsACallInst(instruction)) {
        check_passed_structs(f, instruction);
    }
    return instruction;
}
