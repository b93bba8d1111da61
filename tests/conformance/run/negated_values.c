// Each thread keeps its own value across a barrier, also where that differs between threads only through a
// negation.
// run: keep --range 4 --group 4 in=iota:4 u=2 before=zeros:4,4 after=zeros:4,4 --print after
// out: -0 -1 -2 -3
// out: 1 -1 -3 -5
// out: 4 3 2 1
// out: -0 -1 -2 -3
#include <heddle/kernel.h>

HD_KERNEL void keep(const float *in, float u, hd_view_f64 before, hd_view_f64 after) {
    int t = hd_local_id().x;
    float x = in[t];
    double values[] = {-x, 1 - x * u, u * u - x, -(double)t};
#pragma unroll
    for (int row = 0; row < 4; row++)
        HD_AT(before, t, row) = values[row];
    hd_barrier();
#pragma unroll
    for (int row = 0; row < 4; row++)
        HD_AT(after, t, row) = values[row];
}
