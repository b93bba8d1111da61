/* A fence notes all that its thread comes after. The thread's later atomics leave that note at their
 * addresses, and an atomic that reads there comes after it too. As the language has it, the reader needs no
 * fence of its own, and one thread's fence serves another's atomic if a barrier lies between them. */
#include "driver/sim/machine.h"

static bool note_own_past(sim_thread *thread, hd_sim_clock **note) {
    const hd_sim_viewpoint *view = &thread->view;
    const uint64_t who = view->record.who;
    return hd_sim_clock_learn(note, thread->knowledge.known) &&
           hd_sim_clock_advance(note, who, thread->processor->time) &&
           hd_sim_clock_advance(note, (who - (uint64_t)thread->seen.lane_id) | HD_SIM_KEY_OF_WARP,
                                view->warp_barrier) &&
           hd_sim_clock_advance(note, (who - thread->number) | HD_SIM_KEY_OF_GROUP, view->barrier);
}

void hd_sim_fence(hd_sim_thread *self, uint32_t is_for_device) {
    sim_thread *thread = sim_thread_of(self);
    sim_knowledge *knowledge = &thread->knowledge;
    if (!hd_sim_tick(thread->processor))
        hd_sim_end_thread(thread);
    if (!note_own_past(thread, &knowledge->for_group) ||
        (is_for_device && !hd_sim_clock_learn(&knowledge->for_device, knowledge->for_group))) {
        hd_sim_report_memory(thread->processor->launch);
        hd_sim_give_up(thread);
    }
}

/* The reader also comes after the atomic itself, so the last to count itself in may reset the counter. */
static bool publish(sim_thread *thread, hd_sim_clock_table *table, hd_sim_clock *note) {
    if (!note)
        return true;
    hd_sim_clock *told = NULL;
    const bool is_done = hd_sim_clock_learn(&told, note) &&
                         hd_sim_clock_advance(&told, thread->view.record.who | HD_SIM_KEY_OF_ATOMICS,
                                              thread->processor->time) &&
                         hd_sim_clock_publish(table, thread->address, told);
    hd_sim_clock_drop(&told);
    return is_done;
}

bool hd_sim_exchange_knowledge(sim_thread *thread, bool reads, bool writes) {
    sim_knowledge *knowledge = &thread->knowledge;
    hd_sim_clock_table *in_group = &thread->processor->published;
    hd_sim_clock_table *in_device = thread->object->variable ? NULL : &thread->processor->launch->published;
    if (reads &&
        (!hd_sim_clock_learn(&knowledge->known, hd_sim_clock_at(in_group, thread->address)) ||
         (in_device && !hd_sim_clock_learn(&knowledge->known, hd_sim_clock_at(in_device, thread->address)))))
        return false;
    if (!writes || !knowledge->for_group)
        return true;
    const bool tells_group_more = !in_device || knowledge->for_group != knowledge->for_device;
    return hd_sim_tick(thread->processor) &&
           (!tells_group_more || publish(thread, in_group, knowledge->for_group)) &&
           (!in_device || publish(thread, in_device, knowledge->for_device));
}

static bool learn_all(sim_knowledge *own, const sim_knowledge *other) {
    const bool are_alike = own->for_group == own->for_device && other->for_group == other->for_device;
    if (!hd_sim_clock_learn(&own->known, other->known) ||
        !hd_sim_clock_learn(&own->for_group, other->for_group))
        return false;
    if (are_alike)
        hd_sim_clock_drop(&own->for_device);
    return hd_sim_clock_learn(&own->for_device, are_alike ? own->for_group : other->for_device);
}

bool hd_sim_pool_knowledge(sim_thread *threads, uint32_t count) {
    sim_knowledge pooled = {0};
    bool is_done = true;
    for (uint32_t i = 0; i < count; i++) {
        is_done = is_done && learn_all(&pooled, &threads[i].knowledge);
        hd_sim_drop_knowledge(&threads[i].knowledge);
    }
    for (uint32_t i = 0; i < count; i++)
        is_done = is_done && learn_all(&threads[i].knowledge, &pooled);
    hd_sim_drop_knowledge(&pooled);
    return is_done;
}

void hd_sim_drop_knowledge(sim_knowledge *knowledge) {
    hd_sim_clock_drop(&knowledge->known);
    hd_sim_clock_drop(&knowledge->for_group);
    hd_sim_clock_drop(&knowledge->for_device);
}
