/* What __half and __nv_bfloat16 share. Each operation is done in float and rounded again, which for the basic
 * ones gives the correctly rounded result, since float has over twice their precision. */
#ifndef HEDDLE_CU_NARROW_H
#define HEDDLE_CU_NARROW_H

#pragma clang force_cuda_host_device begin

/* Of the two floats around `nearest + error`, the odd one. Rounding that again is as good as rounding once.
 */
HD_INLINE_ float hd_cu_round_to_odd_(float nearest, bool is_above, bool is_below) {
    const int bits = __float_as_int(nearest);
    if ((bits & 1) || is_above == is_below)
        return nearest;
    return __int_as_float(is_above == (bits >= 0) ? bits + 1 : bits - 1);
}

HD_INLINE_ float hd_cu_odd_(float x) {
    return x;
}

HD_INLINE_ float hd_cu_odd_(double x) {
    const float nearest = (float)x;
    return hd_cu_round_to_odd_(nearest, x > nearest, x < nearest);
}

HD_INLINE_ float hd_cu_odd_sum_(float a, float b) {
    const float sum = a + b, of_b = sum - a, error = (a - (sum - of_b)) + (b - of_b);
    return hd_cu_round_to_odd_(sum, error > 0, error < 0);
}

/* The bits that a float cannot hold become one that is set if any was. */
template <class Integer> HD_INLINE_ float hd_cu_odd_(Integer x) {
    const uint64_t size = x < 0 ? 0 - (uint64_t)x : (uint64_t)x;
    const uint64_t lost = (uint64_t{1} << max(40 - hd_leading_zeros_u64(size), 0)) - 1;
    const float odd = (float)((size | ((size & lost) + lost)) & ~lost);
    return x < 0 ? -odd : odd;
}

// clang-format off
#define HD_CU_NARROW_TYPES_(T, T2, widen, narrow, Storage) \
    struct alignas(2) T { \
        Storage hd_value; \
        T() = default; \
        template <class Number, int (*)[__is_arithmetic(Number) ? 1 : -1] = nullptr> \
        HD_CU_MEMBER_ T(Number x) : hd_value(narrow(hd_cu_odd_(x))) {} \
        HD_CU_MEMBER_ operator float() const { return widen(hd_value); } \
    }; \
    struct alignas(4) T2 { \
        T x, y; \
        T2() = default; \
        HD_CU_MEMBER_ T2(T x, T y) : x(x), y(y) {} \
    };

