/* Turns a launch into a kernel's arguments and an NDRange. */
#ifndef HD_DRIVER_OPENCL_LAUNCH_H
#define HD_DRIVER_OPENCL_LAUNCH_H

#include "driver/opencl/context.h"

/* What a launch's queue gives it. A buffer that the kernel has no use for may be null. */
typedef struct hd_opencl_setting {
    cl_command_queue queue;
    cl_mem fault_record, output;
    uint64_t serial;
} hd_opencl_setting;

/* After a failure other than HD_ERR_UNSUPPORTED, a part of the range may be queued. */
hd_status hd_opencl_enqueue_launch(hd_opencl_device *device, const hd_opencl_setting *setting,
                                   const hd_dispatch *launch);
hd_status hd_opencl_measure(void *device, const hd_dispatch *launch, hd_kernel_usage *usage);

#endif
