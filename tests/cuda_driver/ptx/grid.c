// Runs a launch, one block after another. A thread runs alone until it waits, polls or has had its share,
// and blocks and threads go in a scrambled order that is the same on every run. So a value from another
// thread is likely to be missing unless a barrier stands between.
#include "ptx/machine.h"

#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { JUMPS_PER_TURN = 4096, MAX_IDLE_POLLS = 1 << 23 };

void thread_position(const ptx_thread *thread, uint32_t position[3]) {
    const uint32_t *size = thread->machine->launch->block;
    position[0] = thread->index % size[0];
    position[1] = thread->index / size[0] % size[1];
    position[2] = thread->index / size[0] / size[1];
}

typedef struct {
    char text[768];
} message;

__attribute__((format(printf, 2, 0))) static message describe(const ptx_thread *thread, const char *format,
                                                              va_list arguments) {
    const ptx_machine *machine = thread->machine;
    const instruction *in = current_instruction(thread);
    uint32_t at[3];
    char problem[256];
    message whole;
    thread_position(thread, at);
    vsnprintf(problem, sizeof problem, format, arguments);
    snprintf(whole.text, sizeof whole.text,
             "%s (kernel %s, block %u,%u,%u, thread %u,%u,%u, PTX line %u: %s)", problem,
             machine->launch->kernel->name, machine->block[0], machine->block[1], machine->block[2], at[0],
             at[1], at[2], in->line, in->mnemonic);
    return whole;
}

void fault(const ptx_thread *thread, cu_result error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    message whole = describe(thread, format, arguments);
    va_end(arguments);
    explain("error %d: %s", error, whole.text);
    thread->machine->fault = error;
    longjmp(thread->machine->on_fault, 1);
}

void misbehave(const ptx_thread *thread, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    message whole = describe(thread, format, arguments);
    va_end(arguments);
    fail_process("%s", whole.text);
}

static void start_thread(ptx_thread *thread) {
    ptx_machine *machine = thread->machine;
    thread->storage = machine->free_storage ? machine->free_storage : must_allocate(sizeof *thread->storage);
    machine->free_storage = thread->storage->next_free;
    thread->state = THREAD_READY;
    enter_function(thread, machine->launch->kernel->function, NULL);
}

static void retire_storage(ptx_thread *thread) {
    thread->storage->next_free = thread->machine->free_storage;
    thread->machine->free_storage = thread->storage;
    thread->storage = NULL;
}

static void check_watchdog(ptx_thread *thread, const instruction *branch) {
    if (thread->machine->jumps > thread->machine->launch->watchdog) {
        thread->next = branch + 1;
        fault(thread, ERROR_LAUNCH_TIMEOUT, "the watchdog ended a block that runs too long");
    }
}

static void take_turn(ptx_thread *thread) {
    const instruction *next = thread->next;
    uint64_t *registers = thread->registers;
    for (unsigned jumps = 0;;) {
        const instruction *in = next++;
        if (!(value_of(registers, in->guard) & 1))
            continue;
        if (in->compute) {
            registers[in->destinations[0]] =
                in->compute(in, value_of(registers, in->sources[0]), value_of(registers, in->sources[1]),
                            value_of(registers, in->sources[2]));
        } else if (in->execute) {
            thread->next = next;
            if (!in->execute(thread, in))
                return;
            next = thread->next;
            registers = thread->registers;
        } else {
            next += in->jump;
            thread->machine->jumps++;
            check_watchdog(thread, in);
            if (++jumps == JUMPS_PER_TURN) {
                thread->next = next;
                return;
            }
        }
    }
}

static void shuffle_threads(ptx_machine *machine) {
    for (uint32_t i = machine->thread_count; i > 1; i--) {
        machine->random = machine->random * 6364136223846793005U + 1442695040888963407U;
        uint64_t other = (machine->random >> 32) * i >> 32;
        uint16_t swapped = machine->order[other];
        machine->order[other] = machine->order[i - 1];
        machine->order[i - 1] = swapped;
    }
}

// Names one waiting thread for each instruction that holds any.
_Noreturn static void report_deadlock(const ptx_machine *machine) {
    const ptx_thread *first = NULL;
    for (uint32_t i = 0; i < machine->thread_count; i++) {
        const ptx_thread *thread = &machine->threads[i];
        bool is_news = thread->state != THREAD_EXITED;
        for (uint32_t j = 0; j < i && is_news; j++)
            is_news = machine->threads[j].next != thread->next;
        if (is_news) {
            explain("thread %u waits at PTX line %u: %s", i, current_instruction(thread)->line,
                    current_instruction(thread)->mnemonic);
            first = first ? first : thread;
        }
    }
    misbehave(first ? first : machine->threads, "deadlock: every thread that is left waits for another");
}

