// Deferred work. Nothing runs until something waits for it, and a wait runs only what it must, so a
// missing wait or a missing order between streams leaves stale data.
#include "api/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A real queue also makes its caller wait when it is full.
enum { MAX_PENDING = 8192, POLLS_BEFORE_PROGRESS = 2 };

static work *pending[MAX_PENDING]; // by serial number
static size_t pending_count;
static uint64_t last_serial;

static work *find(uint64_t serial) {
    size_t low = 0, high = pending_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (pending[middle]->serial < serial)
            low = middle + 1;
        else
            high = middle;
    }
    return low < pending_count && pending[low]->serial == serial ? pending[low] : NULL;
}

static void need(uint64_t serial) {
    work *item = find(serial);
    if (item)
        item->is_needed = true;
}

// Work depends only on older work, so one pass backward finds all that is needed.
static void run_up_to(uint64_t serial) {
    bool needs_blocking_streams[MAX_CARDS] = {false};
    need(serial);
    for (size_t i = pending_count; i-- > 0;) {
        work *item = pending[i];
        item->is_needed |= item->is_blocking && needs_blocking_streams[item->card];
        if (item->is_needed) {
            need(item->previous);
            need(item->legacy_previous);
            need(item->awaited);
            needs_blocking_streams[item->card] |= item->is_legacy;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < pending_count; i++) {
        work *item = pending[i];
        if (!item->is_needed) {
            pending[kept++] = item;
            continue;
        }
        if (item->run && !sticky_error)
            sticky_error = item->run(item);
        free(item);
    }
    pending_count = kept;
}

uint64_t queue_submit(driver_stream *stream, work *item) {
    item->origin = call_name();
    item->serial = ++last_serial;
    item->card = stream->card;
    item->is_legacy = stream->is_legacy;
    item->is_blocking = !(stream->flags & STREAM_NON_BLOCKING);
    item->previous = stream->last;
    item->legacy_previous = item->is_blocking ? contexts[stream->card].legacy_stream.last : 0;
    stream->last = item->serial;
    pending[pending_count++] = item;
    if (pending_count == MAX_PENDING)
        run_up_to(stream->last);
    return stream->last;
}

uint64_t queue_tail(driver_stream *stream) {
    // The legacy stream is not idle while a blocking stream is busy.
    for (size_t i = pending_count; stream->is_legacy && i && pending[i - 1]->serial > stream->last; i--)
        if (pending[i - 1]->card == stream->card && pending[i - 1]->is_blocking)
            return queue_submit(stream, must_allocate(sizeof(work)));
    return stream->last;
}

bool queue_is_pending(uint64_t serial) {
    return find(serial) != NULL;
}

static void flush_kernel_output(driver_context *context) {
    if (context->output_size) {
        fwrite(context->output, 1, context->output_size, stdout);
        context->output_size = 0;
    }
}

cu_result queue_wait(uint64_t serial) {
    run_up_to(serial);
    flush_kernel_output(current_context());
    return sticky_error;
}

cu_result queue_poll(uint64_t serial) {
    work *item = find(serial);
    if (item && item->polls++ < POLLS_BEFORE_PROGRESS)
        return ERROR_NOT_READY;
    run_up_to(serial);
    return sticky_error;
}

// The newest goes first, which is the wrong order for streams that should have been ordered.
cu_result queue_wait_for_card(int card) {
    for (size_t i = pending_count; i-- > 0;) {
        if (pending[i]->card == card) {
            run_up_to(pending[i]->serial);
            i = pending_count;
        }
    }
    flush_kernel_output(&contexts[card]);
    return sticky_error;
}

void queue_require_unused(const void *object, const region *memory) {
    for (size_t i = 0; i < pending_count && !sticky_error; i++)
        if (pending[i]->uses && pending[i]->uses(pending[i], object, memory))
            fail_process("%s: still in use by work that %s queued on card %d", call_name(),
                         pending[i]->origin, pending[i]->card);
}
