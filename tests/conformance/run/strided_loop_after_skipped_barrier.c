// A thread may skip a barrier, run a strided loop and return. It keeps its own values, and joins no round of
// that loop with the others.
// run: after_a_barrier --range 256 --group 256 out=zeros:4 in=iota:258 n=258 --print out
// out: 2256 1258 2002 2003
// run: after_fewer_rounds --range 256 --group 256 out=zeros:4 in=iota:258 n=258 --print out
// out: 1022 514 768 769
// run: after_a_warp_barrier --range 256 --group 256 out=zeros:4 in=iota:258 n=258 --print out
// out: 2256 1258 2002 2003
#include <heddle/kernel.h>

static void sum_strided(int32_t *out, const int32_t *in, int32_t n, int32_t sum) {
    const int32_t t = hd_local_id().x;
    for (int32_t i = t; i < n; i += hd_local_size().x)
        sum += in[i];
    if (t < 4)
        out[t] = sum;
}

HD_KERNEL void after_a_barrier(int32_t *out, const int32_t *in, int32_t n) {
    int32_t start = 1000;
    if (hd_local_id().x != 1) {
        hd_barrier();
        start = 2000;
    }
    sum_strided(out, in, n, start);
}

HD_KERNEL void after_fewer_rounds(int32_t *out, const int32_t *in, int32_t n) {
    int32_t start = 0;
    for (int32_t round = 0; round < (hd_local_id().x == 1 ? 1 : 3); round++)
        start += hd_barrier_count(true);
    sum_strided(out, in, n, start);
}

HD_KERNEL void after_a_warp_barrier(int32_t *out, const int32_t *in, int32_t n) {
    int32_t start = 1000;
    if (hd_local_id().x != 1) {
        hd_warp_barrier();
        start = 2000;
    }
    sum_strided(out, in, n, start);
}
