// Branches, calls, exits and the special registers.
#include "ptx/machine.h"

#include <string.h>

enum { MAX_CALL_DEPTH = 1024, MAX_LOCAL_SIZE = 512 * 1024 };

// Returns the local address of that many new bytes of junk.
static uint64_t push_local(ptx_thread *thread, uint64_t size, uint64_t alignment) {
    thread_storage *storage = thread->storage;
    // The gap keeps the first frame from being better aligned than it asks to be.
    size_t start = round_up(thread->local_size + 1, alignment);
    if (thread->depth &&
        (size > MAX_LOCAL_SIZE || start + size > MAX_LOCAL_SIZE || thread->depth == MAX_CALL_DEPTH))
        fault(thread, ERROR_HARDWARE_STACK_ERROR, "the stack overflows");
    storage->local = must_reserve(storage->local, &storage->local_capacity, start + size, 1);
    memset(storage->local + thread->local_size, JUNK_BYTE, start + size - thread->local_size);
    thread->local_size = start + size;
    return LOCAL_START + start;
}

void enter_function(ptx_thread *thread, const ptx_function *function, const instruction *call) {
    thread_storage *storage = thread->storage;
    call_frame frame = {function, call, 0, thread->local_size};
    uint64_t frame_address = push_local(thread, function->frame_size, function->frame_alignment);
    if (thread->depth) {
        const call_frame *caller = &storage->frames[thread->depth - 1];
        frame.first_slot = caller->first_slot + caller->function->slot_count;
    }
    storage->frames =
        must_reserve(storage->frames, &storage->frame_capacity, thread->depth + 1, sizeof frame);
    storage->frames[thread->depth++] = frame;
    storage->slots = must_reserve(storage->slots, &storage->slot_capacity,
                                  frame.first_slot + function->slot_count, sizeof *storage->slots);
    thread->registers =
        memset(storage->slots + frame.first_slot, JUNK_BYTE, function->slot_count * sizeof *storage->slots);
    thread->registers[SLOT_ZERO] = 0;
    thread->registers[SLOT_FRAME] = frame_address;
    thread->next = function->code;
}

unsigned char *frame_bytes(const ptx_thread *thread, const uint64_t *registers, ptx_range range) {
    return thread->storage->local + (registers[SLOT_FRAME] - LOCAL_START) + range.offset;
}

bool call_suits(const call_site *site, const ptx_function *callee) {
    if (callee->is_kernel || site->argument_count != callee->parameter_count ||
        site->result.size != callee->result.size)
        return false;
    for (size_t i = 0; i < site->argument_count; i++)
        if (site->arguments[i].size != callee->parameters[i].size)
            return false;
    return true;
}

bool call_function(ptx_thread *thread, const instruction *in) {
    const ptx_module *module = thread->machine->module;
    const call_site *site = in->site;
    const ptx_function *callee = site->callee;
    if (!callee) {
        uint64_t index = source_value(thread, in, 0) - FUNCTION_START;
        if (index >= module->function_count || !call_suits(site, module->functions[index]))
            fault(thread, ERROR_INVALID_PC, "a call through a pointer to no function of its type");
        callee = module->functions[index];
    }
    if (callee->builtin)
        return callee->builtin(thread, in);
    enter_function(thread, callee, in);
    const uint64_t *callers = thread->storage->slots + thread->storage->frames[thread->depth - 2].first_slot;
    for (size_t i = 0; i < site->argument_count; i++)
        memcpy(frame_bytes(thread, thread->registers, callee->parameters[i]),
               frame_bytes(thread, callers, site->arguments[i]), site->arguments[i].size);
    return true;
}

static bool exit_thread(ptx_thread *thread, const instruction *in) {
    (void)in;
    leave_block(thread);
    return false;
}

bool return_from_function(ptx_thread *thread, const instruction *in) {
    if (thread->depth == 1)
        return exit_thread(thread, in);
    const call_frame *frame = &thread->storage->frames[--thread->depth];
    uint64_t *callers = thread->storage->slots + frame[-1].first_slot;
    ptx_range result = frame->function->result;
    memcpy(frame_bytes(thread, callers, frame->call->site->result),
           frame_bytes(thread, thread->registers, result), result.size);
    thread->registers = callers;
    thread->local_size = frame->caller_local_size;
    thread->next = frame->call + 1;
    return true;
}

static bool allocate_on_stack(ptx_thread *thread, const instruction *in) {
    uint64_t alignment = source_value(thread, in, 1) & UINT16_MAX;
    thread->registers[in->destinations[0]] =
        push_local(thread, source_value(thread, in, 0), alignment > 8 ? alignment : 8);
    return true;
}

