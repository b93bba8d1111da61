/* Machine learning, graphs and hashing. */
#include "loops.h"

#include <float.h>
#include <math.h>

void bench_loop_softmax(const bench_value *args) {
    const ptrdiff_t rows = args[2].i, columns = args[3].i;
#pragma omp parallel for
    for (ptrdiff_t row = 0; row < rows; row++) {
        const float *x = (const float *)args[0].buffer + row * columns;
        float *y = (float *)args[1].buffer + row * columns;
        float most = x[0], sum = 0;
        for (ptrdiff_t i = 0; i < columns; i++)
            most = fmaxf(most, x[i]);
        for (ptrdiff_t i = 0; i < columns; i++)
            sum += y[i] = expf(x[i] - most);
        for (ptrdiff_t i = 0; i < columns; i++)
            y[i] /= sum;
    }
}

void bench_loop_kmeans(const bench_value *args) {
    const float *points = args[0].buffer, *centres = args[1].buffer;
    int32_t *nearest = args[2].buffer;
    const ptrdiff_t n = args[3].i, k = args[4].i, dims = args[5].i;
#pragma omp parallel for
    for (ptrdiff_t i = 0; i < n; i++) {
        float least = FLT_MAX;
        int32_t best = 0;
        for (int32_t c = 0; c < k; c++) {
            float distance = 0;
            for (ptrdiff_t d = 0; d < dims; d++) {
                const float difference = points[i * dims + d] - centres[c * dims + d];
                distance += difference * difference;
            }
            if (distance < least) {
                least = distance;
                best = c;
            }
        }
        nearest[i] = best;
    }
}

void bench_loop_pagerank(const bench_value *args) {
    const int32_t *start = args[0].buffer, *source = args[1].buffer, *degree = args[2].buffer, n = args[6].i;
    const float *rank = args[3].buffer, damping = args[5].f;
    float *next = args[4].buffer;
#pragma omp parallel for
    for (int32_t vertex = 0; vertex < n; vertex++) {
        float sum = 0;
        for (int32_t edge = start[vertex]; edge < start[vertex + 1]; edge++)
            sum += rank[source[edge]] / (float)degree[source[edge]];
        next[vertex] = 1 - damping + damping * sum;
    }
}

static inline uint32_t rotate(uint32_t word, int by) {
    return word >> by | word << (32 - by);
}

/* Unrolled, so that the compiler can hash a message in each lane. */
__attribute__((always_inline)) static inline void hash_block(const uint32_t *restrict block,
                                                             uint32_t *restrict digest) {
    static const uint32_t initial[] = {BENCH_SHA256_INITIAL}, constants[] = {BENCH_SHA256_CONSTANTS};
    uint32_t w[64], a = initial[0], b = initial[1], c = initial[2], d = initial[3];
    uint32_t e = initial[4], f = initial[5], g = initial[6], h = initial[7];
#pragma GCC unroll 64
    for (int t = 0; t < 64; t++) {
        w[t] = t < 16 ? block[t]
                      : w[t - 16] + (rotate(w[t - 15], 7) ^ rotate(w[t - 15], 18) ^ w[t - 15] >> 3) +
                            w[t - 7] + (rotate(w[t - 2], 17) ^ rotate(w[t - 2], 19) ^ w[t - 2] >> 10);
        const uint32_t t1 =
            h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + constants[t] + w[t];
        const uint32_t t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
    }
    const uint32_t state[] = {a, b, c, d, e, f, g, h};
#pragma GCC unroll 8
    for (int t = 0; t < 8; t++)
        digest[t] = initial[t] + state[t];
}

void bench_loop_sha256(const bench_value *args) {
    const uint32_t *blocks = args[0].buffer;
    uint32_t *digests = args[1].buffer;
    const ptrdiff_t n = args[2].i;
#pragma omp parallel for simd
    for (ptrdiff_t i = 0; i < n; i++)
        hash_block(blocks + 16 * i, digests + 8 * i);
}
