#include "driver/sim/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An atomic takes about as long as this many other steps. */
enum { ATOMIC_STEPS = 8, FILL_BYTES = 256 };

__attribute__((cold, noinline)) static void refuse(sim_thread *thread, uint32_t site,
                                                   const sim_object *object, const uint8_t *address,
                                                   uint32_t alignment, bool writes) {
    char detail[96] = ", which is const";
    if (!writes || !object->is_const)
        snprintf(detail, sizeof detail, ": its address is %" PRIuPTR " past a multiple of %" PRIu32,
                 (uintptr_t)address % alignment, alignment);
    const char *misaligned = writes ? "misaligned write of" : "misaligned read of";
    hd_sim_report_element(thread, site, object, address, writes && object->is_const ? "write of" : misaligned,
                          detail);
    hd_sim_give_up(thread);
}

static inline const sim_object *reach(sim_thread *thread, uint32_t site, hd_sim_origin origin,
                                      const uint8_t *address, uint64_t bytes, uint32_t alignment,
                                      bool writes) {
    const sim_processor *processor = thread->processor;
    const sim_object *object = &processor->objects[origin < processor->object_count ? origin : 0];
    sim_take_steps(thread, site, 1);
    if (!sim_contains(object, address, bytes))
        object = hd_sim_resolve(thread, site, origin, address, bytes, writes ? "write" : "read");
    if (((uintptr_t)address & (alignment - 1)) != 0 || (writes && object->is_const))
        refuse(thread, site, object, address, alignment, writes);
    return object;
}

/* ---- Races ---- */

static inline bool record(sim_thread *thread, uint32_t site, const sim_object *object, hd_sim_touch touch,
                          uint8_t *address, uint64_t bytes, const uint8_t *value) {
    hd_sim_conflict conflict;
    thread->view.record.time = thread->processor->time;
    thread->view.record.place = sim_place(thread, site);
    thread->view.known = thread->knowledge.known;
    if ((touch == HD_SIM_LOADS && hd_sim_shadow_try_load(object->shadow, &thread->view, address, bytes)) ||
        hd_sim_shadow_touch(object->shadow, &thread->view, touch, address, bytes, value, &conflict))
        return true;
    if (conflict.record.who)
        hd_sim_report_race(thread, site, object, touch, &conflict);
    else
        hd_sim_report_memory(thread->processor->launch);
    return false;
}

static inline void order(sim_thread *thread, uint32_t site, const sim_object *object, hd_sim_touch touch,
                         uint8_t *address, uint64_t bytes, const uint8_t *value) {
    if (object->shadow && !record(thread, site, object, touch, address, bytes, value))
        hd_sim_give_up(thread);
}

/* ---- Bytes that nothing wrote ---- */

static inline void mark_written(const sim_object *object, const uint8_t *address, uint64_t bytes) {
    if (object->written)
        memset(object->written + (address - object->begin), 1, bytes);
}

static inline bool is_written_word(const sim_object *object, const uint8_t *address, uint64_t bytes) {
    return bytes == sizeof(uint32_t) &&
           memcmp(object->written + (address - object->begin), "\1\1\1\1", sizeof(uint32_t)) == 0;
}

/* A struct's padding is never written, so one byte counts for all of an element that is copied whole. */
static uint8_t *first_unwritten(const sim_object *object, uint8_t *address, uint64_t bytes, bool is_whole) {
    const uint8_t *map = object->written + (address - object->begin);
    const uint8_t *gap = memchr(map, 0, bytes);
    if (!gap || !is_whole)
        return gap ? address + (gap - map) : NULL;
    const bool is_typed =
        object->variable ? object->variable->storage != HD_SIM_DYNAMIC : object->element_bytes > 1;
    const uint64_t element = is_typed && bytes % object->element_bytes == 0 ? object->element_bytes : bytes;
    for (uint64_t at = 0; at < bytes; at += element)
        if (!memchr(map + at, 1, element))
            return address + at;
    return NULL;
}

/* Another thread may have been meant to write it first. That would be a race, and the better report; so the
 * rest of the group gets its turn. */
static void require_written(sim_thread *thread, uint32_t site, const sim_object *object, uint8_t *address,
                            uint64_t bytes, bool is_whole, hd_sim_touch touch) {
    uint8_t *gap = first_unwritten(object, address, bytes, is_whole);
    if (!gap)
        return;
    order(thread, site, object, touch, address, bytes, NULL);
    thread->site = site;
    thread->object = object;
    thread->address = gap;
    hd_sim_wait(thread, SIM_WAITS_FOR_WRITER);
}

/* ---- Plain accesses ---- */

static void note_poll(sim_thread *thread, uint32_t site, const uint8_t *address, uint64_t bytes) {
    uint64_t value = 0;
    memcpy(&value, address, bytes < sizeof value ? bytes : sizeof value);
    thread->polls = address == thread->polled && value == thread->polled_value ? thread->polls + 1 : 0;
    thread->polled = address;
    thread->polled_value = value;
    thread->polled_place = sim_place(thread, site);
}

void hd_sim_read(hd_sim_thread *self, uint32_t site, hd_sim_origin origin, uint8_t *address) {
    sim_thread *thread = sim_thread_of(self);
    const hd_sim_site *what = &thread->processor->sites[site];
    const sim_object *object = reach(thread, site, origin, address, what->bytes, what->alignment, false);
    if (object->written && !is_written_word(object, address, what->bytes) &&
        what->action != HD_SIM_READ_AROUND)
        require_written(thread, site, object, address, what->bytes, what->action == HD_SIM_READ_WHOLE,
                        HD_SIM_LOADS);
    order(thread, site, object, HD_SIM_LOADS, address, what->bytes, NULL);
    if (what->action == HD_SIM_READ_VOLATILE && object->shadow)
        note_poll(thread, site, address, what->bytes);
}

