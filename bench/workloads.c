/* Each kernel's inputs, grid and reference. Arguments are added in the order of the kernel's parameters. */
#include "job.h"
#include "loops.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GROUP = 256, TILE = 16, MEBI = 1 << 20 };

/* ---- Describing a job ---- */

static uint32_t next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

static void add_int(bench_job *job, int32_t value) {
    job->args[job->arg_count++] = (bench_arg){.type = HD_TYPE_I32, .value.i = value};
}

static void add_float(bench_job *job, float value) {
    job->args[job->arg_count++] = (bench_arg){.type = HD_TYPE_F32, .value.f = value};
}

static void *add_zeros(bench_job *job, hd_type_kind type, int32_t count) {
    bench_arg *arg = &job->args[job->arg_count++];
    *arg = (bench_arg){.type = type, .count = (size_t)count};
    return arg->value.buffer = bench_allocate(1, bench_arg_bytes(arg));
}

static float *add_random(bench_job *job, int32_t count, float low, float high) {
    float *values = add_zeros(job, HD_TYPE_F32, count);
    uint64_t state = job->arg_count;
    for (int32_t i = 0; i < count; i++)
        values[i] = low + (high - low) * (float)(next_random(&state) >> 8) * 0x1p-24F;
    return values;
}

static void expect_last(bench_job *job) {
    bench_arg *arg = &job->args[job->arg_count - 1];
    arg->expected = bench_allocate(1, bench_arg_bytes(arg));
}

/* It starts as NaN or -1, so that an element that is never written is noticed. */
static void add_output(bench_job *job, hd_type_kind type, int32_t count) {
    memset(add_zeros(job, type, count), 0xff, (size_t)count * sizeof(float));
    expect_last(job);
}

static void set_line(bench_job *job, int32_t threads) {
    job->range = (hd_dim){threads, 1, 1};
    job->group = (hd_dim){GROUP, 1, 1};
}

static void set_tiles(bench_job *job, int32_t width, int32_t height) {
    job->range = (hd_dim){width, height, 1};
    job->group = (hd_dim){TILE, TILE, 1};
}

/* ---- The workloads ---- */

static void describe_saxpy(bench_job *job, int32_t n) {
    add_random(job, n, -1, 1);
    add_random(job, n, -1, 1);
    expect_last(job);
    add_float(job, 0.5F);
    add_int(job, n);
    set_line(job, n);
}

static void reference_saxpy(const bench_value *args) {
    const float *x = args[0].buffer;
    float *y = args[1].buffer;
    for (int32_t i = 0; i < args[3].i; i++)
        y[i] = (float)(y[i] + (double)args[2].f * x[i]);
}

static void describe_mandelbrot(bench_job *job, int32_t width) {
    const int32_t height = width / 2;
    add_output(job, HD_TYPE_I32, width * height);
    add_int(job, width);
    add_int(job, height);
    add_float(job, -2);
    add_float(job, -1);
    add_float(job, 3.0F / (float)width);
    add_float(job, 2.0F / (float)height);
    add_int(job, 256);
    set_tiles(job, width, height);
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

static void describe_blackscholes(bench_job *job, int32_t n) {
    add_random(job, n, 5, 30);
    add_random(job, n, 1, 100);
    add_random(job, n, 0.25F, 10);
    add_output(job, HD_TYPE_F32, n);
    add_output(job, HD_TYPE_F32, n);
    add_float(job, 0.02F);
    add_float(job, 0.3F);
    add_int(job, n);
    set_line(job, n);
}

static double normal_cdf(double d) {
    return erfc(-d * M_SQRT1_2) / 2;
}

static void reference_blackscholes(const bench_value *args) {
    const float *spot = args[0].buffer, *strike = args[1].buffer, *years = args[2].buffer;
    float *call = args[3].buffer, *put = args[4].buffer;
    const double rate = args[5].f, vol = args[6].f;
    for (int32_t i = 0; i < args[7].i; i++) {
        const double s = spot[i], k = strike[i], t = years[i];
        const double spread = vol * sqrt(t), discounted = k * exp(-rate * t);
        const double d1 = (log(s / k) + (rate + vol * vol / 2) * t) / spread;
        call[i] = (float)(s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread));
        put[i] = (float)(discounted * normal_cdf(spread - d1) - s * normal_cdf(-d1));
    }
}

