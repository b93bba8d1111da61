/* Which values stand inside expressions, and which variable holds each of the others.
 *
 * A phi shares its variable with its operands wherever their lifetimes allow, so that a variable of the
 * source is one variable again. Instruction `id` reads and then writes at time 2 * id + 1. */
#include "compiler/targets/opencl/writer.h"

#include <stdlib.h>

/* How many instructions one expression may hold, and one that is spelled more than once. */
enum { MOST_WEIGHT = 14, MOST_REPEATED_WEIGHT = 4 };

typedef struct interval {
    uint32_t start, end;
} interval;

typedef LIST(interval) lifetime;

typedef struct web {
    uint32_t parent;
    bool has_phi;
    lifetime uses; /* each from its block's number to its time */
    lifetime life;
} web;

uint32_t variable_holding(const writer *w, LLVMValueRef value) {
    const uint32_t id = map_get(&w->ids, value);
    return id == NO_INDEX ? NO_INDEX : w->variable_of[id];
}

uint32_t variables_add(writer *w, const char *name, cl_type type, const family *pointed) {
    LIST_PUSH(w->job, w->variables, (variable){names_take(w, name), type, pointed});
    return w->variables.count - 1;
}

/* ---- Expressions ---- */

static bool has_effects(compile_job *job, LLVMValueRef at) {
    if (LLVMIsALoadInst(at))
        return LLVMGetVolatile(at);
    if (opencl_builtin_of(job, at))
        return opencl_builtin_traits(at) & BUILTIN_TOUCHES_MEMORY;
    return ir_address(at) || intrinsic_of(at) == INTRINSIC_BARRIER;
}

static bool is_cheap(LLVMValueRef at) {
    return LLVMIsAGetElementPtrInst(at) || LLVMIsASExtInst(at) || LLVMIsAZExtInst(at) ||
           LLVMIsATruncInst(at) || LLVMIsAFreezeInst(at) || intrinsic_has(intrinsic_of(at), TRAIT_PURE);
}

static bool feeds_phi(LLVMValueRef value) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        if (LLVMIsAPHINode(LLVMGetUser(use)))
            return true;
    return false;
}

/* A load moves to its user only if nothing between them has effects. */
static void choose_inlined(writer *w) {
    compile_job *job = w->job;
    const uint32_t count = w->values.count;
    uint32_t *weights = NEW(job, uint32_t, count), *effects_before = NEW(job, uint32_t, count + 1);
    bool *reads = NEW(job, bool, count);
    for (uint32_t id = 0; id < count; id++)
        effects_before[id + 1] = effects_before[id] + has_effects(job, w->values.items[id]);
    for (uint32_t id = 0; id < count; id++) {
        LLVMValueRef at = w->values.items[id];
        LLVMUseRef use = LLVMGetFirstUse(at);
        w->is_inlined[id] = opencl_object_of(job, at) != NULL;
        if (w->is_inlined[id] || !use || LLVMIsAPHINode(at) || feeds_phi(at) || opencl_name_of(job, at) ||
            effects_before[id + 1] > effects_before[id])
            continue;
        weights[id] = 1;
        reads[id] = LLVMIsALoadInst(at);
        for (unsigned o = 0; o < ir_operand_count(at); o++) {
            const uint32_t operand = map_get(&w->ids, LLVMGetOperand(at, o));
            if (operand != NO_INDEX && w->is_inlined[operand]) {
                weights[id] += weights[operand];
                reads[id] |= reads[operand];
            }
        }
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMGetNextUse(use) && LLVMGetInstructionParent(user) == LLVMGetInstructionParent(at))
            w->is_inlined[id] = weights[id] <= MOST_WEIGHT &&
                                (!reads[id] || effects_before[map_get(&w->ids, user)] == effects_before[id]);
        else
            w->is_inlined[id] = is_cheap(at) && !reads[id] && weights[id] <= MOST_REPEATED_WEIGHT;
    }
}

/* ---- Lifetimes ---- */

static uint32_t start_of(const writer *w, uint32_t block) {
    return 2 * w->first_value[block];
}

static uint32_t block_of(const writer *w, uint32_t id) {
    return cfg_index(&w->graph, LLVMGetInstructionParent(w->values.items[id]));
}

static void note_use(writer *w, web *webs, LLVMValueRef value, interval use) {
    const uint32_t id = map_get(&w->ids, value);
    if (id != NO_INDEX && webs[id].has_phi)
        LIST_PUSH(w->job, webs[id].uses, use);
    for (unsigned o = 0; id != NO_INDEX && w->is_inlined[id] && o < ir_operand_count(value); o++)
        note_use(w, webs, LLVMGetOperand(value, o), use);
}

static void note_uses(writer *w, web *webs) {
    for (uint32_t id = 0; id < w->values.count; id++) {
        LLVMValueRef at = w->values.items[id];
        for (unsigned o = 0; o < ir_operand_count(at) && !w->is_inlined[id]; o++) {
            const uint32_t block =
                LLVMIsAPHINode(at) ? cfg_index(&w->graph, LLVMGetIncomingBlock(at, o)) : block_of(w, id);
            if (block != NO_INDEX)
                note_use(w, webs, LLVMGetOperand(at, o),
                         (interval){block, LLVMIsAPHINode(at) ? start_of(w, block + 1) : 2 * id + 1});
        }
    }
}

static int by_number(const void *a, const void *b) {
    return *(const uint32_t *)a < *(const uint32_t *)b ? -1 : 1;
}

