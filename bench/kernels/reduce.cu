// One sum per block of 512 floats.
__global__ void reduce(const float *__restrict__ in, float *__restrict__ sums, int n) {
    __shared__ float partial[256];
    unsigned tid = threadIdx.x, i = blockIdx.x * (blockDim.x * 2) + threadIdx.x;
    partial[tid] = i < n ? in[i] + in[i + blockDim.x] : 0.0f;
    __syncthreads();
    for (unsigned stride = blockDim.x / 2; stride > 0; stride >>= 1) {
        if (tid < stride)
            partial[tid] += partial[tid + stride];
        __syncthreads();
    }
    if (tid == 0)
        sums[blockIdx.x] = partial[0];
}
