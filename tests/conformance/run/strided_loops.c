// Loops that step by more than one, for every number of rounds that unrolling could leave over. Each thread
// sums the indices that it visits.
// run: by_three --range 10 sums=zeros:10 in=iota:30 n=28 --print sums
// out: 135 117 126 135 116 124 132 112 119 126
// run: by_range --range 3 sums=zeros:3 in=iota:30 n=2 --print sums
// out: 0 1 0
// run: by_range --range 3 sums=zeros:3 in=iota:30 n=11 --print sums
// out: 18 22 15
// run: by_range --range 3 sums=zeros:3 in=iota:30 n=25 --print sums
// out: 108 92 100
// run: downwards --range 9 sums=zeros:9 in=iota:30 step=2 --print sums
// out: 0 1 2 4 6 9 12 16 20
// run: wrapping --range 2 sums=zeros:2 in=iota:256 step=100 --print sums
// out: 2772 493
#include <heddle/kernel.h>

HD_KERNEL void by_three(int *sums, const int *in, int n) {
    int sum = 0;
    for (int i = (int)hd_global_id().x; i < n; i += 3)
        sum += in[i];
    sums[hd_global_id().x] = sum;
}

HD_KERNEL void by_range(int *sums, const int *in, int n) {
    int sum = 0;
    for (int64_t i = hd_global_id().x; i < n; i += hd_global_size().x)
        sum += in[i];
    sums[hd_global_id().x] = sum;
}

HD_KERNEL void downwards(int *sums, const int *in, int step) {
    int sum = 0;
    for (int i = (int)hd_global_id().x; i >= 0; i -= step)
        sum += in[i];
    sums[hd_global_id().x] = sum;
}

// The counter passes its bound and wraps several times before it lands beyond it.
HD_KERNEL void wrapping(int *sums, const int *in, uint8_t step) {
    int sum = 0;
    for (uint8_t i = (uint8_t)hd_global_id().x; i < 245; i += step)
        sum += in[i];
    sums[hd_global_id().x] = sum;
}
