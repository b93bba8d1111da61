/* A program's kernel on a device, which is its parent, and its launches. */
#include "format/arch.h"
#include "runtime/abi.h"
#include "runtime/arguments.h"
#include "runtime/grid.h"
#include "runtime/parallel.h"
#include "runtime/stream.h"
#include "runtime/type.h"
#include "runtime/variants.h"

#include <inttypes.h>
#include <string.h>

/* A launch with no more than this is packed on the stack. */
enum { USUAL_ARGUMENT_BYTES = 2048, USUAL_BINDINGS = 64 };

struct hd_kernel {
    hd_object object;
    uint32_t most_bindings;
    hd_variants variants; /* its `program` is a reference */
};

static void abandon_kernel(hd_object *object) {
    hd_variants_close(&((hd_kernel *)object)->variants);
}

static void destroy_kernel(hd_object *object) {
    hd_release(((hd_kernel *)object)->variants.program);
}

static const hd_class kernel_class = {.name = "kernel", .abandon = abandon_kernel, .destroy = destroy_kernel};

static hd_status blame_kernel(const hd_kernel *kernel, hd_status status) {
    return status == HD_OK ? HD_OK : HD_BLAME(status, "kernel '%s'", kernel->variants.signature->name);
}

/* ---- Loading ---- */

static bool is_predictable(const hd_signature *signature) {
    for (uint32_t i = 0; i < signature->slot_count; i++)
        if (signature->slots[i].is_specialized)
            return false;
    return !signature->group_reason || signature->declared_group[0] != 0;
}

/* A kernel that takes no view and has no second axis in its group most likely runs over one row. */
static hd_facts likely_facts(const hd_variants *variants, hd_dim group) {
    const bool is_gpu = hd_arch_runs_grids(variants->device->info.arch);
    hd_facts facts = hd_likely_facts(variants->signature, is_gpu, group);
    if (is_gpu && facts.unit_strides == 0 && group.y <= 1 && group.z <= 1)
        facts.flags |= HD_FACT_ONE_ROW;
    return facts;
}

/* Only an image says what its kernel needs, so then the load compiles one in any case. */
static bool may_be_refused(const hd_device *device, const hd_signature *signature) {
    const hd_device_info *info = &device->info;
    return device->driver->checks_needs &&
           (!info->has_f64 || !info->has_atomics64 || signature->shared_bytes > info->max_shared_bytes);
}

static hd_status make_ready(hd_variants *variants) {
    const hd_signature *signature = variants->signature;
    const hd_device_info *limits = &variants->device->info;
    HD_TRY(hd_variants_open(variants));
    HD_TRY(hd_check_device(variants->device));
    if (signature->argument_bytes > limits->max_argument_bytes)
        return HD_FAIL(HD_ERR_UNSUPPORTED,
                       "its %" PRIu32 " bytes of arguments are past the limit of %" PRIu64 " on %s",
                       signature->argument_bytes, limits->max_argument_bytes, limits->selector);
    const bool is_in_doubt = may_be_refused(variants->device, signature);
    if (!is_in_doubt)
        HD_TRY(hd_check_shared_bytes(signature, limits, 0));
    hd_dim group = {0};
    if (hd_resolve_group(signature, limits, &group) != HD_OK)
        return HD_ERR_UNSUPPORTED;
    if (!is_predictable(signature) && !variants->device->without_facts && !is_in_doubt)
        return HD_OK;
    if (is_in_doubt && signature->group_reason && group.x == 0)
        group = (hd_dim){1, 1, 1}; /* which needs the least */
    const hd_facts facts = likely_facts(variants, group);
    hd_variant *variant = NULL;
    HD_TRY(hd_variants_get(variants, &facts, &variant));
    hd_drop(&variant->object);
    return HD_OK;
}

hd_status hd_kernel_load(hd_device *device, hd_program *program, const char *name, hd_kernel **kernel) {
    const hd_signature *signature = NULL;
    HD_CLEAR_RESULT(kernel, NULL);
    HD_TRY(hd_require(device, &hd_device_class));
    HD_TRY(hd_program_find(program, name, &signature));
    if (program->context != hd_device_context(device))
        return HD_FAIL(HD_ERR_ARGUMENT, "the program and the device are of different contexts");
    hd_kernel *made = hd_object_create(&kernel_class, sizeof *made, &device->object);
    if (!made)
        return HD_ERR_MEMORY;
    made->most_bindings = hd_most_bindings(signature);
    made->variants = (hd_variants){
        .kernel = &made->object, .device = device, .program = hd_retain(program), .signature = signature};
    const hd_status status = blame_kernel(made, make_ready(&made->variants));
    *kernel = hd_keep_if_ok(made, status);
    return status;
}

