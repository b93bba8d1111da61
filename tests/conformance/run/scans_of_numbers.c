// The built-in scans keep their operand's type, promote narrow integers, ignore NaN in minima and maxima, and
// start an exclusive scan with the identity.
// run: compact --range 6 --group 6 x=3,0,0,7,9,0 out=zeros:4 --print out
// out: 3 7 9 3
// run: extremes --range 4 --group 4 x=nan,2,nan,-1 n=5,4294967295,0,7 real=zeros:4,4 whole=zeros:4,4 --print real --print whole
// out: nan 2 2 -1
// out: -inf -inf 2 2
// out: inf inf 2 2
// out: nan 2 2 2
// out: 4294967295 5 5 0
// out: 5 4294967295 4294967295 4294967295
// out: -2147483648 5 5 5
// out: 5 260 260 267
// slow: it takes a second to compile
// run: largest_group --range 2048 --group 1024 counts=zeros:2 --print counts
// out: 0 2048
// slow: it takes a second to compile
// run: same_bits --range 10,7 --group 10,7 counts=zeros:2 --print counts
// out: 0 70
// slow: it takes half a second to compile
#include <heddle/kernel.h>
#include <math.h>

HD_KERNEL void compact(const int *x, int *out) {
    int value = x[hd_global_id().x], count;
    int place = hd_group_exclusive_sum(value != 0, &count);
    if (value != 0)
        out[place] = value;
    out[3] = count;
}

HD_KERNEL void extremes(const float *x, const uint32_t *n, hd_view_f64 real, hd_view_i64 whole) {
    int t = hd_local_id().x;
    HD_AT(real, t, 0) = hd_warp_inclusive_min(x[t]);
    HD_AT(real, t, 1) = hd_group_exclusive_max(x[t]);
    HD_AT(real, t, 2) = hd_warp_exclusive_min((double)x[t]);
    HD_AT(real, t, 3) = hd_group_inclusive_max((double)x[t]);
    HD_AT(whole, t, 0) = hd_group_exclusive_min(n[t]);
    HD_AT(whole, t, 1) = hd_warp_inclusive_max(n[t]);
    HD_AT(whole, t, 2) = hd_warp_exclusive_max((int)n[t]);
    HD_AT(whole, t, 3) = hd_warp_inclusive_sum((uint8_t)n[t]);
}

#define EITHER(a, b) ((a) | (b))

/* Scans nest, and evaluate each argument once. */
HD_KERNEL void largest_group(int *counts) {
    int64_t t = hd_local_id().x, once = 0, total;
    int64_t sum = hd_group_inclusive_sum(hd_warp_exclusive_sum(++once) + (t / 32 << 40), &total);
    int64_t warps = t / 32, lanes = t % 32;
    int errors = sum != 496 * warps + lanes * (lanes + 1) / 2 + (warps * (16 * warps - 15 + lanes) << 40);
    errors += total != 496 * 32 + (496L * 32 << 40) || once != 1;
    errors += hd_group_inclusive_min(500 - t) != 500 - t;
    errors += hd_group_reduce((uint8_t)(t == 1023 ? 128 : t == 40), EITHER) != 129;
    hd_atomic_add(&counts[0], errors);
    hd_atomic_add(&counts[1], 1);
}

/* A float's total is the last inclusive sum, and an exclusive sum the inclusive one before it, to the bit. */
HD_KERNEL void same_bits(int *counts) {
    HD_SHARED float sums[70];
    int t = hd_local_id().y * 10 + hd_local_id().x;
    float value = 1.0F / (float)(t + 1), total;
    sums[t] = hd_group_inclusive_sum(value);
    float before = hd_group_exclusive_sum(value, &total);
    hd_barrier();
    int errors = before != (t > 0 ? sums[t - 1] : 0) || total != sums[69];
    hd_atomic_add(&counts[0], errors + !(fabsf(total - 4.8328368F) < 1e-5F));
    hd_atomic_add(&counts[1], 1);
}