static bool trap(ptx_thread *thread, const instruction *in) {
    (void)in;
    fault(thread, ERROR_LAUNCH_FAILED, "a trap");
}

static bool give_way(ptx_thread *thread, const instruction *in) {
    (void)thread;
    (void)in;
    return false;
}

const instruction_form control_forms[] = {
    {"bra", "?uni", "l", NULL, NULL, 0, 0},
    {"call", "?uni", "", NULL, call_function, 0, 0},
    {"ret", "?uni", "", NULL, return_from_function, 0, 0},
    {"exit", "", "", NULL, exit_thread, 0, 0},
    {"trap", "", "", NULL, trap, 0, 0},
    {"alloca", "u64", "da?w", NULL, allocate_on_stack, 52, 73},
    {"nanosleep", "u32", "a", NULL, give_way, 70, 63},
    {0},
};

// ---- Special registers ----

// The first four names have three axes each.
enum {
    LANE = 12,
    WARP,
    WARP_LIMIT,
    MULTIPROCESSOR,
    MULTIPROCESSOR_LIMIT,
    MASK_EQUAL,
    MASK_LESS,
    MASK_LESS_EQUAL,
    MASK_GREATER,
    MASK_GREATER_EQUAL,
    DYNAMIC_SHARED,
    TOTAL_SHARED,
    CLOCK,
    CLOCK_64,
    GLOBAL_TIMER,
    SPECIAL_COUNT
};

int find_special_register(const char *name, size_t length, unsigned *bits) {
    static const char *const names[SPECIAL_COUNT] = {"%tid.x",
                                                     "%tid.y",
                                                     "%tid.z",
                                                     "%ntid.x",
                                                     "%ntid.y",
                                                     "%ntid.z",
                                                     "%ctaid.x",
                                                     "%ctaid.y",
                                                     "%ctaid.z",
                                                     "%nctaid.x",
                                                     "%nctaid.y",
                                                     "%nctaid.z",
                                                     "%laneid",
                                                     "%warpid",
                                                     "%nwarpid",
                                                     "%smid",
                                                     "%nsmid",
                                                     "%lanemask_eq",
                                                     "%lanemask_lt",
                                                     "%lanemask_le",
                                                     "%lanemask_gt",
                                                     "%lanemask_ge",
                                                     "%dynamic_smem_size",
                                                     "%total_smem_size",
                                                     "%clock",
                                                     "%clock64",
                                                     "%globaltimer"};
    for (int i = 0; i < SPECIAL_COUNT && length > 1; i++) {
        if (names[i][1] == name[1] && strncmp(names[i], name, length) == 0 && !names[i][length]) {
            *bits = i >= CLOCK_64 ? 64 : 32;
            return i;
        }
    }
    return -1;
}

static uint64_t special_value(const ptx_thread *thread, uint64_t index) {
    const ptx_machine *machine = thread->machine;
    const ptx_launch *launch = machine->launch;
    uint32_t position[3], lane = thread->index % WARP_SIZE, lower_lanes = (1U << lane) - 1;
    if (index < COUNT_OF(position))
        thread_position(thread, position);
    if (index < LANE) {
        const uint32_t *const triples[] = {position, launch->block, machine->block, launch->grid};
        return triples[index / 3][index % 3];
    }
    const uint64_t values[CLOCK] = {
        [LANE] = lane,
        // This is where the warp happens to run, and not its number in the block.
        [WARP] = 2 * MAX_WARPS - 1 - thread->index / WARP_SIZE,
        [WARP_LIMIT] = (uint64_t)2 * MAX_WARPS,
        [MULTIPROCESSOR] = machine->block[0] % 4,
        [MULTIPROCESSOR_LIMIT] = 4,
        [MASK_EQUAL] = lower_lanes + 1,
        [MASK_LESS] = lower_lanes,
        [MASK_LESS_EQUAL] = 2 * lower_lanes + 1,
        [MASK_GREATER] = ~(2 * lower_lanes + 1),
        [MASK_GREATER_EQUAL] = ~lower_lanes,
        [DYNAMIC_SHARED] = launch->dynamic_shared_bytes,
        [TOTAL_SHARED] = round_up(machine->shared_size, 128),
    };
    return index < CLOCK ? values[index] : nanoseconds_now();
}

bool read_special(ptx_thread *thread, const instruction *in) {
    thread->registers[SLOT_SPECIAL] = special_value(thread, in->sources[0].constant);
    return true;
}
