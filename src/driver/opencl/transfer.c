#include "driver/opencl/transfer.h"

#include "driver/opencl/memory.h"
#include "driver/opencl/mover.h"

enum { WIDEST_PATTERN = 16 };

/* Where one side of a plan starts: at an offset into a buffer, or without one, at a host address. */
typedef struct side {
    cl_mem buffer;
    uint64_t at;
} side;

static side side_of(const hd_opencl_device *device, hd_region region, const uint8_t *start) {
    side found = {.at = (uintptr_t)start};
    if (hd_opencl_reaches(device, region.memory) &&
        hd_opencl_buffer_of(region.memory, &found.buffer) == HD_OK)
        found.at += region.memory->device_address - region.memory->address;
    return found;
}

/* The bytes that one side touches: how many lie before its start, and how many in all. */
typedef struct reach {
    uint64_t before, size;
} reach;

static reach reach_of(const hd_copy_axis *axes, bool is_destination) {
    reach found = {.size = 1};
    for (int i = 0; i < HD_COPY_AXES; i++) {
        const int64_t distance =
            (axes[i].size - 1) * (is_destination ? axes[i].to_stride : axes[i].from_stride);
        found.before += distance < 0 ? (uint64_t)-distance : 0;
        found.size += (uint64_t)labs(distance);
    }
    return found;
}

/* ---- Copies ---- */

bool hd_opencl_can_copy(void *device, const hd_transfer *transfer) {
    const hd_opencl_device *self = device;
    const bool is_upload = hd_opencl_reaches(self, transfer->to.memory),
               is_download = hd_opencl_reaches(self, transfer->from.memory);
    if (is_upload == is_download)
        return is_upload;
    const hd_memory *far = is_upload ? transfer->from.memory : transfer->to.memory;
    if (far && far->kind == HD_MEMORY_DEVICE)
        return false;
    hd_copy_plan plan;
    hd_plan_copy(&plan, transfer, false);
    return hd_suits_engines(plan.axes, self->info.max_pitch_bytes) ||
           hd_opencl_can_cover(self, reach_of(plan.axes, is_download).size);
}

static hd_status copy_run(cl_command_queue queue, side to, side from, size_t bytes) {
    if (!from.buffer)
        return HD_CL_CALL(clEnqueueWriteBuffer, queue, to.buffer, CL_FALSE, to.at, bytes,
                          (void *)(uintptr_t)from.at, 0, NULL, NULL);
    if (!to.buffer)
        return HD_CL_CALL(clEnqueueReadBuffer, queue, from.buffer, CL_FALSE, from.at, bytes,
                          (void *)(uintptr_t)to.at, 0, NULL, NULL);
    return HD_CL_CALL(clEnqueueCopyBuffer, queue, from.buffer, to.buffer, from.at, to.at, bytes, 0, NULL,
                      NULL);
}

/* One side is the host's. */
static hd_status copy_plane(cl_command_queue queue, side to, side from, const hd_copy_axis *axes) {
    const size_t to_pitch = (size_t)axes[1].to_stride, from_pitch = (size_t)axes[1].from_stride;
    const size_t region[] = {(size_t)axes[0].size, (size_t)axes[1].size, 1}, start[3] = {0};
    if (to.buffer)
        return HD_CL_CALL(clEnqueueWriteBufferRect, queue, to.buffer, CL_FALSE,
                          (size_t[]){to.at % to_pitch, to.at / to_pitch, 0}, start, region, to_pitch, 0,
                          from_pitch, 0, (void *)(uintptr_t)from.at, 0, NULL, NULL);
    return HD_CL_CALL(clEnqueueReadBufferRect, queue, from.buffer, CL_FALSE,
                      (size_t[]){from.at % from_pitch, from.at / from_pitch, 0}, start, region, from_pitch, 0,
                      to_pitch, 0, (void *)(uintptr_t)to.at, 0, NULL, NULL);
}

static hd_status copy_planes(cl_command_queue queue, side to, side from, const hd_copy_axis *axes) {
    for (int64_t z = 0; z < axes[3].size; z++) {
        for (int64_t y = 0; y < axes[2].size; y++) {
            const side to_plane = {to.buffer,
                                   to.at + (uint64_t)(y * axes[2].to_stride + z * axes[3].to_stride)};
            const side from_plane = {from.buffer,
                                     from.at + (uint64_t)(y * axes[2].from_stride + z * axes[3].from_stride)};
            HD_TRY(copy_plane(queue, to_plane, from_plane, axes));
        }
    }
    return HD_OK;
}

static hd_status move(hd_opencl_device *device, cl_command_queue queue, side to, side from,
                      const hd_copy_axis *axes) {
    const hd_word_walk walk = hd_plan_words(axes, axes[0].size, to.at, from.at);
    return hd_opencl_move(device, queue, to.buffer, from.buffer, &walk);
}

/* The host's side becomes a buffer, which OpenCL keeps for as long as the kernel needs it. */
static hd_status move_in_place(hd_opencl_device *device, cl_command_queue queue, side to, side from,
                               const hd_copy_axis *axes) {
    side *host = to.buffer ? &from : &to;
    const reach touched = reach_of(axes, host == &to);
    HD_TRY(hd_opencl_cover(device, host->at - touched.before, touched.size, &host->buffer, &host->at));
    host->at += touched.before;
    const hd_status status = move(device, queue, to, from, axes);
    hd_cl.clReleaseMemObject(host->buffer);
    return status;
}

hd_status hd_opencl_copy(hd_opencl_device *device, cl_command_queue queue, const hd_transfer *transfer) {
    hd_copy_plan plan;
    hd_plan_copy(&plan, transfer, false);
    const side to = side_of(device, transfer->to, plan.to), from = side_of(device, transfer->from, plan.from);
    if (hd_is_one_run(plan.axes))
        return copy_run(queue, to, from, (size_t)plan.axes[0].size);
    if (to.buffer && from.buffer)
        return move(device, queue, to, from, plan.axes);
    if (hd_suits_engines(plan.axes, device->info.max_pitch_bytes))
        return copy_planes(queue, to, from, plan.axes);
    return move_in_place(device, queue, to, from, plan.axes);
}

/* ---- Fills ---- */

static hd_status fill_on_host(cl_command_queue queue, const hd_transfer *transfer) {
    HD_TRY(HD_CL_CALL(clFinish, queue));
    hd_copy_plan plan;
    hd_plan_copy(&plan, transfer, true);
    hd_run_copy(&plan, 0, plan.tiles);
    return HD_OK;
}

hd_status hd_opencl_fill(hd_opencl_device *device, cl_command_queue queue, const hd_transfer *transfer) {
    hd_copy_plan plan;
    hd_plan_copy(&plan, transfer, false);
    const side to = side_of(device, transfer->to, plan.to);
    if (!to.buffer)
        return fill_on_host(queue, transfer);
    const size_t word = hd_repeated_word(&plan, to.at, WIDEST_PATTERN);
    if (word != 0)
        return HD_CL_CALL(clEnqueueFillBuffer, queue, to.buffer, plan.from, word, to.at,
                          (size_t)(plan.axes[0].size * plan.axes[1].size), 0, NULL, NULL);
    side element = {0};
    HD_TRY(hd_opencl_create_buffer(device, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, transfer->element_bytes,
                                   plan.from, &element.buffer));
    const hd_status status = move(device, queue, to, element, plan.axes);
    hd_cl.clReleaseMemObject(element.buffer);
    return status;
}
