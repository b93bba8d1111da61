/* A command queue, and what is known of how far it has come.
 *
 * Commands ask for no event. They complete in batches, each of which ends at a wait, a marker or a query, or
 * when it is full. */
#ifndef HD_DRIVER_OPENCL_QUEUE_H
#define HD_DRIVER_OPENCL_QUEUE_H

#include "driver/opencl/context.h"

hd_status hd_opencl_queue_open(void *device, void **queue);
/* Retains the handle. */
hd_status hd_opencl_queue_adopt(void *device, cl_command_queue handle, void **queue);
void hd_opencl_queue_close(void *queue);
cl_command_queue hd_opencl_queue_handle(void *queue);

hd_status hd_opencl_queue_submit(void *queue, const hd_command *command, hd_ticket *ticket);
hd_ticket hd_opencl_queue_poll(void *queue);
void hd_opencl_queue_refresh(void *queue);
hd_status hd_opencl_queue_wait(void *queue, hd_ticket ticket);
hd_status hd_opencl_queue_take_fault(void *queue, hd_ticket ticket);

hd_status hd_opencl_marker_await(void *marker, bool blocks);
hd_status hd_opencl_marker_elapsed(const void *from, const void *to, double *seconds);
void hd_opencl_marker_free(void *marker);

#endif
