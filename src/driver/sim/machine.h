/* A launch on the simulator. Its groups go to multiprocessors, each of which a host thread plays. A group's
 * threads are fibers, which run the hooks of format/sim_image.h.
 *
 *   launch.c    the job, and the memory that its arguments reach
 *   groups.c    a multiprocessor, and the order in which its threads run
 *   meetings.c  barriers, votes, shuffles and reductions
 *   calls.c     frames, and the limits on stack and steps
 *   objects.c   which object a pointer may reach
 *   accesses.c  loads, stores and atomics
 *   fences.c    what threads learn of each other through fences and atomics
 *   print.c     printf
 *   report.c    the words for each fault */
#ifndef HD_DRIVER_SIM_MACHINE_H
#define HD_DRIVER_SIM_MACHINE_H

#include "base/fiber.h"
#include "driver/host/job.h"
#include "driver/sim/code.h"
#include "driver/sim/shadow.h"

enum { SIM_BAD_INDICES = 4, SIM_KNOWN_CALLS = 256, SIM_STRAY_WORDS = 64, SIM_UNSET_BYTE = 0xff };

/* A buffer's part, or a variable. */
typedef struct sim_object {
    const uint8_t *begin;
    uint64_t bytes;
    hd_sim_shadow *shadow; /* NULL if it is private, or if nothing can write it */
    uint8_t *written;      /* a byte for each of its own; NULL if all count as written */
    bool is_const;
    hd_sim_origin origin;
    uint64_t element_bytes;
    const hd_sim_variable *variable; /* or else the next three */
    const hd_slot *slot;
    const hd_ref_slot *ref;     /* or NULL */
    const hd_packed_view *view; /* or NULL */
} sim_object;

/* An element whose address was formed with an index that is out of range. */
typedef struct sim_bad_index {
    hd_sim_origin origin;
    const uint8_t *element;
    uint64_t bytes;
    bool is_view;
    hd_dim at, size; /* of an array, only x */
} sim_bad_index;

/* What has been ordered by fences and atomics. */
typedef struct sim_knowledge {
    hd_sim_clock *known;                  /* what the thread comes after */
    hd_sim_clock *for_group, *for_device; /* what its next atomic tells others */
} sim_knowledge;

typedef enum sim_state {
    SIM_NOT_STARTED,
    SIM_RUNNING,
    SIM_WAITS_FOR_WARP,
    SIM_WAITS_FOR_GROUP,
    SIM_WAITS_FOR_WRITER, /* it has read what nothing wrote */
    SIM_RETURNED
} sim_state;

/* Where a thread is in its calls. */
typedef struct sim_frame {
    struct sim_frame *caller;
    uint32_t offset; /* of its context */
    uint32_t local_count;
    uint64_t rounds; /* of the callers' loops */
    uint64_t private_bytes;
} sim_frame;

typedef struct sim_thread {
    hd_sim_thread seen; /* first, so that a hook's `self` is this */
    struct sim_processor *processor;
    uint32_t number;
    sim_state state;
    hd_fiber fiber;
    uint8_t *stack; /* its lowest address */
    sim_frame frame;
    hd_sim_viewpoint view;
    sim_knowledge knowledge;

    sim_object *locals;
    uint32_t local_capacity, local_serial;
    sim_bad_index bad_indices[SIM_BAD_INDICES];
    uint32_t bad_index_count;

    /* Where it waits, and with what. */
    uint32_t site;
    uint64_t rounds;
    uint64_t value, result;
    int32_t operands[3];
    /* Of its current atomic, or the read that it waits after. */
    const sim_object *object;
    uint8_t *address;
    /* How often in a row it has found the same value at one address. */
    const uint8_t *polled;
    uint64_t polled_value, polls;
    uint32_t polled_place;
} sim_thread;

typedef struct sim_launch {
    hd_sim_code *code;
    hd_dim range, group, group_count;
    uint64_t groups;
    uint32_t group_threads;
    uint64_t dynamic_shared_bytes;
    uint8_t *arguments;
    /* By their origins. The shared variables have no address here. */
    sim_object *objects;
    uint32_t object_count, first_global;
    hd_sim_shadow *shadows;
    uint32_t shadow_count;

    uint64_t group_stride, first_group; /* the order of groups */
    _Atomic uint64_t groups_taken;
    atomic_bool is_stopped;
    /* Hashes of stored pointers that lay outside their objects. */
    _Atomic uint64_t strays[SIM_STRAY_WORDS];

    hd_mutex publishing; /* held around an atomic on a buffer, in a kernel with fences */
    hd_sim_clock_table published;

    _Atomic hd_status status; /* whoever sets it writes the message */
    hd_bytes message;
} sim_launch;

typedef struct sim_known_call {
    uint32_t place, function, offset;
} sim_known_call;

