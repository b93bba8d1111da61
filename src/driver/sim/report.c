/* A report's first line is "PLACE: PROBLEM, in thread (x, y, z) of kernel 'NAME'", as for an assert on any
 * device. The source line and the calls that led there follow, for each thread that has a part in it. */
#include "driver/sim/machine.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_PARTIES = 8, MOST_RUNS = 4, POLLS_OF_A_SPIN = 100 };

#define DIM "(%" PRId64 ", %" PRId64 ", %" PRId64 ")"
#define AXES(dim) (dim).x, (dim).y, (dim).z

/* NULL if another fault came first. */
static hd_bytes *claim(sim_launch *launch, hd_status status) {
    hd_status none = HD_OK;
    return atomic_compare_exchange_strong(&launch->status, &none, status) ? &launch->message : NULL;
}

void hd_sim_report_memory(sim_launch *launch) {
    hd_bytes *text = claim(launch, HD_ERR_MEMORY);
    if (text)
        hd_bytes_print(
            text, "kernel '%s' did not run to its end: out of memory for the simulator's stacks and records",
            launch->code->signature->name);
}

/* ---- Places and threads ---- */

static const hd_sim_spot *spot_at(hd_sim_code *code, uint32_t place, uint32_t *caller) {
    return &code->image.spots[hd_sim_site_at(code, place, caller)->spot];
}

static hd_bytes *begin_at(const sim_thread *thread, uint32_t place) {
    sim_launch *launch = thread->processor->launch;
    hd_bytes *text = claim(launch, HD_ERR_KERNEL_FAULT);
    if (text)
        hd_bytes_print(text, "%s: ", spot_at(launch->code, place, &(uint32_t){0})->place);
    return text;
}

static void end_first_line(hd_bytes *text, const sim_thread *thread) {
    hd_bytes_print(text, ", in thread " DIM " of kernel '%s'", AXES(thread->seen.global_id),
                   thread->processor->launch->code->signature->name);
}

static void print_place(hd_bytes *text, hd_sim_code *code, uint32_t place) {
    const hd_sim_spot *spot = spot_at(code, place, &place);
    if (*spot->text)
        hd_bytes_print(text, "\n    | %s", spot->text);
    hd_bytes_print(text, "%s", spot->chain);
    while (place != HD_SIM_NONE)
        hd_bytes_print(text, "%s", spot_at(code, place, &place)->chain);
}

static void end(hd_bytes *text, const sim_thread *thread, uint32_t site) {
    end_first_line(text, thread);
    print_place(text, thread->processor->launch->code, sim_place(thread, site));
}

void hd_sim_report(const sim_thread *thread, uint32_t site, const char *format, ...) {
    hd_bytes *text = begin_at(thread, sim_place(thread, site));
    if (!text)
        return;
    va_list values;
    va_start(values, format);
    hd_bytes_vprint(text, format, values);
    va_end(values);
    end(text, thread, site);
}

/* ---- Objects ---- */

static void print_name(hd_bytes *text, const sim_object *object) {
    static const char *const kinds[] = {
        [HD_SIM_PRIVATE] = "private", [HD_SIM_SHARED] = "shared", [HD_SIM_CONSTANT] = "constant"};
    const hd_sim_variable *variable = object->variable;
    if (!variable)
        hd_bytes_print(text, "%s%s", object->slot->name, object->ref ? object->ref->path : "");
    else if (variable->storage == HD_SIM_DYNAMIC)
        hd_bytes_print(text, "dynamic shared memory");
    else
        hd_bytes_print(text, "%s %s", kinds[variable->storage],
                       *variable->name ? variable->name : "<unnamed>");
}

static int64_t divide_down(int64_t *rest, int64_t divisor) {
    const int64_t quotient = *rest / divisor - (*rest % divisor < 0);
    *rest = (*rest % divisor + divisor) % divisor;
    return quotient;
}

/* Each returns the bytes from the element's start. */
static int64_t print_subscripts(hd_bytes *text, const hd_sim_variable *variable, int64_t offset) {
    for (uint32_t axis = 0; axis < variable->rank; axis++) {
        uint64_t stride = variable->element_bytes;
        for (uint32_t inner = axis + 1; inner < variable->rank; inner++)
            stride *= variable->lengths[inner];
        hd_bytes_print(text, "[%" PRId64 "]", stride > 0 ? divide_down(&offset, (int64_t)stride) : 0);
    }
    return offset;
}

