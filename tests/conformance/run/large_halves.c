// An integer with few significant bits may still be too large for a half.
// run: round_trip out=zeros:3 --print out
// out: 0 inf -inf
#include <heddle/kernel.h>

HD_KERNEL void round_trip(float *out) {
    int x = hd_global_id().x;
    out[x] = hd_f16_to_f32(hd_f32_to_f16((float)(int)((unsigned)x << 30)));
}
