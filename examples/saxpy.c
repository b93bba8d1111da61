// heddle run saxpy.c saxpy y=1,2,3 x=iota:3 a=0.5 --print y
#include <heddle/kernel.h>

HD_KERNEL void saxpy(float *y, const float *x, float a) {
    int64_t i = hd_global_id().x;
    y[i] += a * x[i];
}
