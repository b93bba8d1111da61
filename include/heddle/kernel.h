/* The kernel language. Include this from kernel files; docs/kernels.md is its reference.
 *
 * Names that start with __hd_ or end in an underscore are this header's own business. */
#ifndef HEDDLE_KERNEL_H
#define HEDDLE_KERNEL_H

#ifndef HD_DEVICE_CODE
#error "<heddle/kernel.h> is for kernel files; code that the host shares includes <heddle/types.h>"
#endif

#include <heddle/bits.h>
#include <heddle/intrinsics.h>
#include <heddle/scans.h>
#include <heddle/types.h>

/* ---- Marks ---- */

#define HD_KERNEL __attribute__((used, annotate("heddle.kernel")))
#define HD_GROUP_SIZE(...) __attribute__((annotate("heddle.group", __VA_ARGS__)))
#define HD_SPECIALIZE __attribute__((annotate("heddle.specialize")))
#define HD_SHARED static __attribute__((section("heddle.shared"), loader_uninitialized))

/* ---- Position ---- */

#define HD_DECLARE_POSITION_(name)                                                                           \
    HD_INLINE_ hd_dim hd_##name(void) {                                                                      \
        return (hd_dim){__hd_##name(0), __hd_##name(1), __hd_##name(2)};                                     \
    }

HD_DECLARE_POSITION_(global_id)
HD_DECLARE_POSITION_(global_size)
HD_DECLARE_POSITION_(local_id)
HD_DECLARE_POSITION_(local_size)
HD_DECLARE_POSITION_(group_id)
HD_DECLARE_POSITION_(group_count)

/* ---- Targets ---- */

/* A constant by the time that code is generated, so inline PTX may stand under a test of it. */
HD_INLINE_ hd_target_kind hd_target(void) {
    return __hd_target_kind();
}

/* 90 when compiling for sm_90, 3 for x86-64-v3. */
HD_INLINE_ int hd_target_version(void) {
    return __hd_target_version();
}

/* ---- Views ---- */

/* Strides are in bytes. */
#define HD_DECLARE_VIEW(name, T)                                                                             \
    typedef struct name {                                                                                    \
        __typeof__(T) *hd_origin;                                                                            \
        hd_dim size, stride;                                                                                 \
    } name

