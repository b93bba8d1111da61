// Math functions keep the sign of zero, NaN and subnormal numbers, and the gamma function its digits.
// run: zeros --range 1 zero=-0.0 out=zeros:6 --print out
// out: -0 -0 -0 -0 -0 -inf
// run: tiny --range 1 one=1 small=1e-40 out=zeros:4 --print out
// out: 1.99999e-40 8.45e-42 8.45e-42 1e-45
// run: others --range 1 nan=nan x=20.5 out=zeros:8 --print out
// out: 1 1 1 1 1 1 1 1
#include <heddle/kernel.h>
#include <math.h>

HD_KERNEL void zeros(double zero, double *out) {
    out[0] = sin(zero);
    out[1] = tan(zero);
    out[2] = atan(zero);
    out[3] = erf(zero);
    out[4] = expm1(zero);
    out[5] = tgamma(zero);
}

HD_KERNEL void tiny(float one, float small, float *out) {
    out[0] = ldexpf(small, (int)one);
    out[1] = fmodf(one, small);
    out[2] = remainderf(one, small);
    out[3] = ldexpf(one, -149);
}

static bool is_near(double found, double exact) {
    return fabs(found / exact - 1) <= 16 * 0x1p-52;
}

HD_KERNEL void others(double nan, double x, int *out) {
    out[0] = isnan(ldexp(nan, (int)x));
    out[1] = ilogb(nan) == FP_ILOGBNAN && ilogbf((float)nan) == FP_ILOGBNAN;
    out[2] = ldexp(x, -1078) == 0x1p-1074;
    out[3] = is_near(tgamma(x + 79.5), 9.332621544394415e155);
    out[4] = is_near(tgamma(-x), -2.834656574391335e-19);
    out[5] = isnan(tgamma(0.5 - x));
    /* These depend on the position, so that the cpu takes its vector functions. */
    double side = 0x1.bfffffffffe42p2 + (double)hd_global_id().x;
    out[6] = hypot(side, x - 20.5) == side;
    out[7] = fabs(erfcf(0x1.fffa06p2F + (float)hd_global_id().x) / 1.1290504753575701e-29 - 1) < 1e-6;
}
