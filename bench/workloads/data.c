/* Machine learning, graphs and hashing. */
#include "describe.h"

#include <math.h>
#include <string.h>

/* ---- softmax ---- */

static void describe_softmax(bench_job *job, int32_t rows) {
    enum { COLUMNS = 1000, WARP = 32 };
    bench_add_random(job, rows * COLUMNS, -4, 4);
    bench_add_output(job, HD_TYPE_F32, rows * COLUMNS);
    bench_add_int(job, rows);
    bench_add_int(job, COLUMNS);
    bench_set_line(job, rows * WARP);
    job->operations = 20.0 * rows * COLUMNS;
}

static void reference_softmax(const bench_value *args) {
    const float *in = args[0].buffer;
    float *out = args[1].buffer;
    const int32_t columns = args[3].i;
    for (int32_t row = 0; row < args[2].i; row++, in += columns, out += columns) {
        double sum = 0;
        for (int32_t i = 0; i < columns; i++)
            sum += exp((double)in[i]);
        for (int32_t i = 0; i < columns; i++)
            out[i] = (float)(exp((double)in[i]) / sum);
    }
}

const bench_workload bench_softmax_workload = {"softmax",         8192, 65536, 16, describe_softmax,
                                               reference_softmax, 1e-7, 0};

/* ---- kmeans ---- */

static void describe_kmeans(bench_job *job, int32_t n) {
    enum { CENTRES = 32, DIMS = 32 };
    bench_add_random(job, n * DIMS, 0, 1);
    bench_add_random(job, CENTRES * DIMS, 0, 1);
    bench_add_output(job, HD_TYPE_I32, n);
    bench_add_int(job, n);
    bench_add_int(job, CENTRES);
    bench_add_int(job, DIMS);
    bench_set_line(job, n);
    job->operations = 3.0 * n * CENTRES * DIMS;
}

static void reference_kmeans(const bench_value *args) {
    const float *points = args[0].buffer, *centres = args[1].buffer;
    int32_t *nearest = args[2].buffer;
    const int32_t dims = args[5].i;
    for (int32_t i = 0; i < args[3].i; i++) {
        double least = INFINITY;
        for (int32_t c = 0; c < args[4].i; c++) {
            double distance = 0;
            for (int32_t d = 0; d < dims; d++) {
                const double difference = (double)points[i * dims + d] - centres[c * dims + d];
                distance += difference * difference;
            }
            if (distance < least) {
                least = distance;
                nearest[i] = c;
            }
        }
    }
}

/* Between two centres that are equally near, one rounding decides. */
const bench_workload bench_kmeans_workload = {"kmeans",        MEBI / 8,         4 * MEBI, 512,
                                              describe_kmeans, reference_kmeans, 0,        1e-4};

/* ---- pagerank ---- */

/* Edges come from anywhere. Most vertices have a few, and some have hundreds. */
static void describe_pagerank(bench_job *job, int32_t n) {
    uint64_t state = 7;
    int32_t *start = bench_add_zeros(job, HD_TYPE_I32, n + 1);
    for (int32_t vertex = 0; vertex < n; vertex++)
        start[vertex + 1] = start[vertex] + (int32_t)(600 / sqrt(1 + bench_next_random(&state) % 10000)) - 3;
    const int32_t *source = bench_add_ints(job, start[n], n);
    int32_t *degree = bench_add_zeros(job, HD_TYPE_I32, n);
    for (int32_t edge = 0; edge < start[n]; edge++)
        degree[source[edge]]++;
    bench_add_random(job, n, 0.5F, 1.5F);
    bench_add_output(job, HD_TYPE_F32, n);
    bench_add_float(job, 0.85F);
    bench_add_int(job, n);
    bench_set_line(job, n);
    job->operations = 2.0 * start[n];
}

static void reference_pagerank(const bench_value *args) {
    const int32_t *start = args[0].buffer, *source = args[1].buffer, *degree = args[2].buffer;
    const float *rank = args[3].buffer;
    float *next = args[4].buffer;
    for (int32_t vertex = 0; vertex < args[6].i; vertex++) {
        double sum = 0;
        for (int32_t edge = start[vertex]; edge < start[vertex + 1]; edge++)
            sum += (double)rank[source[edge]] / degree[source[edge]];
        next[vertex] = (float)(1 + args[5].f * (sum - 1));
    }
}

const bench_workload bench_pagerank_workload = {"pagerank",        MEBI / 4,           4 * MEBI, 1024,
                                                describe_pagerank, reference_pagerank, 1e-5,     0};

/* ---- sha256 ---- */

static void describe_sha256(bench_job *job, int32_t n) {
    bench_add_bits(job, HD_TYPE_U32, 16 * n);
    bench_add_output(job, HD_TYPE_U32, 8 * n);
    bench_add_int(job, n);
    bench_set_line(job, n);
    job->operations = 1700.0 * n; /* with a rotation, and a function of three words' bits, as one each */
}

static uint32_t rotate(uint32_t word, int by) {
    return word >> by | word << (32 - by);
}

/* The standard's constants are the first bits of the fractions of these roots of the primes. */
static void fill_with_roots(uint32_t *words, size_t count, double (*root)(double)) {
    for (int candidate = 2; count > 0; candidate++) {
        int divisor = 2;
        while (candidate % divisor != 0)
            divisor++;
        if (divisor == candidate) {
            *words++ = (uint32_t)(fmod(root(candidate), 1) * 0x1p32);
            count--;
        }
    }
}

static void reference_sha256(const bench_value *args) {
    const uint32_t *block = args[0].buffer;
    uint32_t *digest = args[1].buffer, initial[8], constants[64];
    fill_with_roots(initial, 8, sqrt);
    fill_with_roots(constants, 64, cbrt);
    for (int32_t i = 0; i < args[2].i; i++, block += 16, digest += 8) {
        /* The working words slide down this array, so that each round finds them at v[0] to v[7]. */
        uint32_t w[64], words[64 + 8], *v = memcpy(words + 64, initial, sizeof initial);
        memcpy(w, block, 16 * sizeof *w);
        for (size_t t = 16; t < 64; t++)
            w[t] = w[t - 16] + (rotate(w[t - 15], 7) ^ rotate(w[t - 15], 18) ^ w[t - 15] >> 3) + w[t - 7] +
                   (rotate(w[t - 2], 17) ^ rotate(w[t - 2], 19) ^ w[t - 2] >> 10);
        for (size_t t = 0; t < 64; t++, v--) {
            const uint32_t sum = v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) +
                                 ((v[4] & v[5]) | (~v[4] & v[6])) + constants[t] + w[t];
            v[3] += sum;
            v[-1] = sum + (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) +
                    ((v[0] & v[1]) | (v[2] & (v[0] | v[1])));
        }
        for (size_t t = 0; t < 8; t++)
            digest[t] = initial[t] + v[t];
    }
}

const bench_workload bench_sha256_workload = {"sha256",        MEBI / 4,         4 * MEBI, 256,
                                              describe_sha256, reference_sha256, 0,        0};
