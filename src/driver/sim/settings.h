/* What a selector makes of the simulator. */
#ifndef HD_DRIVER_SIM_SETTINGS_H
#define HD_DRIVER_SIM_SETTINGS_H

#include "driver/driver.h"

typedef struct hd_sim_settings {
    const char *name;
    uint32_t warp_size, warps, multiprocessors;
    uint32_t deepest_group; /* along z */
    uint32_t shared_bytes;
    uint32_t seed;
    uint32_t steps; /* that a group may take; zero for any number */
    int niceness;
    bool is_sequential, is_shuffled, finds_unwritten;
} hd_sim_settings;

hd_status hd_sim_read_settings(const hd_option *options, size_t count, hd_sim_settings *settings);
/* Sets the fields that depend on the settings. */
void hd_sim_describe_settings(const hd_sim_settings *settings, hd_device_info *info);

#endif