#define HD_CU_NARROW_ARITHMETIC_(T, T2, name, symbol) \
    HD_INLINE_ T __h##name(T a, T b) { return (float)a symbol (float)b; } \
    HD_INLINE_ T operator symbol(T a, T b) { return __h##name(a, b); } \
    HD_INLINE_ T2 operator symbol(T2 a, T2 b) { return {a.x symbol b.x, a.y symbol b.y}; } \
    HD_INLINE_ T &operator symbol##=(T &a, T b) { return a = a symbol b; } \
    HD_INLINE_ T2 &operator symbol##=(T2 &a, T2 b) { return a = a symbol b; }

#define HD_CU_NARROW_BINARY_(T, T2, name) \
    HD_INLINE_ T2 __h##name##2(T2 a, T2 b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; }

/* Each comparison but the one with a `u` is false for a NaN. */
#define HD_CU_NARROW_COMPARISON_(T, T2, name, symbol) \
    HD_INLINE_ bool __h##name##u(T a, T b) { return __builtin_isunordered((float)a, (float)b) || (float)a symbol (float)b; } \
    HD_INLINE_ bool __h##name(T a, T b) { return !__builtin_isunordered((float)a, (float)b) && (float)a symbol (float)b; } \
    HD_INLINE_ bool operator symbol(T a, T b) { return (float)a symbol (float)b; } \
    HD_INLINE_ bool __hb##name##2(T2 a, T2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); } \
    HD_CU_NARROW_BINARY_(T, T2, name)

#define HD_CU_NARROW_FUNCTION_(T, T2, name, ...) \
    HD_INLINE_ T h##name(T narrow) { const float x = narrow; return __VA_ARGS__; } \
    HD_INLINE_ T2 h2##name(T2 a) { return {h##name(a.x), h##name(a.y)}; }

#define HD_CU_NARROW_INTEGER_(T, word, name, Integer) \
    HD_INLINE_ T __##name##2##word##_rn(Integer x) { return x; } \
    HD_INLINE_ Integer __##word##2##name##_rn(T x) { return __float2##name##_rn(x); } \
    HD_INLINE_ Integer __##word##2##name##_rz(T x) { return __float2##name##_rz(x); } \
    HD_INLINE_ Integer __##word##2##name##_ru(T x) { return __float2##name##_ru(x); } \
    HD_INLINE_ Integer __##word##2##name##_rd(T x) { return __float2##name##_rd(x); }

/* `word` and `word2` are the types' parts in the names of conversions. */
#define HD_CU_NARROW_OPERATIONS_(T, T2, word, word2) \
    HD_INLINE_ float __##word##2float(T x) { return x; } \
    HD_INLINE_ T __float2##word(float x) { return x; } \
    HD_INLINE_ T __float2##word##_rn(float x) { return x; } \
    HD_INLINE_ T __double2##word(double x) { return x; } \
    HD_CU_DIRECTED_(T, __float2##word) \
    HD_CU_NARROW_INTEGER_(T, word, int, int) \
    HD_CU_NARROW_INTEGER_(T, word, uint, unsigned) \
    HD_CU_NARROW_INTEGER_(T, word, ll, long long) \
    HD_CU_NARROW_INTEGER_(T, word, ull, unsigned long long) \
    HD_CU_REINTERPRET_(__##word##_as_short, short, T) \
    HD_CU_REINTERPRET_(__##word##_as_ushort, unsigned short, T) \
    HD_CU_REINTERPRET_(__short_as_##word, T, short) \
    HD_CU_REINTERPRET_(__ushort_as_##word, T, unsigned short) \
    \
    HD_INLINE_ T2 make_##word2(T x, T y) { return {x, y}; } \
    HD_INLINE_ T2 __halves2##word2(T x, T y) { return {x, y}; } \
    HD_INLINE_ T2 __##word##2##word2(T x) { return {x, x}; } \
    HD_INLINE_ T2 __float2##word2##_rn(float x) { return {x, x}; } \
    HD_INLINE_ T2 __floats2##word2##_rn(float x, float y) { return {x, y}; } \
    HD_INLINE_ T2 __float22##word2##_rn(float2 a) { return {a.x, a.y}; } \
    HD_INLINE_ float2 __##word2##2float2(T2 a) { return {a.x, a.y}; } \
    HD_INLINE_ T __low2##word(T2 a) { return a.x; } \
    HD_INLINE_ T __high2##word(T2 a) { return a.y; } \
    HD_INLINE_ float __low2float(T2 a) { return a.x; } \
    HD_INLINE_ float __high2float(T2 a) { return a.y; } \
    HD_INLINE_ T2 __low2##word2(T2 a) { return {a.x, a.x}; } \
    HD_INLINE_ T2 __high2##word2(T2 a) { return {a.y, a.y}; } \
    HD_INLINE_ T2 __lows2##word2(T2 a, T2 b) { return {a.x, b.x}; } \
    HD_INLINE_ T2 __highs2##word2(T2 a, T2 b) { return {a.y, b.y}; } \
    HD_INLINE_ T2 __lowhigh2highlow(T2 a) { return {a.y, a.x}; } \
    \
    HD_CU_NARROW_ARITHMETIC_(T, T2, add, +) \
    HD_CU_NARROW_ARITHMETIC_(T, T2, sub, -) \
    HD_CU_NARROW_ARITHMETIC_(T, T2, mul, *) \
    HD_CU_NARROW_ARITHMETIC_(T, T2, div, /) \
    HD_INLINE_ T __hmin(T a, T b) { return fminf(a, b); } \
    HD_INLINE_ T __hmax(T a, T b) { return fmaxf(a, b); } \
    HD_CU_NARROW_BINARY_(T, T2, add) \
    HD_CU_NARROW_BINARY_(T, T2, sub) \
    HD_CU_NARROW_BINARY_(T, T2, mul) \
    HD_CU_NARROW_BINARY_(T, T2, min) \
    HD_CU_NARROW_BINARY_(T, T2, max) \
    HD_INLINE_ T2 __h2div(T2 a, T2 b) { return a / b; } \
    HD_INLINE_ T __hfma(T a, T b, T c) { return hd_cu_odd_sum_((float)a * (float)b, c); } \
    HD_INLINE_ T2 __hfma2(T2 a, T2 b, T2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; } \
    HD_INLINE_ T __hneg(T a) { return __ushort_as_##word(__##word##_as_ushort(a) ^ 0x8000); } \
    HD_INLINE_ T __habs(T a) { return __ushort_as_##word(__##word##_as_ushort(a) & 0x7fff); } \
    HD_INLINE_ T2 __hneg2(T2 a) { return {__hneg(a.x), __hneg(a.y)}; } \
    HD_INLINE_ T2 __habs2(T2 a) { return {__habs(a.x), __habs(a.y)}; } \
    HD_INLINE_ T operator+(T a) { return a; } \
    HD_INLINE_ T operator-(T a) { return __hneg(a); } \
    HD_INLINE_ T2 operator-(T2 a) { return __hneg2(a); } \
    \
    HD_CU_NARROW_COMPARISON_(T, T2, eq, ==) \
    HD_CU_NARROW_COMPARISON_(T, T2, ne, !=) \
    HD_CU_NARROW_COMPARISON_(T, T2, lt, <) \
    HD_CU_NARROW_COMPARISON_(T, T2, le, <=) \
    HD_CU_NARROW_COMPARISON_(T, T2, gt, >) \
    HD_CU_NARROW_COMPARISON_(T, T2, ge, >=) \
    HD_INLINE_ bool __hisnan(T a) { return isnan((float)a); } \
    HD_INLINE_ int __hisinf(T a) { return !isinf((float)a) ? 0 : (float)a > 0 ? 1 : -1; } \
    \
    HD_CU_NARROW_FUNCTION_(T, T2, ceil, ceilf(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, cos, cosf(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, exp, expf(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, exp10, exp10f(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, exp2, exp2f(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, floor, floorf(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, log, logf(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, log10, log10f(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, log2, log2f(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, rcp, 1 / x) \
    HD_CU_NARROW_FUNCTION_(T, T2, rint, rintf(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, rsqrt, rsqrtf(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, sin, sinf(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, sqrt, sqrtf(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, tanh, tanhf(x)) \
    HD_CU_NARROW_FUNCTION_(T, T2, trunc, truncf(x)) \
    \
    HD_CU_SHUFFLES_(T) \
    HD_CU_SHUFFLES_(T2) \
    HD_INLINE_ T atomicAdd(T *cell, T value) { return hd_cu_update_<unsigned short, T, __hadd>(cell, value); } \
    HD_INLINE_ T2 atomicAdd(T2 *cell, T2 value) { return hd_cu_update_<unsigned, T2, __hadd2>(cell, value); }
// clang-format on

#pragma clang force_cuda_host_device end

#endif
