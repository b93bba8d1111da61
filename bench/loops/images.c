/* Images. */
#include "loops.h"

#include <string.h>

void bench_loop_mandelbrot(const bench_value *args) {
    int32_t *out = args[0].buffer;
    const int32_t width = args[1].i, height = args[2].i, limit = args[7].i;
    const float left = args[3].f, top = args[4].f, dx = args[5].f, dy = args[6].f;
#pragma omp parallel for schedule(dynamic)
    for (int32_t y = 0; y < height; y++) {
        for (int32_t x = 0; x < width; x++) {
            const float cr = left + (float)x * dx, ci = top + (float)y * dy;
            float zr = 0, zi = 0;
            int32_t steps = 0;
            for (; steps < limit && zr * zr + zi * zi <= 4; steps++) {
                const float next = zr * zr - zi * zi + cr;
                zi = 2 * zr * zi + ci;
                zr = next;
            }
            out[y * width + x] = steps;
        }
    }
}

static inline ptrdiff_t clamp(ptrdiff_t value, ptrdiff_t count) {
    return value < 0 ? 0 : value < count ? value : count - 1;
}

/* `columns` are the five offsets of one channel's bytes in each row. */
static inline uint8_t blur_byte(const uint8_t *const *rows, const ptrdiff_t *columns) {
    static const int weights[] = {1, 4, 6, 4, 1};
    int sum = 0;
#pragma GCC unroll 5
    for (int dy = 0; dy < 5; dy++)
#pragma GCC unroll 5
        for (int dx = 0; dx < 5; dx++)
            sum += weights[dy] * weights[dx] * rows[dy][columns[dx]];
    return (uint8_t)(sum >> 8);
}

void bench_loop_blur(const bench_value *args) {
    const ptrdiff_t width = args[2].i, height = args[3].i, bytes = 4 * width;
#pragma omp parallel for
    for (ptrdiff_t y = 0; y < height; y++) {
        uint8_t *restrict out = (uint8_t *)args[1].buffer + y * bytes;
        const uint8_t *rows[5];
        for (int dy = 0; dy < 5; dy++)
            rows[dy] = (const uint8_t *)args[0].buffer + clamp(y + dy - 2, height) * bytes;
        for (ptrdiff_t i = 8; i < bytes - 8; i++)
            out[i] = blur_byte(rows, (const ptrdiff_t[]){i - 8, i - 4, i, i + 4, i + 8});
        for (ptrdiff_t edge = 0; edge < 16; edge++) {
            const ptrdiff_t i = edge < 8 ? edge : bytes - 16 + edge;
            ptrdiff_t columns[5];
            for (int dx = 0; dx < 5; dx++)
                columns[dx] = 4 * clamp(i / 4 + dx - 2, width) + i % 4;
            out[i] = blur_byte(rows, columns);
        }
    }
}

static inline uint8_t median_at(const uint8_t *centre, ptrdiff_t width) {
    uint8_t window[9];
#pragma GCC unroll 9
    for (int i = 0; i < 9; i++)
        window[i] = centre[(i / 3 - 1) * width + i % 3 - 1];
#pragma GCC unroll 5
    for (int i = 0; i < 5; i++) {
#pragma GCC unroll 8
        for (int j = i + 1; j < 9; j++) {
            const uint8_t a = window[i], b = window[j];
            window[i] = a < b ? a : b;
            window[j] = a > b ? a : b;
        }
    }
    return window[4];
}

void bench_loop_median(const bench_value *args) {
    const ptrdiff_t width = args[2].i, height = args[3].i;
#pragma omp parallel for
    for (ptrdiff_t y = 0; y < height; y++) {
        const uint8_t *in = (const uint8_t *)args[0].buffer + y * width;
        uint8_t *out = (uint8_t *)args[1].buffer + y * width;
        if (y == 0 || y == height - 1) {
            memcpy(out, in, (size_t)width);
            continue;
        }
        out[0] = in[0];
#pragma omp simd
        for (ptrdiff_t x = 1; x < width - 1; x++)
            out[x] = median_at(in + x, width);
        out[width - 1] = in[width - 1];
    }
}
