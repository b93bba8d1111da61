/* A place in a stream, which is its parent. */
#include "runtime/stream.h"

struct hd_event {
    hd_object object;
    hd_stream *stream;
    hd_ticket ticket;
    void *marker; /* the driver's */
};

static void destroy_event(hd_object *object) {
    const hd_event *event = (hd_event *)object;
    if (event->marker)
        event->stream->device->driver->free_marker(event->marker);
}

static const hd_class event_class = {.name = "event", .destroy = destroy_event};

hd_status hd_event_record(hd_stream *stream, hd_event **event) {
    HD_CLEAR_RESULT(event, NULL);
    HD_TRY(hd_require(stream, &hd_stream_class));
    hd_event *made = hd_object_create(&event_class, sizeof *made, &stream->object);
    if (!made)
        return HD_ERR_MEMORY;
    made->stream = stream;
    const hd_command command = {.kind = HD_COMMAND_MARK, .mark = &made->marker};
    const hd_status status =
        hd_stream_submit(stream, &command, NULL, (hd_object *[]){&made->object}, 1, &made->ticket);
    *event = hd_keep_if_ok(made, status);
    return status;
}

static hd_status reach(const hd_event *event) {
    const hd_driver *driver = event->stream->device->driver;
    if (!driver->await_marker)
        return hd_stream_reach(event->stream, event->ticket);
    HD_TRY(driver->await_marker(event->marker, true));
    hd_stream_has_reached(event->stream, event->ticket);
    return HD_OK;
}

hd_status hd_event_query(hd_event *event, bool *reached) {
    HD_CLEAR_RESULT(reached, false);
    HD_TRY(hd_require(event, &event_class));
    const hd_device *device = event->stream->device;
    if (device->driver->await_marker)
        HD_TRY(device->driver->await_marker(event->marker, false));
    const bool is_complete = hd_stream_has_reached(event->stream, event->ticket);
    HD_TRY(hd_check_device(device)); /* a lost one counts all as complete */
    *reached = is_complete;
    return HD_OK;
}

hd_status hd_event_wait(hd_event *event) {
    HD_TRY(hd_require(event, &event_class));
    HD_TRY(reach(event));
    return event->stream->device->driver->take_fault(event->stream->queue, event->ticket);
}

hd_status hd_event_elapsed(hd_event *from, hd_event *to, double *seconds) {
    HD_CLEAR_RESULT(seconds, 0);
    HD_TRY(hd_require(from, &event_class));
    HD_TRY(hd_require(to, &event_class));
    if (from->stream->device != to->stream->device)
        return HD_FAIL(HD_ERR_ARGUMENT, "the events are of two devices, whose clocks cannot be compared");
    HD_TRY(reach(from));
    HD_TRY(reach(to));
    return from->stream->device->driver->elapsed(from->marker, to->marker, seconds);
}

hd_status hd_stream_after(hd_stream *stream, hd_event *event) {
    HD_TRY(hd_require(stream, &hd_stream_class));
    HD_TRY(hd_require(event, &event_class));
    HD_TRY(hd_check_device(stream->device));
    if (event->stream == stream)
        return HD_OK;
    if (event->stream->device->driver != stream->device->driver)
        return reach(event);
    const hd_command command = {.kind = HD_COMMAND_AFTER, .after = event->marker};
    return hd_stream_submit(stream, &command, NULL, (hd_object *[]){&event->object}, 1, NULL);
}
