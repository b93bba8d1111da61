// What a lane stores before it returns is seen after the next warp barrier, also inside a loop, and warps
// go their own ways between group barriers.
// run: fold --range 96 --group 96 sums=zeros:3 --print sums
// out: 496 1520 2544
// run: fold --range 96 --group 96 -O0 sums=zeros:3 --print sums
// out: 496 1520 2544
// run: uneven --range 64 --group 64 out=zeros:2 --print out
// out: 111 111
// run: last_warp --range 256 --group 128 sums=zeros:2 --print sums
// out: 8128 24512
#include <heddle/kernel.h>

HD_KERNEL void fold(int *sums) {
    HD_SHARED int parked[96];
    int t = hd_local_id().x, sum = t;
    for (int half = hd_warp_size() / 2; half > 0; half /= 2) {
        if (hd_lane_id() >= half) {
            parked[t] = sum;
            return;
        }
        hd_warp_barrier();
        sum += parked[t + half];
    }
    sums[hd_warp_id()] = sum;
}

// Warp 0 makes two rounds and warp 1 three. In each, one lane leaves a number for lane 0 and returns.
HD_KERNEL void uneven(int *out) {
    HD_SHARED int left[2][3], totals[2];
    int warp = hd_warp_id(), lane = hd_lane_id(), total = 0;
    for (int round = 0; round < warp + 2; round++) {
        if (lane == round + 1) {
            left[warp][round] = 10 * warp + 15 + round;
            return;
        }
        hd_warp_barrier();
        total += left[warp][round];
    }
    if (lane == 0)
        totals[warp] = total;
    hd_barrier();
    if (lane == 0)
        out[warp] = totals[0] + totals[1] + 2;
}

HD_KERNEL void last_warp(int *sums) {
    HD_SHARED int partial[128];
    int t = hd_local_id().x;
    partial[t] = hd_global_id().x;
    hd_barrier();
    if (t >= 32)
        return;
    partial[t] += partial[t + 32] + partial[t + 64] + partial[t + 96];
    for (int stride = 16; stride > 0; stride /= 2) {
        hd_warp_barrier();
        if (t < stride)
            partial[t] += partial[t + stride];
    }
    if (t == 0)
        sums[hd_group_id().x] = partial[0];
}
