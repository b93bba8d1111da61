/* Control flow within a step, as analysis/waiting.h lays it out.
 *
 * An edge leaves its lanes in the target's mask variable, and their values in the target's phi variables.
 * It then jumps to the earliest block that may have lanes. If it cannot know that the block has any, it goes
 * by way of the block's guard, which skips ahead. mem2reg turns the variables into phis afterwards.
 *
 * Where a masked block leads a span of blocks that touch memory, the span is emitted twice: the copy that
 * runs when all lanes are on needs no masks. */
#include "compiler/targets/cpu/emitter.h"

/* One emission of a span of blocks. */
typedef struct version {
    waiting_plan plan;
    LLVMBasicBlockRef *guards, *bodies; /* from the plan's first block on */
    LLVMValueRef whole;                 /* the mask wherever no lane waits; NULL for all lanes */
    /* By block: the jump to its divergent branch's vector code, if all lanes are on there. */
    LLVMValueRef *undecided;
    const struct version *outer; /* holds the blocks outside the span */
} version;

typedef struct step {
    emitter *e;
    const flow_graph *graph;
    LLVMValueRef *masks; /* variables, by block; NULL for a block that never has a mask of its own */
    lanes *phis;         /* variables, by id and row */
    LLVMBasicBlockRef done;
    uint32_t spare_instructions; /* that this step may still emit twice */
} step;

static lanes *variables_of(const step *s, uint32_t id, uint32_t row) {
    return &s->phis[(size_t)id * s->e->row_count + row];
}

static bool is_phi(const step *s, uint32_t id) {
    return LLVMIsAPHINode(s->e->shapes->values.items[id]) != NULL;
}

static void emit_instruction(emitter *e, LLVMValueRef instruction) {
    const code_mark mark = debug_mark(e);
    switch (ir_opcode(instruction)) {
    case LLVMLoad:
    case LLVMStore:
        emit_access(e, instruction);
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        emit_atomic(e, instruction);
        break;
    case LLVMCall:
        emit_call(e, instruction);
        break;
    default:
        emit_arithmetic(e, instruction);
    }
    debug_blame(e, mark, instruction);
}

/* ---- Variables ---- */

static lanes phi_variables(const emitter *e, uint32_t id) {
    const shape s = e->shapes->shapes[id];
    LLVMValueRef phi = e->shapes->values.items[id];
    lanes variables = {0};
    if (s.kind != SHAPE_VARYING)
        variables.base = ir_variable(e->job, base_type(e, LLVMTypeOf(phi), s), ir_name(phi));
    if (s.kind == SHAPE_LIKELY)
        variables.holds = ir_variable(e->job, e->job->i1, "holds");
    if (s.kind != SHAPE_LINEAR)
        variables.vector = ir_variable(e->job, wide_type(e, LLVMTypeOf(phi)), ir_name(phi));
    return variables;
}

/* Says that no lane is at the block, so that LLVM carries none of its old values around loops. */
static void vacate(const step *s, uint32_t block) {
    const emitter *e = s->e;
    if (s->masks[block])
        LLVMBuildStore(e->b, LLVMConstNull(e->mask_type), s->masks[block]);
    for (uint32_t r = 0; r < e->row_count; r++) {
        for (uint32_t id = e->shapes->first_value[block]; is_phi(s, id); id++) {
            const lanes *phi = variables_of(s, id, r);
            const LLVMValueRef variables[] = {phi->base, phi->holds, phi->vector};
            for (size_t i = 0; i < COUNT_OF(variables); i++)
                if (variables[i])
                    LLVMBuildStore(e->b, LLVMGetPoison(LLVMGetAllocatedType(variables[i])), variables[i]);
        }
    }
}

static LLVMValueRef read_if_any(const emitter *e, LLVMValueRef variable) {
    return variable ? ir_read(e->job, variable) : NULL;
}

