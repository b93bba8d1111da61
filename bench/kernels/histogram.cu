// Each block of 256 counts one chunk in shared memory, then adds its counts to bins.
__global__ void histogram(const unsigned char *__restrict__ in, unsigned *__restrict__ bins, int n,
                          int chunk) {
    __shared__ unsigned counts[256];
    unsigned begin = blockIdx.x * chunk, end = min(begin + chunk, n);
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (unsigned i = begin + threadIdx.x; i < end; i += blockDim.x)
        atomicAdd(&counts[in[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
}
