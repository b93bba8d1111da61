// Compressed sparse rows, one thread per row.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

HD_KERNEL void spmv(const int *restrict start, const int *restrict column, const float *restrict value,
                    const float *restrict x, float *restrict y, int rows) {
    index_t row = hd_global_id().x;
    if (row >= rows)
        return;
    float sum = 0;
    for (int j = start[row], end = start[row + 1]; j < end; j++)
        sum += value[j] * x[column[j]];
    y[row] = sum;
}
