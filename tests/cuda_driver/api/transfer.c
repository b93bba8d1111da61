// Copies and fills. Each is a box of rows, checked when it is queued and moved as late as the API allows.
#include "api/driver.h"

#include <string.h>

typedef struct {
    size_t width, height, depth;
} extent;

typedef struct {
    uint64_t address, pitch, slice;
    int memory_type;
    const driver_context *context; // of a peer copy
    // Found by resolve:
    const region *memory; // NULL for pageable memory
    unsigned char *bytes;
    uint64_t span;
} side;

typedef struct {
    work base;
    side to, from;
    extent size;
    uint32_t pattern, pattern_size;
    unsigned char staged[];
} transfer_work;

static side linear(int memory_type, uint64_t address) {
    return (side){.address = address, .memory_type = memory_type};
}

static bool is_on_host(const side *place) {
    return !place->memory || place->memory->kind == REGION_PAGE_LOCKED || place->memory->twin;
}

static cu_result resolve(side *place, extent size) {
    uint64_t rows, slices;
    if (!place->address || __builtin_mul_overflow(place->pitch, size.height - 1, &rows) ||
        __builtin_mul_overflow(place->slice, size.depth - 1, &slices) || (rows | slices | size.width) >> 56)
        return ERROR_INVALID_VALUE;
    place->span = slices + rows + size.width;
    const region *memory = place->memory = region_at(place->address);
    if (!memory) {
        if (is_device_address(place->address))
            fail_process("%s: %#lx is device memory that was freed or never allocated", call_name(),
                         place->address);
        place->bytes = (unsigned char *)(uintptr_t)place->address;
        return place->memory_type == MEMORYTYPE_DEVICE ? ERROR_INVALID_VALUE : SUCCESS;
    }
    if (!memory->bytes)
        fail_process("%s: %#lx is mapped from external memory that was destroyed", call_name(),
                     place->address);
    if (!region_holds(memory, place->address, place->span) ||
        (place->memory_type == MEMORYTYPE_HOST && is_device_address(place->address)) ||
        (place->memory_type == MEMORYTYPE_DEVICE && memory->kind == REGION_REGISTERED) ||
        (place->context && !is_on_host(place) && place->context->card != memory->card))
        return ERROR_INVALID_VALUE;
    place->bytes = memory->bytes + (place->address - memory->address);
    return SUCCESS;
}

static unsigned char *row_of(const side *place, size_t y, size_t z) {
    return place->bytes + z * place->slice + y * place->pitch;
}

static cu_result run_transfer(work *self) {
    const transfer_work *item = (transfer_work *)self;
    size_t width = item->size.width;
    for (size_t z = 0; z < item->size.depth; z++) {
        for (size_t y = 0; y < item->size.height; y++) {
            unsigned char *to = row_of(&item->to, y, z);
            if (item->pattern_size) {
                memcpy(to, &item->pattern, item->pattern_size);
                for (size_t done = item->pattern_size; done < width; done *= 2)
                    memcpy(to + done, to, smaller(done, width - done));
                continue;
            }
            const unsigned char *from = row_of(&item->from, y, z);
            if ((uintptr_t)to < (uintptr_t)from + width && (uintptr_t)from < (uintptr_t)to + width)
                fail_process("%s: the source and the destination overlap", self->origin);
            memcpy(to, from, width);
        }
    }
    return SUCCESS;
}

static bool transfer_uses(const work *self, const void *object, const region *memory) {
    const transfer_work *item = (const transfer_work *)self;
    (void)object;
    return memory && (item->to.memory == memory || item->from.memory == memory);
}

static transfer_work *new_transfer(side to, side from, extent size, size_t staged_size) {
    transfer_work *item = must_allocate(sizeof *item + staged_size);
    item->base = (work){.run = run_transfer, .uses = transfer_uses};
    item->to = to;
    item->from = from;
    item->size = size;
    return item;
}

typedef enum { ASYNC, PLAIN } copy_form;

