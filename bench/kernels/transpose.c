#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

#define TILE 16

HD_KERNEL void transpose(const float *restrict in, float *restrict out, int n) {
    HD_SHARED float tile[TILE][TILE + 1];
    index_t lx = hd_local_id().x, ly = hd_local_id().y;
    index_t x0 = hd_group_id().x * TILE, y0 = hd_group_id().y * TILE;
    tile[ly][lx] = in[(y0 + ly) * n + x0 + lx];
    hd_barrier();
    out[(x0 + ly) * n + y0 + lx] = tile[lx][ly];
}
