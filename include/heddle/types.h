/* What host code and kernels share. Every type here has the same layout on both sides. */
#ifndef HEDDLE_TYPES_H
#define HEDDLE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define HD_ALIGNAS(bytes) alignas(bytes)
#else
#define HD_ALIGNAS(bytes) _Alignas(bytes)
#endif

/* A position or an extent. x runs fastest. */
typedef struct hd_dim {
    int64_t x, y, z;
} hd_dim;

/* hd_float2, hd_float4 and their kin. A pair is aligned to its size, a quadruple to its size or to 16. */
#define HD_DECLARE_TUPLES_(name, T)                                                                          \
    typedef struct hd_##name##2 {                                                                            \
        HD_ALIGNAS(2 * sizeof(T)) T x;                                                                       \
        T y;                                                                                                 \
    }                                                                                                        \
    hd_##name##2;                                                                                            \
    typedef struct hd_##name##3 {                                                                            \
        T x, y, z;                                                                                           \
    }                                                                                                        \
    hd_##name##3;                                                                                            \
    typedef struct hd_##name##4 {                                                                            \
        HD_ALIGNAS(sizeof(T) < 4 ? 4 * sizeof(T) : 16) T x;                                                  \
        T y, z, w;                                                                                           \
    }                                                                                                        \
    hd_##name##4

HD_DECLARE_TUPLES_(char, int8_t);
HD_DECLARE_TUPLES_(uchar, uint8_t);
HD_DECLARE_TUPLES_(short, int16_t);
HD_DECLARE_TUPLES_(ushort, uint16_t);
HD_DECLARE_TUPLES_(int, int32_t);
HD_DECLARE_TUPLES_(uint, uint32_t);
HD_DECLARE_TUPLES_(long, int64_t);
HD_DECLARE_TUPLES_(ulong, uint64_t);
HD_DECLARE_TUPLES_(float, float);
HD_DECLARE_TUPLES_(double, double);

/* The host's note of which view an HD_REF field stands for. Only HD_REF_SET writes it. */
typedef struct hd_ref_source {
    uint64_t opaque[4];
} hd_ref_source;

/* A device array inside a struct parameter. The host sets it with HD_REF_SET(field, view), and the kernel
 * reads .data and .count. 48 bytes, aligned to 8. */
#define HD_REF(T)                                                                                            \
    struct {                                                                                                 \
        T *data;                                                                                             \
        int64_t count;                                                                                       \
        hd_ref_source hd_source;                                                                             \
    }

/* IEEE binary16 and bfloat16, for storage. Compute in float. */
typedef struct hd_f16 {
    uint16_t bits;
} hd_f16;

typedef struct hd_bf16 {
    uint16_t bits;
} hd_bf16;

static inline void hd_copy_bytes_(void *to, const void *from, size_t size) {
#ifdef __GNUC__
    __builtin_memcpy(to, from, size);
#else
    for (size_t i = 0; i < size; i++)
        ((unsigned char *)to)[i] = ((const unsigned char *)from)[i];
#endif
}

static inline uint32_t hd_f32_bits_(float value) {
    uint32_t bits;
    hd_copy_bytes_(&bits, &value, sizeof bits);
    return bits;
}

static inline float hd_f32_from_bits_(uint32_t bits) {
    float value;
    hd_copy_bytes_(&value, &bits, sizeof value);
    return value;
}

/* Exact. */
static inline float hd_f16_to_f32(hd_f16 value) {
#ifdef HD_DEVICE_CODE
    return (float)__builtin_bit_cast(_Float16, value);
#else
    const uint32_t sign = (value.bits & 0x8000U) << 16, magnitude = value.bits & 0x7fffU;
    if (magnitude < 0x400U)
        return hd_f32_from_bits_(sign | hd_f32_bits_((float)magnitude / 16777216.0F));
    if (magnitude < 0x7c00U)
        return hd_f32_from_bits_(sign | ((magnitude << 13) + 0x38000000U));
    return hd_f32_from_bits_(sign | magnitude << 13 | (magnitude > 0x7c00U ? 0x7fc00000U : 0x7f800000U));
#endif
}

/* Rounds to nearest, ties to even. A NaN stays a NaN. */
static inline hd_f16 hd_f32_to_f16(float value) {
#ifdef HD_DEVICE_CODE
    return __builtin_bit_cast(hd_f16, (_Float16)value);
#else
    const uint32_t bits = hd_f32_bits_(value), magnitude = bits & 0x7fffffffU;
    uint32_t half = 0;
    if (magnitude > 0x7f800000U) {
        half = 0x7e00U | (magnitude >> 13 & 0x3ffU);
    } else if (magnitude >= 0x477ff000U) {
        half = 0x7c00U;
    } else if (magnitude >= 0x38800000U) {
        half = (magnitude - 0x38000000U + 0xfffU + (magnitude >> 13 & 1U)) >> 13;
    } else if (magnitude > 0x33000000U) {
        const uint32_t digits = (magnitude & 0x7fffffU) | 0x800000U, dropped = 126U - (magnitude >> 23);
        half = (digits + (1U << (dropped - 1U)) - 1U + (digits >> dropped & 1U)) >> dropped;
    }
    const hd_f16 result = {(uint16_t)((bits >> 16 & 0x8000U) | half)};
    return result;
#endif
}

/* Exact. */
static inline float hd_bf16_to_f32(hd_bf16 value) {
    return hd_f32_from_bits_((uint32_t)value.bits << 16);
}

/* Rounds to nearest, ties to even. A NaN stays a NaN. */
static inline hd_bf16 hd_f32_to_bf16(float value) {
    const uint32_t bits = hd_f32_bits_(value);
    const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
    const hd_bf16 result = {
        (uint16_t)((is_nan ? bits | 0x400000U : bits + 0x7fffU + (bits >> 16 & 1U)) >> 16)};
    return result;
}

/* What a buffer's elements, or a scalar parameter, are. The numbers never change. */
typedef enum hd_type_kind {
    HD_TYPE_NONE = 0, /* no type; as the element of a `void *` parameter, any type */
    HD_TYPE_BOOL = 1,
    HD_TYPE_I8 = 2,
    HD_TYPE_U8 = 3,
    HD_TYPE_I16 = 4,
    HD_TYPE_U16 = 5,
    HD_TYPE_I32 = 6,
    HD_TYPE_U32 = 7,
    HD_TYPE_I64 = 8,
    HD_TYPE_U64 = 9,
    HD_TYPE_F16 = 10,
    HD_TYPE_BF16 = 11,
    HD_TYPE_F32 = 12,
    HD_TYPE_F64 = 13,
    HD_TYPE_STRUCT = 14 /* anything else, known only by its size and alignment */
} hd_type_kind;

/* 16 bytes: four 32-bit fields. */
typedef struct hd_type {
    uint32_t kind; /* an hd_type_kind */
    uint32_t size;
    uint32_t alignment;
    uint32_t reserved; /* zero */
} hd_type;

#endif
