// Compressed sparse rows, one thread per row.
__global__ void spmv(const int *__restrict__ start, const int *__restrict__ column,
                     const float *__restrict__ value, const float *__restrict__ x, float *__restrict__ y,
                     int rows) {
    unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows)
        return;
    float sum = 0;
    for (int j = start[row], end = start[row + 1]; j < end; j++)
        sum += value[j] * __ldg(&x[column[j]]);
    y[row] = sum;
}
