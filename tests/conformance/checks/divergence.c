// Threads must meet at the same call, through the same callers, in the same round of every loop.
// run: callers --group 8 out=zeros:8
// exit: 1
// err: divergent barrier
// err: threads 0, 2, 4, 6 of group (0, 0, 0) wait for the group
// err: in left, at
// err: in right, at
// run: rounds --group 8 out=zeros:8 late=1
// exit: 1
// err: thread 5 of group (0, 0, 0) waits for the group at the same call, in another round of a loop
// run: rounds --group 8 out=zeros:8 late=0
// run: outer_rounds --group 2 out=zeros:2
// exit: 1
// err: in another round of a loop
// run: half_a_warp --group 64 out=zeros:64 then_barrier=1
// exit: 1
// err: divergent warp operation
// err: threads 32-47 of group (0, 0, 0) wait for their warp
// err: threads 48-63 of group (0, 0, 0) wait for the group
// run: half_a_warp --group 64 out=zeros:64 then_barrier=0
// run: two_votes --group 32 out=zeros:32
// exit: 1
// err: divergent warp operation
// err: | out[t] = hd_warp_any(t == 1);
// err: | out[t] = hd_warp_all(t == 2);
// run: width --group 32 out=zeros:32 width=12
// exit: 1
// err: a shuffle's width is 12, not a power of two up to the warp's size, 32
// run: width --group 32 out=zeros:32 width=32
// with: shape=intel
// exit: 1
// err: a shuffle's width is 32, not a power of two up to the warp's size, 16
#include <heddle/kernel.h>

static void meet(void) {
    hd_barrier();
}

static void left(void) {
    meet();
}

static void right(void) {
    meet();
}

HD_KERNEL void callers(int *out) {
    if (hd_local_id().x % 2 == 0)
        left();
    else
        right();
    *out = 1;
}

HD_KERNEL void rounds(int *out, int late) {
    for (int round = 0; round < 2; round++)
        if (round == (hd_local_id().x == 5 ? late : 0))
            hd_barrier();
    *out = 1;
}

HD_KERNEL void outer_rounds(int *out) {
    for (int outer = 0; outer < 2; outer++)
        for (int inner = 0; inner < 2; inner++)
            if (outer == hd_local_id().x)
                meet();
    *out = 1;
}

HD_KERNEL void half_a_warp(int *out, bool then_barrier) {
    int t = hd_local_id().x;
    if (t < 48)
        out[t] = hd_warp_sum(t);
    if (then_barrier)
        hd_barrier();
}

HD_KERNEL void two_votes(int *out) {
    int t = hd_local_id().x;
    if (t % 2)
        out[t] = hd_warp_any(t == 1);
    else
        out[t] = hd_warp_all(t == 2);
}

HD_KERNEL void width(int *out, int width) {
    out[hd_local_id().x] = hd_shuffle_down(1, 1, width);
}
