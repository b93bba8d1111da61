// One sum per block of 512 floats.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

#define GROUP 256

HD_KERNEL void reduce(const float *restrict in, float *restrict sums, int n) {
    HD_SHARED float partial[GROUP];
    index_t lane = hd_local_id().x, i = hd_group_id().x * 2 * GROUP + lane;
    partial[lane] = i < n ? in[i] + in[i + GROUP] : 0.0f;
    hd_barrier();
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (lane < stride)
            partial[lane] += partial[lane + stride];
        hd_barrier();
    }
    if (lane == 0)
        sums[hd_group_id().x] = partial[0];
}
