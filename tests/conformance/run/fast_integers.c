// The fast integer types are as wide as on the host, or a struct that holds one would be laid out otherwise.
// run: widths --range 1 out=zeros:6 --print out
// out: 1 8 8 8 8 1
#include <heddle/kernel.h>

HD_KERNEL void widths(int *out) {
    out[0] = sizeof(int_fast8_t);
    out[1] = sizeof(int_fast16_t);
    out[2] = sizeof(uint_fast16_t);
    out[3] = sizeof(int_fast32_t);
    out[4] = sizeof(uint_fast32_t);
    out[5] = (uint_fast32_t)-1 == UINT_FAST32_MAX;
}
