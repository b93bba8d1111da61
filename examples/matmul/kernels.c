// c = a b, where x is the column and y the row. A group makes one tile of c. It walks along a and b a tile at
// a time, and keeps both tiles in shared memory, so each element that it fetches is used TILE times.
#include <heddle/kernel.h>

#ifndef TILE
#define TILE 16
#endif

static float element_or_zero(hd_view_const_f32 matrix, int column, int row) {
    return column < matrix.size.x && row < matrix.size.y ? HD_AT(matrix, column, row) : 0;
}

HD_KERNEL HD_GROUP_SIZE(TILE, TILE) void matmul(hd_view_f32 c, hd_view_const_f32 a, hd_view_const_f32 b) {
    HD_SHARED float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = hd_local_id().x, y = hd_local_id().y;
    int column = hd_global_id().x, row = hd_global_id().y;
    float sum = 0;

    // A thread past the edge of c must not return yet: the others need what it fetches.
    for (int start = 0; start < a.size.x; start += TILE) {
        a_tile[y][x] = element_or_zero(a, start + x, row);
        b_tile[y][x] = element_or_zero(b, column, start + y);
        hd_barrier(); // The tiles are whole.
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        hd_barrier(); // No one reads them any more.
    }
    if (column < c.size.x && row < c.size.y)
        HD_AT(c, column, row) = sum;
}
