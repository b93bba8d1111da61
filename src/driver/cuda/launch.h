/* Turns a launch into blocks and grids, and says how well they fill the card. */
#ifndef HD_DRIVER_CUDA_LAUNCH_H
#define HD_DRIVER_CUDA_LAUNCH_H

#include "driver/cuda/faults.h"

/* Needs the context bound. After a failure, some of its grids may be queued. */
hd_status hd_cuda_launch(hd_cuda_device *device, cu_stream stream, const hd_dispatch *launch,
                         const hd_cuda_fault_slot *faults, hd_ticket ticket);

hd_status hd_cuda_measure(void *device, const hd_dispatch *launch, hd_kernel_usage *usage);

#endif