static void describe_nbody(bench_job *job, int32_t n) {
    float *bodies = add_random(job, 4 * n, 0, 1);
    for (int32_t i = 3 * n; i < 4 * n; i++)
        bodies[i] /= (float)n;
    add_output(job, HD_TYPE_F32, 3 * n);
    add_int(job, n);
    add_float(job, 0.01F);
    set_line(job, n);
}

static void reference_nbody(const bench_value *args) {
    const ptrdiff_t n = args[2].i;
    const float *x = args[0].buffer, *y = x + n, *z = y + n, *mass = z + n;
    float *accel = args[1].buffer;
    /* At a card's size, one core would take a minute. Smaller runs start no threads. */
#pragma omp parallel for if (n > MEBI / 64)
    for (ptrdiff_t i = 0; i < n; i++) {
        double ax = 0, ay = 0, az = 0;
        for (ptrdiff_t j = 0; j < n; j++) {
            const double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            const double squared = dx * dx + dy * dy + dz * dz + args[3].f;
            const double pull = mass[j] / (squared * sqrt(squared));
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        accel[i] = (float)ax;
        accel[n + i] = (float)ay;
        accel[2 * n + i] = (float)az;
    }
}

static void describe_sgemm(bench_job *job, int32_t n) {
    add_random(job, n * n, -1, 1);
    add_random(job, n * n, -1, 1);
    add_output(job, HD_TYPE_F32, n * n);
    add_int(job, n);
    set_tiles(job, n, n);
}

static void reference_sgemm(const bench_value *args) {
    const float *a = args[0].buffer, *b = args[1].buffer;
    float *c = args[2].buffer;
    const size_t n = (size_t)args[3].i;
    for (size_t row = 0; row < n; row++) {
        double *sums = bench_allocate(n, sizeof *sums);
        for (size_t k = 0; k < n; k++)
            for (size_t column = 0; column < n; column++)
                sums[column] += (double)a[row * n + k] * b[k * n + column];
        for (size_t column = 0; column < n; column++)
            c[row * n + column] = (float)sums[column];
        free(sums);
    }
}

static void describe_transpose(bench_job *job, int32_t n) {
    add_random(job, n * n, -1, 1);
    add_output(job, HD_TYPE_F32, n * n);
    add_int(job, n);
    set_tiles(job, n, n);
}

static void reference_transpose(const bench_value *args) {
    const float *in = args[0].buffer;
    float *out = args[1].buffer;
    const int32_t n = args[2].i;
    for (int32_t y = 0; y < n; y++)
        for (int32_t x = 0; x < n; x++)
            out[y * n + x] = in[x * n + y];
}

static void describe_stencil(bench_job *job, int32_t n) {
    add_random(job, n * n, -1, 1);
    add_output(job, HD_TYPE_F32, n * n);
    add_int(job, n);
    add_int(job, n);
    set_tiles(job, n, n);
}

static void reference_stencil(const bench_value *args) {
    const float *in = args[0].buffer;
    float *out = args[1].buffer;
    const int32_t width = args[2].i, height = args[3].i;
    memcpy(out, in, (size_t)width * (size_t)height * sizeof *out);
    for (int32_t y = 1; y < height - 1; y++)
        for (int32_t i = y * width + 1; i < (y + 1) * width - 1; i++)
            out[i] = (float)((4.0 * in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]) / 8);
}

static void describe_reduce(bench_job *job, int32_t n) {
    add_random(job, n, 0, 1);
    add_output(job, HD_TYPE_F32, n / BENCH_REDUCE_BLOCK);
    add_int(job, n);
    set_line(job, n / BENCH_REDUCE_BLOCK * GROUP);
}

static void reference_reduce(const bench_value *args) {
    const float *in = args[0].buffer;
    float *sums = args[1].buffer;
    for (int32_t block = 0; block < args[2].i / BENCH_REDUCE_BLOCK; block++) {
        double sum = 0;
        for (int32_t i = 0; i < BENCH_REDUCE_BLOCK; i++)
            sum += *in++;
        sums[block] = (float)sum;
    }
}

