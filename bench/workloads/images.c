/* Images. */
#include "describe.h"

#include <string.h>

/* ---- mandelbrot ---- */

static void describe_mandelbrot(bench_job *job, int32_t width) {
    const int32_t height = width / 2;
    bench_add_output(job, HD_TYPE_I32, width * height);
    bench_add_int(job, width);
    bench_add_int(job, height);
    bench_add_float(job, -2);
    bench_add_float(job, -1);
    bench_add_float(job, 3.0F / (float)width);
    bench_add_float(job, 2.0F / (float)height);
    bench_add_int(job, 256);
    bench_set_tiles(job, width, height);
    job->operations = 500.0 * width * height; /* eight to a step, and about 63 steps to a point */
}

static void reference_mandelbrot(const bench_value *args) {
    int32_t *out = args[0].buffer;
    for (int32_t y = 0; y < args[2].i; y++) {
        for (int32_t x = 0; x < args[1].i; x++) {
            const double cr = args[3].f + x * (double)args[5].f, ci = args[4].f + y * (double)args[6].f;
            int32_t steps = 0;
            for (double zr = 0, zi = 0; steps < args[7].i && zr * zr + zi * zi <= 4; steps++) {
                const double next = zr * zr - zi * zi + cr;
                zi = 2 * zr * zi + ci;
                zr = next;
            }
            *out++ = steps;
        }
    }
}

/* On the set's edge, one rounding changes the count. */
const bench_workload bench_mandelbrot_workload = {"mandelbrot",         1024, 4096, 128, describe_mandelbrot,
                                                  reference_mandelbrot, 0,    0.01};

/* ---- blur ---- */

static void describe_blur(bench_job *job, int32_t width) {
    const int32_t height = width / 2;
    bench_add_bits(job, HD_TYPE_U8, 4 * width * height);
    bench_add_output(job, HD_TYPE_U8, 4 * width * height);
    bench_add_int(job, width);
    bench_add_int(job, height);
    bench_set_tiles(job, width, height);
    job->operations = 200.0 / 2 * width * height; /* the sums fit in 16 bits */
}

static int32_t clamp(int32_t value, int32_t count) {
    return value < 0 ? 0 : value < count ? value : count - 1;
}

static void reference_blur(const bench_value *args) {
    static const int32_t weights[] = {1, 4, 6, 4, 1};
    const uint8_t *in = args[0].buffer;
    uint8_t *out = args[1].buffer;
    const int32_t width = args[2].i, height = args[3].i;
    for (int32_t i = 0; i < width * height; i++) {
        const int32_t x = i % width, y = i / width;
        int32_t sums[4] = {0};
        for (int32_t dy = 0; dy < 5; dy++) {
            for (int32_t dx = 0; dx < 5; dx++) {
                const int32_t from = clamp(y + dy - 2, height) * width + clamp(x + dx - 2, width);
                for (int32_t channel = 0; channel < 4; channel++)
                    sums[channel] += weights[dy] * weights[dx] * in[4 * from + channel];
            }
        }
        for (int32_t channel = 0; channel < 4; channel++)
            *out++ = (uint8_t)(sums[channel] / 256);
    }
}

const bench_workload bench_blur_workload = {"blur", 2048, 8192, 64, describe_blur, reference_blur, 0, 0};

/* ---- median ---- */

static void describe_median(bench_job *job, int32_t width) {
    const int32_t height = width / 2;
    bench_add_bits(job, HD_TYPE_U8, width * height);
    bench_add_output(job, HD_TYPE_U8, width * height);
    bench_add_int(job, width);
    bench_add_int(job, height);
    bench_set_tiles(job, width, height);
    job->operations = 60.0 / 4 * width * height; /* four bytes fit where a float does */
}

/* The median is the largest of the nine values that has at most four below it. */
static void reference_median(const bench_value *args) {
    const uint8_t *in = args[0].buffer;
    uint8_t *out = args[1].buffer;
    const int32_t width = args[2].i, height = args[3].i;
    const int32_t around[] = {-width - 1, -width, -width + 1, -1, 0, 1, width - 1, width, width + 1};
    memcpy(out, in, (size_t)width * (size_t)height);
    for (int32_t y = 1; y < height - 1; y++) {
        for (int32_t i = y * width + 1; i < (y + 1) * width - 1; i++) {
            int median = 0;
            for (size_t j = 0; j < 9; j++) {
                int below = 0;
                for (size_t k = 0; k < 9; k++)
                    below += in[i + around[k]] < in[i + around[j]];
                const int candidate = (below <= 4) * in[i + around[j]];
                median = candidate > median ? candidate : median;
            }
            out[i] = (uint8_t)median;
        }
    }
}

const bench_workload bench_median_workload = {"median",         4096, 8192, 64, describe_median,
                                              reference_median, 0,    0};