static void print_indices(hd_bytes *text, hd_dim at, hd_dim size) {
    hd_bytes_print(text, "(%" PRId64, at.x);
    if (at.y != 0 || at.z != 0 || size.y != 1 || size.z != 1)
        hd_bytes_print(text, ", %" PRId64, at.y);
    if (at.z != 0 || size.z != 1)
        hd_bytes_print(text, ", %" PRId64, at.z);
    hd_bytes_print(text, ")");
}

/* `offset` is from the view's lowest address. The longest stride goes first. */
static int64_t print_position(hd_bytes *text, const hd_packed_view *view, int64_t offset) {
    const int64_t sizes[] = {AXES(view->size)}, strides[] = {AXES(view->stride)};
    int64_t at[3] = {0}, lengths[3];
    for (int axis = 0; axis < 3; axis++)
        lengths[axis] = sizes[axis] > 1 ? imaxabs(strides[axis]) : 0;
    for (int turn = 0; turn < 3; turn++) {
        int axis = lengths[1] > lengths[0];
        axis = lengths[2] > lengths[axis] ? 2 : axis;
        if (lengths[axis] == 0)
            break;
        at[axis] = divide_down(&offset, lengths[axis]);
        at[axis] = strides[axis] < 0 ? sizes[axis] - 1 - at[axis] : at[axis];
        lengths[axis] = 0;
    }
    hd_bytes_print(text, " at ");
    print_indices(text, (hd_dim){at[0], at[1], at[2]}, view->size);
    return offset;
}

static void print_element(hd_bytes *text, const sim_object *object, const uint8_t *address) {
    int64_t offset = (int64_t)((uintptr_t)address - (uintptr_t)object->begin);
    const bool is_untyped = object->variable && object->variable->storage == HD_SIM_DYNAMIC;
    print_name(text, object);
    if (object->view && sim_contains(object, address, 1))
        offset = print_position(text, object->view, offset);
    else if (!object->variable && !object->view)
        hd_bytes_print(text, "[%" PRId64 "]", divide_down(&offset, (int64_t)object->element_bytes));
    else if (object->variable && !is_untyped)
        offset = print_subscripts(text, object->variable, offset);
    if (offset != 0 || is_untyped)
        hd_bytes_print(text, " at byte %" PRId64, offset);
}

static void print_extent(hd_bytes *text, const sim_object *object, const uint8_t *address, uint64_t bytes) {
    const hd_sim_variable *variable = object->variable;
    const bool starts_inside = sim_contains(object, address, 1);
    if (starts_inside)
        hd_bytes_print(text, " and on, %" PRIu64 " bytes in all", bytes);
    if (!variable && !object->begin) {
        hd_bytes_print(text, "; it is NULL");
    } else if (starts_inside || object->view ||
               (variable && (variable->rank == 0 || variable->storage == HD_SIM_DYNAMIC))) {
        hd_bytes_print(text, "; it has %" PRIu64 " bytes", object->bytes);
    } else {
        hd_bytes_print(text, "; it has %" PRIu64,
                       variable && variable->rank > 1 ? variable->lengths[0]
                                                      : object->bytes / object->element_bytes);
        for (uint32_t axis = 1; variable && axis < variable->rank; axis++)
            hd_bytes_print(text, " x %" PRIu64, variable->lengths[axis]);
        hd_bytes_print(text, object->bytes == object->element_bytes ? " element" : " elements");
    }
}

static void print_bad_view_index(hd_bytes *text, const sim_object *object, const sim_bad_index *index) {
    const int64_t at[] = {AXES(index->at)}, sizes[] = {AXES(index->size)};
    int axis = 0;
    while (axis < 2 && (uint64_t)at[axis] < (uint64_t)sizes[axis])
        axis++;
    if (object)
        print_name(text, object);
    hd_bytes_print(text, object ? " at " : "a view at ");
    print_indices(text, index->at, index->size);
    hd_bytes_print(text, "; its size along %c is %" PRId64, "xyz"[axis], sizes[axis]);
}

