/* Integer functions and intrinsics. Each is defined for every argument. */

// clang-format off
#define HD_CU_EXTREMES_(prefix, Result, A, B) \
    HD_INLINE_ Result prefix##min(A a, B b) { return __builtin_elementwise_min((Result)a, (Result)b); } \
    HD_INLINE_ Result prefix##max(A a, B b) { return __builtin_elementwise_max((Result)a, (Result)b); }
#define HD_CU_MIXED_EXTREMES_(T) \
    HD_CU_EXTREMES_(, T, T, T) \
    HD_CU_EXTREMES_(, unsigned T, unsigned T, unsigned T) \
    HD_CU_EXTREMES_(, unsigned T, T, unsigned T) \
    HD_CU_EXTREMES_(, unsigned T, unsigned T, T)

HD_CU_MIXED_EXTREMES_(int)
HD_CU_MIXED_EXTREMES_(long)
HD_CU_MIXED_EXTREMES_(long long)
HD_CU_EXTREMES_(u, unsigned, unsigned, unsigned)
HD_CU_EXTREMES_(ll, long long, long long, long long)
HD_CU_EXTREMES_(ull, unsigned long long, unsigned long long, unsigned long long)

HD_INLINE_ long abs(long x) { return labs(x); }
HD_INLINE_ long long abs(long long x) { return llabs(x); }

HD_INLINE_ int __popc(unsigned x) { return hd_popcount_u32(x); }
HD_INLINE_ int __popcll(unsigned long long x) { return hd_popcount_u64(x); }
HD_INLINE_ int __clz(int x) { return hd_leading_zeros_u32(x); }
HD_INLINE_ int __clzll(long long x) { return hd_leading_zeros_u64(x); }
HD_INLINE_ int __ffs(int x) { return x ? hd_trailing_zeros_u32(x) + 1 : 0; }
HD_INLINE_ int __ffsll(long long x) { return x ? hd_trailing_zeros_u64(x) + 1 : 0; }
HD_INLINE_ unsigned __brev(unsigned x) { return hd_reverse_bits_u32(x); }
HD_INLINE_ unsigned long long __brevll(unsigned long long x) { return hd_reverse_bits_u64(x); }

HD_INLINE_ int __mulhi(int a, int b) { return hd_multiply_high_i32(a, b); }
HD_INLINE_ unsigned __umulhi(unsigned a, unsigned b) { return hd_multiply_high_u32(a, b); }
HD_INLINE_ long long __mul64hi(long long a, long long b) { return hd_multiply_high_i64(a, b); }
HD_INLINE_ unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return hd_multiply_high_u64(a, b);
}
HD_INLINE_ unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
HD_INLINE_ int __mul24(int a, int b) {
    return (unsigned)((int)((unsigned)a << 8) >> 8) * (unsigned)((int)((unsigned)b << 8) >> 8);
}

HD_INLINE_ unsigned __sad(int a, int b, unsigned sum) { return (unsigned)max(a, b) - min(a, b) + sum; }
HD_INLINE_ unsigned __usad(unsigned a, unsigned b, unsigned sum) { return max(a, b) - min(a, b) + sum; }
HD_INLINE_ int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
HD_INLINE_ int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
HD_INLINE_ unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
HD_INLINE_ unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }

HD_INLINE_ uint64_t hd_cu_pair_(unsigned low, unsigned high) { return (uint64_t)high << 32 | low; }
HD_INLINE_ unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) {
    return high << (by & 31) | low >> 1 >> (~by & 31);
}
HD_INLINE_ unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) {
    return low >> (by & 31) | high << 1 << (~by & 31);
}
HD_INLINE_ unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) {
    return by < 32 ? __funnelshift_l(low, high, by) : low;
}
HD_INLINE_ unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) {
    return by < 32 ? __funnelshift_r(low, high, by) : high;
}
// clang-format on

HD_INLINE_ unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    unsigned result = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        result |= (unsigned)(hd_cu_pair_(low, high) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

#define HD_CU_DOT_PRODUCT_(T, Bytes)                                                                         \
    HD_INLINE_ T __dp4a(Bytes a, Bytes b, T sum) {                                                           \
        return (unsigned)sum + (unsigned)(a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w);                    \
    }                                                                                                        \
    HD_INLINE_ T __dp4a(T a, T b, T sum) {                                                                   \
        return __dp4a(__builtin_bit_cast(Bytes, a), __builtin_bit_cast(Bytes, b), sum);                      \
    }

HD_CU_DOT_PRODUCT_(int, char4)
HD_CU_DOT_PRODUCT_(unsigned, uchar4)
