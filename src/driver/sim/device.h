/* The sim device: a GPU of any shape, played by the host's threads, which stops a kernel at its first bug. */
#ifndef HD_DRIVER_SIM_DEVICE_H
#define HD_DRIVER_SIM_DEVICE_H

#include "driver/driver.h"

extern const hd_driver hd_sim_driver;

#endif
