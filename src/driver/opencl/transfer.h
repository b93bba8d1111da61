/* Copies and fills. After a failure, a part of one may be queued. */
#ifndef HD_DRIVER_OPENCL_TRANSFER_H
#define HD_DRIVER_OPENCL_TRANSFER_H

#include "driver/opencl/context.h"

bool hd_opencl_can_copy(void *device, const hd_transfer *transfer);
hd_status hd_opencl_copy(hd_opencl_device *device, cl_command_queue queue, const hd_transfer *transfer);
/* Blocks for page-locked memory, which the host fills itself. */
hd_status hd_opencl_fill(hd_opencl_device *device, cl_command_queue queue, const hd_transfer *transfer);

#endif