static void read_phis(const step *s, uint32_t block) {
    const emitter *e = s->e;
    for (uint32_t r = 0; r < e->row_count; r++) {
        for (uint32_t id = e->shapes->first_value[block]; is_phi(s, id); id++) {
            const lanes *variables = variables_of(s, id, r);
            lanes *value = &e->rows[r].values[id];
            value->base = read_if_any(e, variables->base);
            value->holds = read_if_any(e, variables->holds);
            value->vector = read_if_any(e, variables->vector);
            value->depth = 0;
        }
    }
}

/* `among` is NULL unless other lanes may be waiting at the phi. */
static void write_phi(emitter *e, const lanes *variables, shape s, LLVMValueRef value, LLVMValueRef among) {
    if (variables->base)
        LLVMBuildStore(e->b, shape_is_uniform(s) ? scalar_of(e, value) : base_of(e, value, s.exact),
                       variables->base);
    if (variables->holds)
        LLVMBuildStore(e->b, holds_of(e, value) ? holds_of(e, value) : ir_int(e->job->i1, 1),
                       variables->holds);
    if (variables->vector) {
        LLVMValueRef vector = vector_of(e, value);
        LLVMBuildStore(e->b, among ? blend(e, among, vector, ir_read(e->job, variables->vector)) : vector,
                       variables->vector);
    }
}

/* ---- Edges ---- */

static void leave_lanes(const step *s, uint32_t from, index_set waiting, uint32_t target, LLVMValueRef mask) {
    emitter *e = s->e;
    if (target == s->graph->count)
        return;
    const bool joins = set_has(waiting, target);
    if (s->masks[target])
        LLVMBuildStore(e->b, joins ? LLVMBuildOr(e->b, ir_read(e->job, s->masks[target]), mask, "") : mask,
                       s->masks[target]);
    for (uint32_t r = 0; r < e->row_count; r++) {
        e->row = &e->rows[r];
        for (uint32_t id = e->shapes->first_value[target]; is_phi(s, id); id++) {
            LLVMValueRef value = ir_incoming(e->shapes->values.items[id], s->graph->blocks[from].ref);
            if (!LLVMIsUndef(value))
                write_phi(e, variables_of(s, id, r), e->shapes->shapes[id], value, joins ? mask : NULL);
        }
    }
}

/* Where to jump when lanes are at `places`, and surely at `occupied`, which may be NO_INDEX. */
static LLVMBasicBlockRef earliest(const step *s, const version *v, index_set places, uint32_t occupied) {
    const uint32_t next = places.items[0];
    if (next == s->graph->count)
        return s->done;
    while (v->outer && (next <= v->plan.first || next >= v->plan.end))
        v = v->outer;
    return (places.count == 1 || next == occupied ? v->bodies : v->guards)[next - v->plan.first];
}

static void take_edge(const step *s, const version *v, uint32_t block, uint32_t target) {
    const index_set waiting = waiting_at(&v->plan, block);
    leave_lanes(s, block, waiting, target, current_mask(s->e));
    LLVMBuildBr(s->e->b, earliest(s, v, set_with(s->e->job, waiting, target), target));
}

static void note_row_guard(emitter *e, const row_guard *guard) {
    LLVMValueRef bound = LLVMBuildIntCast2(e->b, base_as(e, guard->bound, SHAPE_OF_UNIFORM), e->job->i64,
                                           guard->is_signed, "");
    LLVMValueRef next =
        LLVMBuildAdd(e->b, e->row->position[0], int64(e, e->width - !guard->bound_is_idle), "");
    LLVMBuildStore(e->b, LLVMBuildICmp(e->b, guard->is_signed ? LLVMIntSLT : LLVMIntULT, next, bound, ""),
                   e->row_goes_on);
}

