/* A driver only tells the time from one marker to another, and tracing must not add waits. So each command is
 * placed after the one before it, by the device's clock, and then held between two times that the host knows:
 * it began after it was queued, and ended before it was seen to be complete. That corrects any drift too. */
#include "runtime/timeline.h"

#include "runtime/context.h"
#include "runtime/type.h"

#include <inttypes.h>

typedef struct span {
    struct span *next;
    void *begin, *end; /* markers; with no end, there is nothing to write */
    hd_ticket ticket;  /* of the last of those */
    int64_t queued_at;
    hd_bytes event; /* not yet ended; made early, since its names may be gone by then */
} span;

typedef struct hd_timeline {
    hd_trace *trace;
    hd_mutex lock; /* of the rest */
    span *oldest, **link;
    size_t fresh_count; /* queued since the last writing */
    int64_t track;      /* zero until there is something on it */
    void *last_marker;  /* the end of the last command that was written, or NULL */
    int64_t last_time;
} hd_timeline;

bool hd_timeline_open(hd_stream *stream) {
    hd_trace *trace = &hd_device_context(stream->device)->trace;
    if (!hd_is_tracing(trace))
        return true;
    hd_timeline *made = malloc(sizeof *made);
    if (made)
        *made = (hd_timeline){.trace = trace, .lock = PTHREAD_MUTEX_INITIALIZER, .link = &made->oldest};
    stream->timeline = made;
    return made != NULL;
}

static void free_marker(const hd_stream *stream, void *marker) {
    if (marker)
        stream->device->driver->free_marker(marker);
}

void hd_timeline_close(hd_stream *stream) {
    if (!stream->timeline)
        return;
    hd_timeline_write(stream, UINT64_MAX, 0);
    free_marker(stream, stream->timeline->last_marker);
    free(stream->timeline);
}

/* ---- Describing ---- */

static void add_dim(hd_bytes *event, const char *key, hd_dim dim) {
    hd_bytes_print(event, ",\"%s\":[%" PRId64 ",%" PRId64 ",%" PRId64 "]", key, dim.x, dim.y, dim.z);
}

static void describe_launch(hd_bytes *event, const hd_dispatch *launch, const hd_trace_subject *kernel) {
    hd_trace_begin_event(event, "launch", "", kernel->kernel);
    hd_trace_add_subject(event, *kernel);
    add_dim(event, "range", launch->range);
    if (launch->group.x != 0)
        add_dim(event, "group", launch->group);
    if (launch->shared_bytes != 0)
        hd_bytes_print(event, ",\"shared_bytes\":%" PRIu64, launch->shared_bytes);
}

static void describe_transfer(hd_bytes *event, const char *name, const hd_transfer *transfer) {
    int64_t bytes = 0;
    hd_dim_product(transfer->size, transfer->element_bytes, &bytes);
    hd_trace_begin_event(event, "copy", "", name);
    hd_bytes_print(event, "\"bytes\":%" PRId64, bytes);
    add_dim(event, "size", transfer->size);
}

static void describe(hd_bytes *event, const hd_command *command, const hd_trace_subject *kernel) {
    const hd_transfer *transfer = &command->transfer;
    if (command->kind == HD_COMMAND_LAUNCH)
        describe_launch(event, &command->launch, kernel);
    else if (command->kind == HD_COMMAND_AFTER)
        hd_trace_begin_event(event, "order", "", "wait for an event");
    else if (command->kind == HD_COMMAND_FILL)
        describe_transfer(event, "fill", transfer);
    else
        describe_transfer(event,
                          !transfer->from.memory ? "upload"
                          : !transfer->to.memory ? "download"
                                                 : "copy",
                          transfer);
}

void hd_timeline_note_copy(const hd_stream *stream, const hd_transfer *transfer, int64_t start) {
    const int64_t duration = hd_nanoseconds() - start;
    hd_bytes event = {0};
    describe_transfer(&event, "copy on the host", transfer);
    hd_trace_end_event(&event, hd_thread_number(), start, duration);
    hd_trace_write(stream->timeline->trace, &event);
}

