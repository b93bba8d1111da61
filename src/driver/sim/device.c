#include "driver/sim/device.h"

#include "base/machine.h"
#include "driver/host/memory.h"
#include "driver/host/queue.h"
#include "driver/sim/machine.h"
#include "driver/sim/written.h"
#include "format/arch.h"

#include <stdlib.h>

/* A GPU's, so that a kernel which takes a pitched view for a dense one fails here too. */
enum { PITCH_ALIGNMENT = 256 };

typedef struct simulator {
    hd_sim_settings settings;
    void *scheduler;
} simulator;

static hd_status list_devices(hd_arena *arena, hd_device_info **devices, uint32_t *count) {
    hd_device_info *info = hd_arena_alloc(arena, 1, sizeof *info);
    if (!info)
        return HD_FAIL_MEMORY("the list of devices");
    *info = (hd_device_info){
        .arch = hd_bitcode_arch,
        .unusable = hd_processor_level() < 2 ? "the processor lacks x86-64-v2" : NULL,
        .max_argument_bytes = HD_MAX_ARGUMENT_BYTES,
        .memory_bytes = hd_memory_bytes(),
        .shares_host_memory = true,
        .pitch_alignment = PITCH_ALIGNMENT,
        .has_f64 = true,
        .has_atomics64 = true,
        .has_managed_memory = true,
        .has_preemption = true,
    };
    hd_sim_settings settings;
    HD_TRY(hd_sim_read_settings(NULL, 0, &settings));
    hd_sim_describe_settings(&settings, info);
    *devices = info;
    *count = 1;
    return HD_OK;
}

static hd_status open_device(const hd_option *options, size_t option_count, hd_device_info *info,
                             void **device) {
    hd_sim_settings settings;
    HD_TRY(hd_sim_read_settings(options, option_count, &settings));
    hd_sim_describe_settings(&settings, info);
    simulator *self = malloc(sizeof *self);
    if (!self)
        return HD_FAIL_MEMORY("the device");
    self->settings = settings;
    const hd_status status = hd_host_scheduler_open(settings.is_sequential ? 1 : settings.multiprocessors,
                                                    settings.niceness, hd_sim_job_maker, &self->scheduler);
    if (status == HD_OK)
        *device = self;
    else
        free(self);
    return status;
}

static void close_device(void *device) {
    hd_host_scheduler_close(((simulator *)device)->scheduler);
    free(device);
}

static hd_status allocate(void *device, hd_memory_kind kind, uint64_t size, hd_memory *memory) {
    HD_TRY(hd_host_allocate(device, kind, size, memory));
    if (kind != HD_MEMORY_DEVICE || !((const simulator *)device)->settings.finds_unwritten)
        return HD_OK;
    const hd_status status = hd_sim_watch_memory(memory);
    if (status != HD_OK)
        hd_host_free_memory(device, memory);
    return status;
}

static void free_memory(void *device, const hd_memory *memory) {
    free(hd_sim_written_map(memory));
    hd_host_free_memory(device, memory);
}

static hd_status load(void *device, const hd_signature *signature, const hd_facts *facts,
                      const hd_image *image, void **code) {
    (void)facts;
    hd_sim_code *loaded = NULL;
    HD_TRY(hd_sim_load(&((const simulator *)device)->settings, signature, image, &loaded));
    *code = loaded;
    return HD_OK;
}

static void unload(void *device, void *code) {
    (void)device;
    hd_sim_unload(code);
}

static hd_status open_queue(void *device, void **queue) {
    return hd_host_queue_open(((simulator *)device)->scheduler, queue);
}

const hd_driver hd_sim_driver = {
    .kind = "sim",
    .list = list_devices,
    .open = open_device,
    .close = close_device,
    .free_bytes = hd_host_free_bytes,
    .allocate = allocate,
    .adopt = hd_host_adopt,
    .free_memory = free_memory,
    .load = load,
    .unload = unload,
    .open_queue = open_queue,
    .close_queue = hd_host_queue_close,
    .submit = hd_host_queue_submit,
    .poll = hd_host_queue_poll,
    .wait = hd_host_queue_wait,
    .take_fault = hd_host_queue_take_fault,
    .progress = hd_host_queue_progress,
    .elapsed = hd_host_marker_elapsed,
    .free_marker = free,
    .runs_source = true,
};
