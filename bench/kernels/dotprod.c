// A dot product: a grid-stride loop, a tree in each group, and one atomic addition for the group.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

#define GROUP 256

HD_KERNEL void dotprod(const float *restrict x, const float *restrict y, float *restrict total, int n) {
    HD_SHARED float partial[GROUP];
    index_t lane = hd_local_id().x, step = hd_global_size().x;
    float sum = 0;
    for (index_t i = hd_global_id().x; i < n; i += step)
        sum += x[i] * y[i];
    partial[lane] = sum;
    hd_barrier();
    for (int stride = GROUP / 2; stride > 0; stride /= 2) {
        if (lane < stride)
            partial[lane] += partial[lane + stride];
        hd_barrier();
    }
    if (lane == 0)
        hd_atomic_add(total, partial[0]);
}
