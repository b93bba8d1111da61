/* The opencl device: any driver of OpenCL 1.2 or later. docs/opencl.md is its manual. */
#ifndef HD_DRIVER_OPENCL_DEVICE_H
#define HD_DRIVER_OPENCL_DEVICE_H

#include "driver/driver.h"

extern const hd_driver hd_opencl_driver;

#endif
