// Inline PTX may stand under a test of the target. Each branch finds the same lane.
// run: lanes --range 40 --group 40 wrong=zeros:1 --print wrong
// out: 0
// run: lanes --range 40 --group 40 -O0 wrong=zeros:1 --print wrong
// out: 0
#include <heddle/kernel.h>

static int lane(void) {
    if (hd_target() != HD_TARGET_CUDA || hd_target_version() < 70)
        return hd_lane_id();
    int result;
    __asm__("mov.u32 %0, %%laneid; // не ASCII" : "=r"(result));
    return result;
}

HD_KERNEL void lanes(int *wrong) {
    hd_atomic_add(wrong, lane() != hd_local_id().x % 32);
}
