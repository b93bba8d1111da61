/* Linear algebra. */
#include "loops.h"

#include <string.h>

void bench_loop_saxpy(const bench_value *args) {
    const float *x = args[0].buffer, a = args[2].f;
    float *y = args[1].buffer;
    const int32_t n = args[3].i;
#pragma omp parallel for simd
    for (int32_t i = 0; i < n; i++)
        y[i] += a * x[i];
}

void bench_loop_dotprod(const bench_value *args) {
    const float *x = args[0].buffer, *y = args[1].buffer;
    const int32_t n = args[3].i;
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int32_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    *(float *)args[2].buffer += sum;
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
