#include "driver/sim/machine.h"

#include <inttypes.h>

enum { STEPS_AT_ONCE = 1 << 16, LEAST_HOOK_STACK_BYTES = 96 << 10 };

_Static_assert(sizeof(sim_frame) <= HD_SIM_FRAME_BYTES, "the code makes room for a frame");

void hd_sim_renew_budget(sim_thread *thread, uint32_t site) {
    sim_processor *processor = thread->processor;
    const uint64_t limit = processor->launch->code->settings->steps;
    thread->site = site;
    processor->steps += (uint64_t)-processor->budget;
    if (atomic_load_explicit(&processor->launch->is_stopped, memory_order_relaxed))
        hd_sim_give_up(thread);
    if (limit > 0 && processor->steps > limit) {
        hd_sim_report_endless(thread);
        hd_sim_give_up(thread);
    }
    const uint64_t left = limit > 0 ? limit - processor->steps : STEPS_AT_ONCE;
    processor->budget = (int64_t)(left < STEPS_AT_ONCE ? left : STEPS_AT_ONCE);
    processor->steps += (uint64_t)processor->budget;
}

void hd_sim_round(hd_sim_thread *self, uint32_t site) {
    sim_take_steps(sim_thread_of(self), site, 1);
}

void hd_sim_require(hd_sim_thread *self, uint32_t site, uint32_t holds) {
    sim_thread *thread = sim_thread_of(self);
    if (holds)
        return;
    hd_sim_report(thread, site, "%s", thread->processor->sites[site].problem);
    hd_sim_give_up(thread);
}

void hd_sim_fail(hd_sim_thread *self, uint32_t site) {
    sim_thread *thread = sim_thread_of(self);
    hd_sim_report(thread, site, "%s", thread->processor->sites[site].problem);
    hd_sim_end_thread(thread);
}

bool hd_sim_push_frame(sim_thread *thread, uint32_t site, const uint8_t *top, uint64_t private_bytes,
                       uint64_t stack_bytes) {
    const uint64_t room = (uintptr_t)top - (uintptr_t)thread->stack;
    if (private_bytes > HD_SIM_MAX_PRIVATE_BYTES - thread->frame.private_bytes) {
        hd_sim_report(thread, site,
                      "stack overflow: %" PRIu64 " bytes of private variables, and %" PRIu64
                      " before them, are past the limit of %d KiB",
                      private_bytes, thread->frame.private_bytes, HD_SIM_MAX_PRIVATE_BYTES >> 10);
        return false;
    }
    if (room < LEAST_HOOK_STACK_BYTES || stack_bytes > room - LEAST_HOOK_STACK_BYTES) {
        hd_sim_report(thread, site, "stack overflow: there is no room for %" PRIu64 " more bytes",
                      stack_bytes);
        return false;
    }
    thread->frame.private_bytes += private_bytes;
    return true;
}

void hd_sim_grow(hd_sim_thread *self, uint32_t site, uint64_t bytes) {
    if (!hd_sim_push_frame(sim_thread_of(self), site, __builtin_frame_address(0), bytes, bytes))
        hd_sim_give_up(sim_thread_of(self));
}

static uint32_t offset_of_callee(sim_thread *thread, uint32_t place, uint32_t callee) {
    sim_processor *processor = thread->processor;
    sim_known_call *known = &processor->known_calls[place % SIM_KNOWN_CALLS];
    /* Place zero is no call. */
    if (known->place == place && known->function == callee)
        return known->offset;
    *known = (sim_known_call){.place = place, .function = callee};
    if (!hd_sim_enter_context(processor->launch->code, place, callee, &known->offset)) {
        hd_sim_report_memory(processor->launch);
        hd_sim_give_up(thread);
    }
    return known->offset;
}

void hd_sim_call(hd_sim_thread *self, uint32_t site, void *frame, uint32_t callee, uint64_t rounds) {
    sim_thread *thread = sim_thread_of(self);
    if (callee == HD_SIM_NONE) {
        hd_sim_report(thread, site, "call through a pointer that points to no function");
        hd_sim_give_up(thread);
    }
    sim_take_steps(thread, site, 1);
    const hd_sim_function *function = &thread->processor->launch->code->image.functions[callee];
    sim_frame *saved = frame;
    *saved = thread->frame;
    if (!hd_sim_push_frame(thread, site, __builtin_frame_address(0), function->private_bytes,
                           function->stack_bytes))
        hd_sim_give_up(thread);
    thread->frame.caller = saved;
    thread->frame.offset = offset_of_callee(thread, sim_place(thread, site), callee);
    thread->frame.rounds = sim_mix(saved->rounds + rounds);
}

void hd_sim_leave(hd_sim_thread *self) {
    sim_thread *thread = sim_thread_of(self);
    thread->frame = *thread->frame.caller;
}
