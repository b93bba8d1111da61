// A 5 x 5 Gaussian blur of an RGBA8 image, with clamped edges.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct {
    uint8_t r, g, b, a;
} pixel;

static const int weights[5] = {1, 4, 6, 4, 1};

HD_KERNEL void blur(const pixel *restrict in, pixel *restrict out, int width, int height) {
    index_t x = hd_global_id().x, y = hd_global_id().y;
    if (x >= width || y >= height)
        return;
    int r = 0, g = 0, b = 0, a = 0;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            index_t column = MIN(MAX((int)x + dx, 0), width - 1), row = MIN(MAX((int)y + dy, 0), height - 1);
            pixel p = in[row * width + column];
            int weight = weights[dy + 2] * weights[dx + 2];
            r += weight * p.r;
            g += weight * p.g;
            b += weight * p.b;
            a += weight * p.a;
        }
    }
    pixel result = {(uint8_t)(r >> 8), (uint8_t)(g >> 8), (uint8_t)(b >> 8), (uint8_t)(a >> 8)};
    out[y * width + x] = result;
}
