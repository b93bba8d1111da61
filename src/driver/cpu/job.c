#include "driver/cpu/job.h"

#include "base/environment.h"
#include "base/error.h"
#include "base/stack.h"
#include "driver/fault.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* Threads run many to an instruction, so this much work lasts a few microseconds. */
    TINY_COST = 128 << 10,
    TILE_OVERHEAD_THREADS = 8, /* a narrow tile still costs a whole vector */
    OWN_FRAMES_BYTES = 64 << 10,
    SCRATCH_STEP = 256 << 10,
};

_Static_assert((size_t)HD_CPU_SCRATCH_ALIGNMENT <= HD_PAGE_BYTES, "scratch memory starts on a page");

hd_status hd_runner_open(hd_runner *runner, uint32_t lane) {
    *runner = (hd_runner){.lane = lane};
    const int error = hd_pages_map_guarded(&runner->stack, HD_CPU_STACK_BYTES + OWN_FRAMES_BYTES);
    return error ? HD_FAIL_SYSTEM(error, "map a stack for kernels") : HD_OK;
}

void hd_runner_close(hd_runner *runner) {
    hd_pages_unmap(&runner->stack);
    hd_pages_unmap(&runner->scratch);
}

__attribute__((format(printf, 2, 3))) static int print(const hd_cpu_launch *launch, const char *format, ...) {
    (void)launch;
    va_list values;
    va_start(values, format);
    const int length = hd_output_print(format, values);
    va_end(values);
    return length;
}

static void make_launch(hd_job *job, const hd_dispatch *dispatch, uint8_t *arguments,
                        hd_fault_record *fault) {
    memcpy(arguments, dispatch->arguments.data, dispatch->arguments.size);
    for (uint32_t i = 0; i < dispatch->binding_count; i++) {
        uint64_t address = 0;
        memcpy(&address, arguments + dispatch->bindings[i].at, sizeof address);
        address += dispatch->bindings[i].memory->address;
        memcpy(arguments + dispatch->bindings[i].at, &address, sizeof address);
    }

    const hd_cpu_code *code = dispatch->code;
    const hd_dim range = dispatch->range;
    hd_dim tile = dispatch->group, tiles;
    if (code->tile_width == 0) {
        tiles = (hd_dim){range.x / tile.x, range.y / tile.y, range.z / tile.z};
    } else {
        tile = (hd_dim){range.x < code->tile_width ? range.x : code->tile_width, 1, 1};
        tiles = (hd_dim){(range.x - 1) / tile.x + 1, range.y, range.z};
    }
    job->code = code;
    job->tiles = tiles.x * tiles.y * tiles.z;
    /* The cost of a kernel that prints is that of its reader, who may be in no hurry. */
    const bool is_known = code->thread_cost != 0 && !code->signature->prints;
    if (!is_known || __builtin_mul_overflow(tile.x * tile.y * tile.z + TILE_OVERHEAD_THREADS,
                                            code->thread_cost, &job->tile_cost))
        job->tile_cost = 0;
    job->launch = (hd_cpu_launch){.range = range,
                                  .group = dispatch->group,
                                  .tiles = tiles,
                                  .dynamic_shared_bytes = dispatch->shared_bytes,
                                  .fault = fault,
                                  .print = print};
}

static hd_status make_transfer(hd_job *job, const hd_transfer *transfer, bool is_fill, uint8_t *element) {
    hd_plan_copy(&job->copy, transfer, is_fill);
    job->code = NULL;
    job->tiles = job->copy.tiles;
    job->tile_cost = job->copy.tile_cost;
    if (!is_fill)
        return HD_OK;
    if (transfer->element_bytes > HD_MAX_JOB_PAYLOAD)
        element = job->large_payload = malloc(transfer->element_bytes);
    if (!element)
        return HD_FAIL_MEMORY("a fill's element");
    job->copy.from = memcpy(element, job->copy.from, transfer->element_bytes);
    return HD_OK;
}

size_t hd_job_payload_bytes(const hd_command *command) {
    if (command->kind == HD_COMMAND_LAUNCH)
        return command->launch.arguments.size;
    const bool has_element =
        command->kind == HD_COMMAND_FILL && command->transfer.element_bytes <= HD_MAX_JOB_PAYLOAD;
    return has_element ? command->transfer.element_bytes : 0;
}

