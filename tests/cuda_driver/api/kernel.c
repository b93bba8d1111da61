// Modules, their functions, occupancy and launches.
#include "api/driver.h"
#include "ptx/ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WARP = 32, REGISTER_GRANULE = 8, WARP_GRANULE = 4, SHARED_GRANULE = 128 };

typedef struct driver_function driver_function;

typedef struct {
    ptx_module *code;
    driver_function *functions;
    int card;
} driver_module;

struct driver_function {
    driver_function *next;
    const driver_module *module;
    const ptx_kernel *kernel;
    cu_handle handle;
    int max_dynamic_shared, carveout;
};

typedef struct {
    work base;
    const driver_module *module;
    ptx_launch launch;
    _Alignas(16) unsigned char parameters[];
} launch_work;

static uint64_t limit(int attribute) {
    return (uint64_t)card_attribute(0, attribute);
}

// ---- Modules ----

typedef struct {
    unsigned count;
    const int *keys;
    void **values;
} jit_options;

static void **option_value(jit_options options, int key) {
    for (unsigned i = 0; i < options.count; i++)
        if (options.keys[i] == key)
            return &options.values[i];
    return NULL;
}

static void give_log(jit_options options, int buffer_key, int size_key, const char *text) {
    void **buffer = option_value(options, buffer_key), **size = option_value(options, size_key);
    size_t capacity = size ? (unsigned)(uintptr_t)*size : 0;
    if (buffer && *buffer && capacity) {
        snprintf(*buffer, capacity, "%s", text);
        *size = (void *)(uintptr_t)strlen(*buffer);
    }
}

static cu_result load_module(cu_handle *out, const char *text, jit_options options) {
    if (!out || !text || (options.count && (!options.keys || !options.values)))
        return ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < options.count; i++)
        if (options.keys[i] < 0 || options.keys[i] > JIT_FAST_COMPILE ||
            (options.keys[i] == JIT_OPTIMIZATION_LEVEL && (unsigned)(uintptr_t)options.values[i] > 4))
            return ERROR_INVALID_VALUE;
    ptx_device device = {current_context()->card, (unsigned)settings.sm, (unsigned)settings.version};
    ptx_module *code = NULL;
    char log[PTX_LOG_SIZE] = "";
    cu_result result = ptx_load(text, device, &code, log);
    give_log(options, JIT_INFO_LOG_BUFFER, JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    give_log(options, JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log);
    if (result)
        return result;
    driver_module *module = must_allocate(sizeof *module);
    *module = (driver_module){.code = code, .card = device.card};
    *out = handle_create(HANDLE_MODULE, module->card, module);
    return SUCCESS;
}

cu_result cuModuleLoadData(cu_handle *module, const void *image) {
    return CALL(NEEDS_CONTEXT, load_module(module, image, (jit_options){0}));
}

cu_result cuModuleLoadDataEx(cu_handle *module, const void *image, unsigned count, const int *options,
                             void **values) {
    return CALL(NEEDS_CONTEXT, load_module(module, image, (jit_options){count, options, values}));
}

// These two return NULL for a handle of another context too.
static driver_module *module_of(cu_handle handle) {
    driver_module *module = handle_object(handle, HANDLE_MODULE);
    return module && module->card == current_context()->card ? module : NULL;
}

static driver_function *function_of(cu_handle handle) {
    driver_function *function = handle_object(handle, HANDLE_FUNCTION);
    return function && function->module->card == current_context()->card ? function : NULL;
}

static cu_result unload_module(cu_handle handle) {
    driver_module *module = module_of(handle);
    if (!module)
        return ERROR_INVALID_HANDLE;
    queue_require_unused(module, NULL);
    while (module->functions) {
        driver_function *function = module->functions;
        module->functions = function->next;
        handle_destroy(function->handle);
        free(function);
    }
    handle_destroy(handle);
    ptx_unload(module->code);
    free(module);
    return SUCCESS;
}

cu_result cuModuleUnload(cu_handle module) {
    return CALL(NEEDS_CONTEXT | ALWAYS_ACTS, unload_module(module));
}

