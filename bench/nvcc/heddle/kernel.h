/* Stands in for <heddle/kernel.h> under nvcc, so that the benchmark's kernels are CUDA as they are.
 *
 * Positions have the kernel's own index type. So with `int`, nvcc sees the 32-bit arithmetic that a CUDA
 * programmer writes, and not the 64-bit fields of Heddle's hd_dim. */
#ifndef BENCH_NVCC_KERNEL_H
#define BENCH_NVCC_KERNEL_H

/* Read before `static` changes its meaning below. */
#include <math.h>
#include <stdint.h>

struct hd_dim {
    index_t x, y, z;
};

__device__ __forceinline__ hd_dim hd_local_id() {
    return {(index_t)threadIdx.x, (index_t)threadIdx.y, (index_t)threadIdx.z};
}

__device__ __forceinline__ hd_dim hd_group_id() {
    return {(index_t)blockIdx.x, (index_t)blockIdx.y, (index_t)blockIdx.z};
}

__device__ __forceinline__ hd_dim hd_global_id() {
    return {(index_t)((index_t)blockIdx.x * blockDim.x + threadIdx.x),
            (index_t)((index_t)blockIdx.y * blockDim.y + threadIdx.y),
            (index_t)((index_t)blockIdx.z * blockDim.z + threadIdx.z)};
}

__device__ __forceinline__ hd_dim hd_global_size() {
    return {(index_t)((index_t)gridDim.x * blockDim.x), (index_t)((index_t)gridDim.y * blockDim.y),
            (index_t)((index_t)gridDim.z * blockDim.z)};
}

#define HD_KERNEL extern "C" __global__
#define HD_SHARED __shared__
#define hd_barrier __syncthreads
#define hd_atomic_add atomicAdd
#define hd_shuffle_xor(value, mask) __shfl_xor_sync(0xffffffff, value, mask)
#define restrict __restrict__
/* A kernel file's static functions and tables are its helpers, which CUDA wants marked. */
#define static static __device__

#endif
