/* Without mask registers a comparison yields 32 bits a lane, and blends and masked moves take that. But
 * between blocks LLVM packs a vector of i1 into its narrowest form, and unpacks it at every use. So masks
 * that cross blocks are rebuilt here on i32 lanes. This comes last, as InstCombine would undo it. */
#include "compiler/targets/cpu/cpu.h"

typedef struct widener {
    compile_job *job;
    LLVMTypeRef narrow, wide;
    index_map indices;
    value_list twins; /* the wide forms */
    value_list phis;  /* whose twins have no incoming values yet */
} widener;

static bool is_logic(const widener *w, LLVMValueRef value) {
    if (!LLVMIsAInstruction(value) || LLVMTypeOf(value) != w->narrow)
        return false;
    const LLVMOpcode opcode = ir_opcode(value);
    return opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor || opcode == LLVMSelect ||
           opcode == LLVMFreeze;
}

static LLVMValueRef twin_of(widener *w, LLVMValueRef mask);

static LLVMValueRef build_logic(widener *w, LLVMValueRef logic) {
    LLVMBuilderRef b = w->job->builder;
    LLVMValueRef in[3] = {0};
    for (unsigned i = 0; i < ir_operand_count(logic); i++) {
        LLVMValueRef operand = LLVMGetOperand(logic, i);
        in[i] = LLVMTypeOf(operand) == w->narrow ? twin_of(w, operand) : operand;
    }
    ir_build_before(w->job, logic);
    if (ir_opcode(logic) == LLVMFreeze)
        return LLVMBuildFreeze(b, in[0], "");
    if (ir_opcode(logic) != LLVMSelect)
        return LLVMBuildBinOp(b, ir_opcode(logic), in[0], in[1], "");
    if (LLVMTypeOf(in[0]) != w->wide)
        return LLVMBuildSelect(b, in[0], in[1], in[2], "");
    if (LLVMIsNull(in[2]))
        return LLVMBuildAnd(b, in[0], in[1], "");
    if (in[1] == LLVMConstAllOnes(w->wide))
        return LLVMBuildOr(b, in[0], in[2], "");
    LLVMValueRef on = LLVMBuildAnd(b, in[0], in[1], "");
    return LLVMBuildOr(b, on, LLVMBuildAnd(b, LLVMBuildNot(b, in[0], ""), in[2], ""), "");
}

static LLVMValueRef twin_of(widener *w, LLVMValueRef mask) {
    compile_job *job = w->job;
    if (!LLVMIsAInstruction(mask))
        return LLVMBuildSExt(job->builder, mask, w->wide, "");
    const uint32_t index = map_get(&w->indices, mask);
    if (index < w->twins.count)
        return w->twins.items[index];
    LLVMValueRef twin = NULL;
    if (is_logic(w, mask)) {
        twin = build_logic(w, mask);
    } else if (LLVMIsAPHINode(mask)) {
        ir_build_before(job, mask);
        twin = LLVMBuildPhi(job->builder, w->wide, "");
        LIST_PUSH(job, w->phis, mask);
    } else {
        ir_build_before(job, LLVMGetNextInstruction(mask));
        twin = LLVMBuildSExt(job->builder, mask, w->wide, "");
    }
    map_add(job, &w->indices, mask);
    LIST_PUSH(job, w->twins, twin);
    return twin;
}

static bool comes_from_afar(const widener *w, LLVMValueRef mask, LLVMBasicBlockRef block, unsigned depth) {
    enum { DEEPEST = 6 };
    if (!LLVMIsAInstruction(mask) || LLVMTypeOf(mask) != w->narrow)
        return false;
    if (LLVMIsAPHINode(mask) || LLVMGetInstructionParent(mask) != block || depth == DEEPEST)
        return true;
    for (unsigned i = 0; is_logic(w, mask) && i < ir_operand_count(mask); i++)
        if (comes_from_afar(w, LLVMGetOperand(mask, i), block, depth + 1))
            return true;
    return false;
}

void cpu_widen_masks(compile_job *job) {
    const cpu_state *cpu = job->target;
    if (cpu->family->has_mask_registers || cpu->width == 1)
        return;
    widener w = {.job = job,
                 .narrow = LLVMVectorType(job->i1, cpu->width),
                 .wide = LLVMVectorType(job->i32, cpu->width)};
    const value_list body = ir_instructions(job, cpu->entry);
    for (uint32_t at = 0; at < body.count; at++) {
        LLVMValueRef user = body.items[at];
        for (unsigned i = 0; i < ir_operand_count(user) && !is_logic(&w, user) && !LLVMIsAPHINode(user);
             i++) {
            if (!comes_from_afar(&w, LLVMGetOperand(user, i), LLVMGetInstructionParent(user), 0))
                continue;
            LLVMValueRef twin = twin_of(&w, LLVMGetOperand(user, i));
            ir_build_before(job, user);
            LLVMSetOperand(user, i, LLVMBuildICmp(job->builder, LLVMIntSLT, twin, LLVMConstNull(w.wide), ""));
        }
    }
    while (w.phis.count > 0) {
        LLVMValueRef phi = w.phis.items[--w.phis.count], twin = twin_of(&w, phi);
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            LLVMValueRef value = twin_of(&w, LLVMGetIncomingValue(phi, i));
            LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
            LLVMAddIncoming(twin, &value, &from, 1);
        }
    }
}
