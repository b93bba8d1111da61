// The softmax of each row, a warp to a row.
#include <heddle/kernel.h>
#include <math.h>

#ifndef index_t
#define index_t int
#endif

HD_KERNEL void softmax(const float *restrict in, float *restrict out, int rows, int columns) {
    index_t row = hd_global_id().x / 32, lane = hd_local_id().x % 32;
    if (row >= rows)
        return;
    const float *x = in + row * columns;
    float *y = out + row * columns;
    float most = -INFINITY, sum = 0;
    for (index_t i = lane; i < columns; i += 32)
        most = fmaxf(most, x[i]);
    for (int offset = 16; offset > 0; offset /= 2)
        most = fmaxf(most, hd_shuffle_xor(most, offset));
    for (index_t i = lane; i < columns; i += 32) {
        y[i] = expf(x[i] - most);
        sum += y[i];
    }
    for (int offset = 16; offset > 0; offset /= 2)
        sum += hd_shuffle_xor(sum, offset);
    float scale = 1.0f / sum;
    for (index_t i = lane; i < columns; i += 32)
        y[i] *= scale;
}
