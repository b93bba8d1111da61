/* The cpu device.
 *
 *   device.c  the driver's table, the description and the options
 *   memory.c  buffers
 *   code.c    loads an image
 *   queue.c   a stream's commands, in order, and the workers' loop over the queues
 *   job.c     what one command is made of, and how a thread runs a part of it
 *   tiles.c   shares one job's tiles among threads
 *   pool.c    the worker threads, and how they sleep and wake */
#ifndef HD_DRIVER_CPU_DEVICE_H
#define HD_DRIVER_CPU_DEVICE_H

#include "driver/driver.h"

extern const hd_driver hd_cpu_driver;

#endif