/* ---- Queuing ---- */

/* Each marker counts as the stream's work at once, so it is waited for even if the command fails. */
static bool mark(hd_stream *stream, void **marker, hd_ticket *ticket) {
    void *made = NULL;
    hd_ticket given = 0;
    const hd_command command = {.kind = HD_COMMAND_MARK, .mark = &made};
    if (stream->device->driver->submit(stream->queue, &command, &given) != HD_OK)
        return false;
    atomic_store_explicit(&stream->submitted, given, memory_order_release);
    *marker = made;
    *ticket = given;
    return true;
}

hd_status hd_timeline_submit(hd_stream *stream, const hd_command *command, const hd_trace_subject *kernel,
                             hd_ticket *ticket) {
    const hd_driver *driver = stream->device->driver;
    span *fresh = command->kind == HD_COMMAND_MARK ? NULL : calloc(1, sizeof *fresh);
    if (!fresh)
        return driver->submit(stream->queue, command, ticket);
    describe(&fresh->event, command, kernel);
    fresh->queued_at = hd_nanoseconds();
    const bool has_begin = mark(stream, &fresh->begin, &fresh->ticket);
    const hd_status status = driver->submit(stream->queue, command, ticket);
    if (status == HD_OK && has_begin && mark(stream, &fresh->end, &fresh->ticket))
        *ticket = fresh->ticket;

    hd_timeline *timeline = stream->timeline;
    hd_lock(&timeline->lock);
    *timeline->link = fresh;
    timeline->link = &fresh->next;
    timeline->fresh_count++;
    hd_unlock(&timeline->lock);
    return status;
}

/* ---- Writing ---- */

/* Zero where the driver cannot tell: on a lost device, or an adopted OpenCL queue without profiling. */
static int64_t time_between(const hd_stream *stream, const void *from, const void *to) {
    double seconds = 0;
    const bool is_known = from && stream->device->driver->elapsed(from, to, &seconds) == HD_OK;
    return is_known && seconds > 0 ? (int64_t)(seconds * 1e9) : 0;
}

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static void place(const hd_stream *stream, span *done, hd_bytes *events) {
    hd_timeline *timeline = stream->timeline;
    const int64_t duration = time_between(stream, done->begin, done->end);
    const int64_t by_device = timeline->last_time + time_between(stream, timeline->last_marker, done->begin);
    const int64_t latest = hd_nanoseconds() - duration;
    const int64_t start =
        later(by_device < latest ? by_device : latest, later(done->queued_at, timeline->last_time));
    if (timeline->track == 0)
        timeline->track = hd_trace_new_track(events, stream->device->info.selector);
    hd_bytes_append(events, done->event.data, done->event.size);
    events->failed |= done->event.failed;
    hd_trace_end_event(events, timeline->track, start, duration);

    free_marker(stream, timeline->last_marker);
    timeline->last_marker = done->end;
    timeline->last_time = start + duration;
}

void hd_timeline_write(hd_stream *stream, hd_ticket completed, size_t batch) {
    hd_timeline *timeline = stream->timeline;
    hd_bytes events = {0};
    hd_lock(&timeline->lock);
    if (timeline->fresh_count >= batch) {
        timeline->fresh_count = 0;
        while (timeline->oldest && timeline->oldest->ticket <= completed) {
            span *done = timeline->oldest;
            timeline->oldest = done->next;
            if (done->end)
                place(stream, done, &events);
            free_marker(stream, done->begin);
            hd_bytes_free(&done->event);
            free(done);
        }
        if (!timeline->oldest)
            timeline->link = &timeline->oldest;
    }
    hd_unlock(&timeline->lock);
    hd_trace_write(timeline->trace, &events);
}
