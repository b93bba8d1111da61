// Scans on warps of every size. They are no barriers, and all threads must come to them.
// run: group_scans --range 70,5,3 --group 10,5,3 -D RETURNS -D EVERY_KIND counts=zeros:2 --print counts
// with: shape=amd-legacy
// out: 0 1082
// run: warp_scans --range 70,5,3 --group 10,5,3 -D RETURNS -D EVERY_KIND counts=zeros:2 --print counts
// with: shape=amd-legacy
// out: 0 791
// run: group_scans --range 63,9 --group 9,9 -D RETURNS -D EVERY_KIND counts=zeros:2 --print counts
// with: shape=intel
// out: 0 592
// run: warp_scans --range 63,9 --group 9,9 -D RETURNS -D EVERY_KIND counts=zeros:2 --print counts
// with: shape=intel
// out: 0 420
// run: group_scans --range 105 --group 15 -D RETURNS -D EVERY_KIND counts=zeros:2 --print counts
// with: shape=tiny
// out: 0 120
// run: warp_scans --range 105 --group 15 -D RETURNS -D EVERY_KIND counts=zeros:2 --print counts
// with: shape=tiny
// out: 0 89
// run: group_scans --range 280 --group 40 -D RETURNS -D EVERY_KIND counts=zeros:2 --print counts
// with: warp=1
// out: 0 306
// run: no_barrier --range 64 --group 64 out=zeros:64
// exit: 1
// err: data race on shared cells[
// run: one_sided --range 64 --group 64 out=zeros:64
// exit: 1
// err: divergent
// err: scans.c:43
#include "../run/scans.c"

HD_KERNEL void no_barrier(int *out) {
    HD_SHARED int cells[64];
    int t = hd_local_id().x;
    cells[t] = t;
    int sum = hd_group_inclusive_sum(t);
    out[t] = sum + cells[63 - t];
}

HD_KERNEL void one_sided(int *out) {
    int t = hd_local_id().x;
    if (t < 32)
        out[t] = hd_group_exclusive_sum(t);
    hd_barrier();
}
