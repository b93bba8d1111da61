/* Of a copy's two places, the near one is of the stream's device. A driver copies with any strides within its
 * device, and densely to and from the host. So a copy in steps passes through a dense stage on each side that
 * needs one. */
#include "runtime/route.h"

#include "driver/copy.h"
#include "runtime/buffer.h"
#include "runtime/timeline.h"

/* A longer copy in steps goes piece by piece, so that its stages always fit. */
enum { MOST_STAGED_BYTES = 64 << 20 };

static hd_region region_of(hd_place place) {
    return (hd_region){place.buffer ? &place.buffer->memory : NULL, place.offset, place.stride};
}

hd_transfer hd_route_transfer(const hd_route *route) {
    return (hd_transfer){region_of(route->to), region_of(route->from), route->size, route->element_bytes};
}

static bool is_near(const hd_stream *stream, hd_place place) {
    return place.buffer && place.buffer->device == stream->device;
}

/* Managed memory does not count: on some systems the host may not touch it while any kernel runs. */
static bool is_on_host(hd_place place) {
    return !place.buffer || place.buffer->memory.kind == HD_MEMORY_HOST ||
           place.buffer->memory.kind == HD_MEMORY_PAGE_LOCKED;
}

static int64_t byte_count(const hd_route *route) {
    return route->size.x * route->size.y * route->size.z * route->element_bytes;
}

static hd_place dense_place(const hd_route *route, hd_buffer *buffer, int64_t offset) {
    hd_place place = {buffer, offset, {0}};
    hd_dense_strides(route->size, route->element_bytes, &place.stride);
    return place;
}

static bool is_dense(const hd_route *route, hd_place place) {
    return hd_is_dense(
        &(hd_view){.type.size = route->element_bytes, .size = route->size, .stride = place.stride});
}

static hd_route leg(const hd_route *route, hd_place to, hd_place from) {
    return (hd_route){to, from, route->size, route->element_bytes};
}

static hd_status drain(hd_stream *stream) {
    return hd_stream_reach(stream, hd_stream_last_ticket(stream));
}

/* ---- In one step ---- */

/* To a driver, the host memory of another kind of device is a plain address. False for its other memory. */
static bool translate(const hd_driver *driver, hd_place place, hd_region *region) {
    *region = region_of(place);
    if (!place.buffer || place.buffer->device->driver == driver)
        return true;
    *region = (hd_region){NULL, (int64_t)place.buffer->memory.address + place.offset, place.stride};
    return is_on_host(place);
}

static bool make_command(const hd_device *device, const hd_route *route, hd_command *command) {
    const hd_driver *driver = device->driver;
    *command = (hd_command){.kind = HD_COMMAND_COPY,
                            .transfer = {.size = route->size, .element_bytes = route->element_bytes}};
    return translate(driver, route->to, &command->transfer.to) &&
           translate(driver, route->from, &command->transfer.from) &&
           (!driver->can_copy || driver->can_copy(device->handle, &command->transfer));
}

static hd_status submit(hd_stream *stream, const hd_route *route, const hd_command *command) {
    hd_object *held[2];
    size_t count = 0;
    if (route->to.buffer)
        held[count++] = &route->to.buffer->object;
    if (route->from.buffer)
        held[count++] = &route->from.buffer->object;
    return hd_stream_submit(stream, command, NULL, held, count, NULL);
}

/* ---- In steps ---- */

/* Copies at once between places of which at most one is not on the host. */
static hd_status copy_now(const hd_stream *stream, const hd_route *route) {
    const hd_place other = is_on_host(route->to) ? route->from : route->to;
    if (!other.buffer || is_on_host(other)) {
        const hd_transfer transfer = hd_route_transfer(route);
        const int64_t start = hd_nanoseconds();
        hd_copy_plan plan;
        hd_plan_copy(&plan, &transfer, false);
        hd_run_copy(&plan, 0, plan.tiles);
        if (stream->timeline)
            hd_timeline_note_copy(stream, &transfer, start);
        return HD_OK;
    }
    /* A stream of its own, as only the stream that was given orders the copy. */
    hd_stream *own = NULL;
    HD_TRY(hd_stream_create(other.buffer->device, NULL, &own));
    hd_status status = hd_route_copy(own, route);
    const hd_status waited = drain(own);
    status = waited != HD_OK ? waited : status;
    hd_release(own);
    return status;
}

static hd_status copy_and_wait(hd_stream *stream, const hd_route *route) {
    HD_TRY(hd_route_copy(stream, route));
    return drain(stream);
}

static hd_status pass_through_host(hd_stream *stream, const hd_route *route, const void *stage) {
    const hd_place middle = dense_place(route, NULL, (intptr_t)stage);
    const hd_route first = leg(route, middle, route->from), second = leg(route, route->to, middle);
    if (is_near(stream, route->from)) {
        HD_TRY(copy_and_wait(stream, &first));
        return copy_now(stream, &second);
    }
    HD_TRY(drain(stream));
    HD_TRY(copy_now(stream, &first));
    return copy_and_wait(stream, &second);
}

static hd_status stage_on_host(hd_stream *stream, const hd_route *route) {
    void *stage = malloc((size_t)byte_count(route));
    if (!stage)
        return HD_FAIL_MEMORY("the stage of a copy");
    const hd_status status = pass_through_host(stream, route, stage);
    free(stage);
    return status;
}

static hd_status stage_on_device(hd_stream *stream, const hd_route *route) {
    hd_view stage;
    hd_status status =
        hd_alloc(stream->device, hd_type_scalar(HD_TYPE_U8), (hd_dim){byte_count(route), 1, 1}, &stage);
    if (status != HD_OK)
        return HD_BLAME(status, "the stage of a copy");
    const hd_place middle = dense_place(route, stage.buffer, 0);
    const hd_route first = leg(route, middle, route->from), second = leg(route, route->to, middle);
    status = hd_route_copy(stream, &first);
    if (status == HD_OK)
        status = hd_route_copy(stream, &second);
    /* After a failure, the caller may take back host memory that the first leg reads. */
    if (status != HD_OK && drain(stream) != HD_OK)
        status = HD_ERR_DEVICE_LOST;
    hd_release(stage.buffer);
    return status;
}

static hd_status copy_in_halves(hd_stream *stream, const hd_route *route) {
    const int axis = route->size.z > 1 ? 2 : route->size.y > 1;
    hd_route part = *route;
    int64_t *const extents[] = {&part.size.x, &part.size.y, &part.size.z};
    const int64_t whole = *extents[axis], half = whole / 2;
    *extents[axis] = half;
    HD_TRY(copy_and_wait(stream, &part));
    *extents[axis] = whole - half;
    part.to.offset += half * hd_dim_at(part.to.stride, axis);
    part.from.offset += half * hd_dim_at(part.from.stride, axis);
    return hd_route_copy(stream, &part);
}

hd_status hd_route_copy(hd_stream *stream, const hd_route *route) {
    hd_command command;
    if (make_command(stream->device, route, &command))
        return submit(stream, route, &command);
    /* If both are near, the one to stage is the one that the host does not reach. */
    const bool is_to_near =
        is_near(stream, route->to) && !(is_on_host(route->to) && is_near(stream, route->from));
    const hd_place near = is_to_near ? route->to : route->from;
    if (is_on_host(near)) {
        HD_TRY(drain(stream));
        return copy_now(stream, route);
    }
    if (byte_count(route) > MOST_STAGED_BYTES && byte_count(route) > route->element_bytes)
        return copy_in_halves(stream, route);
    return is_dense(route, near) ? stage_on_host(stream, route) : stage_on_device(stream, route);
}
