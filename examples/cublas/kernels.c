// The kernels that main.c runs before and after a matrix product. Matrices are stored by columns.
#include <heddle/kernel.h>

// a gets row - column, and b ones on and above its diagonal, so that a x b holds a's running sums by row.
HD_KERNEL void make_factors(hd_view_f32 a, hd_view_f32 b) {
    int64_t row = hd_global_id().x, column = hd_global_id().y;
    HD_AT(a, row, column) = (float)(row - column);
    HD_AT(b, row, column) = row <= column ? 1.0f : 0.0f;
}

HD_KERNEL void clamp_below(hd_view_f32 c, float lowest) {
    float *element = &HD_AT(c, hd_global_id().x, hd_global_id().y);
    if (*element < lowest)
        *element = lowest;
}