static void emit_branch(const step *s, const version *v, uint32_t block) {
    emitter *e = s->e;
    const cfg_block *original = &s->graph->blocks[block];
    if (original->successor_count == 1) {
        take_edge(s, v, block, original->successors[0]);
        return;
    }
    LLVMValueRef condition = LLVMGetCondition(LLVMGetBasicBlockTerminator(original->ref));
    e->row = &e->rows[0];
    if (e->guards && e->guards[block].bound)
        note_row_guard(e, &e->guards[block]);
    if (!e->shapes->divergent[block]) {
        LLVMBasicBlockRef edges[] = {new_block(e, "then"), new_block(e, "else")};
        LLVMBuildCondBr(e->b, scalar_of(e, condition), edges[0], edges[1]);
        for (int i = 0; i < 2; i++) {
            ir_build_in(e->job, edges[i]);
            take_edge(s, v, block, original->successors[i]);
        }
        return;
    }
    if (!e->mask) {
        LLVMBasicBlockRef part = new_block(e, "part");
        v->undecided[block - v->plan.first] = LLVMBuildBr(e->b, part);
        ir_build_in(e->job, part);
    }
    LLVMValueRef taken = vector_of(e, condition);
    index_set places = waiting_at(&v->plan, block);
    for (int i = 0; i < 2; i++) {
        leave_lanes(s, block, places, original->successors[i],
                    narrow_mask(e, i == 0 ? taken : LLVMBuildNot(e->b, taken, "")));
        places = set_with(e->job, places, original->successors[i]);
    }
    LLVMBuildBr(e->b, earliest(s, v, places, NO_INDEX));
}

/* ---- Blocks ---- */

static void emit_guard(const step *s, const version *v, uint32_t block) {
    const emitter *e = s->e;
    LLVMBasicBlockRef skip = new_block(e, "skip");
    ir_build_in(e->job, v->guards[block - v->plan.first]);
    LLVMBuildCondBr(e->b, any_lane(e, ir_read(e->job, s->masks[block])), v->bodies[block - v->plan.first],
                    skip);
    ir_build_in(e->job, skip);
    vacate(s, block);
    LLVMBuildBr(e->b, earliest(s, v, waiting_at(&v->plan, block), NO_INDEX));
}

static bool is_slower_under_a_mask(const emitter *e, LLVMValueRef instruction) {
    return (ir_address(instruction) && !is_uniform(e, ir_address(instruction))) ||
           (LLVMIsAMemIntrinsic(instruction) && !is_uniform(e, instruction));
}

bool afford_copy(emitter *e, uint32_t instructions) {
    const bool affords = instructions <= e->spare_instructions;
    e->spare_instructions -= affords ? instructions : 0;
    return affords;
}

static bool claim_second_version(step *s, uint32_t block) {
    const shape_analysis *shapes = s->e->shapes;
    const uint32_t first = shapes->first_value[block],
                   end = shapes->first_value[s->graph->blocks[block].span_end];
    for (uint32_t id = first; id < end && end - first <= s->spare_instructions; id++) {
        if (is_slower_under_a_mask(s->e, shapes->values.items[id])) {
            s->spare_instructions -= end - first;
            return afford_copy(s->e, end - first);
        }
    }
    return false;
}

static version make_version(const step *s, waiting_plan plan, LLVMValueRef whole, const version *outer) {
    const emitter *e = s->e;
    const uint32_t count = plan.end - plan.first;
    const version v = {plan,  NEW(e->job, LLVMBasicBlockRef, count), NEW(e->job, LLVMBasicBlockRef, count),
                       whole, NEW(e->job, LLVMValueRef, count),      outer};
    for (uint32_t i = 0; i < count; i++) {
        if (plan.sets[i].count > 0)
            v.guards[i] = new_block(e, "guard");
        v.bodies[i] = new_block(e, LLVMGetBasicBlockName(s->graph->blocks[plan.first + i].ref));
    }
    return v;
}

static void emit_version(step *s, const version *v);

/* Goes from a branch straight to the unmasked copy of `block`, where scalars show that all lanes will. */
static void add_shortcut(const step *s, const version *v, uint32_t block, LLVMBasicBlockRef copy) {
    emitter *e = s->e;
    const cfg_block *target = &s->graph->blocks[block];
    const uint32_t from = target->predecessors.items[0];
    if (target->predecessors.count > 1 || is_phi(s, e->shapes->first_value[block]) || from < v->plan.first ||
        !v->undecided[from - v->plan.first])
        return;
    LLVMValueRef jump = v->undecided[from - v->plan.first];
    LLVMBasicBlockRef part = LLVMGetSuccessor(jump, 0), test = new_block(e, "agree");
    LLVMSetSuccessor(jump, 0, test);
    ir_build_in(e->job, test);
    e->row = e->rows;
    const cfg_block *branch = &s->graph->blocks[from];
    LLVMValueRef agrees = all_lanes_surely_give(e, LLVMGetCondition(LLVMGetBasicBlockTerminator(branch->ref)),
                                                branch->successors[0] == block);
    LLVMBuildCondBr(e->b, agrees ? agrees : ir_int(e->job->i1, 0), copy, part);
}

