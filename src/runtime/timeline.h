/* A traced stream's commands, each between two markers, until they have run and can be written. */
#ifndef HD_RUNTIME_TIMELINE_H
#define HD_RUNTIME_TIMELINE_H

#include "runtime/stream.h"

/* Gives the stream a timeline if its context has a trace. False when memory runs out. */
bool hd_timeline_open(hd_stream *stream);
/* Comes when the stream's commands are complete, and before its queue is closed. */
void hd_timeline_close(hd_stream *stream);

/* Stands in for the driver's `submit`. The ticket is that of the last marker. A command for which there are
 * no markers runs all the same. */
hd_status hd_timeline_submit(hd_stream *stream, const hd_command *command, const hd_trace_subject *kernel,
                             hd_ticket *ticket);

/* Writes the commands that are complete, if at least `batch` have been queued since the last writing. It may
 * call the log, so no lock may be held. */
void hd_timeline_write(hd_stream *stream, hd_ticket completed, size_t batch);

/* Records a copy that this thread has made since `start`, in place of the stream. */
void hd_timeline_note_copy(const hd_stream *stream, const hd_transfer *transfer, int64_t start);

#endif