static cu_result copy_box(side to, side from, extent size, cu_handle stream_handle, copy_form form) {
    driver_stream *stream = stream_of(stream_handle);
    if (!size.width || !size.height || !size.depth)
        return SUCCESS;
    cu_result result = resolve(&to, size);
    if (result || (result = resolve(&from, size)))
        return result;

    // A plain copy from pageable memory is done with its source on return, but need not have arrived.
    bool is_staged = form == PLAIN && !from.memory && !is_on_host(&to);
    transfer_work *item = new_transfer(to, from, size, is_staged ? size.width : 0);
    if (is_staged) {
        result = queue_wait(queue_tail(stream));
        item->from.bytes = memcpy(item->staged, from.bytes, size.width);
    }
    uint64_t serial = queue_submit(stream, &item->base);
    bool waits = form == PLAIN ? is_on_host(&to) || is_on_host(&from) || to.memory_type == MEMORYTYPE_HOST ||
                                     from.memory_type == MEMORYTYPE_HOST
                               : is_on_host(&to) && is_on_host(&from);
    return waits && !is_staged ? queue_wait(serial) : result;
}

#define HOST(pointer) linear(MEMORYTYPE_HOST, (uintptr_t)(pointer))
#define DEVICE(address) linear(MEMORYTYPE_DEVICE, address)
#define COPY(to, from, size, stream, form)                                                                   \
    CALL(NEEDS_CONTEXT, copy_box(to, from, (extent){size, 1, 1}, stream, form))

cu_result cuMemcpyAsync(cu_address to, cu_address from, size_t size, cu_handle stream) {
    return COPY(linear(MEMORYTYPE_UNIFIED, to), linear(MEMORYTYPE_UNIFIED, from), size, stream, ASYNC);
}

cu_result cuMemcpyHtoD_v2(cu_address to, const void *from, size_t size) {
    return COPY(DEVICE(to), HOST(from), size, NULL, PLAIN);
}

cu_result cuMemcpyDtoH_v2(void *to, cu_address from, size_t size) {
    return COPY(HOST(to), DEVICE(from), size, NULL, PLAIN);
}

cu_result cuMemcpyDtoD_v2(cu_address to, cu_address from, size_t size) {
    return COPY(DEVICE(to), DEVICE(from), size, NULL, PLAIN);
}

cu_result cuMemcpyHtoDAsync_v2(cu_address to, const void *from, size_t size, cu_handle stream) {
    return COPY(DEVICE(to), HOST(from), size, stream, ASYNC);
}

cu_result cuMemcpyDtoHAsync_v2(void *to, cu_address from, size_t size, cu_handle stream) {
    return COPY(HOST(to), DEVICE(from), size, stream, ASYNC);
}

cu_result cuMemcpyDtoDAsync_v2(cu_address to, cu_address from, size_t size, cu_handle stream) {
    return COPY(DEVICE(to), DEVICE(from), size, stream, ASYNC);
}

static cu_result copy_between(side to, cu_handle to_context, side from, cu_handle from_context, extent size,
                              cu_handle stream) {
    to.context = context_of(to_context);
    from.context = context_of(from_context);
    return to.context && from.context ? copy_box(to, from, size, stream, ASYNC) : ERROR_INVALID_CONTEXT;
}

cu_result cuMemcpyPeerAsync(cu_address to, cu_handle to_context, cu_address from, cu_handle from_context,
                            size_t size, cu_handle stream) {
    return CALL(NEEDS_CONTEXT, copy_between(DEVICE(to), to_context, DEVICE(from), from_context,
                                            (extent){size, 1, 1}, stream));
}

static bool read_side(const cu_side_3d *given, extent size, bool is_peer, side *out) {
    int type = given->memory_type;
    // A pitch or a height that is never stepped over may be left out.
    bool has_slices = size.depth > 1 || given->z;
    bool has_rows = has_slices || size.height > 1 || given->y || given->pitch;
    if ((type != MEMORYTYPE_HOST && type != MEMORYTYPE_DEVICE && type != MEMORYTYPE_UNIFIED) ||
        given->level || (given->context && !is_peer) || given->pitch > INT32_MAX ||
        (has_rows && given->pitch < given->x + size.width) ||
        (has_slices && given->height < given->y + size.height))
        return false;
    *out = linear(type, type == MEMORYTYPE_HOST ? (uintptr_t)given->host : given->device);
    out->pitch = given->pitch;
    out->slice = given->pitch * given->height;
    out->address += given->z * out->slice + given->y * out->pitch + given->x;
    return true;
}

