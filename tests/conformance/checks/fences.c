// A fence and then an atomic publish what came before, as far as the fence's scope goes.
// run: last_group --range 512 --group 32 parts=zeros:512 count=zeros:1 total=zeros:1 fence=2 --print total --print count
// out: 512
// out: 0
// run: last_group --range 512 --group 32 parts=zeros:512 count=zeros:1 total=zeros:1 fence=3 --print total
// out: 512
// run: last_group --range 512 --group 32 parts=zeros:512 count=zeros:1 total=zeros:1 fence=1
// exit: 1
// err: data race on parts[
// run: last_group --range 512 --group 32 parts=zeros:512 count=zeros:1 total=zeros:1 fence=0
// exit: 1
// err: data race on parts[
// run: too_late --range 8 parts=zeros:8 count=zeros:1 total=zeros:1
// exit: 1
// err: data race on parts[
// run: last_thread --range 96 --group 96 total=zeros:1 --print total
// out: 96
// run: locked --range 300 lock=zeros:1 total=zeros:1 fence=1 --print total
// out: 300
// run: locked --range 300 lock=zeros:1 total=zeros:1 fence=0
// exit: 1
// err: data race on total[0]
// run: tree --range 256 sums=zeros:512 visits=zeros:256 top=zeros:1 --print top
// out: 256
// run: released --range 64 parts=zeros:64 count=zeros:1 total=zeros:1 --print total
// out: 64
#include <heddle/kernel.h>

HD_KERNEL void last_group(int *parts, int *count, int *total, int fence) {
    HD_SHARED bool is_last;
    bool leads = hd_local_id().x == 0;
    parts[hd_global_id().x] = 1;
    if (fence == 1)
        hd_fence_group();
    if (fence == 2)
        hd_fence_device();
    hd_barrier();
    if (fence == 3 && leads)
        hd_fence_device();
    if (leads)
        is_last = hd_atomic_add(count, 1) == hd_group_count().x - 1;
    hd_barrier();
    if (!is_last)
        return;
    for (int64_t i = hd_local_id().x; i < hd_global_size().x; i += hd_local_size().x)
        hd_atomic_add(total, parts[i]);
    if (leads)
        *count = 0;
}

HD_KERNEL void too_late(int *parts, int *count, int *total) {
    hd_fence_device();
    parts[hd_global_id().x] = 1;
    if (hd_atomic_add(count, 1) == 7)
        for (int i = 0; i < 8; i++)
            *total += parts[i];
}

HD_KERNEL void last_thread(int *total) {
    HD_SHARED int parts[96], count;
    count = 0;
    hd_barrier();
    parts[hd_local_id().x] = 1;
    hd_fence_group();
    if (hd_atomic_add(&count, 1) == 95)
        for (int i = 0; i < 96; i++)
            *total += parts[i];
}

HD_KERNEL void locked(int *lock, int *total, bool fence) {
    while (hd_atomic_cas(lock, 0, 1) != 0) {
    }
    *total += 1;
    if (fence)
        hd_fence_device();
    hd_atomic_store(lock, 0);
}

/* The second child to arrive goes on, so order passes through several threads. */
HD_KERNEL void tree(int *sums, int *visits, int *top) {
    int64_t node = 256 + hd_global_id().x;
    sums[node] = 1;
    for (node /= 2; node > 0; node /= 2) {
        hd_fence_device();
        if (hd_atomic_add(&visits[node], 1) == 0)
            return;
        sums[node] = sums[2 * node] + sums[2 * node + 1];
    }
    *top = sums[1] * sums[256] * sums[511];
}

HD_KERNEL void released(int *parts, int *count, int *total) {
    parts[hd_global_id().x] = 1;
    if (__atomic_fetch_add(count, 1, __ATOMIC_ACQ_REL) == 63)
        for (int i = 0; i < 64; i++)
            *total += parts[i];
}
