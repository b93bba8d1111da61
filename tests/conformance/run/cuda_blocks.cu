// Positions, the three kinds of memory, and barriers, as CUDA spells them.
// run: rotate --range 8 --group 4 --shared 16 in=iota:8 out=zeros:8 votes=zeros:3 --global bias=100 --print out --print votes
// out: 110 140 190 100 150 220 310 260
// out: 2 0 1
// run: places --range 4,2,2 --group 2,2,1 out=zeros:8,2 --print out
// out: 0 1 1000 1001 10 11 1010 1011
// out: 100 101 1100 1101 110 111 1110 1111
// run: strided --range 3 x=iota:7 n=7 --print x
// out: 0 11 22 3 14 25 6
#include <cuda_runtime.h>
#include <device_launch_parameters.h>

__constant__ int weights[4] = {10, 20, 30, 40};
__constant__ int bias = 1;
static __device__ const int next[4] = {1, 2, 3, 0};

__device__ __forceinline__ int *staging() {
    extern __shared__ int words[];
    return words;
}

__global__ void __launch_bounds__(4, 2) rotate(const int *__restrict__ in, int *out, int *votes) {
    __shared__ int tile[4];
    extern __shared__ __align__(16) unsigned char bytes[];
    const unsigned t = threadIdx.x, i = t + blockDim.x * blockIdx.x;
    tile[t] = __ldg(&in[i]);
    staging()[t] = weights[t];
    const int odd = __syncthreads_count(t & 1), all = __syncthreads_and(t), any = __syncthreads_or(t == 3);
    out[i] = tile[next[t]] * reinterpret_cast<int *>(bytes)[t] + bias;
    __syncthreads();
    if (i == 0) {
        votes[0] = odd;
        votes[1] = all != 0;
        votes[2] = any != 0;
    }
}

extern "C" __global__ void places(unsigned *out) {
    const dim3 block = blockIdx;
    const uint3 thread = threadIdx;
    const unsigned x = block.x * blockDim.x + thread.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const unsigned rows = gridDim.y * blockDim.y, columns = gridDim.x * 2;
    out[(block.z * rows + y) * columns + x] = 1000 * block.x + 100 * block.z + 10 * thread.y + thread.x;
}

// It uses only global positions, so it needs no group.
static __global__ void strided(int *x, int n) {
    const size_t first = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    for (int i = first; i < n; i += blockDim.x * gridDim.x)
        x[i] += 10 * first;
}
