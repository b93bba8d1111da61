/* Copies and fills with any strides: reduced to their fewest axes, and for the host's processor, cut into
 * tiles that threads can run independently. */
#ifndef HD_DRIVER_COPY_H
#define HD_DRIVER_COPY_H

#include "driver/driver.h"

enum { HD_COPY_AXES = 4 };

/* Axis 0 counts the bytes of a run, which is contiguous on both sides. The others count runs. */
typedef struct hd_copy_axis {
    int64_t size, to_stride, from_stride;
    int64_t block;  /* how much of it one tile covers */
    int64_t blocks; /* how many tiles lie along it */
} hd_copy_axis;

typedef struct hd_copy_plan {
    uint8_t *to;
    const uint8_t *from;
    hd_copy_axis axes[HD_COPY_AXES];
    size_t pattern_bytes; /* for a fill, the size of the element at `from`; else zero */
    bool transposes;      /* the source runs fastest along axis 2 */
    int64_t tiles;
    int64_t tile_cost; /* roughly, in the units of hd_cpu_image.thread_cost */
} hd_copy_plan;

void hd_plan_copy(hd_copy_plan *plan, const hd_transfer *transfer, bool is_fill);
void hd_run_copy(const hd_copy_plan *plan, int64_t first, int64_t count);

#endif
