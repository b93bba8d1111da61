// Between barriers, exactly the threads that pass a comparison with their position do the work, for bounds
// on and beside the edge of a vector, and the others keep their values.
// run: count --range 140,2 --group 70,2 bounds=0,1,15,16,17,32,64,69,70,-1,2000 n=11 wrong=zeros:1 --print wrong
// out: 0
#include <heddle/kernel.h>

#define TRY(test, expected)                                                                                  \
    if (test) {                                                                                              \
        hd_atomic_add(&passed, 1);                                                                           \
        own++;                                                                                               \
    }                                                                                                        \
    hd_barrier();                                                                                            \
    total += 2 * (expected);                                                                                 \
    errors += hd_barrier_count(passed != total)

static int clamp(int64_t count) {
    return count < 0 ? 0 : count > 70 ? 70 : (int)count;
}

HD_KERNEL void count(const int *bounds, int n, int *wrong) {
    HD_SHARED int passed;
    int t = hd_local_id().x, own = 0, total = 0, errors = 0;
    passed = 0;
    hd_barrier();
    for (int k = 0; k < n; k++) {
        int bound = bounds[k];
        hd_barrier();
        TRY(t < bound, clamp(bound));
        TRY(t <= bound, clamp(bound + 1));
        TRY(t == bound, bound >= 0 && bound < 70);
        TRY((unsigned)bound > (unsigned)t, clamp((unsigned)bound));
        TRY(hd_local_id().x >= bound, 70 - clamp(bound));
    }
    errors += hd_group_sum(own) != total;
    hd_atomic_add(wrong, errors);
}
