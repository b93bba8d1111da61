// The source of the kept bundles. Between them, these kernels use each part of a launch's contract.
#include <assert.h>
#include <heddle/kernel.h>
#include <math.h>
#include <stdio.h>

HD_KERNEL void waves(hd_view_f32 out, const float *in, HD_SPECIALIZE int scale, hd_dim offset) {
    const hd_dim at = hd_global_id();
    HD_AT(out, at.x, at.y) = roundf((float)scale * expf(in[at.x])) + (float)(offset.y * at.y);
}

HD_KERNEL void mirror(int *values, int forbidden) {
    HD_SHARED int first;
    int *slots = hd_shared_dynamic();
    const int64_t local = hd_local_id().x;
    slots[local] = values[hd_global_id().x];
    if (local == 0)
        first = slots[0];
    hd_barrier();
    values[hd_global_id().x] = slots[hd_local_size().x - 1 - local] + 10 * first;
    if (local == 0 && hd_group_id().x == hd_group_count().x - 1)
        printf("%d bytes\n", (int)hd_shared_dynamic_size());
    assert(hd_global_id().x != forbidden);
}