#define HD_DECLARE_VIEWS_(suffix, T)                                                                         \
    HD_DECLARE_VIEW(hd_view_##suffix, T);                                                                    \
    HD_DECLARE_VIEW(hd_view_const_##suffix, const T)

HD_DECLARE_VIEWS_(i8, int8_t);
HD_DECLARE_VIEWS_(u8, uint8_t);
HD_DECLARE_VIEWS_(i16, int16_t);
HD_DECLARE_VIEWS_(u16, uint16_t);
HD_DECLARE_VIEWS_(i32, int32_t);
HD_DECLARE_VIEWS_(u32, uint32_t);
HD_DECLARE_VIEWS_(i64, int64_t);
HD_DECLARE_VIEWS_(u64, uint64_t);
HD_DECLARE_VIEWS_(f16, hd_f16);
HD_DECLARE_VIEWS_(bf16, hd_bf16);
HD_DECLARE_VIEWS_(f32, float);
HD_DECLARE_VIEWS_(f64, double);

/* The last two are for the simulator, which checks each axis. */
HD_INLINE_ void *hd_element_(const volatile void *origin, hd_dim stride, hd_dim at, const void *view,
                             size_t bytes) {
    (void)view;
    (void)bytes;
    return (char *)origin + at.z * stride.z + at.y * stride.y + at.x * stride.x;
}

/* HD_AT(view, x[, y[, z]]) is an lvalue. Each argument is evaluated once. */
#define HD_AT(view, ...)                                                                                     \
    HD_AT_(HD_UNIQUE_(hd_view_), view,                                                                       \
           HD_PICK_(__VA_ARGS__, HD_AXES_3_, HD_AXES_2_, HD_AXES_1_, )(__VA_ARGS__))
#define HD_AXES_1_(x) (hd_dim){(x) | 0, 0, 0}
#define HD_AXES_2_(x, y) (hd_dim){(x) | 0, (y) | 0, 0}
#define HD_AXES_3_(x, y, z) (hd_dim){(x) | 0, (y) | 0, (z) | 0}
#define HD_AT_(copy, view, ...)                                                                              \
    (*({                                                                                                     \
        HD_UNSEEN_ const __auto_type copy = (view);                                                          \
        (__typeof__(copy.hd_origin))hd_element_(copy.hd_origin, copy.stride, __VA_ARGS__, &copy,             \
                                                sizeof *copy.hd_origin);                                     \
    }))

/* ---- Shared memory ---- */

HD_INLINE_ void *hd_shared_dynamic(void) {
    return __hd_dynamic_shared_memory;
}

HD_INLINE_ size_t hd_shared_dynamic_size(void) {
    return __hd_shared_dynamic_size();
}

/* ---- Collectives over any type ---- */

/* Passes `value` through `exchange`, a word at a time. The inner braces let it be a bit-field. */
#define HD_BY_WORDS_(parts, word, value, exchange, ...)                                                      \
    ({                                                                                                       \
        HD_UNSEEN_ const __auto_type HD_JOIN_(parts, _value) = ({ (value); });                               \
        HD_UNSEEN_ const int HD_JOIN_(parts, _with)[] = {__VA_ARGS__};                                       \
        HD_UNSEEN_ union {                                                                                   \
            word words[(sizeof HD_JOIN_(parts, _value) + sizeof(word) - 1) / sizeof(word)];                  \
            __typeof_unqual__(HD_JOIN_(parts, _value)) whole;                                                \
        } parts = {{0}};                                                                                     \
        __builtin_memcpy(&parts, &HD_JOIN_(parts, _value), sizeof parts.whole);                              \
        _Pragma("unroll") for (HD_UNSEEN_ size_t hd_i_ = 0; hd_i_ < sizeof parts / sizeof(word); hd_i_++)    \
            parts.words[hd_i_] = exchange(parts.words[hd_i_], HD_JOIN_(parts, _with));                       \
        parts.whole;                                                                                         \
    })

/* Narrow integers are promoted, as in any C arithmetic. */
#define HD_REDUCE_(copy, scope, signed_operation, unsigned_operation, value)                                 \
    ({                                                                                                       \
        HD_UNSEEN_ const __auto_type copy = +(value);                                                        \
        (__typeof__(+copy))_Generic(copy,                                                                    \
            int: __hd_##scope##_reduce_i32,                                                                  \
            unsigned: __hd_##scope##_reduce_i32,                                                             \
            long: __hd_##scope##_reduce_i64,                                                                 \
            unsigned long: __hd_##scope##_reduce_i64,                                                        \
            long long: __hd_##scope##_reduce_i64,                                                            \
            unsigned long long: __hd_##scope##_reduce_i64,                                                   \
            float: __hd_##scope##_reduce_f32,                                                                \
            double: __hd_##scope##_reduce_f64)(copy, (__typeof__(copy))-1 > 0 ? (unsigned_operation)         \
                                                                              : (signed_operation));         \
    })

#define HD_SUM_(scope, value) HD_REDUCE_(HD_UNIQUE_(hd_value_), scope, HD_REDUCE_SUM_, HD_REDUCE_SUM_, value)
#define HD_MIN_(scope, value) HD_REDUCE_(HD_UNIQUE_(hd_value_), scope, HD_REDUCE_MIN_, HD_REDUCE_UMIN_, value)
#define HD_MAX_(scope, value) HD_REDUCE_(HD_UNIQUE_(hd_value_), scope, HD_REDUCE_MAX_, HD_REDUCE_UMAX_, value)

/* ---- Groups ---- */

HD_INLINE_ void hd_barrier(void) {
    __hd_barrier();
}

HD_INLINE_ int hd_barrier_count(bool predicate) {
    return __hd_barrier_count(predicate);
}

HD_INLINE_ bool hd_barrier_any(bool predicate) {
    return __hd_barrier_count(predicate) != 0;
}

HD_INLINE_ bool hd_barrier_all(bool predicate) {
    return __hd_barrier_count(!predicate) == 0;
}

HD_INLINE_ uint64_t hd_broadcast_word_(uint64_t word, const int *thread) {
    return __hd_group_broadcast(word, *thread);
}

#define hd_group_broadcast(value, linear_thread)                                                             \
    HD_BY_WORDS_(HD_UNIQUE_(hd_parts_), uint64_t, value, hd_broadcast_word_, (linear_thread))
#define hd_group_sum(value) HD_SUM_(group, value)
#define hd_group_min(value) HD_MIN_(group, value)
#define hd_group_max(value) HD_MAX_(group, value)

/* ---- Warps ---- */

HD_INLINE_ int hd_warp_size(void) {
    return __hd_warp_size();
}

HD_INLINE_ int hd_lane_id(void) {
    return __hd_lane_id();
}

HD_INLINE_ int hd_warp_id(void) {
    return __hd_warp_id();
}

HD_INLINE_ void hd_warp_barrier(void) {
    __hd_warp_barrier();
}

HD_INLINE_ uint64_t hd_ballot(bool predicate) {
    return __hd_ballot(predicate);
}

HD_INLINE_ bool hd_warp_any(bool predicate) {
    return __hd_ballot(predicate) != 0;
}

HD_INLINE_ bool hd_warp_all(bool predicate) {
    return __hd_ballot(!predicate) == 0;
}

HD_INLINE_ uint32_t hd_shuffle_word_(uint32_t word, const int *mode_operand_width) {
    return __hd_shuffle(word, mode_operand_width[0], mode_operand_width[1], mode_operand_width[2]);
}

#define HD_SHUFFLE_WARP_(mode, value, operand) HD_SHUFFLE_PART_(mode, value, operand, hd_warp_size())
#define HD_SHUFFLE_PART_(mode, value, operand, width)                                                        \
    HD_BY_WORDS_(HD_UNIQUE_(hd_parts_), uint32_t, value, hd_shuffle_word_, mode, (operand), (width))
#define HD_SHUFFLE_(mode, ...)                                                                               \
    HD_PICK_(__VA_ARGS__, HD_SHUFFLE_PART_, HD_SHUFFLE_WARP_, , )(mode, __VA_ARGS__)

/* Each takes (value, operand[, width]). A width is a power of two, at most the warp's size. */
#define hd_shuffle(...) HD_SHUFFLE_(HD_SHUFFLE_INDEX_, __VA_ARGS__)
#define hd_shuffle_up(...) HD_SHUFFLE_(HD_SHUFFLE_UP_, __VA_ARGS__)
#define hd_shuffle_down(...) HD_SHUFFLE_(HD_SHUFFLE_DOWN_, __VA_ARGS__)
#define hd_shuffle_xor(...) HD_SHUFFLE_(HD_SHUFFLE_XOR_, __VA_ARGS__)

#define hd_warp_sum(value) HD_SUM_(warp, value)
#define hd_warp_min(value) HD_MIN_(warp, value)
#define hd_warp_max(value) HD_MAX_(warp, value)

/* ---- Scans, and reductions with an operator ---- */

/* `operation(a, b)` is an associative function or macro, and `a` always comes from earlier threads. The
 * optional last argument points to a variable that gets the reduction of all values. */
#define hd_warp_reduce(value, operation) HD_REDUCE_WITH_(warp, value, operation)
#define hd_warp_inclusive_scan(value, operation, ...) HD_INCLUSIVE_(warp, value, operation, __VA_ARGS__)
#define hd_warp_exclusive_scan(value, operation, initial, ...)                                               \
    HD_EXCLUSIVE_(warp, value, operation, initial, __VA_ARGS__)
#define hd_warp_inclusive_sum(value, ...) HD_INCLUSIVE_(warp, HD_NUMBER_(value), HD_ADD_, __VA_ARGS__)
#define hd_warp_inclusive_min(value, ...) HD_INCLUSIVE_(warp, HD_NUMBER_(value), HD_LESSER_, __VA_ARGS__)
#define hd_warp_inclusive_max(value, ...) HD_INCLUSIVE_(warp, HD_NUMBER_(value), HD_GREATER_, __VA_ARGS__)
#define hd_warp_exclusive_sum(value, ...) HD_EXCLUSIVE_(warp, HD_NUMBER_(value), HD_ADD_, 0, __VA_ARGS__)
#define hd_warp_exclusive_min(value, ...)                                                                    \
    HD_EXCLUSIVE_(warp, HD_NUMBER_(value), HD_LESSER_, HD_LARGEST_(hd_given_), __VA_ARGS__)
#define hd_warp_exclusive_max(value, ...)                                                                    \
    HD_EXCLUSIVE_(warp, HD_NUMBER_(value), HD_GREATER_, HD_LEAST_(hd_given_), __VA_ARGS__)

#define hd_group_reduce(value, operation) HD_REDUCE_WITH_(group, value, operation)
#define hd_group_inclusive_scan(value, operation, ...) HD_INCLUSIVE_(group, value, operation, __VA_ARGS__)
#define hd_group_exclusive_scan(value, operation, initial, ...)                                              \
    HD_EXCLUSIVE_(group, value, operation, initial, __VA_ARGS__)
#define hd_group_inclusive_sum(value, ...) HD_INCLUSIVE_(group, HD_NUMBER_(value), HD_ADD_, __VA_ARGS__)
#define hd_group_inclusive_min(value, ...) HD_INCLUSIVE_(group, HD_NUMBER_(value), HD_LESSER_, __VA_ARGS__)
#define hd_group_inclusive_max(value, ...) HD_INCLUSIVE_(group, HD_NUMBER_(value), HD_GREATER_, __VA_ARGS__)
#define hd_group_exclusive_sum(value, ...) HD_EXCLUSIVE_(group, HD_NUMBER_(value), HD_ADD_, 0, __VA_ARGS__)
#define hd_group_exclusive_min(value, ...)                                                                   \
    HD_EXCLUSIVE_(group, HD_NUMBER_(value), HD_LESSER_, HD_LARGEST_(hd_given_), __VA_ARGS__)
#define hd_group_exclusive_max(value, ...)                                                                   \
    HD_EXCLUSIVE_(group, HD_NUMBER_(value), HD_GREATER_, HD_LEAST_(hd_given_), __VA_ARGS__)

/* ---- Atomics: relaxed, and each but the store returns the old value ---- */

#define HD_DECLARE_UPDATE_(name, suffix, T, builtin)                                                         \
    HD_INLINE_ T hd_atomic_##name##_##suffix##_(volatile T *cell, T value) {                                 \
        return builtin((T *)cell, value, __ATOMIC_RELAXED);                                                  \
    }

#define HD_DECLARE_ATOMICS_(suffix, T)                                                                       \
    HD_DECLARE_UPDATE_(add, suffix, T, __atomic_fetch_add)                                                   \
    HD_DECLARE_UPDATE_(min, suffix, T, __atomic_fetch_min)                                                   \
    HD_DECLARE_UPDATE_(max, suffix, T, __atomic_fetch_max)                                                   \
    HD_INLINE_ T hd_atomic_exchange_##suffix##_(volatile T *cell, T value) {                                 \
        __atomic_exchange((T *)cell, &value, &value, __ATOMIC_RELAXED);                                      \
        return value;                                                                                        \
    }                                                                                                        \
    HD_INLINE_ T hd_atomic_cas_##suffix##_(volatile T *cell, T expected, T desired) {                        \
        __atomic_compare_exchange((T *)cell, &expected, &desired, false, __ATOMIC_RELAXED,                   \
                                  __ATOMIC_RELAXED);                                                         \
        return expected;                                                                                     \
    }                                                                                                        \
    HD_INLINE_ T hd_atomic_load_##suffix##_(const volatile T *cell) {                                        \
        T value;                                                                                             \
        __atomic_load((const T *)cell, &value, __ATOMIC_RELAXED);                                            \
        return value;                                                                                        \
    }                                                                                                        \
    HD_INLINE_ void hd_atomic_store_##suffix##_(volatile T *cell, T value) {                                 \
        __atomic_store((T *)cell, &value, __ATOMIC_RELAXED);                                                 \
    }

