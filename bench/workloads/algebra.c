/* Linear algebra. */
#include "describe.h"

#include <stdlib.h>

/* ---- saxpy ---- */

static void describe_saxpy(bench_job *job, int32_t n) {
    bench_add_random(job, n, -1, 1);
    bench_add_random(job, n, -1, 1);
    bench_update_last(job);
    bench_add_float(job, 0.5F);
    bench_add_int(job, n);
    bench_set_line(job, n);
    job->operations = 2.0 * n;
}

static void reference_saxpy(const bench_value *args) {
    const float *x = args[0].buffer;
    float *y = args[1].buffer;
    for (int32_t i = 0; i < args[3].i; i++)
        y[i] = (float)(y[i] + (double)args[2].f * x[i]);
}

const bench_workload bench_saxpy_workload = {"saxpy",        16 * MEBI,       64 * MEBI, 4096,
                                             describe_saxpy, reference_saxpy, 1e-6,      0};

/* ---- dotprod ---- */

static void describe_dotprod(bench_job *job, int32_t n) {
    bench_add_random(job, n, -1, 1);
    bench_add_random(job, n, -1, 1);
    bench_add_zeros(job, HD_TYPE_F32, 1);
    bench_update_last(job);
    bench_add_int(job, n);
    bench_set_line(job, (n < MEBI ? 4 : 1024) * GROUP);
    job->operations = 2.0 * n;
}

static void reference_dotprod(const bench_value *args) {
    const float *x = args[0].buffer, *y = args[1].buffer;
    double sum = 0;
    for (int32_t i = 0; i < args[3].i; i++)
        sum += (double)x[i] * y[i];
    *(float *)args[2].buffer += (float)sum;
}

const bench_workload bench_dotprod_workload = {"dotprod",        16 * MEBI,         64 * MEBI, 5000,
                                               describe_dotprod, reference_dotprod, 1e-3,      0};

/* ---- sgemm ---- */

static void describe_sgemm(bench_job *job, int32_t n) {
    bench_add_random(job, n * n, -1, 1);
    bench_add_random(job, n * n, -1, 1);
    bench_add_output(job, HD_TYPE_F32, n * n);
    bench_add_int(job, n);
    bench_set_tiles(job, n, n);
    job->operations = 2.0 * n * n * n;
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

const bench_workload bench_sgemm_workload = {"sgemm",         1024, 2048, 64, describe_sgemm,
                                             reference_sgemm, 2e-4, 0};

/* ---- transpose ---- */

static void describe_transpose(bench_job *job, int32_t n) {
    bench_add_random(job, n * n, -1, 1);
    bench_add_output(job, HD_TYPE_F32, n * n);
    bench_add_int(job, n);
    bench_set_tiles(job, n, n);
}

static void reference_transpose(const bench_value *args) {
    const float *in = args[0].buffer;
    float *out = args[1].buffer;
    const int32_t n = args[2].i;
    for (int32_t y = 0; y < n; y++)
        for (int32_t x = 0; x < n; x++)
            out[y * n + x] = in[x * n + y];
}

const bench_workload bench_transpose_workload = {"transpose",         4096, 8192, 64, describe_transpose,
                                                 reference_transpose, 0,    0};

/* ---- spmv ---- */

/* Rows have 8 to 24 entries, in rising columns within a band around the diagonal. */
static void describe_spmv(bench_job *job, int32_t rows) {
    enum { FEWEST = 8, MOST = 24, LARGEST_GAP = 8, BAND = MOST * LARGEST_GAP };
    uint64_t state = 1;
    int32_t *start = bench_add_zeros(job, HD_TYPE_I32, rows + 1);
    for (int32_t row = 0; row < rows; row++)
        start[row + 1] = start[row] + FEWEST + (int32_t)(bench_next_random(&state) % (MOST - FEWEST + 1));
    int32_t *columns = bench_add_zeros(job, HD_TYPE_I32, start[rows]);
    for (int32_t row = 0; row < rows; row++) {
        int32_t column = row + rows - BAND / 4;
        for (int32_t j = start[row]; j < start[row + 1]; j++) {
            column += 1 + (int32_t)(bench_next_random(&state) % LARGEST_GAP);
            columns[j] = column % rows;
        }
    }
    bench_add_random(job, start[rows], -1, 1);
    bench_add_random(job, rows, -1, 1);
    bench_add_output(job, HD_TYPE_F32, rows);
    bench_add_int(job, rows);
    bench_set_line(job, rows);
    job->operations = 2.0 * start[rows];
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

const bench_workload bench_spmv_workload = {"spmv",        MEBI / 2,       4 * MEBI, 1024,
                                            describe_spmv, reference_spmv, 1e-5,     0};