typedef struct load_order {
    hd_device *device;
    hd_program *program;
    const char *const *names;
    hd_kernel **kernels;
} load_order;

static hd_status load_one(void *argument, size_t index) {
    const load_order *order = argument;
    const char *name = order->names ? order->names[index] : hd_program_kernel_name(order->program, index);
    return hd_kernel_load(order->device, order->program, name, &order->kernels[index]);
}

hd_status hd_kernel_load_many(hd_device *device, hd_program *program, const char *const *names, size_t count,
                              hd_kernel **kernels) {
    if (count > 0)
        HD_CLEAR_RESULT(kernels, NULL);
    for (size_t i = 1; i < count; i++)
        kernels[i] = NULL;
    HD_TRY(hd_require(device, &hd_device_class));
    HD_TRY(hd_require(program, &hd_program_class));
    if (!names && count > hd_program_kernel_count(program))
        return HD_FAIL(HD_ERR_ARGUMENT, "%s has %zu kernels, not %zu", program->name,
                       hd_program_kernel_count(program), count);
    const hd_status status = hd_run_in_parallel(program->context->compiler.jobs, count, load_one,
                                                &(load_order){device, program, names, kernels});
    for (size_t i = 0; i < count; i++)
        kernels[i] = hd_keep_if_ok(kernels[i], status);
    return status;
}

size_t hd_kernel_variant_count(const hd_kernel *kernel) {
    return hd_is_a(kernel, &kernel_class) ? atomic_load(&kernel->variants.count) : 0;
}

/* ---- Launching ---- */

typedef struct request {
    hd_stream *stream; /* NULL only compiles */
    hd_kernel *kernel;
    hd_grid *grid;
    const hd_arg *args;
    size_t count;
    hd_facts *facts; /* if not NULL, it only receives what the arguments show */
} request;

/* `packing->buffers` has room for the variant too. */
static hd_status pack_and_submit(const request *launch, hd_packing *packing) {
    hd_variants *variants = &launch->kernel->variants;
    const hd_signature *signature = variants->signature;
    const hd_grid *grid = launch->grid;
    HD_TRY(hd_check_device(variants->device));
    HD_TRY(hd_pack_arguments(packing, variants->device, signature, launch->args, launch->count));
    if (launch->facts) {
        *launch->facts = packing->facts;
        return HD_OK;
    }
    HD_TRY(hd_resolve_grid(signature, &variants->device->info, launch->grid));
    if (grid->range.x == 0)
        return HD_OK;
    hd_note_grid(signature, &variants->device->info, grid, &packing->facts);

    hd_variant *variant = NULL;
    HD_TRY(hd_variants_get(variants, &packing->facts, &variant));
    const hd_command command = {.kind = HD_COMMAND_LAUNCH,
                                .launch = {.code = variant->code,
                                           .range = grid->range,
                                           .group = grid->group,
                                           .shared_bytes = grid->shared_bytes,
                                           .arguments = {packing->block, signature->argument_bytes},
                                           .bindings = packing->bindings,
                                           .binding_count = packing->binding_count}};
    packing->buffers[packing->binding_count] = &variant->object;
    const hd_trace_subject subject = {.program = variants->program->name, .kernel = signature->name};
    const hd_status status = launch->stream
                                 ? hd_stream_submit(launch->stream, &command, &subject, packing->buffers,
                                                    packing->binding_count + 1, NULL)
                                 : HD_OK;
    hd_drop(&variant->object);
    return status;
}

static hd_status launch_large(const request *launch) {
    const uint32_t most_bindings = launch->kernel->most_bindings;
    hd_arena arena = {0};
    hd_packing packing = {.block =
                              hd_arena_alloc(&arena, launch->kernel->variants.signature->argument_bytes, 1)};
    packing.bindings = hd_arena_alloc(&arena, most_bindings, sizeof(hd_binding));
    packing.buffers = hd_arena_alloc(&arena, most_bindings + 1, sizeof(hd_object *));
    const hd_status status = packing.block && packing.bindings && packing.buffers
                                 ? pack_and_submit(launch, &packing)
                                 : HD_FAIL_MEMORY("its arguments");
    hd_arena_free(&arena);
    return status;
}

static hd_status launch_any(const request *launch) {
    const hd_kernel *kernel = launch->kernel;
    if (kernel->variants.signature->argument_bytes > USUAL_ARGUMENT_BYTES ||
        kernel->most_bindings > USUAL_BINDINGS)
        return blame_kernel(kernel, launch_large(launch));
    uint8_t block[USUAL_ARGUMENT_BYTES];
    hd_binding bindings[USUAL_BINDINGS];
    hd_object *buffers[USUAL_BINDINGS + 1];
    return blame_kernel(
        kernel,
        pack_and_submit(launch, &(hd_packing){.block = block, .bindings = bindings, .buffers = buffers}));
}