static void run_block(ptx_machine *machine) {
    memset(machine->shared_bytes, JUNK_BYTE, machine->shared_size);
    memset(machine->barriers, 0, sizeof machine->barriers);
    machine->jumps = machine->idle_polls = 0;
    for (uint32_t i = 0; i < machine->thread_count; i++) {
        machine->threads[i] = (ptx_thread){.machine = machine, .index = i};
        machine->live[i / WARP_SIZE] |= 1U << i % WARP_SIZE;
    }
    for (uint32_t left = machine->thread_count; left;) {
        bool has_progress = false;
        shuffle_threads(machine);
        for (uint32_t i = 0; i < machine->thread_count; i++) {
            ptx_thread *thread = &machine->threads[machine->order[i]];
            if (thread->state == THREAD_NEW)
                start_thread(thread);
            if (thread->state != THREAD_READY)
                continue;
            has_progress = true;
            take_turn(thread);
            if (thread->state == THREAD_EXITED) {
                retire_storage(thread);
                left--;
            } else if (machine->idle_polls > MAX_IDLE_POLLS) {
                misbehave(thread, "deadlock: threads poll memory that nothing in their block writes");
            }
        }
        if (!has_progress)
            report_deadlock(machine);
    }
}

// Steps backward by a prime above any extent, which visits each index once.
static uint32_t scramble(uint32_t step, uint32_t extent) {
    return extent - 1 - (uint32_t)((uint64_t)step * 2654435761U % extent);
}

static void run_blocks(ptx_machine *machine) {
    const uint32_t *grid = machine->launch->grid;
    for (uint32_t z = 0; z < grid[2]; z++) {
        for (uint32_t y = 0; y < grid[1]; y++) {
            for (uint32_t x = 0; x < grid[0]; x++) {
                machine->block[0] = scramble(x, grid[0]);
                machine->block[1] = scramble(y, grid[1]);
                machine->block[2] = scramble(z, grid[2]);
                run_block(machine);
            }
        }
    }
}

static void run_until_fault(ptx_machine *machine) {
    if (!setjmp(machine->on_fault))
        run_blocks(machine);
}

static void lay_out_shared(ptx_machine *machine) {
    const ptx_module *module = machine->module;
    const ptx_launch *launch = machine->launch;
    machine->shared_size = (size_t)launch->kernel->shared_bytes + launch->dynamic_shared_bytes;
    unsigned char *next = machine->shared_bytes = must_allocate(machine->shared_size);
    machine->shared = must_allocate(module->shared_count * sizeof *machine->shared);
    for (size_t i = 0; i < module->shared_count; i++) {
        uint32_t size = launch->kernel->function->reaches_shared[i] ? module->shared[i].size : 0;
        machine->shared[i] =
            (window){next, shared_address(module, i), i ? size : launch->dynamic_shared_bytes};
        next += machine->shared[i].size;
    }
}

static void free_machine(ptx_machine *machine) {
    for (uint32_t i = 0; i < machine->thread_count; i++)
        if (machine->threads[i].storage)
            retire_storage(&machine->threads[i]);
    while (machine->free_storage) {
        thread_storage *storage = machine->free_storage;
        machine->free_storage = storage->next_free;
        free(storage->slots);
        free(storage->local);
        free(storage->frames);
        free(storage);
    }
    free(machine->threads);
    free(machine->order);
    free(machine->shared);
    free(machine->shared_bytes);
}

cu_result ptx_run(const ptx_launch *launch) {
    ptx_machine machine = {.launch = launch, .module = launch->kernel->module};
    machine.thread_count = launch->block[0] * launch->block[1] * launch->block[2];
    machine.warp_count = (machine.thread_count + WARP_SIZE - 1) / WARP_SIZE;
    machine.threads = must_allocate(machine.thread_count * sizeof *machine.threads);
    machine.order = must_allocate(machine.thread_count * sizeof *machine.order);
    for (uint32_t i = 0; i < machine.thread_count; i++)
        machine.order[i] = (uint16_t)i;
    lay_out_shared(&machine);

    // A card takes no notice of the rounding mode or the traps of the thread that waits for it.
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    run_until_fault(&machine);
    fesetenv(&callers);
    free_machine(&machine);
    return machine.fault;
}
