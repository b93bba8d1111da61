constexpr int TILE = 16;

__global__ void transpose(const float *__restrict__ in, float *__restrict__ out, int n) {
    __shared__ float tile[TILE][TILE + 1];
    unsigned x0 = blockIdx.x * TILE, y0 = blockIdx.y * TILE;
    tile[threadIdx.y][threadIdx.x] = in[(y0 + threadIdx.y) * n + x0 + threadIdx.x];
    __syncthreads();
    out[(x0 + threadIdx.y) * n + y0 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}
