// A tiled matrix product, with values carried across barriers in a loop, gives the same as the plain one.
// run: multiply --range 32,32 --group 16,16 a=iota:1024 b=iota:1024 n=32 wrong=zeros:1 ran=zeros:1 --print wrong --print ran
// out: 0
// out: 1024
// run: multiply --range 18,18 --group 6,6 -D TILE=6 a=iota:324 b=iota:324 n=18 wrong=zeros:1 ran=zeros:1 --print wrong --print ran
// out: 0
// out: 324
#include <heddle/kernel.h>

#ifndef TILE
#define TILE 16
#endif

HD_KERNEL void multiply(const int *a, const int *b, int n, int *wrong, int *ran) {
    HD_SHARED int left[TILE][TILE], right[TILE][TILE];
    int x = hd_local_id().x, y = hd_local_id().y, column = hd_global_id().x, row = hd_global_id().y, sum = 0;
    const int *next_a = a + row * n + x, *next_b = b + y * n + column;
    for (int base = 0; base < n; base += TILE, next_a += TILE, next_b += TILE * n) {
        left[y][x] = *next_a;
        right[y][x] = *next_b;
        hd_barrier();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        hd_barrier();
    }
    hd_barrier();
    for (int k = 0; k < n; k++)
        sum -= (row * n + k) * (k * n + column);
    hd_atomic_add(wrong, sum != 0);
    hd_atomic_add(ran, 1);
}