#define HD_DECLARE_INTEGER_ATOMICS_(suffix, T)                                                               \
    HD_DECLARE_ATOMICS_(suffix, T)                                                                           \
    HD_DECLARE_UPDATE_(and, suffix, T, __atomic_fetch_and)                                                   \
    HD_DECLARE_UPDATE_(or, suffix, T, __atomic_fetch_or)                                                     \
    HD_DECLARE_UPDATE_(xor, suffix, T, __atomic_fetch_xor)

HD_DECLARE_INTEGER_ATOMICS_(i, int)
HD_DECLARE_INTEGER_ATOMICS_(u, unsigned)
HD_DECLARE_INTEGER_ATOMICS_(l, long)
HD_DECLARE_INTEGER_ATOMICS_(ul, unsigned long)
HD_DECLARE_INTEGER_ATOMICS_(ll, long long)
HD_DECLARE_INTEGER_ATOMICS_(ull, unsigned long long)
HD_DECLARE_ATOMICS_(f, float)
HD_DECLARE_ATOMICS_(d, double)

#define HD_FOR_INTEGERS_(name)                                                                               \
    int : name##_i_,                                                                                         \
          unsigned : name##_u_,                                                                              \
                     long : name##_l_,                                                                       \
                            unsigned long : name##_ul_,                                                      \
                                            long long : name##_ll_,                                          \
                                                        unsigned long long : name##_ull_
