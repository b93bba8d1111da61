#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

HD_KERNEL void mandelbrot(int *restrict out, int width, int height, float x0, float y0, float dx, float dy,
                          int limit) {
    index_t x = hd_global_id().x, y = hd_global_id().y;
    if (x >= width || y >= height)
        return;
    float cr = x0 + x * dx, ci = y0 + y * dy, zr = 0, zi = 0;
    int steps = 0;
    for (; steps < limit && zr * zr + zi * zi <= 4.0f; steps++) {
        float t = zr * zr - zi * zi + cr;
        zi = 2.0f * zr * zi + ci;
        zr = t;
    }
    out[y * width + x] = steps;
}