static void extend(compile_job *job, lifetime *life, interval next) {
    if (life->count > 0 && life->items[life->count - 1].end == next.start)
        life->items[life->count - 1].end = next.end;
    else
        LIST_PUSH(job, *life, next);
}

/* Walks back from each use to the definition. `ends` has, by block, when the value dies there, and is left
 * zero. */
static void find_lifetime(writer *w, web *own, uint32_t id, uint32_t *ends, uint32_t *blocks) {
    const uint32_t home = block_of(w, id),
                   birth = LLVMIsAPHINode(w->values.items[id]) ? start_of(w, home) : 2 * id + 1;
    uint32_t count = 0;
    blocks[count++] = home;
    ends[home] = birth + 1;
    for (const interval *use = own->uses.items; use && use < own->uses.items + own->uses.count; use++) {
        if (ends[use->start] == 0)
            blocks[count++] = use->start;
        ends[use->start] = use->end > ends[use->start] ? use->end : ends[use->start];
    }
    for (uint32_t next = 1; next < count; next++) {
        const index_list *before = &w->graph.blocks[blocks[next]].predecessors;
        for (uint32_t i = 0; i < before->count; i++) {
            if (ends[before->items[i]] == 0)
                blocks[count++] = before->items[i];
            ends[before->items[i]] = start_of(w, before->items[i] + 1);
        }
    }
    qsort(blocks, count, sizeof *blocks, by_number);
    for (uint32_t i = 0; i < count; i++) {
        extend(w->job, &own->life,
               (interval){blocks[i] == home ? birth : start_of(w, blocks[i]), ends[blocks[i]]});
        ends[blocks[i]] = 0;
    }
}

static uint32_t root_of(web *webs, uint32_t id) {
    while (webs[id].parent != id)
        id = webs[id].parent = webs[webs[id].parent].parent;
    return id;
}

/* `spare` is a list whose memory may be used, and receives another. */
static void join_if_apart(compile_job *job, web *webs, uint32_t into, uint32_t other, lifetime *spare) {
    const lifetime a = webs[into].life, b = webs[other].life;
    spare->count = 0;
    for (uint32_t i = 0, j = 0; i < a.count || j < b.count;) {
        const interval next = i < a.count && (j >= b.count || a.items[i].start < b.items[j].start)
                                  ? a.items[i++]
                                  : b.items[j++];
        if (spare->count > 0 && next.start < spare->items[spare->count - 1].end)
            return;
        extend(job, spare, next);
    }
    webs[into].life = *spare;
    webs[other].parent = into;
    *spare = a.capacity > b.capacity ? a : b;
}

static web *find_webs(writer *w) {
    compile_job *job = w->job;
    web *webs = NEW(job, web, w->values.count);
    for (uint32_t id = 0; id < w->values.count; id++)
        webs[id] = (web){id, .has_phi = !w->is_inlined[id] && (LLVMIsAPHINode(w->values.items[id]) ||
                                                               feeds_phi(w->values.items[id]))};
    note_uses(w, webs);
    uint32_t *ends = NEW(job, uint32_t, w->graph.count), *blocks = NEW(job, uint32_t, w->graph.count);
    for (uint32_t id = 0; id < w->values.count; id++)
        if (webs[id].has_phi)
            find_lifetime(w, &webs[id], id, ends, blocks);
    lifetime spare = {0};
    /* Later phis are those of inner loops and of the ends of rounds, where a copy would cost most. */
    for (uint32_t id = w->values.count; id-- > 0;) {
        LLVMValueRef phi = LLVMIsAPHINode(w->values.items[id]);
        for (unsigned o = phi ? LLVMCountIncoming(phi) : 0; o-- > 0;) {
            const uint32_t operand = map_get(&w->ids, LLVMGetIncomingValue(phi, o));
            if (operand != NO_INDEX && webs[operand].has_phi && root_of(webs, operand) != root_of(webs, id))
                join_if_apart(job, webs, root_of(webs, id), root_of(webs, operand), &spare);
        }
    }
    return webs;
}

void variables_assign(writer *w) {
    compile_job *job = w->job;
    const uint32_t count = w->values.count;
    w->is_inlined = NEW(job, bool, count);
    w->variable_of = NEW(job, uint32_t, count);
    choose_inlined(w);
    web *webs = find_webs(w);
    const char **names = NEW(job, const char *, count);
    int *leanings = NEW(job, int, count);
    for (int round = 0; round < 2; round++) {
        for (uint32_t id = 0; id < count; id++) {
            const uint32_t root = root_of(webs, id);
            if (w->is_inlined[id] || (LLVMIsAPHINode(w->values.items[id]) == NULL) != round)
                continue;
            names[root] = names[root] ? names[root] : opencl_name_of(job, w->values.items[id]);
            leanings[root] += leaning_of(w->values.items[id]);
        }
    }
    for (uint32_t id = 0; id < count; id++)
        w->variable_of[id] = NO_INDEX;
    /* The source's names are taken before those that are made up. */
    for (int round = 0; round < 2; round++) {
        for (uint32_t id = 0; id < count; id++) {
            LLVMValueRef at = w->values.items[id];
            const uint32_t root = root_of(webs, id);
            if (w->is_inlined[id] || !LLVMGetFirstUse(at) || (names[root] == NULL) != round)
                continue;
            if (w->variable_of[root] == NO_INDEX)
                w->variable_of[root] =
                    variables_add(w, names[root] ? names[root] : "t",
                                  cl_type_of(LLVMTypeOf(at), leanings[root]), family_of(job, &w->memory, at));
            w->variable_of[id] = w->variable_of[root];
        }
    }
}
