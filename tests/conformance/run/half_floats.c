// f16 and bf16 round to nearest even, keep subnormals, infinities and NaN, and pass as parameters.
// run: narrow in=1,1.00048828125,1.00146484375,65519,65520,5.9604645e-08,2.9802322e-08,-0.0 out=zeros:8,2 --print out
// out: 15360 15360 15362 31743 31744 1 0 32768
// out: 16256 16256 16256 18304 18304 13184 13056 32768
// run: round_trip --range 65536 wrong=zeros:1 --print wrong
// out: 0
// run: scale values=1,2.5,-3 coarse=zeros:3 factor=0.5 --print values --print coarse
// out: 0.5 1.25 -1.5
// out: 2 5 -6
// run: native in=0.5,3,1000 out=zeros:3,2 --print out
// out: 0.75 12 inf
// out: 1 6 2000
#include <heddle/kernel.h>
#include <math.h>

HD_KERNEL void narrow(const float *in, hd_view_u16 out) {
    int64_t i = hd_global_id().x;
    HD_AT(out, i, 0) = hd_f32_to_f16(in[i]).bits;
    HD_AT(out, i, 1) = hd_f32_to_bf16(in[i]).bits;
}

HD_KERNEL void round_trip(int *wrong) {
    uint16_t bits = (uint16_t)hd_global_id().x;
    float half = hd_f16_to_f32((hd_f16){bits}), brain = hd_bf16_to_f32((hd_bf16){bits});
    int errors = isnan(half) != ((bits & 0x7fff) > 0x7c00) || isnan(brain) != ((bits & 0x7fff) > 0x7f80);
    errors += isnan(half) ? !isnan(hd_f16_to_f32(hd_f32_to_f16(half))) : hd_f32_to_f16(half).bits != bits;
    errors +=
        isnan(brain) ? !isnan(hd_bf16_to_f32(hd_f32_to_bf16(brain))) : hd_f32_to_bf16(brain).bits != bits;
    hd_atomic_add(wrong, errors);
}

HD_KERNEL void scale(hd_view_f16 values, hd_bf16 *coarse, hd_f16 factor) {
    int64_t i = hd_global_id().x;
    float value = hd_f16_to_f32(HD_AT(values, i));
    HD_AT(values, i) = hd_f32_to_f16(value * hd_f16_to_f32(factor));
    coarse[i] = hd_f32_to_bf16(value / hd_f16_to_f32(factor));
}

HD_KERNEL void native(const float *in, hd_view_f32 out) {
    int64_t i = hd_global_id().x;
    _Float16 half = (_Float16)in[i];
    __bf16 brain = (__bf16)in[i];
    HD_AT(out, i, 0) = (float)(_Float16)(half * half + half);
    HD_AT(out, i, 1) = (float)(__bf16)(brain + brain);
}
