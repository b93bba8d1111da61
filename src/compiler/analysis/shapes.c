/* Shapes decide which branches diverge, and those decide the shapes of phis. So both start from the best
 * case and are lowered together until nothing changes. */
#include "compiler/analysis/shapes.h"

uint32_t shapes_id(const shape_analysis *analysis, LLVMValueRef value) {
    return map_get(&analysis->ids, value);
}

shape shape_of(const shape_analysis *analysis, LLVMValueRef value) {
    const uint32_t id = shapes_id(analysis, value);
    if (id != NO_INDEX)
        return analysis->shapes[id];
    shape result = SHAPE_OF_UNIFORM;
    int64_t constant = 0;
    if (ir_is_constant(value, &constant))
        result.zeros = constant == 0 ? 63 : (unsigned)__builtin_ctzll((uint64_t)constant);
    return result;
}

shape shape_join(shape a, shape b) {
    if (a.kind == SHAPE_UNSET || b.kind == SHAPE_UNSET)
        return a.kind == SHAPE_UNSET ? b : a;
    if (a.kind == SHAPE_VARYING || b.kind == SHAPE_VARYING || a.stride != b.stride)
        return SHAPE_OF_VARYING;
    return (shape){a.kind > b.kind ? a.kind : b.kind, a.stride, a.exact & b.exact,
                   a.zeros < b.zeros ? a.zeros : b.zeros};
}

static shape shape_of_phi(const shape_analysis *analysis, LLVMValueRef phi, uint32_t block) {
    shape result = {0};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        const uint32_t from = cfg_index(&analysis->graph, LLVMGetIncomingBlock(phi, i));
        if (from == NO_INDEX)
            continue;
        if (set_has(waiting_at(&analysis->plan, from), block))
            return SHAPE_OF_VARYING;
        if (!LLVMIsUndef(LLVMGetIncomingValue(phi, i)))
            result = shape_join(result, shape_of(analysis, LLVMGetIncomingValue(phi, i)));
    }
    return result.kind == SHAPE_UNSET ? SHAPE_OF_UNIFORM : result;
}

static bool sweep(compile_job *job, shape_analysis *analysis) {
    bool changed = false;
    for (uint32_t b = 0; b < analysis->graph.count; b++) {
        for (uint32_t id = analysis->first_value[b]; id < analysis->first_value[b + 1]; id++) {
            LLVMValueRef value = analysis->values.items[id];
            const shape old = analysis->shapes[id];
            if (old.kind == SHAPE_VARYING)
                continue;
            const shape found = LLVMIsAPHINode(value) ? shape_of_phi(analysis, value, b)
                                                      : shape_rule_for(job, analysis, value).result;
            const shape now = shape_join(old, found);
            changed |= now.kind != old.kind || now.exact != old.exact || now.zeros != old.zeros;
            analysis->shapes[id] = now;
        }
        const cfg_block *block = &analysis->graph.blocks[b];
        analysis->divergent[b] =
            block->successor_count == 2 &&
            !shape_is_uniform(shape_of(analysis, LLVMGetCondition(LLVMGetBasicBlockTerminator(block->ref))));
        changed |= waiting_advance(job, &analysis->graph, &analysis->plan, b, analysis->divergent[b]);
    }
    return changed;
}

shape_analysis shapes_analyse(compile_job *job, LLVMValueRef function, uint32_t width,
                              const shape *restored) {
    shape_analysis analysis = {.graph = cfg_build(job, function), .width = width, .restored = restored};
    const uint32_t blocks = analysis.graph.count;
    analysis.values.items = NEW(job, LLVMValueRef, ir_instructions(job, function).count);
    analysis.first_value = NEW(job, uint32_t, blocks + 1);
    for (uint32_t b = 0; b < blocks; b++) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(analysis.graph.blocks[b].ref); at;
             at = LLVMGetNextInstruction(at)) {
            map_add(job, &analysis.ids, at);
            analysis.values.items[analysis.values.count++] = at;
        }
        analysis.first_value[b + 1] = analysis.values.count;
    }
    analysis.shapes = NEW(job, shape, analysis.values.count);
    analysis.divergent = NEW(job, bool, blocks);
    analysis.plan = waiting_empty_plan(job, 0, blocks);
    while (sweep(job, &analysis))
        continue;
    return analysis;
}
