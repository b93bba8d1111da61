// A fence and then an atomic counter publish a group's writes to the group that finishes last, and an atomic
// add hands every thread a place of its own.
// run: total --range 4096 --group 64 partial=zeros:64 finished=zeros:1 sum=zeros:1 --print sum
// out: 8386560
// run: compact --range 1000 count=zeros:1 taken=zeros:334 wrong=zeros:1 --print count --print wrong
// out: 334
// out: 0
#include <heddle/kernel.h>

HD_KERNEL void total(int *partial, int *finished, int *sum) {
    int own = hd_group_sum((int)hd_global_id().x);
    if (hd_local_id().x != 0)
        return;
    partial[hd_group_id().x] = own;
    hd_fence_device();
    if (hd_atomic_add(finished, 1) != hd_group_count().x - 1)
        return;
    hd_fence_device();
    for (int group = 0; group < hd_group_count().x; group++)
        *sum += partial[group];
}

HD_KERNEL void compact(int *count, int *taken, int *wrong) {
    if (hd_global_id().x % 3 == 0)
        hd_atomic_add(wrong, hd_atomic_exchange(&taken[hd_atomic_add(count, 1)], 1));
}