static cu_result give_function(cu_handle *out, driver_module *module, const char *name) {
    if (!module)
        return ERROR_INVALID_HANDLE;
    if (!out || !name)
        return ERROR_INVALID_VALUE;
    const ptx_kernel *kernel = ptx_find_kernel(module->code, name);
    if (!kernel)
        return ERROR_NOT_FOUND;
    driver_function *function = module->functions;
    while (function && function->kernel != kernel)
        function = function->next;
    if (!function) {
        function = must_allocate(sizeof *function);
        *function = (driver_function){
            .next = module->functions,
            .module = module,
            .kernel = kernel,
            .handle = handle_create(HANDLE_FUNCTION, module->card, function),
            .max_dynamic_shared = (int)(limit(ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK) - kernel->shared_bytes),
            .carveout = -1,
        };
        module->functions = function;
    }
    *out = function->handle;
    return SUCCESS;
}

cu_result cuModuleGetFunction(cu_handle *function, cu_handle module, const char *name) {
    return CALL(NEEDS_CONTEXT, give_function(function, module_of(module), name));
}

static cu_result give_global(cu_address *address, size_t *size, const driver_module *module,
                             const char *name) {
    uint64_t found_address, found_size;
    if (!module)
        return ERROR_INVALID_HANDLE;
    if (!name || (!address && !size))
        return ERROR_INVALID_VALUE;
    if (!ptx_find_global(module->code, name, &found_address, &found_size))
        return ERROR_NOT_FOUND;
    if (address)
        *address = found_address;
    if (size)
        *size = found_size;
    return SUCCESS;
}

cu_result cuModuleGetGlobal_v2(cu_address *address, size_t *size, cu_handle module, const char *name) {
    return CALL(NEEDS_CONTEXT, give_global(address, size, module_of(module), name));
}

// ---- Attributes and occupancy ----

#define CALL_ON_FUNCTION(function, action)                                                                   \
    CALL(NEEDS_CONTEXT, function_of(function) ? (action) : ERROR_INVALID_HANDLE)

// Nothing allocates registers here, so the count is a setting, lowered as a compiler would to fit a
// directive.
static uint64_t registers_of(const ptx_kernel *kernel) {
    uint64_t registers =
        kernel->max_registers ? smaller(settings.registers, kernel->max_registers) : settings.registers;
    if (!kernel->max_threads)
        return registers;
    uint64_t threads = round_up(smaller(kernel->max_threads, limit(ATTRIBUTE_MAX_THREADS_PER_BLOCK)),
                                (uint64_t)WARP * WARP_GRANULE);
    return smaller(registers,
                   limit(ATTRIBUTE_MAX_REGISTERS_PER_BLOCK) / threads / REGISTER_GRANULE * REGISTER_GRANULE);
}

static uint64_t warps_that_registers_allow(const ptx_kernel *kernel) {
    uint64_t per_warp = round_up(registers_of(kernel), REGISTER_GRANULE) * WARP;
    return limit(ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR) / per_warp / WARP_GRANULE * WARP_GRANULE;
}

static uint64_t largest_block(const ptx_kernel *kernel) {
    uint64_t threads =
        smaller(limit(ATTRIBUTE_MAX_THREADS_PER_BLOCK), warps_that_registers_allow(kernel) * WARP);
    return kernel->max_threads ? smaller(threads, kernel->max_threads) : threads;
}

