// A thread whose assert fails drops out, so the rest of its group gets past the barrier. abort() is the same.
// run: check --range 8,6 --group 4,3 out=zeros:48 x=5 y=4
// exit: 1
// err: assert_before_barrier.c:16
// err: p.x != x || p.y != y
// err: (5, 4, 0)
// run: give_up out=zeros:4
// exit: 1
// err: assert_before_barrier.c:23
#include <assert.h>
#include <heddle/kernel.h>
#include <stdlib.h>

HD_KERNEL void check(int *out, int x, int y) {
    hd_dim p = hd_global_id();
    assert(p.x != x || p.y != y);
    out[p.y * 8 + p.x] = hd_barrier_count(true);
}

HD_KERNEL void give_up(int *out) {
    out[hd_global_id().x] = 1;
    if (hd_global_id().x == 2)
        abort();
}