static void describe_histogram(bench_job *job, int32_t n) {
    enum { CHUNK = 16384 };
    uint8_t *bytes = add_zeros(job, HD_TYPE_U8, n);
    uint64_t state = 1;
    for (int32_t i = 0; i < n; i++)
        bytes[i] = (uint8_t)(next_random(&state) >> 24);
    add_zeros(job, HD_TYPE_U32, 256);
    expect_last(job);
    add_int(job, n);
    add_int(job, CHUNK);
    set_line(job, (n + CHUNK - 1) / CHUNK * GROUP);
}

static void reference_histogram(const bench_value *args) {
    const uint8_t *in = args[0].buffer;
    uint32_t *bins = args[1].buffer;
    for (int32_t i = 0; i < args[2].i; i++)
        bins[in[i]]++;
}

/* Rows have 8 to 24 entries, in rising columns within a band around the diagonal. */
static void describe_spmv(bench_job *job, int32_t rows) {
    enum { FEWEST = 8, MOST = 24, LARGEST_GAP = 8, BAND = MOST * LARGEST_GAP };
    uint64_t state = 1;
    int32_t *start = add_zeros(job, HD_TYPE_I32, rows + 1);
    for (int32_t row = 0; row < rows; row++)
        start[row + 1] = start[row] + FEWEST + (int32_t)(next_random(&state) % (MOST - FEWEST + 1));
    int32_t *columns = add_zeros(job, HD_TYPE_I32, start[rows]);
    for (int32_t row = 0; row < rows; row++) {
        int32_t column = row + rows - BAND / 4;
        for (int32_t j = start[row]; j < start[row + 1]; j++) {
            column += 1 + (int32_t)(next_random(&state) % LARGEST_GAP);
            columns[j] = column % rows;
        }
    }
    add_random(job, start[rows], -1, 1);
    add_random(job, rows, -1, 1);
    add_output(job, HD_TYPE_F32, rows);
    add_int(job, rows);
    set_line(job, rows);
}

static void reference_spmv(const bench_value *args) {
    const int32_t *start = args[0].buffer, *column = args[1].buffer;
    const float *value = args[2].buffer, *x = args[3].buffer;
    float *y = args[4].buffer;
    for (int32_t row = 0; row < args[5].i; row++) {
        double sum = 0;
        for (int32_t j = start[row]; j < start[row + 1]; j++)
            sum += (double)value[j] * x[column[j]];
        y[row] = (float)sum;
    }
}

static void describe_empty(bench_job *job, int32_t threads) {
    add_int(job, threads);
    set_line(job, threads);
}

#define FUNCTIONS(name) describe_##name, reference_##name, bench_loop_##name

const bench_workload bench_workloads[] = {
    {"saxpy", 16 * MEBI, 64 * MEBI, 4096, FUNCTIONS(saxpy), 1e-6, 0},
    /* On the set's edge, one rounding changes the count. */
    {"mandelbrot", 1024, 4096, 128, FUNCTIONS(mandelbrot), 0, 0.01},
    {"blackscholes", 2 * MEBI, 16 * MEBI, 4096, FUNCTIONS(blackscholes), 1e-4, 0},
    {"nbody", 4096, MEBI / 8, 512, FUNCTIONS(nbody), 1e-4, 0},
    {"sgemm", 1024, 2048, 64, FUNCTIONS(sgemm), 2e-4, 0},
    {"stencil", 4096, 8192, 64, FUNCTIONS(stencil), 1e-6, 0},
    {"transpose", 4096, 8192, 64, FUNCTIONS(transpose), 0, 0},
    {"reduce", 16 * MEBI, 64 * MEBI, 4096, FUNCTIONS(reduce), 1e-5, 0},
    {"histogram", 16 * MEBI, 256 * MEBI, 40000, FUNCTIONS(histogram), 0, 0},
    {"spmv", MEBI / 2, 4 * MEBI, 1024, FUNCTIONS(spmv), 1e-5, 0},
};

const size_t bench_workload_count = sizeof bench_workloads / sizeof *bench_workloads;

const bench_workload bench_empty_workload = {"empty",          MEBI, MEBI, GROUP, describe_empty, NULL,
                                             bench_loop_empty, 0,    0};
