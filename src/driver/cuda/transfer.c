#include "driver/cuda/transfer.h"

#include "driver/cuda/mover.h"
#include "driver/engines.h"

#include <string.h>

static const hd_cuda_device *owner_of(hd_region region) {
    return region.memory ? region.memory->device : NULL;
}

static bool is_in_reach(const hd_cuda_device *device, hd_region region) {
    return region.memory && owner_of(region)->context == device->context;
}

static bool is_kind(hd_region region, hd_memory_kind kind) {
    return region.memory && region.memory->kind == kind;
}

/* Where a kernel finds what a plan has at `place`. */
static cu_address kernel_address(hd_region region, const uint8_t *place) {
    return (uintptr_t)place - region.memory->address + region.memory->device_address;
}

static bool suits_engines(const hd_cuda_device *device, const hd_copy_axis *axes) {
    return hd_suits_engines(axes, device->info.max_pitch_bytes);
}

bool hd_cuda_can_copy(void *device, const hd_transfer *transfer) {
    if (is_in_reach(device, transfer->to) && is_in_reach(device, transfer->from))
        return true;
    hd_copy_plan plan;
    hd_plan_copy(&plan, transfer, false);
    return suits_engines(device, plan.axes);
}

/* ---- Copies ---- */

/* Without direct access the driver copies through the host, so a refusal costs only time. */
static void try_direct_access(hd_cuda_device *device, const hd_cuda_device *peer) {
    const uint64_t bit = (uint64_t)1 << peer->info.index % 64;
    int is_possible = 0;
    if (!(atomic_fetch_or(&device->tried_peers, bit) & bit) &&
        hd_cuda_note(device, hd_cu.cuDeviceCanAccessPeer(&is_possible, device->card, peer->card)) &&
        is_possible)
        hd_cuda_note(device, hd_cu.cuCtxEnablePeerAccess(peer->context, 0));
}

typedef struct plane {
    cu_address to, from;
    size_t width, rows, to_pitch, from_pitch;
    cu_context to_context, from_context; /* NULL unless it goes from one card's memory to another's */
} plane;

static hd_status copy_between_cards(hd_cuda_device *device, cu_stream stream, const plane *part) {
    if (part->rows == 1)
        return CU_CALL(device, cuMemcpyPeerAsync, part->to, part->to_context, part->from, part->from_context,
                       part->width, stream);
    const cu_peer_copy copy = {.from = {.memory_type = CU_MEMORYTYPE_DEVICE,
                                        .address = part->from,
                                        .context = part->from_context,
                                        .pitch = part->from_pitch,
                                        .height = part->rows},
                               .to = {.memory_type = CU_MEMORYTYPE_DEVICE,
                                      .address = part->to,
                                      .context = part->to_context,
                                      .pitch = part->to_pitch,
                                      .height = part->rows},
                               .width = part->width,
                               .height = part->rows,
                               .depth = 1};
    return CU_CALL(device, cuMemcpy3DPeerAsync, &copy, stream);
}

static hd_status copy_plane(hd_cuda_device *device, cu_stream stream, const plane *part) {
    if (part->to_context)
        return copy_between_cards(device, stream, part);
    if (part->rows == 1)
        return CU_CALL(device, cuMemcpyAsync, part->to, part->from, part->width, stream);
    const cu_copy_2d copy = {
        .from = {.memory_type = CU_MEMORYTYPE_UNIFIED, .address = part->from, .pitch = part->from_pitch},
        .to = {.memory_type = CU_MEMORYTYPE_UNIFIED, .address = part->to, .pitch = part->to_pitch},
        .width = part->width,
        .height = part->rows};
    return CU_CALL(device, cuMemcpy2DAsync, &copy, stream);
}

static hd_status copy_by_engines(hd_cuda_device *device, cu_stream stream, const hd_transfer *transfer,
                                 const hd_copy_plan *plan) {
    const hd_copy_axis *axes = plan->axes;
    const hd_region to = transfer->to, from = transfer->from;
    plane part = {.width = (size_t)axes[0].size,
                  .rows = (size_t)axes[1].size,
                  .to_pitch = (size_t)axes[1].to_stride,
                  .from_pitch = (size_t)axes[1].from_stride};
    if (is_kind(to, HD_MEMORY_DEVICE) && is_kind(from, HD_MEMORY_DEVICE) &&
        owner_of(to)->context != owner_of(from)->context) {
        part.to_context = owner_of(to)->context;
        part.from_context = owner_of(from)->context;
        try_direct_access(device, owner_of(is_in_reach(device, to) ? from : to));
    }
    for (int64_t z = 0; z < axes[3].size; z++) {
        for (int64_t y = 0; y < axes[2].size; y++) {
            part.to = (uintptr_t)plan->to + (uint64_t)(y * axes[2].to_stride + z * axes[3].to_stride);
            part.from = (uintptr_t)plan->from + (uint64_t)(y * axes[2].from_stride + z * axes[3].from_stride);
            HD_TRY(copy_plane(device, stream, &part));
        }
    }
    return HD_OK;
}

hd_status hd_cuda_copy(hd_cuda_device *device, cu_stream stream, const hd_transfer *transfer) {
    const hd_region to = transfer->to, from = transfer->from;
    hd_copy_plan plan;
    hd_plan_copy(&plan, transfer, false);
    /* Within a card, the driver may refuse a pitch that it did not choose itself. */
    const bool crosses_bus = is_kind(to, HD_MEMORY_PAGE_LOCKED) != is_kind(from, HD_MEMORY_PAGE_LOCKED);
    if (!is_in_reach(device, to) || !is_in_reach(device, from) || hd_is_one_run(plan.axes) ||
        (crosses_bus && suits_engines(device, plan.axes)))
        return copy_by_engines(device, stream, transfer, &plan);
    return hd_cuda_move(device, stream, plan.axes, kernel_address(to, plan.to),
                        kernel_address(from, plan.from));
}

/* ---- Fills ---- */

hd_status hd_cuda_fill(hd_cuda_device *device, cu_stream stream, const hd_transfer *transfer) {
    /* Planned as a copy, the element keeps axis 0 to itself. */
    hd_copy_plan plan;
    hd_plan_copy(&plan, transfer, false);
    const hd_copy_axis *axes = plan.axes;
    const cu_address to = kernel_address(transfer->to, plan.to);
    const size_t word = is_kind(transfer->to, HD_MEMORY_PAGE_LOCKED) ? 0 : hd_repeated_word(&plan, to, 4);
    if (word == 0)
        return hd_cuda_spread(device, stream, axes, to, plan.from);
    uint32_t value = 0;
    memcpy(&value, plan.from, word);
    const size_t count = (size_t)(axes[0].size * axes[1].size) / word;
    if (word == 4)
        return CU_CALL(device, cuMemsetD32Async, to, value, count, stream);
    if (word == 2)
        return CU_CALL(device, cuMemsetD16Async, to, (unsigned short)value, count, stream);
    return CU_CALL(device, cuMemsetD8Async, to, (unsigned char)value, count, stream);
}
