// Streams and events.
#include "api/driver.h"

#include <stdlib.h>

enum { LEGACY_STREAM_HANDLE = 1, PER_THREAD_STREAM_HANDLE = 2 };

typedef struct {
    int card;
    unsigned flags;
    uint64_t serial; // of its newest record, or 0
    uint64_t nanoseconds;
} driver_event;

typedef struct {
    work base;
    cu_handle event;
} record_work;

driver_stream *stream_of(cu_handle handle) {
    if ((uintptr_t)handle <= LEGACY_STREAM_HANDLE)
        return &current_context()->legacy_stream;
    if ((uintptr_t)handle != PER_THREAD_STREAM_HANDLE)
        return handle_object(handle, HANDLE_STREAM);
    static _Thread_local driver_stream own_streams[MAX_CARDS];
    int card = current_context()->card;
    own_streams[card].card = card;
    return &own_streams[card];
}

static cu_result create_stream(cu_handle *out, unsigned flags) {
    if (!out || flags > STREAM_NON_BLOCKING)
        return ERROR_INVALID_VALUE;
    driver_stream *stream = must_allocate(sizeof *stream);
    *stream = (driver_stream){.card = current_context()->card, .flags = flags};
    *out = handle_create(HANDLE_STREAM, stream->card, stream);
    return SUCCESS;
}

cu_result cuStreamCreate(cu_handle *stream, unsigned flags) {
    return CALL(NEEDS_CONTEXT, create_stream(stream, flags));
}

// Work that was queued on a stream or for an event outlives it.
static cu_result destroy(cu_handle handle, handle_kind kind) {
    if ((uintptr_t)handle <= PER_THREAD_STREAM_HANDLE)
        return ERROR_INVALID_HANDLE;
    void *object = handle_object(handle, kind);
    handle_destroy(handle);
    free(object);
    return SUCCESS;
}

cu_result cuStreamDestroy_v2(cu_handle stream) {
    return CALL(NEEDS_CONTEXT | ALWAYS_ACTS, destroy(stream, HANDLE_STREAM));
}

cu_result cuStreamSynchronize(cu_handle stream) {
    return CALL(NEEDS_CONTEXT | ALWAYS_ACTS, queue_wait(queue_tail(stream_of(stream))));
}

cu_result cuStreamQuery(cu_handle stream) {
    return CALL(NEEDS_CONTEXT, queue_poll(queue_tail(stream_of(stream))));
}

cu_result cuStreamGetCtx(cu_handle stream, cu_handle *context) {
    return CALL(NEEDS_CONTEXT, GIVE(context, contexts[stream_of(stream)->card].handle));
}

cu_result cuStreamGetFlags(cu_handle stream, unsigned *flags) {
    return CALL(NEEDS_CONTEXT, GIVE(flags, stream_of(stream)->flags));
}

static driver_event *event_of(cu_handle handle) {
    return handle_object(handle, HANDLE_EVENT);
}

#define CALL_ON_EVENT(traits, event, action) CALL(traits, (event) ? (action) : ERROR_INVALID_HANDLE)

static cu_result wait_for_event(driver_stream *stream, const driver_event *event, unsigned flags) {
    if (flags)
        return ERROR_INVALID_VALUE;
    work *item = must_allocate(sizeof *item);
    item->awaited = event->serial;
    queue_submit(stream, item);
    return SUCCESS;
}

cu_result cuStreamWaitEvent(cu_handle stream, cu_handle event, unsigned flags) {
    return CALL_ON_EVENT(NEEDS_CONTEXT, event, wait_for_event(stream_of(stream), event_of(event), flags));
}

static cu_result create_event(cu_handle *out, unsigned flags) {
    if (!out || flags > (EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING | EVENT_INTERPROCESS) ||
        ((flags & EVENT_INTERPROCESS) && !(flags & EVENT_DISABLE_TIMING)))
        return ERROR_INVALID_VALUE;
    driver_event *event = must_allocate(sizeof *event);
    *event = (driver_event){.card = current_context()->card, .flags = flags};
    *out = handle_create(HANDLE_EVENT, event->card, event);
    return SUCCESS;
}

cu_result cuEventCreate(cu_handle *event, unsigned flags) {
    return CALL(NEEDS_CONTEXT, create_event(event, flags));
}

cu_result cuEventDestroy_v2(cu_handle event) {
    return CALL(NEEDS_CONTEXT | ALWAYS_ACTS, destroy(event, HANDLE_EVENT));
}

static cu_result stamp_event(work *self) {
    driver_event *event = handle_object_if_alive(((record_work *)self)->event);
    if (event && event->serial <= self->serial)
        event->nanoseconds = nanoseconds_now();
    return SUCCESS;
}

static cu_result record(cu_handle handle, driver_stream *stream) {
    driver_event *event = event_of(handle);
    if (event->card != stream->card)
        return ERROR_INVALID_HANDLE;
    record_work *item = must_allocate(sizeof *item);
    *item = (record_work){{.run = stamp_event}, handle};
    event->serial = queue_submit(stream, &item->base);
    return SUCCESS;
}

cu_result cuEventRecord(cu_handle event, cu_handle stream) {
    return CALL_ON_EVENT(NEEDS_CONTEXT, event, record(event, stream_of(stream)));
}

cu_result cuEventQuery(cu_handle event) {
    return CALL_ON_EVENT(NEEDS_CONTEXT, event, queue_poll(event_of(event)->serial));
}

cu_result cuEventSynchronize(cu_handle event) {
    return CALL_ON_EVENT(NEEDS_CONTEXT | ALWAYS_ACTS, event, queue_wait(event_of(event)->serial));
}

static bool has_time(const driver_event *event) {
    return event && event->serial && !(event->flags & EVENT_DISABLE_TIMING);
}

static cu_result give_elapsed(float *milliseconds, const driver_event *start, const driver_event *end) {
    if (!has_time(start) || !has_time(end) || start->card != end->card)
        return ERROR_INVALID_HANDLE;
    if (queue_is_pending(start->serial) || queue_is_pending(end->serial))
        return ERROR_NOT_READY;
    return GIVE(milliseconds, (float)(int64_t)(end->nanoseconds - start->nanoseconds) / 1e6F);
}

cu_result cuEventElapsedTime(float *milliseconds, cu_handle start, cu_handle end) {
    return CALL(NEEDS_CONTEXT, give_elapsed(milliseconds, event_of(start), event_of(end)));
}
