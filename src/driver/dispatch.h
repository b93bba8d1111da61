/* What a launch takes on any device that starts threads in groups, from an argument block. */
#ifndef HD_DRIVER_DISPATCH_H
#define HD_DRIVER_DISPATCH_H

#include "driver/driver.h"

static inline int64_t hd_smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t hd_volume(hd_dim dim) {
    return dim.x * dim.y * dim.z;
}

/* A group of at most `threads`, for a kernel that uses none. */
hd_dim hd_choose_group(const hd_device_info *device, int64_t threads, hd_dim range);
/* Fits a group that is only a hint to the range and to the kernel's limit. */
hd_dim hd_shrink_group(hd_dim group, hd_dim range, int64_t most_threads);
/* How many groups cover the range. */
hd_dim hd_count_groups(hd_dim range, hd_dim group);
/* Walks `whole` in parts of `most`, from zeros on. False after the last part. */
bool hd_next_part(hd_dim *first, hd_dim whole, hd_dim most);

/* Copies the arguments, and adds its memory's `device_address` to each bound word. */
void hd_bind_arguments(uint8_t *block, const hd_dispatch *launch);

#endif
