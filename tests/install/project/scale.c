#include <heddle/kernel.h>

#include "factor.h"

HD_KERNEL void scale(int *values) {
    const int64_t i = hd_global_id().x;
    values[i] = values[i] * FACTOR + OFFSET;
}