static cu_result give_function_attribute(int *out, int attribute, const driver_function *function) {
    const ptx_kernel *kernel = function->kernel;
    const int values[] = {
        [FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = (int)largest_block(kernel),
        [FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)kernel->shared_bytes,
        [FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = (int)kernel->const_bytes,
        [FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)kernel->local_bytes,
        [FUNC_ATTRIBUTE_NUM_REGS] = (int)registers_of(kernel),
        [FUNC_ATTRIBUTE_PTX_VERSION] = (int)kernel->target,
        [FUNC_ATTRIBUTE_BINARY_VERSION] = (int)settings.sm,
        [FUNC_ATTRIBUTE_CACHE_MODE_CA] = 0,
        [FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = function->max_dynamic_shared,
        [FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = function->carveout,
    };
    return (size_t)attribute < COUNT_OF(values) ? GIVE(out, values[attribute]) : ERROR_INVALID_VALUE;
}

cu_result cuFuncGetAttribute(int *value, int attribute, cu_handle function) {
    return CALL_ON_FUNCTION(function, give_function_attribute(value, attribute, function_of(function)));
}

static cu_result set_function_attribute(driver_function *function, int attribute, int value) {
    if (attribute == FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0 &&
        (uint64_t)value + function->kernel->shared_bytes <=
            limit(ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN))
        function->max_dynamic_shared = value;
    else if (attribute == FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT && value >= -1 && value <= 100)
        function->carveout = value;
    else
        return ERROR_INVALID_VALUE;
    return SUCCESS;
}

cu_result cuFuncSetAttribute(cu_handle function, int attribute, int value) {
    return CALL_ON_FUNCTION(function, set_function_attribute(function_of(function), attribute, value));
}

cu_result cuFuncSetCacheConfig(cu_handle function, int preference) {
    bool is_valid = preference >= 0 && preference <= FUNC_CACHE_PREFER_EQUAL;
    return CALL_ON_FUNCTION(function, is_valid ? SUCCESS : ERROR_INVALID_VALUE);
}

static uint64_t resident_blocks(const driver_function *function, uint64_t threads, size_t dynamic_shared) {
    const ptx_kernel *kernel = function->kernel;
    if (threads > largest_block(kernel) || dynamic_shared > (size_t)function->max_dynamic_shared)
        return 0;
    uint64_t warps =
        smaller(limit(ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / WARP, warps_that_registers_allow(kernel));
    uint64_t blocks =
        smaller(limit(ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR), warps / (round_up(threads, WARP) / WARP));
    uint64_t shared =
        round_up(kernel->shared_bytes + dynamic_shared + limit(ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK),
                 SHARED_GRANULE);
    return shared ? smaller(blocks, limit(ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) / shared) : blocks;
}

cu_result cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, cu_handle function, int threads,
                                                      size_t shared) {
    return CALL_ON_FUNCTION(
        function, threads > 0
                      ? GIVE(blocks, (int)resident_blocks(function_of(function), (uint64_t)threads, shared))
                      : ERROR_INVALID_VALUE);
}

static cu_result suggest_block(int *blocks, int *threads, const driver_function *function,
                               size_t (*shared_for)(int), size_t shared, int thread_limit) {
    if (!blocks || !threads || thread_limit < 0)
        return ERROR_INVALID_VALUE;
    uint64_t size =
        smaller(largest_block(function->kernel), thread_limit ? (uint64_t)thread_limit : UINT64_MAX);
    uint64_t most_threads = 0;
    *blocks = *threads = 0;
    for (; size; size = (size - 1) / WARP * WARP) {
        uint64_t resident = resident_blocks(function, size, shared_for ? shared_for((int)size) : shared);
        if (resident * size > most_threads) {
            most_threads = resident * size;
            *threads = (int)size;
            *blocks = (int)(resident * limit(ATTRIBUTE_MULTIPROCESSOR_COUNT));
        }
    }
    return SUCCESS;
}

cu_result cuOccupancyMaxPotentialBlockSize(int *blocks, int *threads, cu_handle function,
                                           size_t (*shared_for)(int threads), size_t shared,
                                           int thread_limit) {
    return CALL_ON_FUNCTION(
        function, suggest_block(blocks, threads, function_of(function), shared_for, shared, thread_limit));
}

// ---- Launches ----

// A full buffer loses its oldest text.
static void buffer_output(int card, const char *text, size_t size) {
    driver_context *context = &contexts[card];
    context->output =
        must_reserve(context->output, &context->output_capacity, context->output_size + size, 1);
    memcpy(context->output + context->output_size, text, size);
    context->output_size += size;
    size_t capacity = context->limits[LIMIT_PRINTF_FIFO_SIZE];
    if (context->output_size > capacity) {
        memmove(context->output, context->output + context->output_size - capacity / 2, capacity / 2);
        context->output_size = capacity / 2;
    }
}

static cu_result run_launch(work *self) {
    return ptx_run(&((launch_work *)self)->launch);
}

static bool launch_uses(const work *self, const void *object, const region *memory) {
    const launch_work *item = (const launch_work *)self;
    for (size_t at = 0; memory && at + sizeof(uint64_t) <= item->launch.kernel->parameter_bytes;
         at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, item->parameters + at, sizeof word);
        if (region_holds(memory, word, 1))
            return true;
    }
    return object == item->module;
}

static cu_result check_shape(const driver_function *function, const ptx_launch *launch) {
    const ptx_kernel *kernel = function->kernel;
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t grid = launch->grid[axis], block = launch->block[axis],
                 required = kernel->required_block[axis];
        if (!grid || grid > limit(ATTRIBUTE_MAX_GRID_DIM_X + axis) || !block ||
            block > limit(ATTRIBUTE_MAX_BLOCK_DIM_X + axis) || (required && block != required))
            return ERROR_INVALID_VALUE;
        threads *= block;
    }
    if (threads > limit(ATTRIBUTE_MAX_THREADS_PER_BLOCK) ||
        (kernel->max_threads && threads > kernel->max_threads) ||
        launch->dynamic_shared_bytes > (uint32_t)function->max_dynamic_shared)
        return ERROR_INVALID_VALUE;
    return threads > largest_block(kernel) ? ERROR_LAUNCH_OUT_OF_RESOURCES : SUCCESS;
}

static cu_result copy_packed_parameters(unsigned char *out, size_t expected, void **extra) {
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; (uintptr_t)extra[0] != LAUNCH_PARAM_END_AS_INT; extra += 2) {
        if ((uintptr_t)extra[0] == LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            size = extra[1];
        else
            return ERROR_INVALID_VALUE;
    }
    size_t given = buffer && size ? *size : 0;
    if (given != expected)
        return given < expected ? ERROR_INVALID_VALUE : ERROR_LAUNCH_OUT_OF_RESOURCES;
    if (given)
        memcpy(out, buffer, given);
    return SUCCESS;
}

static cu_result copy_parameters(unsigned char *out, const ptx_kernel *kernel, void **parameters,
                                 void **extra) {
    if (extra)
        return parameters ? ERROR_INVALID_VALUE : copy_packed_parameters(out, kernel->parameter_bytes, extra);
    for (size_t i = 0; i < kernel->parameter_count; i++) {
        if (!parameters || !parameters[i])
            return ERROR_INVALID_VALUE;
        memcpy(out + kernel->parameters[i].offset, parameters[i], kernel->parameters[i].size);
    }
    return SUCCESS;
}

static cu_result queue_launch(const driver_function *function, ptx_launch launch, driver_stream *stream,
                              void **parameters, void **extra) {
    driver_context *context = current_context();
    if (stream->card != context->card)
        return ERROR_INVALID_HANDLE;
    launch_work *item = must_allocate(sizeof *item + function->kernel->parameter_bytes);
    cu_result result = check_shape(function, &launch);
    if (result || (result = copy_parameters(item->parameters, function->kernel, parameters, extra))) {
        free(item);
        return result;
    }
    launch.kernel = function->kernel;
    launch.parameters = item->parameters;
    launch.card = context->card;
    launch.peers = context->peers;
    launch.watchdog = settings.watchdog;
    launch.print = buffer_output;
    item->base = (work){.run = run_launch, .uses = launch_uses};
    item->module = function->module;
    item->launch = launch;
    context->has_printed |= function->kernel->prints;
    queue_submit(stream, &item->base);
    return SUCCESS;
}

cu_result cuLaunchKernel(cu_handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                         cu_handle stream, void **parameters, void **extra) {
    ptx_launch launch = {.grid = {grid_x, grid_y, grid_z},
                         .block = {block_x, block_y, block_z},
                         .dynamic_shared_bytes = shared};
    return CALL_ON_FUNCTION(
        function, queue_launch(function_of(function), launch, stream_of(stream), parameters, extra));
}
