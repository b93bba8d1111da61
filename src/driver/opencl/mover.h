/* A kernel of the driver's own, for the copies and fills that OpenCL's commands cannot make. */
#ifndef HD_DRIVER_OPENCL_MOVER_H
#define HD_DRIVER_OPENCL_MOVER_H

#include "driver/engines.h"
#include "driver/opencl/context.h"

/* The walk's addresses are offsets into the two buffers. The first call builds the kernel. */
hd_status hd_opencl_move(hd_opencl_device *device, cl_command_queue queue, cl_mem to, cl_mem from,
                         const hd_word_walk *walk);

#endif
