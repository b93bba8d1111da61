// The kernels that the command line's tests run.
#include <heddle/kernel.h>

// Leaves its buffer as it is, so that what comes out shows how it was read. -D ELEMENT=... gives the type.
#ifndef ELEMENT
#define ELEMENT float
#endif

HD_KERNEL void keep(ELEMENT *data) {
    (void)data;
}

HD_KERNEL void saxpy(float *y, const float *x, float a) {
    int64_t i = hd_global_id().x;
    y[i] += a * x[i];
}

HD_KERNEL void measure(hd_view_const_f32 in, int64_t *sizes) {
    hd_dim at = hd_global_id(), range = hd_global_size();
    if (at.x == 0 && at.y == 0 && at.z == 0) {
        ((hd_dim *)sizes)[0] = in.size;
        ((hd_dim *)sizes)[1] = range;
    }
}

HD_KERNEL void scalars(double *out, bool flag, int8_t small, uint64_t large, float single, hd_f16 half) {
    out[0] = flag;
    out[1] = small;
    out[2] = large >> 32;
    out[3] = single;
    out[4] = hd_f16_to_f32(half);
}

HD_KERNEL void by_value(float *out, hd_dim dim, hd_float4 vector) {
    out[0] = dim.x * 100 + dim.y * 10 + dim.z;
    out[1] = vector.x + vector.w;
}

HD_KERNEL void optional(const int *maybe, int *out) {
    out[hd_global_id().x] = maybe ? *maybe : -1;
}

HD_KERNEL void no_buffer(int unused) {
    (void)unused;
}

HD_KERNEL void scaled(int *out, HD_SPECIALIZE int factor) {
    out[hd_global_id().x] *= factor;
}

HD_KERNEL void reverse(float *items) {
    HD_SHARED float slots[1024];
    int lane = hd_local_id().x;
    slots[lane] = items[hd_global_id().x];
    hd_barrier();
    items[hd_global_id().x] = 2 * slots[hd_local_size().x - 1 - lane];
}
