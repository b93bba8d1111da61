// Each group of 256 counts one chunk in shared memory, then adds its counts to bins.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

HD_KERNEL void histogram(const uint8_t *restrict in, uint32_t *restrict bins, int n, int chunk) {
    HD_SHARED uint32_t counts[256];
    index_t lane = hd_local_id().x, begin = hd_group_id().x * chunk;
    index_t end = (int)begin + chunk < n ? (int)begin + chunk : n;
    counts[lane] = 0;
    hd_barrier();
    for (index_t i = begin + lane; i < end; i += 256)
        hd_atomic_add(&counts[in[i]], 1);
    hd_barrier();
    hd_atomic_add(&bins[lane], counts[lane]);
}
