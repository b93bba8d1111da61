#include <heddle/kernel.h>

/* Its struct has the tag of one in shapes.h, and is laid out first. */
static inline size_t local_size(void) {
    struct settings {
        char flag;
    };
    _Static_assert(sizeof(struct settings) == 1, "this is not the struct of shapes.h");
    return sizeof(struct settings);
}

#include "shapes.h"

HD_DECLARE_VIEW(pixel_view, pixel);

HD_KERNEL void integers(int64_t *out, int8_t a, uint8_t b, int16_t c, uint16_t d, int e, unsigned f,
                        int64_t g, uint64_t h, bool i) {
    const int64_t all[] = {a, b, c, d, e, f, g, (int64_t)h, i};
    out[hd_global_id().x] = all[hd_global_id().x];
}

HD_KERNEL void floats(double *out, float single, double twice, hd_f16 half, hd_bf16 brain) {
    out[0] = single;
    out[1] = twice;
    out[2] = hd_f16_to_f32(half);
    out[3] = hd_bf16_to_f32(brain);
}

HD_KERNEL void structs(int *out, settings given, hd_dim extent) {
    out[0] = given.small;
    out[1] = (int)given.large;
    out[2] = (int)given.aligned.w;
    out[3] = given.list[2];
    out[4] = (int)(extent.x * 100 + extent.y * 10 + extent.z);
}

HD_KERNEL void aligned_elements(struct settings *out, block *from) {
    out->large = from->cells[local_size()];
}

HD_KERNEL void first_byte(int *out, const void *anything) {
    *out = anything ? *(const uint8_t *)anything : -1;
}

HD_KERNEL void evaluate(network net) {
    const int64_t i = hd_global_id().x;
    int total = 0;
    for (int n = 0; n < 2; n++)
        total += net.layers[n].bias + (i < net.layers[n].weights.count ? net.layers[n].weights.data[i] : 0);
    net.output.data[i] = total;
}

HD_KERNEL void look_up(int *out, library all) {
    const int64_t i = hd_global_id().x;
    out[i] = all.tables[i].data[0];
}

HD_KERNEL void twice(hd_view_i32 to, hd_view_const_i32 from) {
    const hd_dim at = hd_global_id();
    HD_AT(to, at.x, at.y, at.z) = 2 * HD_AT(from, at.x, at.y, at.z);
}

HD_KERNEL void paint(pixel_view image) {
    const hd_dim at = hd_global_id();
    HD_AT(image, at.x, at.y) = (pixel){(uint8_t)at.x, (uint8_t)at.y, (uint8_t)image.size.x};
}

/* Gives 2 if the pointers are the same, which code that assumed otherwise would not. */
HD_KERNEL void store_both(int *first, int *second, int *seen) {
    const int64_t i = hd_global_id().x;
    first[i] = 1;
    second[i] = 2;
    seen[i] = first[i];
}

HD_KERNEL void scale(int *values, HD_SPECIALIZE int factor) {
    values[hd_global_id().x] *= factor;
}
