// Five-point stencil; the border is copied.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

HD_KERNEL void stencil(const float *restrict in, float *restrict out, int width, int height) {
    index_t x = hd_global_id().x, y = hd_global_id().y, i = y * width + x;
    if (x > 0 && x < width - 1 && y > 0 && y < height - 1)
        out[i] = 0.5f * in[i] + 0.125f * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
    else
        out[i] = in[i];
}
