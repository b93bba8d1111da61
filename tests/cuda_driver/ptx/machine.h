// The state of a running block, and what the instructions need of it.
#ifndef TEST_CUDA_MACHINE_H
#define TEST_CUDA_MACHINE_H

#include "ptx/program.h"

#include <setjmp.h>

enum { WARP_SIZE = 32, MAX_WARPS = 32, BARRIER_COUNT = 16, CACHED_REGIONS = 64 };

typedef enum {
    THREAD_NEW,
    THREAD_READY,
    THREAD_AT_BARRIER,
    THREAD_AT_WARP_OPERATION,
    THREAD_EXITED
} thread_state;

typedef struct {
    const ptx_function *function;
    const instruction *call; // NULL in the kernel's frame
    size_t first_slot, caller_local_size;
} call_frame;

// Kept from thread to thread, so that threads which never wait use one between them.
typedef struct thread_storage {
    struct thread_storage *next_free;
    uint64_t *slots;
    unsigned char *local;
    call_frame *frames;
    size_t slot_capacity, local_capacity, frame_capacity;
} thread_storage;

typedef struct ptx_machine ptx_machine;

struct ptx_thread {
    uint64_t *registers;
    const instruction *next;
    ptx_machine *machine;
    thread_storage *storage;
    size_t local_size, depth;
    thread_state state;
    uint32_t index;
    uint32_t awaited; // a barrier's number, or a mask of lanes
    bool carry;
};

typedef struct {
    uint32_t arrived[MAX_WARPS]; // masks of lanes
    uint32_t expected;           // threads, or 0 for all
    bool is_in_use;
} barrier;

typedef struct {
    unsigned char *bytes;
    uint64_t start, size;
} window;

struct ptx_machine {
    const ptx_launch *launch;
    const ptx_module *module;
    jmp_buf on_fault;
    cu_result fault;
    uint32_t block[3], thread_count, warp_count;
    ptx_thread *threads;
    uint16_t *order;
    thread_storage *free_storage;
    uint32_t live[MAX_WARPS], at_warp_operation[MAX_WARPS]; // masks of lanes
    barrier barriers[BARRIER_COUNT];
    window *shared; // by shared variable
    unsigned char *shared_bytes;
    size_t shared_size;
    const region *cached[CACHED_REGIONS];
    uint64_t random, jumps, idle_polls;
};

static inline uint64_t value_of(const uint64_t *registers, operand source) {
    return registers[source.slot] + source.constant;
}

static inline uint64_t source_value(const ptx_thread *thread, const instruction *in, unsigned index) {
    return value_of(thread->registers, in->sources[index]);
}

// Starts the definition of a compute_function, which may ignore any of its parameters.
#define UNUSED __attribute__((unused))
#define COMPUTE(name)                                                                                        \
    static uint64_t name(UNUSED const instruction *in, uint64_t a, UNUSED uint64_t b, UNUSED uint64_t c)

// A thread that is running an instruction, or waiting at one, has stepped past it.
static inline const instruction *current_instruction(const ptx_thread *thread) {
    return thread->next - 1;
}

// ---- grid.c ----

// Ends the launch with a sticky error.
PRINTF_LIKE(3) _Noreturn void fault(const ptx_thread *thread, cu_result error, const char *format, ...);
// Fails the process, for what a real card would do unpredictably or for ever.
PRINTF_LIKE(2) _Noreturn void misbehave(const ptx_thread *thread, const char *format, ...);
void thread_position(const ptx_thread *thread, uint32_t position[3]);

// ---- control.c ----

void enter_function(ptx_thread *thread, const ptx_function *function, const instruction *call);
// A variable in the frame that these registers belong to.
unsigned char *frame_bytes(const ptx_thread *thread, const uint64_t *registers, ptx_range range);

// ---- access.c ----

// Returns the bytes at an address, or faults. The size is a power of two, and the alignment.
unsigned char *locate(ptx_thread *thread, state_space space, uint64_t address, unsigned size, bool writes);

// ---- integer.c ----

// Applies one of the operations from DO_AND to DO_EXCHANGE to integers.
uint64_t combine(const instruction *in, uint64_t old, uint64_t value);
// Finishes a comparison whose outcome is one of IF_LESS to IF_UNORDERED.
bool decide(const instruction *in, unsigned outcome, uint64_t predicate);

// What `set` gives for true: 1.0 or all ones.
static inline uint64_t truth_value(ptx_type type) {
    uint64_t exponent_bias = ((uint64_t)1 << (type.bits - type.fraction_bits - 2)) - 1;
    return type.kind == KIND_FLOAT ? exponent_bias << type.fraction_bits : UINT64_MAX;
}

// ---- sync.c ----

// Marks the thread as exited, and lets go of those that waited only for it.
void leave_block(ptx_thread *thread);

#endif