void hd_sim_report_outside(const sim_thread *thread, uint32_t site, const sim_object *object,
                           const sim_bad_index *index, const uint8_t *address, uint64_t bytes,
                           const char *verb) {
    hd_bytes *text = begin_at(thread, sim_place(thread, site));
    if (!text)
        return;
    hd_bytes_print(text, "out-of-bounds %s of ", verb);
    if (index && index->is_view) {
        print_bad_view_index(text, object, index);
    } else if (object && (!index || (object->variable && object->variable->rank == 1 &&
                                     index->bytes == object->element_bytes))) {
        print_element(text, object, address);
        print_extent(text, object, address, bytes);
    } else if (index) {
        hd_bytes_print(text, "an array%s", object ? " in " : "");
        if (object)
            print_name(text, object);
        hd_bytes_print(text, "; the index is %" PRId64 ", and the length %" PRId64, index->at.x,
                       index->size.x);
    } else if ((uintptr_t)address < HD_PAGE_BYTES) {
        hd_bytes_print(text, "byte %" PRIuPTR " of a NULL pointer", (uintptr_t)address);
    } else {
        hd_bytes_print(text,
                       "%" PRIu64 " bytes at %p, which lie in no argument and in no variable of this thread",
                       bytes, (const void *)address);
    }
    end(text, thread, site);
}

void hd_sim_report_element(const sim_thread *thread, uint32_t site, const sim_object *object,
                           const uint8_t *address, const char *what, const char *detail) {
    hd_bytes *text = begin_at(thread, sim_place(thread, site));
    if (!text)
        return;
    hd_bytes_print(text, "%s ", what);
    print_element(text, object, address);
    hd_bytes_print(text, "%s", detail);
    end(text, thread, site);
}

void hd_sim_report_unwritten(const sim_thread *thread) {
    const bool is_shared = sim_is_shared(thread->object);
    hd_sim_report_element(thread, thread->site, thread->object, thread->address,
                          is_shared ? "uninitialized read of" : "unwritten read of",
                          is_shared ? ", which no thread of the group has written"
                                    : ", which nothing has written");
}

/* ---- Races ---- */

static void print_side(hd_bytes *text, const sim_launch *launch, hd_sim_record record, const char *verb,
                       const char *why) {
    const hd_dim id = sim_position((record.who >> HD_SIM_GROUP_SHIFT) - 1, launch->group_count),
                 size = launch->group;
    const hd_dim local = sim_position(record.who & HD_SIM_THREAD_MASK, size);
    hd_bytes_print(text, "\n  thread " DIM, id.x * size.x + local.x, id.y * size.y + local.y,
                   id.z * size.z + local.z);
    if (launch->code->signature->group_reason)
        hd_bytes_print(text, " of group " DIM, AXES(id));
    hd_bytes_print(text, " %s%s:", verb, why);
    print_place(text, launch->code, record.place);
}

void hd_sim_report_race(const sim_thread *thread, uint32_t site, const sim_object *object, hd_sim_touch touch,
                        const hd_sim_conflict *conflict) {
    static const char *const does[] = {"reads it", "writes it", "reads it atomically",
                                       "writes it atomically"};
    static const char *const did[] = {"read it", "wrote it", "read it atomically", "wrote it atomically"};
    const sim_launch *launch = thread->processor->launch;
    hd_bytes *text = begin_at(thread, sim_place(thread, site));
    if (!text)
        return;
    hd_bytes_print(text, "data race on ");
    print_element(text, object, conflict->address);
    end_first_line(text, thread);
    print_side(text, launch, thread->view.record, does[touch], "");
    const char *why = ", and nothing orders the two";
    if (launch->code->signature->group_reason)
        why = (conflict->record.who ^ thread->view.record.who) <= HD_SIM_THREAD_MASK
                  ? ", with no barrier between the two"
                  : ", and no barrier can order two groups";
    const bool both_store = touch == HD_SIM_STORES && conflict->touch == HD_SIM_STORES;
    print_side(text, launch, conflict->record, both_store ? "wrote another value" : did[conflict->touch],
               why);
}

/* ---- Who waits where ---- */

static bool has_a_place(const sim_thread *thread) {
    return thread->state != SIM_NOT_STARTED && thread->state != SIM_RETURNED;
}

static uint32_t place_of(const sim_thread *thread) {
    return thread->state == SIM_RUNNING && thread->polls >= POLLS_OF_A_SPIN ? thread->polled_place
                                                                            : sim_place(thread, thread->site);
}

static bool are_alike(const sim_thread *a, const sim_thread *b) {
    return a->state == b->state && (!has_a_place(a) || (place_of(a) == place_of(b) &&
                                                        (a->state == SIM_RUNNING || a->rounds == b->rounds)));
}

