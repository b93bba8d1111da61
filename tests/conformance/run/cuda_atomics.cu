// run: update --range 64 --group 16 i=0,0,99,-99,-1,0,0,0 u=0,0,0,0 wide=1 f=0,0 d=0 h=0,0,0,0 --print i --print u --print wide --print f --print d --print h
// out: 2016 -128 -10 53 -64 255 64 64
// out: 4 6 4 64
// out: 274877906945
// out: 32 7
// out: 16
// out: 64 128 0 32
#include <cuda_fp16.h>

__global__ void update(int *i, unsigned *u, unsigned long long *wide, float *f, double *d, __half *h) {
    __shared__ unsigned count;
    const int t = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    atomicAdd_block(&count, 1);
    atomicAdd(&i[0], t);
    atomicSub(&i[1], 2);
    atomicMin(&i[2], t - 10);
    atomicMax(&i[3], t - 10);
    atomicAnd(&i[4], ~t);
    atomicOr(&i[5], 1 << t % 8);
    atomicXor(&i[6], t + 1);
    for (int seen = 0, old; (old = atomicCAS(&i[7], seen, seen + 1)) != seen;)
        seen = old;
    atomicInc(&u[0], 9);
    atomicDec(&u[1], 9);
    atomicAdd(wide, 1ULL << 32);
    atomicAdd(&f[0], 0.5f);
    atomicExch(&f[1], 7);
    atomicAdd(d, 0.25);
    atomicAdd(reinterpret_cast<__half2 *>(h), __floats2half2_rn(1, 2));
    atomicAdd(&h[3], __float2half(0.5f));
    __syncthreads();
    if (threadIdx.x == 0) {
        atomicAdd(&u[3], count);
        __threadfence();
        atomicInc(&u[2], gridDim.x);
    }
}
