/* A CUDA stream, and what is known of how far it has come.
 *
 * A command records no event, which would cost about as much as a launch. So tickets complete in bursts: at a
 * wait, at a query, and at a checkpoint every few hundred commands. */
#ifndef HD_DRIVER_CUDA_QUEUE_H
#define HD_DRIVER_CUDA_QUEUE_H

#include "driver/interop.h"

hd_status hd_cuda_queue_open(void *device, void **queue);
hd_status hd_cuda_queue_open_native(void *device, const hd_native_stream *native, void **queue);
void hd_cuda_queue_close(void *queue);
struct CUstream_st *hd_cuda_queue_handle(void *queue);

hd_status hd_cuda_queue_submit(void *queue, const hd_command *command, hd_ticket *ticket);
hd_ticket hd_cuda_queue_poll(void *queue);
void hd_cuda_queue_refresh(void *queue);
hd_status hd_cuda_queue_wait(void *queue, hd_ticket ticket);
hd_status hd_cuda_queue_take_fault(void *queue, hd_ticket ticket);

hd_status hd_cuda_marker_await(void *marker, bool blocks);
hd_status hd_cuda_marker_elapsed(const void *from, const void *to, double *seconds);
void hd_cuda_marker_free(void *marker);

#endif
