#include "runtime/buffer.h"

#include "runtime/abi.h"
#include "runtime/stream.h"
#include "runtime/view.h"

/* Work that is complete holds the buffer until someone looks. */
static void abandon_buffer(hd_object *object) {
    hd_buffer *buffer = (hd_buffer *)object;
    buffer->is_lingering = atomic_load(&object->holds) > 1;
    if (buffer->is_lingering) {
        atomic_fetch_add(&buffer->device->lingering, 1);
        hd_sweep_streams(buffer->device);
    }
}

static void destroy_buffer(hd_object *object) {
    const hd_buffer *buffer = (hd_buffer *)object;
    if (buffer->is_lingering)
        atomic_fetch_sub(&buffer->device->lingering, 1);
    if (buffer->has_memory)
        buffer->device->driver->free_memory(buffer->device->handle, &buffer->memory);
    if (buffer->release)
        buffer->release(buffer->user_data);
}

const hd_class hd_buffer_class = {.name = "buffer", .abandon = abandon_buffer, .destroy = destroy_buffer};

static hd_status refuse(hd_flaw_kind kind, hd_dim details) {
    hd_explain_flaw((hd_flaw){.kind = (uint8_t)kind, .details = details});
    return HD_ERR_ARGUMENT;
}

/* Starts a dense view, with no buffer yet. */
static hd_status begin_view(hd_type type, hd_dim size, hd_view *view) {
    HD_TRY(hd_require_type(type));
    *view = (hd_view){.type = type, .size = size};
    return hd_dense_strides(size, type.size, &view->stride) ? HD_OK : refuse(HD_FLAW_SIZE, size);
}

static hd_buffer *create_buffer(hd_device *device) {
    hd_buffer *buffer = hd_object_create(&hd_buffer_class, sizeof *buffer, &device->object);
    if (buffer)
        buffer->device = device;
    return buffer;
}

hd_status hd_alloc(hd_device *device, hd_type type, hd_dim size, hd_view *view) {
    HD_CLEAR_RESULT(view, (hd_view){0});
    HD_TRY(hd_require(device, &hd_device_class));
    hd_view whole;
    HD_TRY(begin_view(type, size, &whole));
    const int64_t bytes = hd_element_count(&whole) * type.size;
    hd_sweep_streams(device);
    whole.buffer = create_buffer(device);
    if (!whole.buffer)
        return HD_ERR_MEMORY;
    const hd_status status = device->driver->allocate(device->handle, (uint64_t)bytes, &whole.buffer->memory);
    whole.buffer->has_memory = status == HD_OK;
    if (hd_keep_if_ok(whole.buffer, status))
        *view = whole;
    return status;
}

static hd_status adopt(const hd_import_desc *desc, hd_extent extent, const hd_view *whole) {
    hd_buffer *buffer = whole->buffer;
    const hd_device *device = buffer->device;
    HD_TRY(device->driver->adopt(device->handle, desc->memory, desc->pointer, extent.begin,
                                 (uint64_t)(extent.end - extent.begin), &buffer->memory));
    buffer->has_memory = true;
    HD_TRY(hd_view_check(*whole));
    buffer->is_read_only = desc->read_only != 0;
    buffer->release = desc->release;
    buffer->user_data = desc->user_data;
    return HD_OK;
}

hd_status hd_import_sized(hd_device *device, const hd_import_desc *desc, size_t desc_size, hd_view *view) {
    HD_CLEAR_RESULT(view, (hd_view){0});
    HD_TRY(hd_require(device, &hd_device_class));
    hd_import_desc own;
    hd_view whole;
    hd_extent extent;
    HD_TRY(hd_read_desc(&own, sizeof own, desc, desc_size));
    if ((unsigned)own.memory > HD_MEMORY_DEVICE)
        return HD_FAIL(HD_ERR_ARGUMENT, "memory is %d, which is no hd_memory_kind", (int)own.memory);
    HD_TRY(begin_view(own.type, own.size, &whole));
    if (!own.pointer && !hd_dim_has_zero(own.size))
        return HD_FAIL(HD_ERR_ARGUMENT, "the pointer to the memory is NULL");
    if (!hd_dim_is_zero(own.stride))
        whole.stride = own.stride;
    if (!hd_measure(own.offset, whole.size, whole.stride, whole.type.size, &extent))
        return refuse(HD_FLAW_STRIDE, whole.stride);
    whole.offset = own.offset - extent.begin;

    whole.buffer = create_buffer(device);
    if (!whole.buffer)
        return HD_ERR_MEMORY;
    const hd_status status = adopt(&own, extent, &whole);
    if (hd_keep_if_ok(whole.buffer, status))
        *view = whole;
    return status;
}

hd_status hd_wrap(hd_device *device, void *pointer, hd_type type, hd_dim size, hd_view *view) {
    return hd_import(device, &(hd_import_desc){.pointer = pointer, .type = type, .size = size}, view);
}

hd_device *hd_buffer_device(hd_buffer *buffer) {
    return hd_is_a(buffer, &hd_buffer_class) ? buffer->device : NULL;
}
