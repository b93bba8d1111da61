#include "driver/sim/machine.h"

#include "device/include/heddle/operations.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* What an absent thread gives: -1, or a NaN. */
#define UNSPECIFIED UINT64_MAX

uint64_t hd_sim_meet(hd_sim_thread *self, uint32_t site, uint64_t rounds, uint64_t value, int32_t first,
                     int32_t second, int32_t third) {
    sim_thread *thread = sim_thread_of(self);
    const uint32_t action = thread->processor->sites[site].action;
    sim_take_steps(thread, site, 1);
    if (action == HD_SIM_SHUFFLE &&
        (third > self->warp_size || __builtin_popcount((uint32_t)third) != 1 || third < 0)) {
        hd_sim_report(thread, site,
                      "a shuffle's width is %" PRId32 ", not a power of two up to the warp's size, %" PRId32,
                      third, self->warp_size);
        hd_sim_give_up(thread);
    }
    thread->site = site;
    thread->rounds = thread->frame.rounds + rounds;
    thread->value = value;
    thread->operands[0] = first;
    thread->operands[1] = second;
    thread->operands[2] = third;
    hd_sim_wait(thread, action >= HD_SIM_WARP_BARRIER ? SIM_WAITS_FOR_WARP : SIM_WAITS_FOR_GROUP);
    return thread->result;
}

static bool is_present(const sim_thread *thread) {
    return thread->state != SIM_RETURNED;
}

/* ---- Reductions ---- */

static double combine_reals(hd_reduction_ operation, double a, double b) {
    if (operation == HD_REDUCE_SUM_)
        return a + b;
    return isnan(a) || (operation == HD_REDUCE_MIN_ ? b < a : b > a) ? b : a;
}

static uint64_t combine_floats(const hd_sim_site *site, hd_reduction_ operation, uint64_t a, uint64_t b) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } left = {a}, right = {b};
    /* A sum of two floats that is rounded to double first comes out the same. */
    if (site->bytes == sizeof(float))
        left.narrow = (float)combine_reals(operation, left.narrow, right.narrow);
    else
        left.wide = combine_reals(operation, left.wide, right.wide);
    return left.bits;
}

static uint64_t combine_integers(const hd_sim_site *site, hd_reduction_ operation, uint64_t a, uint64_t b) {
    const uint64_t sign = (uint64_t)1 << (8 * site->bytes - 1);
    switch (operation) {
    case HD_REDUCE_MIN_:
        return (a ^ sign) < (b ^ sign) ? a : b;
    case HD_REDUCE_MAX_:
        return (a ^ sign) > (b ^ sign) ? a : b;
    case HD_REDUCE_UMIN_:
        return a < b ? a : b;
    case HD_REDUCE_UMAX_:
        return a > b ? a : b;
    case HD_REDUCE_AND_:
        return a & b;
    case HD_REDUCE_OR_:
        return a | b;
    case HD_REDUCE_XOR_:
        return a ^ b;
    default:
        return a + b;
    }
}

/* As a tree, which rounds as little as a GPU's sum does. */
static uint64_t reduce(const sim_thread *threads, uint32_t count, const sim_thread *first) {
    const hd_sim_site *site = &first->processor->sites[first->site];
    const hd_reduction_ operation = (hd_reduction_)first->operands[0];
    uint64_t *values = first->processor->operands;
    uint32_t present = 0;
    for (uint32_t i = 0; i < count; i++)
        if (is_present(&threads[i]))
            values[present++] = threads[i].value;
    for (uint32_t step = 1; step < present; step *= 2)
        for (uint32_t i = 0; i + step < present; i += 2 * step)
            values[i] = (site->is_float ? combine_floats : combine_integers)(site, operation, values[i],
                                                                             values[i + step]);
    return values[0];
}

/* ---- Results ---- */

