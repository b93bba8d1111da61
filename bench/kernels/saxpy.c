#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

HD_KERNEL void saxpy(const float *restrict x, float *restrict y, float a, int n) {
    index_t i = hd_global_id().x;
    if (i < n)
        y[i] += a * x[i];
}
