// Uses all that a launch might keep per thread or per group: shared memory, and a value across a barrier.
#include <heddle/kernel.h>

HD_KERNEL HD_GROUP_SIZE(256) void footprint(const uint32_t *in, uint64_t *groups_run) {
    HD_SHARED uint32_t slots[256];
    int lane = hd_local_id().x;
    uint32_t own = in[lane];
    slots[255 - lane] = own;
    hd_barrier();
    if (lane == 0)
        hd_atomic_add(groups_run, slots[255] == own);
}
