/* For unwritten=on: a map beside each buffer, with a byte that is set once the buffer's byte has been
 * written. */
#ifndef HD_DRIVER_SIM_WRITTEN_H
#define HD_DRIVER_SIM_WRITTEN_H

#include "driver/host/job.h"

/* NULL for memory that counts as written, since the host can reach it. */
static inline uint8_t *hd_sim_written_map(const hd_memory *memory) {
    return memory ? memory->device : NULL;
}

/* Gives fresh memory a map, and hides it from the host. free() frees the map. */
hd_status hd_sim_watch_memory(hd_memory *memory);

/* A copy or a fill as a job that also keeps the maps. */
size_t hd_sim_measure_transfer(const hd_command *command);
hd_status hd_sim_make_transfer(hd_job *job, const hd_command *command);

#endif
