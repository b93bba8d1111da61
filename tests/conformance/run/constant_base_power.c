// A power of a constant base keeps within 16 ulp, also where the base is a power of two.
// run: power x=-28.164600372314453,30.700000762939453,41.29999923706055,-40.900001525878906 exact=3.671397570006615e-26,5.307173549029259e+27,1.9843385692148693e+37,1.157758968799462e-37 out=zeros:4 --print out
// out: 1 1 1 1
#include <heddle/kernel.h>
#include <math.h>

HD_KERNEL void power(const double *x, const double *exact, int *out) {
    int64_t i = hd_global_id().x;
    double float_error = fabs(powf(8, (float)x[i]) / exact[i] - 1);
    double double_error = fabs(pow(8, x[i]) / exact[i] - 1);
    out[i] = float_error <= 0x1p-20 && double_error <= 0x1p-49;
}
