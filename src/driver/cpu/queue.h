/* The cpu device's queues, as driver.h describes them, and the scheduler that they share. */
#ifndef HD_DRIVER_CPU_QUEUE_H
#define HD_DRIVER_CPU_QUEUE_H

#include "driver/driver.h"

enum { HD_CPU_MAX_THREADS = 1024 };

/* The scheduler is the driver's device. A thread that waits is one of the `threads`, so it starts one worker
 * fewer. */
hd_status hd_cpu_scheduler_open(uint32_t threads, int niceness, void **device);
void hd_cpu_scheduler_close(void *device);

hd_status hd_cpu_queue_open(void *device, void **handle);
void hd_cpu_queue_close(void *handle);
hd_status hd_cpu_queue_submit(void *handle, const hd_command *command, hd_ticket *ticket);
hd_ticket hd_cpu_queue_poll(void *handle);
hd_status hd_cpu_queue_wait(void *handle, hd_ticket ticket);
hd_status hd_cpu_queue_take_fault(void *handle, hd_ticket ticket);

/* A marker is freed with free(). */
hd_status hd_cpu_marker_elapsed(const void *from, const void *to, double *seconds);

#endif
