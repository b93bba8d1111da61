/* A context's trace: a file in Chrome's trace format. docs/tracing.md lists its events. */
#ifndef HD_RUNTIME_TRACE_H
#define HD_RUNTIME_TRACE_H

#include "base/journal.h"
#include "base/thread.h"
#include "runtime/log.h"

/* Zero is off. */
typedef struct hd_trace {
    const char *path;
    const hd_logger *logger;
    hd_journal file;
    hd_mutex lock; /* of the file and the flag */
    bool has_failed;
} hd_trace;

/* Borrows the path and the logger. `origin` follows the path in a message. */
hd_status hd_trace_open(hd_trace *trace, const char *path, const char *origin, const hd_logger *logger);
void hd_trace_close(hd_trace *trace);

static inline bool hd_is_tracing(const hd_trace *trace) {
    return trace->path != NULL;
}

/* The kernel and the architecture are NULL for a whole program. */
typedef struct hd_trace_subject {
    const char *program, *kernel, *arch;
} hd_trace_subject;

/* Records what this thread has done since `start`, a time from hd_nanoseconds, if the trace is on. */
void hd_trace_step(hd_trace *trace, const char *category, hd_trace_subject subject, int64_t start);

/* ---- For a stream's timeline ---- */

/* An event is begun, given its arguments, and ended. A track is a thread's number or a new one. */
int64_t hd_trace_new_track(hd_bytes *events, const char *selector);
void hd_trace_begin_event(hd_bytes *events, const char *category, const char *prefix, const char *name);
void hd_trace_add_subject(hd_bytes *events, hd_trace_subject subject);
void hd_trace_end_event(hd_bytes *events, int64_t track, int64_t start, int64_t duration);

/* Writes whole events and frees them. The first failure is logged and ends the trace, so no lock may be held.
 */
void hd_trace_write(hd_trace *trace, hd_bytes *events);

#endif