/* Emits the span for all lanes, and leaves the builder where the masked one begins. */
static void branch_on_full_mask(step *s, const version *v, uint32_t block, LLVMValueRef mask) {
    emitter *e = s->e;
    const waiting_plan plan =
        waiting_full_plan(e->job, s->graph, e->shapes->divergent, block, s->graph->blocks[block].span_end);
    const version full = make_version(s, plan, NULL, v);
    LLVMBasicBlockRef masked = new_block(e, "masked");
    LLVMBuildCondBr(e->b, all_lanes(e, mask), full.bodies[0], masked);
    add_shortcut(s, v, block, full.bodies[0]);
    code_copy *outer = e->copy;
    e->copy = debug_new_copy(e);
    emit_version(s, &full);
    e->copy = outer;
    ir_build_in(e->job, masked);
}

static void emit_version(step *s, const version *v) {
    emitter *e = s->e;
    uint32_t never_full_before = v->whole ? v->plan.end : 0;
    for (uint32_t block = v->plan.first; block < v->plan.end; block++) {
        const bool has_own_mask = waiting_at(&v->plan, block).count > 0;
        if (has_own_mask)
            emit_guard(s, v, block);
        ir_build_in(e->job, v->bodies[block - v->plan.first]);
        LLVMValueRef mask = has_own_mask ? ir_read(e->job, s->masks[block]) : v->whole;
        if (block > v->plan.first) {
            read_phis(s, block);
            vacate(s, block);
        }
        if (has_own_mask && block >= never_full_before && claim_second_version(s, block)) {
            branch_on_full_mask(s, v, block, mask);
            never_full_before = s->graph->blocks[block].span_end;
        }
        e->mask = mask;
        e->row = e->rows;
        debug_note_lanes(e);
        for (uint32_t id = e->shapes->first_value[block]; id + 1 < e->shapes->first_value[block + 1]; id++)
            for (e->row = e->rows; e->row < e->rows + e->row_count && !is_phi(s, id); e->row++)
                emit_instruction(e, e->shapes->values.items[id]);
        const code_mark mark = debug_mark(e);
        emit_branch(s, v, block);
        debug_blame(e, mark, LLVMGetBasicBlockTerminator(s->graph->blocks[block].ref));
    }
}

void emit_step(emitter *e, LLVMValueRef mask) {
    const shape_analysis *shapes = e->shapes;
    const uint32_t values = shapes->values.count;
    step s = {.e = e,
              .graph = &shapes->graph,
              .phis = NEW(e->job, lanes, (size_t)values * e->row_count),
              .masks = NEW(e->job, LLVMValueRef, shapes->graph.count),
              .spare_instructions = 2 * values + 100};
    for (uint32_t r = 0; r < e->row_count; r++) {
        e->rows[r].values = NEW(e->job, lanes, values);
        for (uint32_t id = 0; id < values; id++)
            if (is_phi(&s, id))
                *variables_of(&s, id, r) = phi_variables(e, id);
    }
    for (uint32_t block = 0; block < s.graph->count; block++) {
        if (waiting_at(&shapes->plan, block).count > 0)
            s.masks[block] = ir_variable(e->job, e->mask_type, "mask");
        vacate(&s, block);
    }
    e->records = cpu_find_records(e->job, shapes);
    const version whole = make_version(&s, shapes->plan, mask, NULL);
    s.done = new_block(e, "step.done");
    LLVMBuildBr(e->b, whole.bodies[0]);
    e->copy = debug_new_copy(e);
    emit_version(&s, &whole);
    debug_end_step(e, whole.bodies[0], s.done);
    ir_build_in(e->job, s.done);
    e->row = e->rows;
    e->mask = NULL;
}
