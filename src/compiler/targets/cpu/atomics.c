/* A group runs on one worker, so an atomic on shared memory is a plain update. Lanes that update one
 * place are combined first, and make one update between them. */
#include "compiler/targets/cpu/emitter.h"

/* Returns whether the atomic is one of the reductions. */
static bool reduction_of(LLVMValueRef atomic, hd_reduction_ *operation) {
    static const struct {
        LLVMAtomicRMWBinOp atomic;
        hd_reduction_ operation;
    } pairs[] = {
        {LLVMAtomicRMWBinOpAdd, HD_REDUCE_SUM_},   {LLVMAtomicRMWBinOpFAdd, HD_REDUCE_SUM_},
        {LLVMAtomicRMWBinOpMin, HD_REDUCE_MIN_},   {LLVMAtomicRMWBinOpFMin, HD_REDUCE_MIN_},
        {LLVMAtomicRMWBinOpMax, HD_REDUCE_MAX_},   {LLVMAtomicRMWBinOpFMax, HD_REDUCE_MAX_},
        {LLVMAtomicRMWBinOpUMin, HD_REDUCE_UMIN_}, {LLVMAtomicRMWBinOpUMax, HD_REDUCE_UMAX_},
        {LLVMAtomicRMWBinOpAnd, HD_REDUCE_AND_},   {LLVMAtomicRMWBinOpOr, HD_REDUCE_OR_},
        {LLVMAtomicRMWBinOpXor, HD_REDUCE_XOR_},
    };
    for (size_t i = 0; i < COUNT_OF(pairs) && LLVMIsAAtomicRMWInst(atomic); i++) {
        *operation = pairs[i].operation;
        if (pairs[i].atomic == LLVMGetAtomicRMWBinOp(atomic))
            return ir_is_scalar(LLVMTypeOf(atomic)) && ir_integer_bits(LLVMTypeOf(atomic)) <= 64;
    }
    return false;
}

static LLVMValueRef build_plain_update(emitter *e, LLVMValueRef atomic, const LLVMValueRef *operands) {
    hd_reduction_ operation = HD_REDUCE_SUM_;
    LLVMValueRef old = LLVMBuildLoad2(e->b, LLVMTypeOf(operands[1]), operands[0], "");
    if (LLVMIsAAtomicRMWInst(atomic)) {
        LLVMBuildStore(
            e->b, reduction_of(atomic, &operation) ? combine(e, operation, old, operands[1]) : operands[1],
            operands[0]);
        return old;
    }
    LLVMValueRef same = LLVMBuildICmp(e->b, LLVMIntEQ, old, operands[1], "");
    LLVMBuildStore(e->b, LLVMBuildSelect(e->b, same, operands[2], old, ""), operands[0]);
    return LLVMBuildInsertValue(
        e->b, LLVMBuildInsertValue(e->b, LLVMGetPoison(LLVMTypeOf(atomic)), old, 0, ""), same, 1, "");
}

static scalar_builder *builder_for(const emitter *e, LLVMValueRef atomic) {
    hd_reduction_ operation = HD_REDUCE_SUM_;
    LLVMValueRef root = ir_pointer_root(e->job, ir_address(atomic));
    const bool is_known = LLVMIsAAtomicCmpXchgInst(atomic) || reduction_of(atomic, &operation) ||
                          LLVMGetAtomicRMWBinOp(atomic) == LLVMAtomicRMWBinOpXchg;
    return root && ir_is_shared_variable(root) && is_known ? build_plain_update : build_copy;
}

/* Each lane gets the old value that it would have seen had they gone in order. */
static LLVMValueRef add_in_order(emitter *e, LLVMValueRef atomic, LLVMValueRef place, LLVMValueRef amounts) {
    LLVMValueRef sums = amounts;
    for (uint32_t distance = 1; distance < e->width; distance *= 2)
        sums = LLVMBuildAdd(
            e->b, sums, pick(e, LLVMConstNull(LLVMTypeOf(sums)), sums, e->width, e->width - distance, 1), "");
    LLVMValueRef total = LLVMBuildExtractElement(e->b, sums, int32(e, e->width - 1), "");
    LLVMValueRef old = builder_for(e, atomic)(e, atomic, (LLVMValueRef[3]){place, total});
    return LLVMBuildAdd(e->b, splat(e, old), LLVMBuildSub(e->b, sums, amounts, ""), "");
}

void emit_atomic(emitter *e, LLVMValueRef atomic) {
    scalar_builder *build = builder_for(e, atomic);
    hd_reduction_ operation = HD_REDUCE_SUM_;
    const bool combines =
        e->width > 1 && is_uniform(e, ir_address(atomic)) && reduction_of(atomic, &operation);
    if (combines && (!LLVMGetFirstUse(atomic) || LLVMGetAtomicRMWBinOp(atomic) == LLVMAtomicRMWBinOpAdd)) {
        LLVMValueRef place = scalar_of(e, ir_address(atomic)),
                     amounts = reducible_vector(e, operation, LLVMGetOperand(atomic, 1));
        if (LLVMGetFirstUse(atomic))
            define_vector(e, atomic, add_in_order(e, atomic, place, amounts));
        else
            build(e, atomic, (LLVMValueRef[3]){place, reduce_vector(e, operation, amounts)});
        return;
    }
    cpu_note_line(e->job, atomic, NOTE_ATOMIC);
    /* A locked instruction takes far longer than the loop around it. */
    define_vector(e, atomic, (build == build_copy ? loop_over_lanes : unroll_over_lanes)(e, atomic, build));
}
