#include "runtime/stream.h"

#include "runtime/abi.h"
#include "runtime/buffer.h"
#include "runtime/timeline.h"

/* A traced stream that nobody waits for is written after so many commands. */
enum { TRACE_BATCH = 256 };

/* ---- Freeing what work held ---- */

static hd_ticket settle(hd_stream *stream) {
    const hd_ticket completed = stream->device->driver->poll(stream->queue);
    if (stream->timeline)
        hd_timeline_write(stream, completed, 0);
    hd_ledger_settle(&stream->ledger, completed);
    return completed;
}

static void tidy(hd_stream *stream) {
    const bool is_draining = atomic_load(&stream->is_draining);
    if (stream->device->driver->refresh)
        stream->device->driver->refresh(stream->queue);
    const hd_ticket completed = settle(stream);
    if (is_draining && completed >= hd_stream_last_ticket(stream) &&
        atomic_exchange(&stream->is_draining, false)) {
        atomic_fetch_sub(&stream->device->lingering, 1);
        hd_drop(&stream->object);
    }
}

/* The stream after `previous`, or the first. It comes held, so the list's lock need not be. */
static hd_stream *hold_next(hd_device *device, const hd_stream *previous) {
    hd_lock(&device->streams_lock);
    hd_stream *stream = previous ? previous->next : device->streams;
    while (stream && !hd_try_hold(&stream->object))
        stream = stream->next;
    hd_unlock(&device->streams_lock);
    return stream;
}

static void visit_streams(hd_device *device, void (*visit)(hd_stream *stream)) {
    for (hd_stream *stream = hold_next(device, NULL), *next; stream; stream = next) {
        visit(stream);
        next = hold_next(device, stream);
        hd_drop(&stream->object);
    }
}

void hd_sweep_streams(hd_device *device) {
    if (atomic_load(&device->lingering) > 0)
        visit_streams(device, tidy);
}

/* Takes over a hold. */
static void drain(hd_stream *stream) {
    atomic_fetch_add(&stream->device->lingering, 1);
    atomic_store(&stream->is_draining, true);
}

/* There is no one to tell if this fails, and then all work counts as complete. */
static void wait_quietly(hd_stream *stream) {
    const hd_driver *driver = stream->device->driver;
    const hd_ticket last = hd_stream_last_ticket(stream);
    if (driver->poll(stream->queue) < last)
        (void)driver->wait(stream->queue, last);
}

static void finish(hd_stream *stream) {
    wait_quietly(stream);
    tidy(stream);
}

bool hd_reclaim_lingering(hd_device *device) {
    if (atomic_load(&device->lingering) == 0)
        return false;
    visit_streams(device, finish);
    return true;
}

bool hd_drop_spares(hd_device *device) {
    bool had_any = false;
    for (hd_stream *stream = hold_next(device, NULL), *next; stream; stream = next) {
        had_any |= atomic_load(&stream->spare) != NULL;
        hd_drop_spare(stream);
        next = hold_next(device, stream);
        hd_drop(&stream->object);
    }
    return had_any;
}

void hd_finish_streams(hd_device *device) {
    hd_drop_spares(device);
    if (device->default_stream)
        drain(device->default_stream);
    visit_streams(device, finish);
}

/* ---- Lifetime ---- */

static void abandon_stream(hd_object *object) {
    hd_stream *stream = (hd_stream *)object;
    if (!stream->queue)
        return;
    hd_drop_spare(stream);
    if (stream->is_borrowed)
        wait_quietly(stream);
    hd_hold(object);
    drain(stream);
    tidy(stream);
}

static void destroy_stream(hd_object *object) {
    hd_stream *stream = (hd_stream *)object;
    hd_timeline_close(stream);
    if (!stream->queue)
        return;
    hd_lock(&stream->device->streams_lock);
    *stream->link = stream->next;
    if (stream->next)
        stream->next->link = stream->link;
    hd_unlock(&stream->device->streams_lock);
    stream->device->driver->close_queue(stream->queue);
    hd_ledger_free(&stream->ledger);
}

const hd_class hd_stream_class = {.name = "stream", .abandon = abandon_stream, .destroy = destroy_stream};

