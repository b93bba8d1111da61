/* The cpu device. Its buffers, queues and workers are those of driver/host. */
#ifndef HD_DRIVER_CPU_DEVICE_H
#define HD_DRIVER_CPU_DEVICE_H

#include "driver/driver.h"

extern const hd_driver hd_cpu_driver;

#endif
