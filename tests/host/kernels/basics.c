#include <heddle/kernel.h>

#include <assert.h>
#include <stdio.h>

HD_KERNEL void nothing(void) {}

HD_KERNEL void saxpy(float *y, const float *x, float a) {
    const int64_t i = hd_global_id().x;
    y[i] += a * x[i];
}

/* Two of these give another result in the other order. */
HD_KERNEL void append_digit(int *values, int digit) {
    const int64_t i = hd_global_id().x;
    values[i] = values[i] * 10 + digit;
}

HD_KERNEL void increment(int *values) {
    values[hd_global_id().x]++;
}

HD_KERNEL void await_flag(int *flag) {
    while (hd_atomic_load(flag) == 0) {
    }
}

HD_KERNEL void mark_unless(int *marks, int forbidden) {
    const int64_t i = hd_global_id().x;
    assert(i != forbidden);
    marks[i] = 1;
}

HD_KERNEL void report(float value) {
    printf("thread %04d has %.2f and %s\n", (int)hd_global_id().x, value, "a text");
}
