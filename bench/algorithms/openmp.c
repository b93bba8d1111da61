/* Reductions, scans and histograms, tuned for a processor. */
#include "peers.h"

#include <omp.h>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators

#define PRAGMA(text) _Pragma(#text)

#define REDUCE(name, T, operation, initial, step)                                                            \
    void bench_##name(const bench_operands *operands) {                                                      \
        const T *in = operands->in;                                                                          \
        const int64_t count = operands->count;                                                               \
        T result = initial;                                                                                  \
        PRAGMA(omp parallel for simd simdlen(32) reduction(operation : result))                              \
        for (int64_t i = 0; i < count; i++)                                                                  \
            result = step;                                                                                   \
        *(T *)operands->out = result;                                                                        \
    }

REDUCE(sum_i32, uint32_t, +, 0, result + in[i])
REDUCE(sum_f32, float, +, 0, result + in[i])
REDUCE(sum_f64, double, +, 0, result + in[i])
REDUCE(max_f32, float, max, in[0], in[i] > result ? in[i] : result)
REDUCE(min_i64, int64_t, min, in[0], in[i] < result ? in[i] : result)

enum { MOST_THREADS = 1024, PIECE_BYTES = 256 << 10 };

/* In each round a thread sums a piece, and then scans it while it is still in the cache. */
#define SCAN(name, T)                                                                                        \
    void bench_##name(const bench_operands *operands) {                                                      \
        const int64_t count = operands->count, piece = PIECE_BYTES / sizeof(T);                              \
        const int threads = omp_get_max_threads() < MOST_THREADS ? omp_get_max_threads() : MOST_THREADS;     \
        T sums[2][MOST_THREADS];                                                                             \
        PRAGMA(omp parallel num_threads(threads)) {                                                          \
            const int own = omp_get_thread_num(), team = omp_get_num_threads();                              \
            T carry = 0;                                                                                     \
            for (int64_t round = 0; round * team * piece < count; round++) {                                 \
                const int64_t first = (round * team + own) * piece;                                          \
                const int size = (int)(count - first < piece ? count - first : piece);                       \
                const T *restrict in = (const T *)operands->in + first;                                      \
                T *restrict out = (T *)operands->out + first, sum = 0;                                       \
                PRAGMA(omp simd simdlen(32) reduction(+ : sum))                                              \
                for (int i = 0; i < size; i++)                                                               \
                    sum += in[i];                                                                            \
                sums[round % 2][own] = sum;                                                                  \
                PRAGMA(omp barrier)                                                                          \
                for (int other = 0; other < team; other++) {                                                 \
                    sum = other == own ? carry : sum;                                                        \
                    carry += sums[round % 2][other];                                                         \
                }                                                                                            \
                PRAGMA(omp simd reduction(inscan, + : sum))                                                  \
                for (int i = 0; i < size; i++) {                                                             \
                    sum += in[i];                                                                            \
                    PRAGMA(omp scan inclusive(sum))                                                          \
                    out[i] = sum;                                                                            \
                }                                                                                            \
            }                                                                                                \
        }                                                                                                    \
    }

SCAN(scan_i32, uint32_t)
SCAN(scan_f32, float)
SCAN(scan_f64, double)

/* Each thread has bins of its own, and one more for what is not counted. The bins of a run of elements are
 * found with vectors, and loaded eight at a time, for processors on which a load waits for the address of a
 * store. */
#define HISTOGRAM(name, T, bins, bin_of_value)                                                               \
    void bench_##name(const bench_operands *operands) {                                                      \
        enum { RUN = 64 };                                                                                   \
        const T *in = operands->in;                                                                          \
        uint32_t counts[(bins) + 1] = {0};                                                                   \
        PRAGMA(omp parallel for reduction(+ : counts))                                                       \
        for (int64_t first = 0; first < operands->count / RUN * RUN; first += RUN) {                         \
            uint32_t places[RUN];                                                                            \
            for (int i = 0; i < RUN; i++) {                                                                  \
                const T value = in[first + i];                                                               \
                places[i] = bin_of_value;                                                                    \
            }                                                                                                \
            for (int i = 0; i < RUN; i += 8) {                                                               \
                const uint32_t a = places[i], b = places[i + 1], c = places[i + 2], d = places[i + 3];       \
                const uint32_t e = places[i + 4], f = places[i + 5], g = places[i + 6], h = places[i + 7];   \
                __asm__ volatile(""                                                                          \
                                 :                                                                           \
                                 : "r"(a), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f), "r"(g), "r"(h)            \
                                 : "memory");                                                                \
                counts[a]++, counts[b]++, counts[c]++, counts[d]++;                                          \
                counts[e]++, counts[f]++, counts[g]++, counts[h]++;                                          \
            }                                                                                                \
        }                                                                                                    \
        for (int64_t i = operands->count / RUN * RUN; i < operands->count; i++) {                            \
            const T value = in[i];                                                                           \
            counts[bin_of_value]++;                                                                          \
        }                                                                                                    \
        for (int bin = 0; bin < (bins); bin++)                                                               \
            ((uint32_t *)operands->out)[bin] = counts[bin];                                                  \
    }

HISTOGRAM(histogram_u8, uint8_t, BENCH_BYTE_BINS, value)
HISTOGRAM(histogram_u32, uint32_t, BENCH_INTEGER_BINS,
          value < BENCH_INTEGER_BINS ? value : BENCH_INTEGER_BINS)
HISTOGRAM(histogram_f32, float, BENCH_FLOAT_BINS,
          (uint32_t)(int32_t)((value >= 0) & (value < 1) ? value * BENCH_FLOAT_BINS : BENCH_FLOAT_BINS))

// NOLINTEND(bugprone-macro-parentheses)
