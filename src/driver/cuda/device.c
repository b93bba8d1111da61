#include "driver/cuda/device.h"

#include "driver/cuda/cards.h"
#include "driver/cuda/code.h"
#include "driver/cuda/launch.h"
#include "driver/cuda/memory.h"
#include "driver/cuda/mover.h"
#include "driver/cuda/queue.h"
#include "driver/cuda/transfer.h"

static void close_device(void *device) {
    const bool is_bound = hd_cuda_enter_quietly(device);
    hd_cuda_free_fault_pages(device, is_bound);
    if (is_bound) {
        hd_cuda_unload_mover(device);
        hd_cuda_leave(device, HD_OK);
    }
    hd_cuda_close_context(device);
}

static struct CUctx_st *context_handle(void *device) {
    return ((hd_cuda_device *)device)->context;
}

static const hd_cuda_interop interop = {
    .context_handle = context_handle,
    .stream_handle = hd_cuda_queue_handle,
    .open_queue = hd_cuda_queue_open_native,
    .map_external = hd_cuda_map_external,
    .get_cache_preference = hd_cuda_get_cache,
    .set_cache_preference = hd_cuda_set_cache,
    .get_bank_bytes = hd_cuda_get_bank_bytes,
    .set_bank_bytes = hd_cuda_set_bank_bytes,
};

const hd_driver hd_cuda_driver = {
    .kind = "cuda",
    .list = hd_cuda_list,
    .open = hd_cuda_open_context,
    .close = close_device,
    .free_bytes = hd_cuda_free_bytes,
    .allocate = hd_cuda_allocate,
    .adopt = hd_cuda_adopt,
    .free_memory = hd_cuda_free_memory,
    .load = hd_cuda_load,
    .unload = hd_cuda_unload,
    .open_queue = hd_cuda_queue_open,
    .close_queue = hd_cuda_queue_close,
    .submit = hd_cuda_queue_submit,
    .poll = hd_cuda_queue_poll,
    .wait = hd_cuda_queue_wait,
    .take_fault = hd_cuda_queue_take_fault,
    .elapsed = hd_cuda_marker_elapsed,
    .free_marker = hd_cuda_marker_free,
    .check = hd_cuda_check,
    .classify = hd_cuda_classify,
    .can_copy = hd_cuda_can_copy,
    .measure = hd_cuda_measure,
    .refresh = hd_cuda_queue_refresh,
    .await_marker = hd_cuda_marker_await,
    .cuda = &interop,
};
