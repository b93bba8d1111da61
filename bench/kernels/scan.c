// Inclusive prefix sums within each block of 256, by doubling steps.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

#define GROUP 256

HD_KERNEL void scan(const int *restrict in, int *restrict out, int n) {
    HD_SHARED int sums[GROUP];
    index_t lane = hd_local_id().x, i = hd_global_id().x;
    sums[lane] = i < n ? in[i] : 0;
    hd_barrier();
    for (int offset = 1; offset < GROUP; offset *= 2) {
        int before = lane >= offset ? sums[lane - offset] : 0;
        hd_barrier();
        sums[lane] += before;
        hd_barrier();
    }
    if (i < n)
        out[i] = sums[lane];
}
