constexpr int TILE = 16;

__global__ void sgemm(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c,
                      int n) {
    __shared__ float ta[TILE][TILE], tb[TILE][TILE];
    unsigned col = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
    float sum = 0;
    for (int base = 0; base < n; base += TILE) {
        ta[threadIdx.y][threadIdx.x] = a[row * n + base + threadIdx.x];
        tb[threadIdx.y][threadIdx.x] = b[(base + threadIdx.y) * n + col];
        __syncthreads();
#pragma unroll
        for (int k = 0; k < TILE; k++)
            sum += ta[threadIdx.y][k] * tb[k][threadIdx.x];
        __syncthreads();
    }
    c[row * n + col] = sum;
}
