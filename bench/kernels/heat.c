// One step of heat flow in a cube of doubles: a seven-point stencil. The faces are not written.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

HD_KERNEL void heat(const double *restrict in, double *restrict out, int n) {
    index_t x = hd_global_id().x, y = hd_global_id().y, z = hd_global_id().z;
    if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1)
        return;
    index_t i = (z * n + y) * n + x, plane = n * n;
    double around = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - plane] + in[i + plane];
    out[i] = in[i] + 0.1 * (around - 6.0 * in[i]);
}
