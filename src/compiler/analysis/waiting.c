#include "compiler/analysis/waiting.h"

bool set_has(index_set set, uint32_t item) {
    uint32_t low = 0, high = set.count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (set.items[middle] < item)
            low = middle + 1;
        else
            high = middle;
    }
    return low < set.count && set.items[low] == item;
}

index_set set_union(compile_job *job, index_set a, index_set b) {
    uint32_t added = 0;
    for (uint32_t j = 0; j < b.count; j++)
        added += !set_has(a, b.items[j]);
    if (added == 0 || a.count + added == b.count)
        return added == 0 ? a : b;
    uint32_t *items = NEW(job, uint32_t, a.count + added);
    for (uint32_t i = 0, j = 0, count = 0; i < a.count || j < b.count; count++) {
        const uint32_t left = i < a.count ? a.items[i] : NO_INDEX,
                       right = j < b.count ? b.items[j] : NO_INDEX;
        items[count] = left < right ? left : right;
        i += left <= right;
        j += right <= left;
    }
    return (index_set){items, a.count + added};
}

index_set set_with(compile_job *job, index_set set, uint32_t item) {
    if (set_has(set, item))
        return set;
    uint32_t *single = NEW(job, uint32_t, 1);
    *single = item;
    return set_union(job, set, (index_set){single, 1});
}

waiting_plan waiting_empty_plan(compile_job *job, uint32_t first, uint32_t end) {
    return (waiting_plan){first, end, NEW(job, index_set, end - first)};
}

/* Control goes to the first of `places`, and threads at the others wait. */
static bool go_to_earliest(compile_job *job, waiting_plan *plan, index_set places) {
    const uint32_t next = places.items[0];
    if (next <= plan->first || next >= plan->end)
        return false;
    index_set *set = &plan->sets[next - plan->first];
    const uint32_t before = set->count;
    *set = set_union(job, *set, set_rest(places));
    return set->count > before;
}

bool waiting_advance(compile_job *job, const flow_graph *graph, waiting_plan *plan, uint32_t block,
                     bool divergent) {
    const uint32_t *successors = graph->blocks[block].successors;
    const index_set waiting = waiting_at(plan, block);
    /* A block that no thread is at is skipped. */
    bool grew = waiting.count > 0 && go_to_earliest(job, plan, waiting);
    if (divergent)
        return go_to_earliest(job, plan,
                              set_with(job, set_with(job, waiting, successors[0]), successors[1])) ||
               grew;
    for (uint32_t i = 0; i < graph->blocks[block].successor_count && waiting.count > 0; i++)
        grew |= go_to_earliest(job, plan, set_with(job, waiting, successors[i]));
    return grew;
}

waiting_plan waiting_full_plan(compile_job *job, const flow_graph *graph, const bool *divergent,
                               uint32_t first, uint32_t end) {
    waiting_plan plan = waiting_empty_plan(job, first, end);
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t b = first; b < end; b++)
            grew |= waiting_advance(job, graph, &plan, b, divergent[b]);
    }
    return plan;
}

bool waiting_only_to_return(const flow_graph *graph, const waiting_plan *plan, uint32_t block) {
    const index_set waiting = waiting_at(plan, block);
    for (uint32_t i = 0; i < waiting.count; i++) {
        uint32_t at = waiting.items[i];
        while (at < graph->count && graph->blocks[at].successor_count == 1 &&
               graph->blocks[at].successors[0] > at &&
               LLVMIsATerminatorInst(LLVMGetFirstInstruction(graph->blocks[at].ref)))
            at = graph->blocks[at].successors[0];
        if (at < graph->count)
            return false;
    }
    return true;
}
