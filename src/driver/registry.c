/* The only file that names the kinds of device. */
#include "driver/driver.h"

#include "driver/cpu/device.h"
#include "driver/cuda/device.h"
#include "driver/opencl/device.h"
#include "driver/sim/device.h"

const hd_driver *const hd_drivers[] = {&hd_cpu_driver, &hd_cuda_driver, &hd_opencl_driver, &hd_sim_driver,
                                       NULL};
