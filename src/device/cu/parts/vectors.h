/* float4 and its kin, with CUDA's alignments, and dim3. */

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

// clang-format off
#define HD_CU_VECTORS_(name, T) \
    struct name##1 { T x; }; \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; }; \
    struct name##3 { T x, y, z; }; \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
    HD_INLINE_ constexpr name##1 make_##name##1(T x) { return {x}; } \
    HD_INLINE_ constexpr name##2 make_##name##2(T x, T y) { return {x, y}; } \
    HD_INLINE_ constexpr name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    HD_INLINE_ constexpr name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// clang-format on

HD_CU_VECTORS_(char, signed char)
HD_CU_VECTORS_(uchar, unsigned char)
HD_CU_VECTORS_(short, short)
HD_CU_VECTORS_(ushort, unsigned short)
HD_CU_VECTORS_(int, int)
HD_CU_VECTORS_(uint, unsigned)
HD_CU_VECTORS_(long, long)
HD_CU_VECTORS_(ulong, unsigned long)
HD_CU_VECTORS_(longlong, long long)
HD_CU_VECTORS_(ulonglong, unsigned long long)
HD_CU_VECTORS_(float, float)
HD_CU_VECTORS_(double, double)

struct dim3 {
    unsigned x, y, z;
    HD_CU_MEMBER_ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    HD_CU_MEMBER_ constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    HD_CU_MEMBER_ constexpr operator uint3() const {
        return {x, y, z};
    }
};

/* Hints for a card's caches. Each launch finds out for itself which buffers are only read. */
// clang-format off
#define HD_CU_LOAD_(name) template <class T> HD_INLINE_ T name(const T *from) { return *from; }
#define HD_CU_STORE_(name) \
    template <class T> HD_INLINE_ void name(T *to, __remove_cv(T) value) { *to = value; }
// clang-format on

HD_CU_LOAD_(__ldg)
HD_CU_LOAD_(__ldca)
HD_CU_LOAD_(__ldcs)
HD_CU_LOAD_(__ldlu)
HD_CU_STORE_(__stwb)
HD_CU_STORE_(__stcs)
HD_CU_STORE_(__stcg)
HD_CU_STORE_(__stwt)

/* These two are used to see other blocks' writes, so they must not come from a stale cache. */
template <class T> HD_INLINE_ T __ldcv(const T *from) {
    constexpr size_t width = alignof(T) < 8 ? alignof(T) : 8;
    typedef unsigned _BitInt(8 * width) word;
    struct {
        word words[sizeof(T) / width];
    } parts;
#pragma unroll
    for (size_t i = 0; i < sizeof(T) / width; i++)
        parts.words[i] = reinterpret_cast<const volatile word *>(from)[i];
    return __builtin_bit_cast(T, parts);
}

template <class T> HD_INLINE_ T __ldcg(const T *from) {
    return __ldcv(from);
}
