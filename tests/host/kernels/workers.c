#include <heddle/kernel.h>

#include <math.h>

/* Ends only if the groups from `first` to `first + count` all run at the same time. */
HD_KERNEL HD_GROUP_SIZE(1) void meet(int *arrived, int first, int count) {
    const int64_t group = hd_group_id().x;
    if (group < first || group >= first + count)
        return;
    hd_atomic_add(arrived, 1);
    while (hd_atomic_load(arrived) < count) {
    }
}

HD_KERNEL void count_after_work(int *visits, const int *rounds) {
    const int64_t i = hd_global_id().x;
    uint32_t state = 1;
    for (int round = 0; round < rounds[i]; round++)
        state = state * state + 2;
    hd_atomic_add(&visits[i], (int)(state & 1));
}

HD_KERNEL void probe_floats(float *out, float tiny, float three) {
    out[0] = tiny * 0.5F;
    out[1] = 1 / three;
    out[2] = logf(-three);
}

HD_KERNEL void use_private_array(int *out, int step) {
    int words[1 << 16];
    for (int i = 0; i < 1 << 16; i++)
        words[i * step & 0xffff] = i;
    out[hd_global_id().x] = words[step];
}
