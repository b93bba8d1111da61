/* Loops that do nothing but move memory or multiply and add, to find how fast the machine can. */
#include "loops.h"

#ifdef __AVX512F__
#define VECTOR_BYTES 64
#else
#define VECTOR_BYTES 32
#endif

typedef float vector __attribute__((vector_size(VECTOR_BYTES)));

/* Each of these three takes two arrays and the bytes in one. */
void bench_loop_read(const bench_value *args) {
    const vector *x = args[0].buffer, *y = args[1].buffer;
    const ptrdiff_t count = args[2].i / VECTOR_BYTES;
#pragma omp parallel
    {
        vector sum = {0};
#pragma omp for
        for (ptrdiff_t i = 0; i < count; i++)
            sum += x[i] + y[i];
        __asm__ volatile("" : : "m"(sum));
    }
}

void bench_loop_copy(const bench_value *args) {
    const vector *x = args[0].buffer;
    vector *y = args[1].buffer;
    const ptrdiff_t count = args[2].i / VECTOR_BYTES;
#pragma omp parallel for
    for (ptrdiff_t i = 0; i < count; i++)
        y[i] = -x[i];
}

void bench_loop_update(const bench_value *args) {
    vector *x = args[0].buffer, *y = args[1].buffer;
    const ptrdiff_t count = args[2].i / VECTOR_BYTES;
#pragma omp parallel for
    for (ptrdiff_t i = 0; i < count; i++) {
        x[i] = -x[i];
        y[i] = -y[i];
    }
}

/* Takes a double, to which it adds the operations done, a number of steps, and a factor below one. */
void bench_loop_multiply_add(const bench_value *args) {
    enum { CHAINS = 12 }; /* enough to hide the latency, and few enough for 16 registers */
    const int32_t steps = args[1].i;
    const vector factor = (vector){0} + args[2].f;
    double operations = 0;
#pragma omp parallel reduction(+ : operations)
    {
        vector chains[CHAINS], sum = {0};
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++)
            chains[i] = factor + (float)i;
        for (int32_t step = 0; step < steps; step++) {
#pragma GCC unroll 12
            for (int i = 0; i < CHAINS; i++)
                chains[i] = chains[i] * factor + 1;
        }
#pragma GCC unroll 12
        for (int i = 0; i < CHAINS; i++)
            sum += chains[i];
        __asm__ volatile("" : : "m"(sum));
        operations += 2.0 * steps * CHAINS * VECTOR_BYTES / sizeof(float);
    }
    *(double *)args[0].buffer += operations;
}
