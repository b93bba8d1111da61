// Barriers that no thread reaches do not part a warp: all of its lanes meet at the sum that follows them.
// run: sum_after --group 8 out=zeros:8 stages=0 --print out
// out: 12 12 12 12 12 12 12 12
#include <heddle/kernel.h>

#define STAGE(n)                                                                                             \
    if (stages >> (n) & 1)                                                                                   \
    hd_barrier()

HD_KERNEL void sum_after(int *out, int stages) {
    int t = hd_local_id().x, value = 1;
    if (t % 2) {
        STAGE(0);
        STAGE(1);
        STAGE(2);
        STAGE(3);
        STAGE(4);
        STAGE(5);
        value = 2;
    }
    out[t] = hd_warp_sum(value);
}
