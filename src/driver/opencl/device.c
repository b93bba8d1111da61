#include "driver/opencl/device.h"

#include "base/environment.h"
#include "base/files.h"
#include "driver/interop.h"
#include "driver/opencl/code.h"
#include "driver/opencl/launch.h"
#include "driver/opencl/memory.h"
#include "driver/opencl/queue.h"
#include "driver/opencl/transfer.h"

/* Asking the loader starts every runtime, and one for the processor takes tens of milliseconds and megabytes.
 * A GPU's runtime needs one of these device files, unless it is an unusual one that the user points to. */
static bool may_have_gpu(void) {
    static const char *const files[] = {"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg"};
    static const char *const variables[] = {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (hd_stat_file(files[i], &(hd_file_status){0}) == 0)
            return true;
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (hd_environment_variable(variables[i]))
            return true;
    return false;
}

static cl_device_id device_handle(void *device) {
    return ((hd_opencl_device *)device)->traits.id;
}

static cl_context context_handle(void *device) {
    return ((hd_opencl_device *)device)->context;
}

static const hd_opencl_interop interop = {
    .device_handle = device_handle,
    .context_handle = context_handle,
    .queue_handle = hd_opencl_queue_handle,
    .buffer_handle = hd_opencl_buffer_of,
    .adopt_queue = hd_opencl_queue_adopt,
};

const hd_driver hd_opencl_driver = {
    .kind = "opencl",
    .list = hd_opencl_list,
    .open = hd_opencl_open,
    .close = hd_opencl_close,
    .free_bytes = hd_opencl_free_bytes,
    .allocate = hd_opencl_allocate,
    .adopt = hd_opencl_adopt,
    .free_memory = hd_opencl_free_memory,
    .load = hd_opencl_load,
    .unload = hd_opencl_unload,
    .open_queue = hd_opencl_queue_open,
    .close_queue = hd_opencl_queue_close,
    .submit = hd_opencl_queue_submit,
    .poll = hd_opencl_queue_poll,
    .wait = hd_opencl_queue_wait,
    .take_fault = hd_opencl_queue_take_fault,
    .elapsed = hd_opencl_marker_elapsed,
    .free_marker = hd_opencl_marker_free,
    .may_have_gpu = may_have_gpu,
    .check = hd_opencl_check,
    .can_copy = hd_opencl_can_copy,
    .measure = hd_opencl_measure,
    .refresh = hd_opencl_queue_refresh,
    .await_marker = hd_opencl_marker_await,
    .opencl = &interop,
    .checks_needs = true,
};
