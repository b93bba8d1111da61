// `zero` keeps the compiler from folding anything.
// run: numbers --range 1 zero=0 i=zeros:8,4 f=zeros:8,2 h=zeros:8 b=zeros:2 third=0.333 --print i --print f --print h --print b
// out: 8 32 27 0 5 33 -2147483648 1144201745
// out: -1 4 -6 591751041 -2128394905 -2 -1 -10
// out: 2 -2 3 -3 2147483647 0 0 1065353216
// out: 3 -5 7 1 2 4 16 20
// out: 3 1 0 1 -1 0 8 4
// out: 0.25 2 5 0.5 1 0 4 1.5
// out: 0.666 2048 2052 1.001 1.001 6 -2 3
// out: 1.01 258
#include <cmath>
#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>

template <class T, class... Values> __device__ void put(T *&to, Values... values) {
    ((*to++ = values), ...);
}

__global__ void numbers(int zero, int *i, float *f, half *h, __nv_bfloat16 *b, half third) {
    const unsigned z = zero;
    const float x = zero;
    put(i, __popc(z + 255), __clz(zero), __clz(zero + 16), __ffs(zero), __ffs(zero + 48),
        __ffsll((z + 1LL) << 32), __brev(z + 1), __byte_perm(z + 0x33221100, 0x77665544, 0x4321));
    put(i, __mulhi(zero - 1, 5), __umulhi(z + 0x80000000, 8), __mul24(zero + 0x1fffffe, 3),
        __funnelshift_l(z + 0x12345678, 0x12345678, 36), __funnelshift_r(z + 0x12345678, 0x12345678, 4),
        __hadd(zero - 1, -2), __rhadd(zero - 1, -2), __dp4a(zero - 1, 0x01020304, 0));
    put(i, __float2int_rn(x + 2.5f), __float2int_rz(x - 2.5f), __float2int_ru(x + 2.5f),
        __float2int_rd(x - 2.5f), __float2int_rn(x + 1e20f), __float2uint_rz(x - 1),
        __float2int_rz(x + CUDART_NAN_F), __float_as_int(x + 1));
    put(i, min(z + 3, -1), min(zero + 3, -5), abs(zero - 7), std::isinf(1 / x), alignof(uchar2),
        sizeof(sqrt(x)), alignof(float4), sizeof(pow(zero, 2)) + sizeof(int3));

    const float4 v = make_float4(x + 9, 7, -7, 0.5f);
    put(f, std::sqrt(v.x), __saturatef(v.y), __saturatef(v.z), sinpif(v.w), cospif(v.x), cospif(x + 0.5f),
        ldexp(x + 1, 3), max(x + 4, NAN));
    // Fused, the sixth would keep the product's last bit.
    const float near = x + 1 + 0x1p-12f;
    put(f, __fdividef(x + 1, 4), floor(x + 2.5f), rintf(hypotf(x + 3, 4)), __frcp_rn(x + 2), __expf(x),
        __fadd_rn(__fmul_rn(near, near), -1 - 0x1p-11f), pow(zero + 2.0, 2), __fmaf_rn(x + 1, 1, 0.5f));

    // The fourth and fifth lie just past a tie, which rounding to float first would lose.
    const half2 pair = __hmul2(__floats2half2_rn(x + 2, 1), make_half2(3.0f, -2.0f));
    put(h, third + third, __int2half_rn(zero + 2049), __float2half(x + 2051),
        __double2half(zero + 1 + 0x1p-11 + 0x1p-40),
        __hfma(__float2half(x + 1090 * 0x1p-10f), __float2half(1924 * 0x1p-22f), __float2half(1)), pair.x,
        __high2half(pair), hsqrt(__hmax(__float2half(x + 9), third)));
    put(b, __float2bfloat16(x + 1.006f), __hadd(__int2bfloat16_rn(zero + 256), __float2bfloat16(1.5f)));
}
