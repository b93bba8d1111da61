// The kernels that the Python module's tests run.
#include <heddle/kernel.h>

#include <assert.h>

HD_KERNEL void saxpy(float *y, const float *x, float a) {
    const int64_t i = hd_global_id().x;
    y[i] += a * x[i];
}

HD_KERNEL void copy(hd_view_i32 to, hd_view_const_i32 from) {
    const hd_dim at = hd_global_id();
    HD_AT(to, at.x, at.y, at.z) = HD_AT(from, at.x, at.y, at.z);
}

HD_KERNEL void values(double *out, bool flag, int8_t small, uint64_t large, hd_dim dim, hd_float2 pair,
                      const bool *maybe) {
    out[0] = flag;
    out[1] = small;
    out[2] = (double)(large >> 32);
    out[3] = (double)(dim.x * 100 + dim.y * 10 + dim.z);
    out[4] = pair.x - pair.y;
    out[5] = maybe ? maybe[1] : -1;
}

HD_KERNEL void swap(hd_float2 *pairs) {
    hd_float2 *pair = &pairs[hd_global_id().x];
    *pair = (hd_float2){pair->y, pair->x};
}

HD_KERNEL void reverse(int *items) {
    int *slots = hd_shared_dynamic();
    slots[hd_local_id().x] = items[hd_global_id().x];
    hd_barrier();
    items[hd_global_id().x] = slots[hd_local_size().x - 1 - hd_local_id().x];
}

HD_KERNEL void insist(int value) {
    assert(value > 0);
}
