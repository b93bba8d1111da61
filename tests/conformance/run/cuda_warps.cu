// Each lane checks its own results, and the lanes that get through are counted.
// run: exchange --group 64 in=iota:64 passed=0 full=4294967295 --print passed
// out: 64
#include <assert.h>

#define FULL 0xffffffff

template <class T> __device__ T warp_sum(T value) {
    for (int offset = warpSize / 2; offset > 0; offset >>= 1)
        value += __shfl_xor_sync(FULL, value, offset);
    return value;
}

__global__ void exchange(const int *in, int *passed, unsigned full) {
    __shared__ int row[64];
    const int v = in[threadIdx.x], lane = threadIdx.x % warpSize, first = v - lane;
    int wrong = 0;
    wrong += __shfl_sync(full, v, 35) != first + 3;
    wrong += __shfl_sync(FULL, v + 0.5, 1, 8) != (v & ~7) + 1.5;
    wrong += __shfl_up_sync(FULL, v, 2) != (lane < 2 ? v : v - 2);
    wrong += __shfl_down_sync(FULL, (long long)v << 33, 1, 16) >> 33 != (lane % 16 == 15 ? v : v + 1);
    // The second half may read the first, but not the other way round.
    wrong += __shfl_xor_sync(FULL, v, 16, 16) != (lane < 16 ? v : v - 16);
    wrong += warp_sum(1.0f * v) != 32 * first + 496;
    wrong += __ballot_sync(FULL, v & 2) != 0xcccccccc;
    wrong += !__any_sync(FULL, v == 40) != (v < 32);
    wrong += !__all_sync(FULL, v != 40) != (v >= 32);
    wrong += __match_any_sync(FULL, v / 4) != 0xfU << (lane & ~3);
    wrong += __reduce_max_sync(FULL, -v) != -first;
    wrong += __reduce_and_sync(FULL, v + 64U) != first + 64;
    row[threadIdx.x] = v;
    __syncwarp();
    wrong += row[threadIdx.x ^ 31] != (v ^ 31);
    assert(wrong == 0);
    atomicAdd(passed, 1);
}
