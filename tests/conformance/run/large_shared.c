// Shared variables of more than 48 KiB work, also beside dynamic shared memory and a group reduction.
// run: fill --range 128 --group 64 --shared 256 sums=zeros:2 --print sums
// out: 84495516 84495516
#include <heddle/kernel.h>

HD_KERNEL void fill(int *sums) {
    HD_SHARED int cells[13000];
    int *extra = hd_shared_dynamic(), t = hd_local_id().x, sum = 0;
    extra[t] = t;
    for (int i = t; i < 13000; i += 64)
        cells[i] = i;
    hd_barrier();
    for (int i = t; i < 13000; i += 64)
        sum += cells[12999 - i];
    sums[hd_group_id().x] = hd_group_sum(sum + extra[63 - t]);
}
