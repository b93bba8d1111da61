// 128-bit integers convert to and from _Float16.
// run: convert in=3,2049,-7 shift=0 out=zeros:3 --print out
// out: 6 4096 -14
#include <heddle/kernel.h>

HD_KERNEL void convert(const int *in, int shift, int *out) {
    int64_t i = hd_global_id().x;
    _Float16 half = (_Float16)((__int128)in[i] >> shift);
    _Float16 size = (_Float16)((unsigned __int128)(in[i] < 0 ? -in[i] : in[i]) << shift);
    out[i] = (int)(__int128)half + (in[i] < 0 ? -1 : 1) * (int)(unsigned __int128)size;
}
