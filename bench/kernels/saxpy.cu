__global__ void saxpy(const float *__restrict__ x, float *__restrict__ y, float a, int n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}
