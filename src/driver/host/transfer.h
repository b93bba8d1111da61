/* A copy or a fill as a job. These two make an hd_job_maker for such commands. */
#ifndef HD_DRIVER_HOST_TRANSFER_H
#define HD_DRIVER_HOST_TRANSFER_H

#include "driver/host/job.h"

size_t hd_measure_transfer(const hd_command *command);
hd_status hd_make_transfer(hd_job *job, const hd_command *command);

#endif
