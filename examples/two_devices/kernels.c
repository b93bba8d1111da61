#include <heddle/kernel.h>

#include "collatz.h"

HD_KERNEL void count_steps(int32_t *steps, int64_t first) {
    int64_t i = hd_global_id().x;
    steps[i] = steps_to_one(first + i);
}

HD_KERNEL void find_most(int32_t *most, const int32_t *steps) {
    hd_atomic_max(most, steps[hd_global_id().x]);
}
