#include "driver/sim/machine.h"

#include <stdlib.h>
#include <string.h>

/* A private variable's origin is its index among the thread's, and a serial number that shows when another
 * variable has taken that index. The top bit marks a pointer that a bad index went into. */
enum { INDEX_BITS = 20, SERIAL_BITS = 10, INDEX_MASK = (1 << INDEX_BITS) - 1, LOCAL = 1 << 30 };
#define SUSPECT UINT32_C(0x80000000)

hd_sim_origin hd_sim_declare(hd_sim_thread *self, uint32_t variable, const uint8_t *address, uint64_t bytes) {
    sim_thread *thread = sim_thread_of(self);
    const uint32_t index = thread->frame.local_count;
    if (index == thread->local_capacity) {
        const uint32_t capacity = index > 0 ? 2 * index : 4;
        sim_object *locals = index <= INDEX_MASK ? realloc(thread->locals, capacity * sizeof *locals) : NULL;
        if (!locals) {
            hd_sim_report_memory(thread->processor->launch);
            hd_sim_give_up(thread);
        }
        thread->locals = locals;
        thread->local_capacity = capacity;
    }
    const hd_sim_variable *description = &thread->processor->launch->code->image.variables[variable];
    const uint32_t serial = thread->local_serial++ % (1 << SERIAL_BITS);
    thread->locals[index] =
        (sim_object){.begin = address,
                     .bytes = bytes,
                     .origin = LOCAL | serial << INDEX_BITS | index,
                     .element_bytes = description->element_bytes > 0 ? description->element_bytes : 1,
                     .variable = description};
    thread->frame.local_count++;
    return thread->locals[index].origin;
}

/* NULL if it is unknown, or a variable of a function that has returned. */
static const sim_object *object_of(const sim_thread *thread, hd_sim_origin origin) {
    origin &= ~SUSPECT;
    if (!(origin & LOCAL))
        return origin > 0 && origin < thread->processor->object_count ? &thread->processor->objects[origin]
                                                                      : NULL;
    const uint32_t index = origin & INDEX_MASK;
    return index < thread->frame.local_count && thread->locals[index].origin == origin
               ? &thread->locals[index]
               : NULL;
}

/* Only arguments can overlap. Of those it prefers one that may be written. */
static const sim_object *search(const sim_thread *thread, const uint8_t *address, uint64_t bytes,
                                bool *is_ambiguous) {
    const sim_processor *processor = thread->processor;
    const sim_object *found = NULL;
    for (uint32_t i = 1; i < processor->object_count; i++) {
        const sim_object *object = &processor->objects[i];
        if (!sim_contains(object, address, bytes))
            continue;
        *is_ambiguous = found != NULL;
        found = found && (!found->is_const || object->is_const) ? found : object;
    }
    for (uint32_t i = thread->frame.local_count; !found && i-- > 0;)
        if (sim_contains(&thread->locals[i], address, bytes))
            found = &thread->locals[i];
    return found;
}

/* ---- Pointers in memory ---- */

static _Atomic uint64_t *stray_word(const sim_thread *thread, const uint8_t *pointer, uint64_t *bit) {
    const uint64_t hash = (uintptr_t)pointer * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    *bit = (uint64_t)1 << hash % 64;
    return &thread->processor->launch->strays[hash / 64 % SIM_STRAY_WORDS];
}

/* A pointer just past one object may point into the next, and must not be taken for that one's. */
void hd_sim_keep(hd_sim_thread *self, hd_sim_origin origin, const uint8_t *pointer) {
    const sim_object *object = object_of(sim_thread_of(self), origin);
    if (!pointer || (object && sim_contains(object, pointer, 1)))
        return;
    bool is_ambiguous = false;
    if (!object && search(sim_thread_of(self), pointer, 1, &is_ambiguous) && origin == 0)
        return;
    uint64_t bit = 0;
    _Atomic uint64_t *word = stray_word(sim_thread_of(self), pointer, &bit);
    atomic_fetch_or_explicit(word, bit, memory_order_relaxed);
}

