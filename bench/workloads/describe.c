#include "describe.h"

#include <string.h>

uint32_t bench_next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 32);
}

void bench_add_int(bench_job *job, int32_t value) {
    job->args[job->arg_count++] = (bench_arg){.type = HD_TYPE_I32, .value.i = value};
}

void bench_add_float(bench_job *job, float value) {
    job->args[job->arg_count++] = (bench_arg){.type = HD_TYPE_F32, .value.f = value};
}

void *bench_add_zeros(bench_job *job, hd_type_kind type, int32_t count) {
    bench_arg *arg = &job->args[job->arg_count++];
    *arg = (bench_arg){.type = type, .count = (size_t)count};
    return arg->value.buffer = bench_allocate(1, bench_arg_bytes(arg));
}

float *bench_add_random(bench_job *job, int32_t count, float low, float high) {
    float *values = bench_add_zeros(job, HD_TYPE_F32, count);
    uint64_t state = job->arg_count;
    for (int32_t i = 0; i < count; i++)
        values[i] = low + (high - low) * (float)(bench_next_random(&state) >> 8) * 0x1p-24F;
    return values;
}

int32_t *bench_add_ints(bench_job *job, int32_t count, int32_t limit) {
    int32_t *values = bench_add_zeros(job, HD_TYPE_I32, count);
    uint64_t state = job->arg_count;
    for (int32_t i = 0; i < count; i++)
        values[i] = (int32_t)(bench_next_random(&state) % (uint32_t)limit);
    return values;
}

void bench_add_bits(bench_job *job, hd_type_kind type, int32_t count) {
    uint8_t *bytes = bench_add_zeros(job, type, count);
    const size_t size = bench_arg_bytes(&job->args[job->arg_count - 1]);
    uint64_t state = job->arg_count;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(bench_next_random(&state) >> 24);
}

void bench_expect_last(bench_job *job) {
    bench_arg *arg = &job->args[job->arg_count - 1];
    arg->expected = bench_allocate(1, bench_arg_bytes(arg));
}

void bench_update_last(bench_job *job) {
    bench_expect_last(job);
    job->args[job->arg_count - 1].is_updated = true;
}

void bench_add_output(bench_job *job, hd_type_kind type, int32_t count) {
    void *buffer = bench_add_zeros(job, type, count);
    memset(buffer, 0xff, bench_arg_bytes(&job->args[job->arg_count - 1]));
    bench_expect_last(job);
}

void bench_set_line(bench_job *job, int32_t threads) {
    job->range = (hd_dim){threads, 1, 1};
    job->group = (hd_dim){GROUP, 1, 1};
}

void bench_set_tiles(bench_job *job, int32_t width, int32_t height) {
    job->range = (hd_dim){width, height, 1};
    job->group = (hd_dim){TILE, TILE, 1};
}
