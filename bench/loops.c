#include "loops.h"

#include <math.h>
#include <string.h>

void bench_loop_saxpy(const bench_value *args) {
    const float *x = args[0].buffer, a = args[2].f;
    float *y = args[1].buffer;
    const int32_t n = args[3].i;
#pragma omp parallel for simd
    for (int32_t i = 0; i < n; i++)
        y[i] += a * x[i];
}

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

static inline float normal_cdf(float d) {
    const float k = 1 / (1 + 0.2316419F * fabsf(d));
    const float poly =
        k * (0.31938153F + k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
    const float tail = 0.39894228F * expf(-0.5F * d * d) * poly;
    return d > 0 ? 1 - tail : tail;
}

void bench_loop_blackscholes(const bench_value *args) {
    const float *spot = args[0].buffer, *strike = args[1].buffer, *years = args[2].buffer;
    float *call = args[3].buffer, *put = args[4].buffer;
    const float rate = args[5].f, vol = args[6].f;
    const int32_t n = args[7].i;
#pragma omp parallel for simd
    for (int32_t i = 0; i < n; i++) {
        const float s = spot[i], k = strike[i], t = years[i], spread = vol * sqrtf(t);
        const float d1 = (logf(s / k) + (rate + 0.5F * vol * vol) * t) / spread;
        const float discounted = k * expf(-rate * t);
        const float price = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
        call[i] = price;
        put[i] = price - s + discounted;
    }
}

void bench_loop_nbody(const bench_value *args) {
    const ptrdiff_t n = args[2].i;
    const float *x = args[0].buffer, *y = x + n, *z = y + n, *mass = z + n, softening = args[3].f;
    float *accel = args[1].buffer;
#pragma omp parallel for
    for (ptrdiff_t i = 0; i < n; i++) {
        float ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
        for (ptrdiff_t j = 0; j < n; j++) {
            const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + softening);
            const float pull = mass[j] * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        accel[i] = ax;
        accel[n + i] = ay;
        accel[2 * n + i] = az;
    }
}

void bench_loop_sgemm(const bench_value *args) {
    const float *a = args[0].buffer, *b = args[1].buffer;
    float *c = args[2].buffer;
    const size_t n = (size_t)args[3].i;
#pragma omp parallel for
    for (size_t row = 0; row < n; row++) {
        float *sums = memset(c + row * n, 0, n * sizeof *c);
        for (size_t k = 0; k < n; k++) {
            const float factor = a[row * n + k];
#pragma omp simd
            for (size_t column = 0; column < n; column++)
                sums[column] += factor * b[k * n + column];
        }
    }
}

void bench_loop_stencil(const bench_value *args) {
    const ptrdiff_t width = args[2].i, height = args[3].i;
#pragma omp parallel for
    for (ptrdiff_t y = 0; y < height; y++) {
        const float *in = (const float *)args[0].buffer + y * width;
        float *out = (float *)args[1].buffer + y * width;
        if (y == 0 || y == height - 1) {
            memcpy(out, in, (size_t)width * sizeof *out);
            continue;
        }
        out[0] = in[0];
#pragma omp simd
        for (ptrdiff_t x = 1; x < width - 1; x++)
            out[x] = 0.5F * in[x] + 0.125F * (in[x - 1] + in[x + 1] + in[x - width] + in[x + width]);
        out[width - 1] = in[width - 1];
    }
}

void bench_loop_transpose(const bench_value *args) {
    enum { TILE = 16 };
    const float *in = args[0].buffer;
    float *out = args[1].buffer;
    const ptrdiff_t n = args[2].i;
#pragma omp parallel for
    for (ptrdiff_t top = 0; top < n; top += TILE) {
        for (ptrdiff_t left = 0; left < n; left += TILE) {
            /* Rows a power of two apart share cache sets, so each is touched once, through a tile. */
            float tile[TILE][TILE];
            for (ptrdiff_t y = 0; y < TILE; y++)
                memcpy(tile[y], in + (top + y) * n + left, sizeof tile[y]);
            for (ptrdiff_t x = 0; x < TILE; x++)
                for (ptrdiff_t y = 0; y < TILE; y++)
                    out[(left + x) * n + top + y] = tile[y][x];
        }
    }
}

void bench_loop_reduce(const bench_value *args) {
    const float *in = args[0].buffer;
    float *sums = args[1].buffer;
    const int32_t blocks = args[2].i / BENCH_REDUCE_BLOCK;
#pragma omp parallel for
    for (int32_t block = 0; block < blocks; block++) {
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int32_t i = 0; i < BENCH_REDUCE_BLOCK; i++)
            sum += in[block * BENCH_REDUCE_BLOCK + i];
        sums[block] = sum;
    }
}

void bench_loop_histogram(const bench_value *args) {
    const uint8_t *in = args[0].buffer;
    uint32_t *bins = args[1].buffer;
    const int32_t n = args[2].i;
#pragma omp parallel for reduction(+ : bins[ : 256])
    for (int32_t i = 0; i < n; i++)
        bins[in[i]]++;
}

void bench_loop_spmv(const bench_value *args) {
    const int32_t *start = args[0].buffer, *column = args[1].buffer, rows = args[5].i;
    const float *value = args[2].buffer, *x = args[3].buffer;
    float *y = args[4].buffer;
#pragma omp parallel for
    for (int32_t row = 0; row < rows; row++) {
        float sum = 0;
        for (int32_t j = start[row]; j < start[row + 1]; j++)
            sum += value[j] * x[column[j]];
        y[row] = sum;
    }
}

void bench_loop_empty(const bench_value *args) {
    (void)args;
#pragma omp parallel
    __asm__ volatile(""); /* or the compiler would remove the region */
}
