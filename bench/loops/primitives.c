/* The building blocks of parallel programs. */
#include "loops.h"

#include <stdbool.h>
#include <string.h>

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

void bench_loop_scan(const bench_value *args) {
    const int32_t *in = args[0].buffer, n = args[2].i;
    int32_t *out = args[1].buffer;
#pragma omp parallel for
    for (int32_t first = 0; first < n; first += BENCH_SCAN_BLOCK) {
        int32_t sum = 0;
        for (int32_t i = first; i < first + BENCH_SCAN_BLOCK; i++)
            out[i] = sum += in[i];
    }
}

static inline void compare_halves(uint32_t *keys, int size, int stride) {
    for (int base = 0; base < BENCH_SORT_BLOCK; base += 2 * stride) {
        const bool rising = (base & size) == 0;
#pragma omp simd
        for (int i = base; i < base + stride; i++) {
            const uint32_t a = keys[i], b = keys[i + stride], low = a < b ? a : b, high = a < b ? b : a;
            keys[i] = rising ? low : high;
            keys[i + stride] = rising ? high : low;
        }
    }
}

/* The network has no branches to mispredict, so it also beats qsort. */
void bench_loop_bitonic(const bench_value *args) {
    const uint32_t *in = args[0].buffer;
    uint32_t *out = args[1].buffer;
    const int32_t n = args[2].i;
#pragma omp parallel for
    for (int32_t first = 0; first < n; first += BENCH_SORT_BLOCK) {
        uint32_t *keys = memcpy(out + first, in + first, BENCH_SORT_BLOCK * sizeof *keys);
        for (int size = 2; size <= BENCH_SORT_BLOCK; size *= 2) {
#pragma GCC unroll 9
            for (int step = 8; step >= 0; step--)
                if (1 << step < size)
                    compare_halves(keys, size, 1 << step);
        }
    }
}

void bench_loop_search(const bench_value *args) {
    const int32_t *keys = args[0].buffer, *queries = args[1].buffer, key_count = args[3].i, n = args[4].i;
    int32_t *places = args[2].buffer;
#pragma omp parallel for
    for (int32_t i = 0; i < n; i++) {
        const int32_t query = queries[i];
        int32_t low = 0;
        for (int32_t count = key_count; count > 1; count -= count / 2)
            low += (keys[low + count / 2 - 1] < query) * (count / 2); /* with no branch */
        places[i] = low + (keys[low] < query);
    }
}

void bench_loop_empty(const bench_value *args) {
    (void)args;
#pragma omp parallel
    __asm__ volatile(""); /* or the compiler would remove the region */
}