hd_sim_origin hd_sim_find(hd_sim_thread *self, const uint8_t *pointer) {
    bool is_ambiguous = false;
    uint64_t bit = 0;
    const sim_object *found = search(sim_thread_of(self), pointer, 1, &is_ambiguous);
    const _Atomic uint64_t *word = stray_word(sim_thread_of(self), pointer, &bit);
    return found && !is_ambiguous && !(atomic_load_explicit(word, memory_order_relaxed) & bit) ? found->origin
                                                                                               : 0;
}

/* ---- Indices ---- */

static hd_sim_origin suspect(sim_thread *thread, sim_bad_index index) {
    index.origin &= ~SUSPECT;
    thread->bad_indices[thread->bad_index_count++ % SIM_BAD_INDICES] = index;
    return index.origin | SUSPECT;
}

hd_sim_origin hd_sim_index(hd_sim_thread *self, uint32_t site, hd_sim_origin origin, const uint8_t *element,
                           int64_t index, int64_t length) {
    sim_thread *thread = sim_thread_of(self);
    if ((uint64_t)index < (uint64_t)length)
        return origin;
    return suspect(
        thread,
        (sim_bad_index){
            origin, element, thread->processor->sites[site].bytes, false, {.x = index}, {.x = length}});
}

/* Views of one buffer cannot be told apart by address, nor can an empty one be found by it. */
static hd_sim_origin origin_of_view(const sim_processor *processor, const hd_packed_view *view) {
    hd_sim_origin origin = 0;
    for (uint32_t i = 1; i < processor->launch->first_global; i++) {
        const sim_object *object = &processor->objects[i];
        if (object->view && memcmp(object->view, view, sizeof *view) == 0 &&
            (origin == 0 || !object->is_const))
            origin = i;
    }
    return origin;
}

hd_sim_origin hd_sim_element(hd_sim_thread *self, uint32_t site, hd_sim_origin origin, const uint8_t *element,
                             const hd_packed_view *view, const hd_dim *at) {
    sim_thread *thread = sim_thread_of(self);
    const hd_dim size = view->size;
    const bool is_inside = (uint64_t)at->x < (uint64_t)size.x && (uint64_t)at->y < (uint64_t)size.y &&
                           (uint64_t)at->z < (uint64_t)size.z;
    const hd_sim_origin own = is_inside && origin ? 0 : origin_of_view(thread->processor, view);
    origin = own ? own : origin;
    if (is_inside)
        return origin;
    return suspect(thread,
                   (sim_bad_index){origin, element, thread->processor->sites[site].bytes, true, *at, size});
}

/* The oldest that fits, which is the outermost of an array's indices. */
static const sim_bad_index *bad_index_of(const sim_thread *thread, hd_sim_origin origin,
                                         const uint8_t *address) {
    const uint32_t count = thread->bad_index_count;
    for (uint32_t i = count > SIM_BAD_INDICES ? count - SIM_BAD_INDICES : 0; i < count; i++) {
        const sim_bad_index *index = &thread->bad_indices[i % SIM_BAD_INDICES];
        if ((index->origin | SUSPECT) == origin &&
            (uintptr_t)address - (uintptr_t)index->element < index->bytes)
            return index;
    }
    return NULL;
}

const sim_object *hd_sim_resolve(sim_thread *thread, uint32_t site, hd_sim_origin origin,
                                 const uint8_t *address, uint64_t bytes, const char *verb) {
    bool is_ambiguous = false;
    const sim_bad_index *index = origin & SUSPECT ? bad_index_of(thread, origin, address) : NULL;
    const sim_object *object =
        origin & ~SUSPECT ? object_of(thread, origin) : search(thread, address, bytes, &is_ambiguous);
    if (object && !index && sim_contains(object, address, bytes))
        return object;
    if (!object && origin & LOCAL)
        hd_sim_report(thread, site, "%s of a variable whose function has returned", verb);
    else
        hd_sim_report_outside(thread, site, object, index, address, bytes, verb);
    hd_sim_give_up(thread);
    return NULL;
}
