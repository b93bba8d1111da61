// long double is refused with its line and call chain. The file's other kernel still runs.
// run: precise out=iota:2
// exit: 1
// err: long_double.c:13
// err: long double
// err: third
// err: precise
// run: plain out=iota:2 --print out
// out: 0 0.5
#include <heddle/kernel.h>

static double third(double x) {
    return (double)(x / 3.0L);
}

HD_KERNEL void precise(double *out) {
    out[hd_global_id().x] = third(out[hd_global_id().x]);
}

HD_KERNEL void plain(double *out) {
    out[hd_global_id().x] /= 2;
}
