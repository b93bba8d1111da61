// Networks, scans and strided loops in groups of many steps. Each counts the threads whose result is wrong.
// run: sort_by_partner --range 512 --group 256 wrong=zeros:1 --print wrong
// out: 0
// run: sort_by_pairs --range 512 --group 256 wrong=zeros:1 --print wrong
// out: 0
// run: scan --range 512 --group 256 wrong=zeros:1 --print wrong
// out: 0
// run: stride --range 512 --group 256 in=iota:1400 n=1301 wrong=zeros:1 --print wrong
// out: 0
// run: stride --range 512 --group 256 in=iota:1400 n=100 wrong=zeros:1 --print wrong
// out: 0
// run: divide --range 256 wrong=zeros:1 by=7 first=-100 --print wrong
// out: 0
// run: divide --range 256 wrong=zeros:1 by=-49 first=2147483500 --print wrong
// out: 0
// run: divide --range 256 wrong=zeros:1 by=2147483647 first=-2147483700 --print wrong
// out: 0
// run: divide --range 256 wrong=zeros:1 by=3 first=4294967200 --print wrong
// out: 0
#include <heddle/kernel.h>

enum { GROUP = 256 };

/* Multiplying by an odd number permutes the keys. */
HD_KERNEL void sort_by_partner(int *wrong) {
    HD_SHARED int keys[GROUP];
    int t = hd_local_id().x;
    keys[t] = t * 77 % GROUP;
    for (int size = 2; size <= GROUP; size *= 2) {
        for (int apart = size / 2; apart > 0; apart /= 2) {
            hd_barrier();
            int partner = t ^ apart;
            if (partner > t && (keys[t] > keys[partner]) == ((t & size) == 0)) {
                int own = keys[t];
                keys[t] = keys[partner];
                keys[partner] = own;
            }
        }
    }
    hd_barrier();
    hd_atomic_add(wrong, keys[t] != t);
}

HD_KERNEL void sort_by_pairs(int *wrong) {
    HD_SHARED double keys[2 * GROUP];
    int64_t t = hd_local_id().x;
    for (int64_t i = t; i < 2 * GROUP; i += GROUP)
        keys[i] = (double)(i * 77 % (2 * GROUP));
    for (int size = 2; size <= 2 * GROUP; size *= 2) {
        for (int apart = size / 2; apart > 0; apart /= 2) {
            hd_barrier();
            int64_t at = 2 * t - (t & (apart - 1));
            double low = keys[at], high = keys[at + apart];
            if ((low > high) == ((t & size / 2) == 0)) {
                keys[at] = high;
                keys[at + apart] = low;
            }
        }
    }
    hd_barrier();
    hd_atomic_add(wrong, keys[t] != (double)t || keys[t + GROUP] != (double)(t + GROUP));
}

HD_KERNEL void scan(int *wrong) {
    HD_SHARED int sums[GROUP];
    int t = hd_local_id().x, first = hd_group_id().x;
    sums[t] = first + t;
    for (int apart = 1; apart < GROUP; apart *= 2) {
        hd_barrier();
        int before = t >= apart ? sums[t - apart] : 0;
        hd_barrier();
        sums[t] += before;
    }
    hd_atomic_add(wrong, sums[t] != (t + 1) * first + t * (t + 1) / 2);
}

HD_KERNEL void stride(const int *in, unsigned n, int *wrong) {
    int first = hd_global_id().x, all = hd_global_size().x, sum = 0, last = -1;
    for (unsigned i = first; i < n; i += all) {
        sum += in[i];
        last = in[i];
    }
    int rounds = ((int)n - first + all - 1) / all;
    bool is_right = sum == rounds * first + all * rounds * (rounds - 1) / 2 &&
                    last == (rounds > 0 ? first + (rounds - 1) * all : -1);
    int count = hd_group_sum(!is_right);
    if (hd_local_id().x == 0)
        hd_atomic_add(wrong, count);
}

static bool is_division(int64_t a, int64_t b, int64_t quotient, int64_t rest) {
    return quotient * b + rest == a && (rest < 0 ? -rest : rest) < (b < 0 ? -b : b) &&
           (rest == 0 || (rest < 0) == (a < 0));
}

/* The dividends are on no line, and pass the ends of 32 bits. */
HD_KERNEL void divide(int *wrong, int by, int64_t first) {
    int64_t wide = first + hd_global_id().x * hd_global_id().x % 251;
    int narrow = (int)wide;
    unsigned positive = (unsigned)wide;
    hd_atomic_add(wrong, !is_division(wide, by, wide / by, wide % by) ||
                             !is_division(wide, 10, wide / 10, wide % 10) ||
                             !is_division(narrow, by, narrow / by, narrow % by) ||
                             !is_division(positive, (unsigned)by, positive / by, positive % by) ||
                             (int64_t)(double)wide != wide);
}
