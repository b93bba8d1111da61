/* Every part first gets a stand-in, so that instructions can be rebuilt in any order. */
#include "compiler/targets/opencl/parts.h"

value_list parts_single(compile_job *job, LLVMValueRef value) {
    value_list single = {0};
    LIST_PUSH(job, single, value);
    return single;
}

value_list parts_of(const splitter *s, LLVMValueRef value) {
    if (!s->rules->is_split(LLVMTypeOf(value)))
        return parts_single(s->job, value);
    const uint32_t id = map_get(&s->ids, value);
    return id < s->parts.count ? s->parts.items[id] : s->rules->of_constant(s->job, value);
}

static void add_stand_ins(splitter *s, LLVMValueRef instruction) {
    compile_job *job = s->job;
    const value_list parts = s->rules->of_constant(job, LLVMConstNull(LLVMTypeOf(instruction)));
    ir_build_before(job, LLVMIsAPHINode(instruction) ? instruction : LLVMGetNextInstruction(instruction));
    for (uint32_t i = 0; i < parts.count; i++)
        parts.items[i] = LLVMIsAPHINode(instruction)
                             ? LLVMBuildPhi(job->builder, LLVMTypeOf(parts.items[i]), "")
                             : LLVMBuildFreeze(job->builder, parts.items[i], "");
    const char *name = opencl_name_of(job, instruction);
    for (uint32_t i = 0; name && i < parts.count; i++)
        opencl_named(job, parts.items[i], parts.count > 1 ? job_text(job, "%s_%u", name, i) : name);
    map_set(job, &s->ids, instruction, s->parts.count);
    LIST_PUSH(job, s->parts, parts);
}

static void fill_phis(const splitter *s, LLVMValueRef phi) {
    const value_list own = parts_of(s, phi);
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        const value_list incoming = parts_of(s, LLVMGetIncomingValue(phi, i));
        for (uint32_t p = 0; p < own.count; p++)
            LLVMAddIncoming(own.items[p], &incoming.items[p],
                            &(LLVMBasicBlockRef){LLVMGetIncomingBlock(phi, i)}, 1);
    }
}

static value_list rebuild(splitter *s, LLVMValueRef at) {
    if (LLVMIsAFreezeInst(at))
        return parts_of(s, LLVMGetOperand(at, 0));
    if (!LLVMIsASelectInst(at))
        return s->rules->rebuild(s, at);
    const value_list conditions = parts_of(s, LLVMGetOperand(at, 0)), a = parts_of(s, LLVMGetOperand(at, 1)),
                     b = parts_of(s, LLVMGetOperand(at, 2));
    value_list chosen = {0};
    for (uint32_t i = 0; i < a.count; i++)
        LIST_PUSH(s->job, chosen,
                  LLVMBuildSelect(s->job->builder, conditions.items[i % conditions.count], a.items[i],
                                  b.items[i], ""));
    return chosen;
}

static bool involves_parts(const splitter *s, LLVMValueRef instruction) {
    for (unsigned i = 0; i < ir_operand_count(instruction); i++)
        if (s->rules->is_split(LLVMTypeOf(LLVMGetOperand(instruction, i))))
            return true;
    return s->rules->is_split(LLVMTypeOf(instruction));
}

void parts_split(compile_job *job, const split_rules *rules) {
    splitter s = {.job = job, .rules = rules};
    const value_list body = ir_instructions(job, job->thread);
    value_list old = {0};
    for (uint32_t i = 0; i < body.count; i++) {
        if (involves_parts(&s, body.items[i]))
            LIST_PUSH(job, old, body.items[i]);
        if (rules->is_split(LLVMTypeOf(body.items[i])))
            add_stand_ins(&s, body.items[i]);
    }
    for (uint32_t i = 0; i < old.count; i++) {
        LLVMValueRef at = old.items[i];
        if (LLVMIsAPHINode(at)) {
            fill_phis(&s, at);
            continue;
        }
        ir_build_before(job, at);
        const value_list result = rebuild(&s, at), own = parts_of(&s, at);
        if (rules->is_split(LLVMTypeOf(at)))
            for (uint32_t p = 0; p < result.count; p++)
                LLVMSetOperand(own.items[p], 0, result.items[p]);
        else if (result.count > 0)
            opencl_replace(job, at, result.items[0]);
        else
            LLVMInstructionEraseFromParent(at);
        /* Only what is split has to stay until its users are rebuilt. */
        if (map_get(&s.ids, at) == NO_INDEX)
            old.items[i] = NULL;
    }
    for (uint32_t i = 0; i < old.count; i++)
        if (old.items[i])
            ir_replace(old.items[i], LLVMGetPoison(LLVMTypeOf(old.items[i])));
    for (const value_list *parts = s.parts.items; parts && parts < s.parts.items + s.parts.count; parts++)
        for (uint32_t p = 0; p < parts->count; p++)
            if (LLVMIsAFreezeInst(parts->items[p]))
                opencl_replace(job, parts->items[p], LLVMGetOperand(parts->items[p], 0));
}