hd_stream *hd_begin_stream(hd_device *device) {
    hd_sweep_streams(device);
    hd_stream *made = hd_object_create(&hd_stream_class, sizeof *made, &device->object);
    if (!made)
        return NULL;
    made->device = device;
    made->submit_lock = made->ledger.lock = HD_NEW_MUTEX;
    return hd_keep_if_ok(made, hd_timeline_open(made) ? HD_OK : HD_FAIL_MEMORY("the stream's trace"));
}

hd_status hd_complete_stream(hd_stream *made, hd_status status, hd_stream **stream) {
    hd_device *device = made->device;
    if (status == HD_OK) {
        hd_lock(&device->streams_lock);
        made->link = &device->streams;
        made->next = device->streams;
        if (made->next)
            made->next->link = &made->next;
        device->streams = made;
        hd_unlock(&device->streams_lock);
    }
    *stream = hd_keep_if_ok(made, status);
    return status;
}

static hd_status create_stream(hd_device *device, hd_stream **stream) {
    hd_stream *made = hd_begin_stream(device);
    if (!made)
        return HD_ERR_MEMORY;
    return hd_complete_stream(made, device->driver->open_queue(device->handle, &made->queue), stream);
}

hd_status hd_create_default_stream(hd_device *device) {
    HD_TRY(create_stream(device, &device->default_stream));
    device->default_stream->object.is_part = true;
    hd_release(device); /* a part does not reference its whole */
    return HD_OK;
}

hd_status hd_stream_create_sized(hd_device *device, const hd_stream_desc *desc, size_t desc_size,
                                 hd_stream **stream) {
    HD_CLEAR_RESULT(stream, NULL);
    HD_TRY(hd_require(device, &hd_device_class));
    hd_stream_desc own;
    HD_TRY(hd_read_desc(&own, sizeof own, desc, desc_size));
    HD_TRY(hd_require_zero(own.reserved, "descriptor"));
    return create_stream(device, stream);
}

hd_device *hd_stream_device(hd_stream *stream) {
    return hd_is_a(stream, &hd_stream_class) ? stream->device : NULL;
}

/* ---- Queuing and waiting ---- */

hd_status hd_stream_submit(hd_stream *stream, const hd_command *command, const hd_trace_subject *kernel,
                           hd_object *const *held, size_t held_count, hd_ticket *ticket) {
    const hd_driver *driver = stream->device->driver;
    hd_ticket given = 0, completed = 0;
    hd_lock(&stream->submit_lock);
    hd_status status = hd_ledger_reserve(&stream->ledger, held_count);
    if (status == HD_OK)
        status = stream->timeline ? hd_timeline_submit(stream, command, kernel, &given)
                                  : driver->submit(stream->queue, command, &given);
    if (status == HD_OK) {
        /* Until this call returns, the caller's references keep the objects alive. */
        completed = driver->poll(stream->queue);
        if (completed < given)
            hd_ledger_add(&stream->ledger, given, held, held_count);
        atomic_store_explicit(&stream->submitted, given, memory_order_release);
    }
    hd_unlock(&stream->submit_lock);
    if (stream->timeline)
        hd_timeline_write(stream, completed, TRACE_BATCH);
    hd_ledger_settle(&stream->ledger, completed);
    if (ticket)
        *ticket = given;
    return status;
}

bool hd_stream_has_reached(hd_stream *stream, hd_ticket ticket) {
    const hd_ticket completed = settle(stream);
    hd_sweep_streams(stream->device);
    return completed >= ticket;
}

hd_status hd_stream_reach(hd_stream *stream, hd_ticket ticket) {
    HD_TRY(stream->device->driver->wait(stream->queue, ticket));
    settle(stream);
    hd_sweep_streams(stream->device);
    return HD_OK;
}

hd_status hd_stream_reach_and_report(hd_stream *stream, hd_ticket ticket) {
    HD_TRY(hd_stream_reach(stream, ticket));
    return stream->device->driver->take_fault(stream->queue, ticket);
}

hd_status hd_stream_wait(hd_stream *stream) {
    HD_TRY(hd_require(stream, &hd_stream_class));
    return hd_stream_reach_and_report(stream, hd_stream_last_ticket(stream));
}

hd_status hd_stream_get_progress(hd_stream *stream, double *fraction) {
    HD_CLEAR_RESULT(fraction, 0);
    HD_TRY(hd_require(stream, &hd_stream_class));
    if (stream->device->driver->progress)
        *fraction = stream->device->driver->progress(stream->queue);
    return HD_OK;
}
