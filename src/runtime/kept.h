/* The kernels that a device keeps for hd_kernel_load_once. They are its parts. */
#ifndef HD_RUNTIME_KEPT_H
#define HD_RUNTIME_KEPT_H

#include "runtime/device.h"

/* For a device that is abandoned. */
void hd_drop_kept_kernels(hd_device *device);

#endif
