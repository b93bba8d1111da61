// A shared variable may stand at file scope, where a kernel and its helpers all see it.
// run: reverse --group 4 out=zeros:8 --print out
// out: 3 2 1 0 7 6 5 4
#include <heddle/kernel.h>

HD_SHARED int slots[4];

static int opposite(void) {
    return slots[3 - hd_local_id().x];
}

HD_KERNEL void reverse(int *out) {
    slots[hd_local_id().x] = hd_global_id().x;
    hd_barrier();
    out[hd_global_id().x] = opposite();
}