void hd_sim_store(hd_sim_thread *self, uint32_t site, hd_sim_origin origin, uint8_t *address,
                  const uint8_t *value) {
    sim_thread *thread = sim_thread_of(self);
    const hd_sim_site *what = &thread->processor->sites[site];
    const sim_object *object = reach(thread, site, origin, address, what->bytes, what->alignment, true);
    order(thread, site, object, HD_SIM_STORES, address, what->bytes, value);
    mark_written(object, address, what->bytes);
}

/* In pieces, so that the source may overlap the destination. */
static void store_block(sim_thread *thread, uint32_t site, const sim_object *object, uint8_t *to,
                        const uint8_t *from, uint64_t bytes) {
    const bool goes_back = (uintptr_t)to > (uintptr_t)from;
    for (uint64_t done = 0, part = 0; done < bytes; done += part) {
        uint8_t piece[FILL_BYTES];
        part = bytes - done < sizeof piece ? bytes - done : sizeof piece;
        const uint64_t at = goes_back ? bytes - done - part : done;
        order(thread, site, object, HD_SIM_STORES, to + at, part, memcpy(piece, from + at, part));
        memcpy(to + at, piece, part);
    }
    mark_written(object, to, bytes);
}

void hd_sim_copy(hd_sim_thread *self, uint32_t site, hd_sim_origin to_origin, uint8_t *to,
                 hd_sim_origin from_origin, uint8_t *from, uint64_t bytes) {
    sim_thread *thread = sim_thread_of(self);
    const hd_sim_site *what = &thread->processor->sites[site];
    if (bytes == 0)
        return;
    const sim_object *source = reach(thread, site, from_origin, from, bytes, what->source_alignment, false);
    const sim_object *target = reach(thread, site, to_origin, to, bytes, what->alignment, true);
    sim_take_steps(thread, site, (int64_t)(bytes / sizeof(uint64_t)));
    if (source->written)
        require_written(thread, site, source, from, bytes, true, HD_SIM_LOADS);
    order(thread, site, source, HD_SIM_LOADS, from, bytes, NULL);
    if (target->shadow)
        store_block(thread, site, target, to, from, bytes);
    else
        memmove(to, from, bytes);
}

void hd_sim_fill(hd_sim_thread *self, uint32_t site, hd_sim_origin origin, uint8_t *to, uint32_t byte,
                 uint64_t bytes) {
    sim_thread *thread = sim_thread_of(self);
    if (bytes == 0)
        return;
    const sim_object *target =
        reach(thread, site, origin, to, bytes, thread->processor->sites[site].alignment, true);
    sim_take_steps(thread, site, (int64_t)(bytes / sizeof(uint64_t)));
    uint8_t piece[FILL_BYTES];
    memset(piece, (int)byte, sizeof piece);
    for (uint64_t done = 0; done < bytes; done += sizeof piece)
        store_block(thread, site, target, to + done, piece,
                    bytes - done < sizeof piece ? bytes - done : sizeof piece);
}

/* ---- Atomics ---- */

static hd_mutex *lock_of(const sim_thread *thread) {
    sim_launch *launch = thread->processor->launch;
    return launch->code->image.has_fences && !thread->object->variable ? &launch->publishing : NULL;
}

void hd_sim_begin_atomic(hd_sim_thread *self, uint32_t site, hd_sim_origin origin, uint8_t *address) {
    sim_thread *thread = sim_thread_of(self);
    const hd_sim_site *what = &thread->processor->sites[site];
    const bool writes = what->action != HD_SIM_ATOMIC_LOAD;
    thread->site = site;
    hd_sim_offer_turn(thread);
    sim_take_steps(thread, site, ATOMIC_STEPS - 1);
    const sim_object *object =
        reach(thread, site, origin, address, what->bytes, (uint32_t)what->bytes, writes);
    /* The result of an exchange may well go unused. */
    if (object->written && (!writes || what->action == HD_SIM_ATOMIC_UPDATE))
        require_written(thread, site, object, address, what->bytes, false, HD_SIM_LOADS_ATOMICALLY);
    if (writes)
        mark_written(object, address, what->bytes);
    thread->object = object;
    thread->address = address;
    note_poll(thread, site, address, what->bytes);
    if (lock_of(thread))
        hd_lock(lock_of(thread));
}

void hd_sim_end_atomic(hd_sim_thread *self, uint32_t has_written) {
    sim_thread *thread = sim_thread_of(self);
    sim_processor *processor = thread->processor;
    const hd_sim_site *what = &processor->sites[thread->site];
    if (thread->object->shadow &&
        (!record(thread, thread->site, thread->object, has_written ? HD_SIM_UPDATES : HD_SIM_LOADS_ATOMICALLY,
                 thread->address, what->bytes, NULL) ||
         (processor->launch->code->image.has_fences &&
          !hd_sim_exchange_knowledge(thread, what->action != HD_SIM_ATOMIC_STORE, has_written)))) {
        hd_sim_report_memory(processor->launch); /* unless it was a race, which has been reported */
        hd_sim_stop(processor);
    }
    if (lock_of(thread))
        hd_unlock(lock_of(thread));
    if (processor->is_stopped)
        hd_sim_end_thread(thread);
}