hd_status hd_launch(hd_stream *stream, hd_kernel *kernel, hd_grid grid, const hd_arg *args, size_t count) {
    HD_TRY(hd_require(stream, &hd_stream_class));
    HD_TRY(hd_require(kernel, &kernel_class));
    if (stream->device != kernel->variants.device)
        return blame_kernel(kernel,
                            HD_FAIL(HD_ERR_ARGUMENT, "it is loaded on another device than the stream's"));
    return launch_any(&(request){stream, kernel, &grid, args, count, NULL});
}

hd_status hd_kernel_prepare(hd_kernel *kernel, hd_grid grid, const hd_arg *args, size_t count) {
    HD_TRY(hd_require(kernel, &kernel_class));
    return launch_any(&(request){NULL, kernel, &grid, args, count, NULL});
}

/* ---- Usage ---- */

enum { ARGUMENT_FACTS = HD_FACT_NO_OVERLAP | HD_FACT_ALIGNED | HD_FACT_SHORT_ARRAYS, LARGE_EXTENT = 1 << 14 };

/* Adds the grid's facts to the arguments'. An empty range becomes a large one. */
static hd_status settle_grid(const hd_variants *variants, hd_grid *grid, hd_facts *facts) {
    const hd_device_info *info = &variants->device->info;
    HD_TRY(hd_resolve_grid(variants->signature, info, grid));
    if (grid->range.x != 0) {
        hd_note_grid(variants->signature, info, grid, facts);
        return HD_OK;
    }
    const hd_facts likely = likely_facts(variants, grid->group);
    facts->flags |= likely.flags & ~(uint32_t)ARGUMENT_FACTS;
    memcpy(facts->group, likely.group, sizeof facts->group);
    const int64_t rows = likely.flags & HD_FACT_ONE_ROW ? 1 : LARGE_EXTENT;
    grid->range =
        (hd_dim){(int64_t)LARGE_EXTENT * LARGE_EXTENT / rows, rows, grid->group.z > 1 ? grid->group.z : 1};
    return HD_OK;
}

static hd_status measure(hd_variants *variants, hd_grid grid, hd_facts *facts, hd_kernel_usage *usage) {
    const hd_device *device = variants->device;
    hd_variant *variant = NULL;
    HD_TRY(hd_check_device(device));
    HD_TRY(settle_grid(variants, &grid, facts));
    HD_TRY(hd_variants_get(variants, facts, &variant));
    /* Unless the driver knows better, a unit runs one group at a time, and any group fills it. */
    const uint32_t bound = variants->signature->most_group_threads;
    const bool is_bounded = bound > 0 && bound < device->info.max_group_threads;
    const uint32_t most = is_bounded ? bound : device->info.max_group_threads;
    if (is_bounded && grid.group.x == 0)
        grid.group = (hd_dim){most, 1, 1};
    *usage = (hd_kernel_usage){.shared_bytes = variants->signature->shared_bytes,
                               .max_group_threads = most,
                               .best_group_threads = most,
                               .groups_per_unit = 1,
                               .group = grid.group.x != 0 ? grid.group : (hd_dim){most, 1, 1},
                               .occupancy = 1};
    const hd_dispatch launch = {
        .code = variant->code, .range = grid.range, .group = grid.group, .shared_bytes = grid.shared_bytes};
    const hd_status status =
        device->driver->measure ? device->driver->measure(device->handle, &launch, usage) : HD_OK;
    hd_drop(&variant->object);
    HD_TRY(status);
    usage->max_group_threads = usage->max_group_threads < most ? usage->max_group_threads : most;
    usage->best_group_threads = usage->best_group_threads < most ? usage->best_group_threads : most;
    if (variants->signature->declared_group[0] != 0)
        usage->max_group_threads = usage->best_group_threads =
            (uint32_t)(grid.group.x * grid.group.y * grid.group.z);
    return HD_OK;
}

hd_status hd_kernel_get_usage_sized(hd_kernel *kernel, hd_grid grid, const hd_arg *args, size_t count,
                                    hd_kernel_usage *usage, size_t usage_size) {
    HD_TRY(hd_clear_info(usage, usage_size));
    HD_TRY(hd_require(kernel, &kernel_class));
    hd_facts facts = likely_facts(&kernel->variants, (hd_dim){0});
    facts.flags &= ARGUMENT_FACTS;
    if (args || count > 0)
        HD_TRY(launch_any(&(request){NULL, kernel, &grid, args, count, &facts}));
    hd_kernel_usage own;
    HD_TRY(blame_kernel(kernel, measure(&kernel->variants, grid, &facts, &own)));
    hd_write_info(usage, usage_size, &own, sizeof own);
    return HD_OK;
}
