/* Sums an array, with three bugs. docs/finding-bugs.md finds them. */
#include <heddle/kernel.h>

static void fold(int *partial, int t) {
    for (int half = 32; half > 0; half /= 2) {
        if (t < half)
            partial[t] += partial[t + half];
    }
}

HD_KERNEL HD_GROUP_SIZE(64) void sum(const int *items, int count, int *total) {
    HD_SHARED int partial[64];
    int t = hd_local_id().x, i = hd_global_id().x;
    partial[t] = i <= count ? items[i] : 0;
    hd_barrier();
    fold(partial, t);
    if (t == 0)
        *total += partial[0];
}