static cu_result copy_3d(const cu_copy_3d *copy, bool is_peer, cu_handle stream) {
    if (!copy)
        return ERROR_INVALID_VALUE;
    extent size = {copy->width, copy->height, copy->depth};
    side to, from;
    if (!read_side(&copy->to, size, is_peer, &to) || !read_side(&copy->from, size, is_peer, &from))
        return ERROR_INVALID_VALUE;
    return is_peer ? copy_between(to, copy->to.context, from, copy->from.context, size, stream)
                   : copy_box(to, from, size, stream, ASYNC);
}

static cu_side_3d widen_side(cu_side_2d flat) {
    return (cu_side_3d){.x = flat.x,
                        .y = flat.y,
                        .memory_type = flat.memory_type,
                        .host = flat.host,
                        .device = flat.device,
                        .pitch = flat.pitch};
}

static cu_result copy_2d(const cu_copy_2d *copy, cu_handle stream) {
    if (!copy)
        return ERROR_INVALID_VALUE;
    cu_copy_3d box = {widen_side(copy->from), widen_side(copy->to), copy->width, copy->height, 1};
    return copy_3d(&box, false, stream);
}

cu_result cuMemcpy2DAsync_v2(const cu_copy_2d *copy, cu_handle stream) {
    return CALL(NEEDS_CONTEXT, copy_2d(copy, stream));
}

cu_result cuMemcpy3DAsync_v2(const cu_copy_3d *copy, cu_handle stream) {
    return CALL(NEEDS_CONTEXT, copy_3d(copy, false, stream));
}

cu_result cuMemcpy3DPeerAsync(const cu_copy_3d *copy, cu_handle stream) {
    return CALL(NEEDS_CONTEXT, copy_3d(copy, true, stream));
}

static cu_result fill(cu_address address, size_t pitch, uint32_t value, uint32_t element, size_t count,
                      size_t rows, cu_handle stream_handle, copy_form form) {
    driver_stream *stream = stream_of(stream_handle);
    side to = {.address = address, .pitch = pitch, .memory_type = MEMORYTYPE_DEVICE};
    extent size = {count * element, rows, 1};
    if (!count || !rows)
        return SUCCESS;
    if (count > SIZE_MAX / element || address % element ||
        (rows > 1 && (pitch % element || pitch < size.width || pitch > INT32_MAX)) || resolve(&to, size) ||
        !region_in_reach(to.memory, contexts[stream->card].peers))
        return ERROR_INVALID_VALUE;
    transfer_work *item = new_transfer(to, (side){0}, size, 0);
    item->pattern = value;
    item->pattern_size = element;
    uint64_t serial = queue_submit(stream, &item->base);
    return form == PLAIN && is_on_host(&to) ? queue_wait(serial) : SUCCESS;
}

#define DEFINE_FILLS(bits)                                                                                   \
    cu_result cuMemsetD##bits##_v2(cu_address to, uint##bits##_t value, size_t count) {                      \
        return CALL(NEEDS_CONTEXT, fill(to, 0, value, sizeof value, count, 1, NULL, PLAIN));                 \
    }                                                                                                        \
    cu_result cuMemsetD##bits##Async(cu_address to, uint##bits##_t value, size_t count, cu_handle stream) {  \
        return CALL(NEEDS_CONTEXT, fill(to, 0, value, sizeof value, count, 1, stream, ASYNC));               \
    }                                                                                                        \
    cu_result cuMemsetD2D##bits##Async(cu_address to, size_t pitch, uint##bits##_t value, size_t count,      \
                                       size_t rows, cu_handle stream) {                                      \
        return CALL(NEEDS_CONTEXT, fill(to, pitch, value, sizeof value, count, rows, stream, ASYNC));        \
    }

DEFINE_FILLS(8)
DEFINE_FILLS(16)
DEFINE_FILLS(32)