static uint32_t source_of_shuffle(const sim_thread *thread) {
    const uint32_t lane = (uint32_t)thread->seen.lane_id, operand = (uint32_t)thread->operands[1];
    const uint32_t last = (uint32_t)thread->operands[2] - 1, within = lane & last;
    switch ((hd_shuffle_mode_)thread->operands[0]) {
    case HD_SHUFFLE_UP_:
        return operand <= within ? lane - operand : lane;
    case HD_SHUFFLE_DOWN_:
        return operand <= last - within ? lane + operand : lane;
    case HD_SHUFFLE_XOR_:
        return operand <= last ? lane ^ operand : lane;
    default:
        return lane - within + (operand & last);
    }
}

static uint64_t value_of(const sim_thread *threads, uint32_t count, uint32_t index) {
    return index < count && is_present(&threads[index]) ? threads[index].value : UNSPECIFIED;
}

static uint64_t common_result(const sim_thread *threads, uint32_t count, const sim_thread *first,
                              uint32_t action) {
    if (action == HD_SIM_GROUP_REDUCE || action == HD_SIM_WARP_REDUCE)
        return reduce(threads, count, first);
    uint64_t votes = 0;
    for (uint32_t i = 0; i < count && (action == HD_SIM_BALLOT || action == HD_SIM_BARRIER_COUNT); i++)
        if (is_present(&threads[i]) && threads[i].value != 0)
            votes += action == HD_SIM_BALLOT ? (uint64_t)1 << i : 1;
    return votes;
}

static void order_memory(sim_processor *processor, sim_thread *threads, uint32_t count, bool is_group) {
    if (!hd_sim_tick(processor))
        return;
    for (uint32_t i = 0; i < count; i++)
        *(is_group ? &threads[i].view.barrier : &threads[i].view.warp_barrier) = processor->time;
    if (processor->launch->code->image.has_fences && !hd_sim_pool_knowledge(threads, count)) {
        hd_sim_report_memory(processor->launch);
        hd_sim_stop(processor);
    }
}

/* ---- Attendance ---- */

static const sim_thread *first_in(const sim_thread *threads, uint32_t count, sim_state state) {
    for (uint32_t i = 0; i < count; i++)
        if (threads[i].state == state)
            return &threads[i];
    return NULL;
}

static bool are_together(const sim_thread *threads, uint32_t count, const sim_thread *first) {
    for (const sim_thread *other = threads; other < threads + count; other++)
        if (is_present(other) && (sim_place(other, other->site) != sim_place(first, first->site) ||
                                  other->rounds != first->rounds))
            return false;
    return true;
}

void hd_sim_complete_meeting(sim_processor *processor, sim_thread *threads, uint32_t count, sim_state state) {
    /* If the rest of the group has come this far and not raced with it, no thread was going to write. */
    const sim_thread *reader = first_in(threads, count, SIM_WAITS_FOR_WRITER);
    if (reader && state == SIM_WAITS_FOR_GROUP) {
        hd_sim_report_unwritten(reader);
        hd_sim_stop(processor);
    }
    const sim_thread *first = reader ? NULL : first_in(threads, count, state);
    if (!first)
        return;
    if (!are_together(threads, count, first)) {
        hd_sim_report_divergence(threads, count, first);
        hd_sim_stop(processor);
        return;
    }
    const uint32_t action = processor->sites[first->site].action;
    const uint64_t common = common_result(threads, count, first, action);
    if (action == HD_SIM_BARRIER || action == HD_SIM_BARRIER_COUNT || action == HD_SIM_WARP_BARRIER)
        order_memory(processor, threads, count, state == SIM_WAITS_FOR_GROUP);
    for (sim_thread *thread = threads; thread < threads + count; thread++) {
        if (!is_present(thread))
            continue;
        if (action == HD_SIM_SHUFFLE)
            thread->result = value_of(threads, count, source_of_shuffle(thread));
        else
            thread->result =
                action == HD_SIM_BROADCAST ? value_of(threads, count, (uint32_t)thread->operands[0]) : common;
        hd_sim_make_ready(thread);
    }
}