#define HD_BITWISE_ATOMIC_(name, cell) _Generic(*(cell), HD_FOR_INTEGERS_(hd_atomic_##name))
#define HD_ATOMIC_(name, cell)                                                                               \
    _Generic(*(cell),                                                                                        \
        HD_FOR_INTEGERS_(hd_atomic_##name),                                                                  \
        float: hd_atomic_##name##_f_,                                                                        \
        double: hd_atomic_##name##_d_)

#define hd_atomic_add(cell, value) HD_ATOMIC_(add, cell)(cell, value)
#define hd_atomic_min(cell, value) HD_ATOMIC_(min, cell)(cell, value)
#define hd_atomic_max(cell, value) HD_ATOMIC_(max, cell)(cell, value)
#define hd_atomic_exchange(cell, value) HD_ATOMIC_(exchange, cell)(cell, value)
#define hd_atomic_cas(cell, expected, desired) HD_ATOMIC_(cas, cell)(cell, expected, desired)
#define hd_atomic_load(cell) HD_ATOMIC_(load, cell)(cell)
#define hd_atomic_store(cell, value) HD_ATOMIC_(store, cell)(cell, value)
#define hd_atomic_and(cell, value) HD_BITWISE_ATOMIC_(and, cell)(cell, value)
#define hd_atomic_or(cell, value) HD_BITWISE_ATOMIC_(or, cell)(cell, value)
#define hd_atomic_xor(cell, value) HD_BITWISE_ATOMIC_(xor, cell)(cell, value)

HD_INLINE_ void hd_fence_group(void) {
    __hd_fence(HD_SCOPE_GROUP_);
}

HD_INLINE_ void hd_fence_device(void) {
    __hd_fence(HD_SCOPE_DEVICE_);
}

HD_INLINE_ void hd_fence_system(void) {
    __hd_fence(HD_SCOPE_SYSTEM_);
}

#endif
