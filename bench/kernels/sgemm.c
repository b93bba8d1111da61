#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

#define TILE 16

HD_KERNEL void sgemm(const float *restrict a, const float *restrict b, float *restrict c, int n) {
    HD_SHARED float ta[TILE][TILE], tb[TILE][TILE];
    index_t lx = hd_local_id().x, ly = hd_local_id().y;
    index_t col = hd_global_id().x, row = hd_global_id().y;
    float sum = 0;
    for (int base = 0; base < n; base += TILE) {
        ta[ly][lx] = a[row * n + base + lx];
        tb[ly][lx] = b[(base + ly) * n + col];
        hd_barrier();
        for (int k = 0; k < TILE; k++)
            sum += ta[ly][k] * tb[k][lx];
        hd_barrier();
    }
    c[row * n + col] = sum;
}
