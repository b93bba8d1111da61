/* A launch on the cpu device, as a job. */
#ifndef HD_DRIVER_CPU_LAUNCH_H
#define HD_DRIVER_CPU_LAUNCH_H

#include "driver/host/job.h"

extern const hd_job_maker hd_cpu_job_maker;

#endif
