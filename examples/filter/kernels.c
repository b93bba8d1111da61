// A bilateral filter: each pixel becomes the mean of those neighbours that look like it. Noise goes, edges
// stay.
#include <heddle/kernel.h>
#include <math.h>

// A view carries its size and strides, so one kernel serves a dense picture, a pitched one, or a part of
// either.
HD_DECLARE_VIEW(rgb_view, hd_uchar3);
HD_DECLARE_VIEW(const_rgb_view, const hd_uchar3);

static int clamp(int i, int count) {
    return i < 0 ? 0 : i < count ? i : count - 1;
}

// Each radius is compiled on its own, as a constant, so the loops can unroll.
HD_KERNEL void denoise(rgb_view out, const_rgb_view in, HD_SPECIALIZE int radius, float tolerance) {
    int x = hd_global_id().x, y = hd_global_id().y;
    hd_uchar3 own = HD_AT(in, x, y);
    float red = 0, green = 0, blue = 0, total = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            hd_uchar3 other = HD_AT(in, clamp(x + dx, in.size.x), clamp(y + dy, in.size.y));
            float r = other.x - own.x, g = other.y - own.y, b = other.z - own.z;
            float far = (float)(dx * dx + dy * dy) / (float)(radius * radius);
            float weight = expf(-far - (r * r + g * g + b * b) / (tolerance * tolerance));
            red += weight * other.x;
            green += weight * other.y;
            blue += weight * other.z;
            total += weight;
        }
    }
    HD_AT(out, x, y) = (hd_uchar3){rintf(red / total), rintf(green / total), rintf(blue / total)};
}