hd_status hd_job_make(hd_job *job, const hd_command *command, uint8_t *payload, hd_job_outcome *outcome) {
    job->payload = payload;
    job->large_payload = NULL;
    if (command->kind != HD_COMMAND_LAUNCH)
        return make_transfer(job, &command->transfer, command->kind == HD_COMMAND_FILL, payload);
    make_launch(job, &command->launch, payload, &outcome->fault);
    return HD_OK;
}

/* INT64_MAX if it is unknown. */
static int64_t cost_of(const hd_job *job) {
    int64_t cost = 0;
    return job->tile_cost == 0 || __builtin_mul_overflow(job->tiles, job->tile_cost, &cost) ? INT64_MAX
                                                                                            : cost;
}

bool hd_job_is_tiny(const hd_job *job) {
    return cost_of(job) <= TINY_COST;
}

uint32_t hd_job_width(const hd_job *job, uint32_t limit) {
    const int64_t worthwhile = (cost_of(job) - 1) / TINY_COST + 1;
    const int64_t width = worthwhile < job->tiles ? worthwhile : job->tiles;
    return width < limit ? (uint32_t)width : limit;
}

int64_t hd_job_first_chunk(const hd_job *job) {
    return job->tile_cost == 0 ? 1 : TINY_COST / job->tile_cost;
}

typedef struct part {
    const hd_job *job;
    hd_tiles *tiles;
    hd_runner *runner;
    hd_job_outcome *outcome;
} part;

static bool reserve_scratch(const part *own) {
    hd_pages *scratch = &own->runner->scratch;
    const uint64_t needed = own->job->code->scratch_bytes + own->job->launch.dynamic_shared_bytes;
    if (needed <= scratch->size)
        return true;
    hd_pages_unmap(scratch);
    if (hd_pages_map_guarded(scratch, hd_round_up(needed, SCRATCH_STEP)) == 0)
        return true;
    atomic_store_explicit(&own->outcome->missing_bytes, needed, memory_order_relaxed);
    return false;
}

static void run_chunk(const part *own, int64_t first, int64_t count) {
    const hd_job *job = own->job;
    if (!job->code)
        hd_run_copy(&job->copy, first, count);
    else if (atomic_load_explicit(&own->outcome->missing_bytes, memory_order_relaxed) == 0 &&
             reserve_scratch(own))
        job->code->entry(job->payload, &job->launch, own->runner->scratch.data, first, count);
}

static void run_part(void *argument) {
    const part *own = argument;
    if (!own->tiles) {
        run_chunk(own, 0, own->job->tiles);
        return;
    }
    hd_tile_cursor cursor = {.lane = own->runner->lane};
    for (int64_t first = 0, count; (count = hd_tiles_take(own->tiles, &cursor, &first)) > 0;)
        run_chunk(own, first, count);
}

void hd_job_run(const hd_job *job, hd_tiles *tiles, hd_runner *runner, hd_job_outcome *outcome) {
    hd_call_on_stack(&runner->stack, run_part, &(part){job, tiles, runner, outcome});
}

static void describe_failure(const hd_cpu_code *code, const hd_job_outcome *outcome, hd_bytes *message) {
    const uint64_t missing_bytes = atomic_load(&outcome->missing_bytes);
    if (missing_bytes != 0)
        hd_bytes_print(message,
                       "kernel '%s' did not run to its end: out of memory for the %" PRIu64
                       " bytes of shared and private data that each worker needs",
                       code->signature->name, missing_bytes);
    else
        hd_describe_fault(&outcome->fault, code->signature, code->image, message);
}

hd_status hd_job_finish(const hd_job *job, hd_job_outcome *outcome, hd_bytes *message) {
    if (!job->code) {
        free(job->large_payload);
        return HD_OK;
    }
    if (job->code->signature->prints)
        hd_output_flush();
    if (!hd_job_failed(outcome))
        return HD_OK;
    if (message)
        describe_failure(job->code, outcome, message);
    outcome->fault.site = 0;
    return atomic_exchange(&outcome->missing_bytes, 0) != 0 ? HD_ERR_MEMORY : HD_ERR_KERNEL_FAULT;
}