typedef struct sim_processor {
    sim_launch *launch;
    const hd_sim_site *sites;
    sim_object *objects; /* the launch's, with this processor's shared memory */
    uint32_t object_count;
    int64_t budget; /* the steps until the limit is looked at again */
    uint64_t steps; /* that the group has been granted */
    uint32_t time;

    sim_thread *threads, *current;
    hd_fiber scheduler;
    uint16_t *ready; /* a ring of threads' numbers */
    uint32_t first_ready, ready_count;
    uint16_t *running_in_warp;
    uint8_t **free_stacks;
    uint32_t free_stack_count;
    uint64_t random;
    uint64_t *operands; /* of a reduction */
    bool is_stopped;

    uint8_t *shared, *shared_written;
    uint64_t shared_bytes;
    hd_sim_shadow shared_shadow;
    hd_sim_clock_table published; /* to this group alone */
    sim_known_call known_calls[SIM_KNOWN_CALLS];
    hd_arena arena;
} sim_processor;

extern const hd_job_maker hd_sim_job_maker;

static inline sim_thread *sim_thread_of(hd_sim_thread *self) {
    return (sim_thread *)self;
}

static inline uint32_t sim_place(const sim_thread *thread, uint32_t site) {
    return thread->frame.offset + site;
}

static inline bool sim_contains(const sim_object *object, const uint8_t *address, uint64_t bytes) {
    const uint64_t offset = (uintptr_t)address - (uintptr_t)object->begin;
    return offset < object->bytes && bytes <= object->bytes - offset;
}

static inline bool sim_is_shared(const sim_object *object) {
    return object->variable &&
           (object->variable->storage == HD_SIM_SHARED || object->variable->storage == HD_SIM_DYNAMIC);
}

static inline uint64_t sim_mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* The position of point `number` in a box, with x running fastest. */
static inline hd_dim sim_position(uint64_t number, hd_dim box) {
    const int64_t at = (int64_t)number;
    return at < box.x ? (hd_dim){at, 0, 0} : (hd_dim){at % box.x, at / box.x % box.y, at / box.x / box.y};
}

/* ---- groups.c ---- */

/* Plays one multiprocessor until the launch has no groups left. */
void hd_sim_run_groups(sim_launch *launch, hd_pages *stacks, _Atomic float *progress);
/* Lets other threads run until this one is made ready again. */
void hd_sim_wait(sim_thread *thread, sim_state state);
void hd_sim_make_ready(sim_thread *thread);
/* With a seed, it may let other threads run first. */
void hd_sim_offer_turn(sim_thread *thread);
HD_ENDS_FIBER void hd_sim_end_thread(sim_thread *thread);
/* Ends the launch, whose message has been written. */
void hd_sim_stop(sim_processor *processor);
HD_ENDS_FIBER void hd_sim_give_up(sim_thread *thread);
/* Moves the group's time on. False if the launch has been stopped. */
bool hd_sim_tick(sim_processor *processor);

/* ---- meetings.c ---- */

/* None of these threads can go on alone. Completes the meeting of those that wait in this state, if any. */
void hd_sim_complete_meeting(sim_processor *processor, sim_thread *threads, uint32_t count, sim_state state);

/* ---- calls.c ---- */

void hd_sim_renew_budget(sim_thread *thread, uint32_t site);
/* Whether a function's frame fits below `top`. It reports the fault if not. */
bool hd_sim_push_frame(sim_thread *thread, uint32_t site, const uint8_t *top, uint64_t private_bytes,
                       uint64_t stack_bytes);

static inline void sim_take_steps(sim_thread *thread, uint32_t site, int64_t steps) {
    thread->processor->budget -= steps;
    if (thread->processor->budget < 0)
        hd_sim_renew_budget(thread, site);
}

/* ---- objects.c ---- */

/* The object in which these bytes lie; or it reports the fault. */
const sim_object *hd_sim_resolve(sim_thread *thread, uint32_t site, hd_sim_origin origin,
                                 const uint8_t *address, uint64_t bytes, const char *verb);

/* ---- fences.c ---- */

/* All of these are false when memory runs out. */
bool hd_sim_pool_knowledge(sim_thread *threads, uint32_t count);
bool hd_sim_exchange_knowledge(sim_thread *thread, bool reads, bool writes);
void hd_sim_drop_knowledge(sim_knowledge *knowledge);

/* ---- report.c ---- */

/* Each writes the launch's message, unless another fault came first. `verb` is "read" or "write". */
void hd_sim_report_memory(sim_launch *launch);
__attribute__((format(printf, 3, 4))) void hd_sim_report(const sim_thread *thread, uint32_t site,
                                                         const char *format, ...);
/* `object` is the one that the pointer came from, or NULL. */
void hd_sim_report_outside(const sim_thread *thread, uint32_t site, const sim_object *object,
                           const sim_bad_index *index, const uint8_t *address, uint64_t bytes,
                           const char *verb);
/* "WHAT of ELEMENT DETAIL" */
void hd_sim_report_element(const sim_thread *thread, uint32_t site, const sim_object *object,
                           const uint8_t *address, const char *what, const char *detail);
void hd_sim_report_race(const sim_thread *thread, uint32_t site, const sim_object *object, hd_sim_touch touch,
                        const hd_sim_conflict *conflict);
void hd_sim_report_unwritten(const sim_thread *thread);
void hd_sim_report_divergence(const sim_thread *threads, uint32_t count, const sim_thread *waiting);
void hd_sim_report_endless(const sim_thread *thread);

#endif
