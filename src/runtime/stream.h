/* A driver's queue, and what its work holds. Its parent is its device. */
#ifndef HD_RUNTIME_STREAM_H
#define HD_RUNTIME_STREAM_H

#include "runtime/device.h"
#include "runtime/ledger.h"
#include "runtime/trace.h"

struct hd_stream {
    hd_object object;
    hd_device *device;
    void *queue; /* the driver's */
    hd_mutex submit_lock;
    _Atomic hd_ticket submitted;
    hd_ledger ledger;
    struct hd_timeline *timeline; /* NULL unless the context has a trace */
    atomic_bool is_draining;      /* abandoned, and held until its work is complete */
    bool is_borrowed;             /* the user may destroy its native handle as soon as it is abandoned */
    hd_buffer *_Atomic spare;     /* held for the next hd_alloc_scratch */
    hd_stream *next, **link;      /* in the device's list */
};

extern const hd_class hd_stream_class;

/* Queues a command, which holds the objects until it is complete. `kernel` names a launch in the trace, and
 * is NULL for the others. `ticket` may be NULL. */
hd_status hd_stream_submit(hd_stream *stream, const hd_command *command, const hd_trace_subject *kernel,
                           hd_object *const *held, size_t held_count, hd_ticket *ticket);

static inline hd_ticket hd_stream_last_ticket(const hd_stream *stream) {
    return atomic_load_explicit(&stream->submitted, memory_order_acquire);
}

/* Each of these three also frees what completed work was the last to hold. */
bool hd_stream_has_reached(hd_stream *stream, hd_ticket ticket); /* as far as the driver knows */
hd_status hd_stream_reach(hd_stream *stream, hd_ticket ticket);
hd_status hd_stream_reach_and_report(hd_stream *stream, hd_ticket ticket);

/* Frees the device's lingering objects whose work is complete. */
void hd_sweep_streams(hd_device *device);

/* Waits for all work on the device, if that would free anything. Returns whether it did. */
bool hd_reclaim_lingering(hd_device *device);

/* Lets go of the scratch buffers that its streams keep. Returns whether there were any. */
bool hd_drop_spares(hd_device *device);

/* A stream is made in two steps, between which the caller opens its queue. The first gives NULL when memory
 * runs out. The second takes the status of that opening, and returns it. */
hd_stream *hd_begin_stream(hd_device *device);
hd_status hd_complete_stream(hd_stream *made, hd_status status, hd_stream **stream);

hd_status hd_create_default_stream(hd_device *device);
/* Waits for the work of an abandoned device, and lets go of its streams. */
void hd_finish_streams(hd_device *device);

#endif