/* Prints the threads from `first` on that are like it, and marks them. Returns how many there are. */
static uint32_t print_party(hd_bytes *text, const sim_thread *first, const sim_thread *end, bool *is_listed) {
    uint32_t members = 0, runs = 0;
    for (const sim_thread *thread = first; thread < end; thread++)
        members += are_alike(thread, first);
    hd_bytes_print(text, members == 1 ? "\n  thread" : "\n  threads");
    for (const sim_thread *thread = first; thread < end; thread++) {
        const uint32_t start = thread->number;
        for (; thread < end && are_alike(thread, first); thread++)
            is_listed[thread->number] = true;
        const uint32_t length = (uint32_t)(thread - first) + first->number - start;
        if (length > 0 && runs++ < MOST_RUNS)
            hd_bytes_print(text, length == 1 ? "%s %" PRIu32 : "%s %" PRIu32 "-%" PRIu32, runs > 1 ? "," : "",
                           start, start + length - 1);
        if (thread == end)
            break;
    }
    if (runs > MOST_RUNS)
        hd_bytes_print(text, ", ... (%" PRIu32 " in all)", members);
    return members;
}

static void print_parties(hd_bytes *text, const sim_thread *threads, uint32_t count) {
    static const char *const doings[][2] = {
        [SIM_NOT_STARTED] = {"has not started", "have not started"},
        [SIM_RUNNING] = {"is here", "are here"},
        [SIM_WAITS_FOR_WARP] = {"waits for its warp", "wait for their warp"},
        [SIM_WAITS_FOR_GROUP] = {"waits for the group", "wait for the group"},
        [SIM_WAITS_FOR_WRITER] = {"reads what nothing wrote", "read what nothing wrote"},
        [SIM_RETURNED] = {"has returned", "have returned"}};
    bool is_listed[HD_MAX_GROUP_THREADS] = {0};
    uint32_t parties = 0;
    for (const sim_thread *first = threads; first < threads + count; first++) {
        if (is_listed[first->number])
            continue;
        if (parties++ == MOST_PARTIES) {
            hd_bytes_print(text, "\n  and other threads are elsewhere");
            return;
        }
        const uint32_t members = print_party(text, first, threads + count, is_listed);
        hd_bytes_print(text, " of group " DIM " %s", AXES(first->seen.group_id),
                       doings[first->state][members > 1]);
        if (!has_a_place(first))
            continue;
        const sim_thread *earlier = threads;
        while (!has_a_place(earlier) || place_of(earlier) != place_of(first))
            earlier++;
        hd_bytes_print(text, earlier < first && first->state != SIM_RUNNING
                                 ? " at the same call, in another round of a loop:"
                                 : ":");
        print_place(text, first->processor->launch->code, place_of(first));
    }
}

void hd_sim_report_divergence(const sim_thread *threads, uint32_t count, const sim_thread *waiting) {
    hd_bytes *text = begin_at(waiting, place_of(waiting));
    if (!text)
        return;
    hd_bytes_print(text, waiting->state == SIM_WAITS_FOR_GROUP
                             ? "divergent barrier: the group's threads do not all reach this call"
                             : "divergent warp operation: the warp's threads do not all reach this call");
    end_first_line(text, waiting);
    print_parties(text, threads, count);
}

void hd_sim_report_endless(const sim_thread *thread) {
    const sim_processor *processor = thread->processor;
    const sim_launch *launch = processor->launch;
    const sim_thread *spinner = thread;
    for (uint32_t i = 0; i < launch->group_threads; i++)
        if (has_a_place(&processor->threads[i]) && processor->threads[i].polls > spinner->polls)
            spinner = &processor->threads[i];
    const sim_object *polled = NULL;
    for (uint32_t i = 1; i < processor->object_count && spinner->polls >= POLLS_OF_A_SPIN; i++)
        polled = sim_contains(&processor->objects[i], spinner->polled, 1) ? &processor->objects[i] : polled;
    spinner = polled ? spinner : thread;
    const uint32_t place = polled ? spinner->polled_place : sim_place(thread, thread->site);
    hd_bytes *text = begin_at(spinner, place);
    if (!text)
        return;
    if (polled) {
        hd_bytes_print(text, "deadlock: waiting for another thread to change ");
        print_element(text, polled, spinner->polled);
    } else {
        hd_bytes_print(text, "endless loop");
    }
    end_first_line(text, spinner);
    if (launch->code->signature->group_reason)
        print_parties(text, processor->threads, launch->group_threads);
    else
        print_place(text, launch->code, place);
    hd_bytes_print(text,
                   "\n  It was stopped after %" PRIu32
                   " steps. If it only needs longer, select the device with steps=0.",
                   launch->code->settings->steps);
}
