/* The macros of the host interface. Include <heddle/heddle.h>, which brings this file.
 *
 * Each evaluates its arguments once. Names that end in an underscore are this header's own business. */
#ifndef HEDDLE_MACROS_H
#define HEDDLE_MACROS_H

#ifndef HEDDLE_HEDDLE_H
#error "include <heddle/heddle.h> instead"
#endif

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* If the call fails, prints why to standard error and exits with status 1. */
#define HD_CHECK(...) hd_check_((__VA_ARGS__), __FILE__, __LINE__)

/* Releases up to 32 objects. Anything that is not one of Heddle's objects does not compile. */
#define HD_RELEASE(...) HD_RELEASE_(__VA_ARGS__)

/* The hd_type of a scalar or struct type. */
#define HD_TYPE(...) HD_TYPE_(__VA_ARGS__)

/* HD_DIM(x[, y[, z]]) is an hd_dim whose other extents are 1. */
#define HD_DIM(...) HD_FIFTH_(__VA_ARGS__, HD_DIM_3_, HD_DIM_3_, HD_DIM_2_, HD_DIM_1_, ~)(__VA_ARGS__)

/* Grids: HD_RANGE(x[, y[, z]]), HD_GROUPS(count, size) from two hd_dims, and
 * HD_GRID(.range = ..., .group = ..., .shared_bytes = ...). */
#define HD_RANGE(...) hd_grid_range(HD_DIM(__VA_ARGS__))
#define HD_GROUPS(...) hd_grid_groups(__VA_ARGS__)
#define HD_GRID(...) HD_GRID_(__VA_ARGS__)

/* The hd_arg of a view, a number, an hd_dim, NULL (in C++, nullptr) or an hd_arg. */
#define HD_ARG(...) HD_ARG_(__VA_ARGS__)

/* The hd_arg of a struct lvalue, which it borrows until the launch. */
#define HD_ARG_STRUCT(...) hd_arg_struct(&(__VA_ARGS__), sizeof(__VA_ARGS__))

/* HD_REF_SET(field, view) sets an HD_REF field, and gives the status of hd_ref_set. */
#define HD_REF_SET(field, ...) hd_ref_set(((void)sizeof((field).hd_source), &(field)), __VA_ARGS__)

/* HD_LAUNCH(stream, kernel, grid, ...) calls hd_launch with HD_ARG of each of 0 to 32 further arguments. */
#define HD_LAUNCH(stream, kernel, ...) HD_LAUNCH_(stream, kernel, __VA_ARGS__)

/* ---- How they work ---- */

static inline void hd_check_(hd_status status, const char *file, int line) {
    if (status != HD_OK) {
        (void)fprintf(stderr, "%s:%d: %s: %s\n", file, line, hd_status_name(status), hd_last_error());
        exit(EXIT_FAILURE);
    }
}

#define HD_FIFTH_(a, b, c, d, e, ...) e
#define HD_DIM_1_(x) HD_DIM_3_(x, 1, 1)
#define HD_DIM_2_(x, y) HD_DIM_3_(x, y, 1)

#ifdef __cplusplus
extern "C++" {
#include <type_traits>

template <class T> constexpr uint32_t hd_kind_of_() {
    if constexpr (std::is_enum_v<T>)
        return hd_kind_of_<std::underlying_type_t<T>>();
    else if constexpr (std::is_same_v<T, bool>)
        return HD_TYPE_BOOL;
    else if constexpr (std::is_integral_v<T> && sizeof(T) <= 2)
        return (sizeof(T) == 1 ? HD_TYPE_I8 : HD_TYPE_I16) + std::is_unsigned_v<T>;
    else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8)
        return (sizeof(T) == 4 ? HD_TYPE_I32 : HD_TYPE_I64) + std::is_unsigned_v<T>;
    else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>)
        return sizeof(T) == 4 ? HD_TYPE_F32 : HD_TYPE_F64;
    else if constexpr (std::is_same_v<T, hd_f16> || std::is_same_v<T, hd_bf16>)
        return std::is_same_v<T, hd_f16> ? HD_TYPE_F16 : HD_TYPE_BF16;
    else
        return HD_TYPE_STRUCT;
}

template <class T> constexpr hd_type hd_type_of_() {
    static_assert(std::is_trivially_copyable_v<T>, "elements are copied as bytes");
    return hd_type{hd_kind_of_<std::remove_cv_t<T>>(), sizeof(T), alignof(T), 0};
}

template <class T> inline hd_arg hd_arg_of_(T value) {
    if constexpr (std::is_same_v<T, hd_arg>)
        return value;
    else if constexpr (std::is_same_v<T, hd_view>)
        return hd_arg_view(value);
    else if constexpr (std::is_same_v<T, hd_dim>)
        return hd_arg_dim(value);
    else if constexpr (std::is_null_pointer_v<T>)
        return hd_arg_null();
    else if constexpr (std::is_same_v<T, hd_f16>)
        return hd_arg_of_(hd_f16_to_f32(value));
    else if constexpr (std::is_same_v<T, hd_bf16>)
        return hd_arg_of_(hd_bf16_to_f32(value));
    else if constexpr (std::is_enum_v<T>)
        return hd_arg_of_(static_cast<std::underlying_type_t<T>>(value));
    else if constexpr (std::is_floating_point_v<T>)
        return hd_arg_float(static_cast<double>(value));
    else {
        static_assert(std::is_integral_v<T> && sizeof(T) <= 8,
                      "HD_ARG takes a view, a number, an hd_dim or nullptr; a struct needs HD_ARG_STRUCT");
        return std::is_signed_v<T> ? hd_arg_int(static_cast<int64_t>(value))
                                   : hd_arg_uint(static_cast<uint64_t>(value));
    }
}

template <class... T>
inline hd_status hd_launch_(hd_stream *stream, hd_kernel *kernel, hd_grid grid, T... values) {
    const hd_arg args[] = {hd_arg_of_(values)..., hd_arg{}};
    return hd_launch(stream, kernel, grid, args, sizeof...(values));
}

template <class T, class... Listed> constexpr bool hd_is_one_of_ = (std::is_same_v<T, Listed> || ...);

template <class... T> inline void hd_release_(T... objects) {
    static_assert((hd_is_one_of_<T, hd_context *, hd_device *, hd_program *, hd_kernel *, hd_buffer *,
                                 hd_stream *, hd_event *, hd_blob *, decltype(nullptr)> &&
                   ...),
                  "HD_RELEASE takes Heddle's objects; for a view, pass its .buffer");
    (hd_release(objects), ...);
}

/* Takes any integer, as in C. Braces alone would refuse a signed one as narrowing. */
struct hd_byte_count_ {
    uint64_t value;
    constexpr hd_byte_count_(uint64_t bytes) : value(bytes) {}
};

/* With defaults, the fields that HD_GRID leaves out draw no warning. */
struct hd_grid_fields_ {
    hd_dim range = {}, group = {};
    hd_byte_count_ shared_bytes = 0;
};

constexpr hd_grid hd_grid_of_(hd_grid_fields_ fields) {
    return hd_grid{fields.range, fields.group, fields.shared_bytes.value, 0};
}
}

#define HD_RELEASE_(...) hd_release_(__VA_ARGS__)
#define HD_TYPE_(...) (hd_type_of_<__VA_ARGS__>())
#define HD_DIM_3_(x, y, z) (hd_dim{static_cast<int64_t>(x), static_cast<int64_t>(y), static_cast<int64_t>(z)})
#define HD_GRID_(...) hd_grid_of_({__VA_ARGS__})
#define HD_ARG_(...) hd_arg_of_(__VA_ARGS__)
#define HD_LAUNCH_(...) hd_launch_(__VA_ARGS__)

#else

static inline hd_arg hd_arg_same_(hd_arg arg) {
    return arg;
}

/* A pointer that is not NULL travels along, so that the launch can refuse it by name. */
static inline hd_arg hd_arg_pointer_(const void *pointer) {
    hd_arg arg = hd_arg_null();
    arg.as.bytes.data = pointer;
    return arg;
}

static inline hd_arg hd_arg_f16_(hd_f16 value) {
    return hd_arg_float((double)hd_f16_to_f32(value));
}

static inline hd_arg hd_arg_bf16_(hd_bf16 value) {
    return hd_arg_float((double)hd_bf16_to_f32(value));
}

static inline hd_arg hd_arg_f32_(float value) {
    return hd_arg_float((double)value);
}

static inline hd_arg hd_arg_long_double_(long double value) {
    return hd_arg_float((double)value);
}

/* GCC gives a bit-field a type of its own, which the conditional promotes to int. */
#ifdef __clang__
#define HD_PROMOTED_(...) (__VA_ARGS__)
#else
#define HD_PROMOTED_(...) (1 ? (__VA_ARGS__) : (__VA_ARGS__))
#endif

// clang-format off
#define HD_ARG_(...) \
    _Generic(HD_PROMOTED_(__VA_ARGS__), \
        hd_arg: hd_arg_same_, hd_view: hd_arg_view, hd_dim: hd_arg_dim, void *: hd_arg_pointer_, \
        char: hd_arg_int, signed char: hd_arg_int, short: hd_arg_int, int: hd_arg_int, long: hd_arg_int, \
        long long: hd_arg_int, bool: hd_arg_uint, unsigned char: hd_arg_uint, unsigned short: hd_arg_uint, \
        unsigned: hd_arg_uint, unsigned long: hd_arg_uint, unsigned long long: hd_arg_uint, \
        hd_f16: hd_arg_f16_, hd_bf16: hd_arg_bf16_, float: hd_arg_f32_, double: hd_arg_float, \
        long double: hd_arg_long_double_)(__VA_ARGS__)

#define HD_TYPE_(T) \
    ((hd_type){ \
        _Generic(*(T *)0, \
            bool: HD_TYPE_BOOL, char: CHAR_MIN < 0 ? HD_TYPE_I8 : HD_TYPE_U8, \
            signed char: HD_TYPE_I8, unsigned char: HD_TYPE_U8, \
            short: HD_TYPE_I16, unsigned short: HD_TYPE_U16, int: HD_TYPE_I32, unsigned: HD_TYPE_U32, \
            long: HD_TYPE_I64, unsigned long: HD_TYPE_U64, \
            long long: HD_TYPE_I64, unsigned long long: HD_TYPE_U64, \
            hd_f16: HD_TYPE_F16, hd_bf16: HD_TYPE_BF16, float: HD_TYPE_F32, double: HD_TYPE_F64, \
            default: HD_TYPE_STRUCT), \
        sizeof(T), _Alignof(T), 0})

/* `void *` is there for NULL. */
#define HD_RELEASE_ONE_(object) \
    _Generic((object), \
        hd_context *: hd_release, hd_device *: hd_release, hd_program *: hd_release, hd_kernel *: hd_release, \
        hd_buffer *: hd_release, hd_stream *: hd_release, hd_event *: hd_release, hd_blob *: hd_release, \
        void *: hd_release)(object)
// clang-format on

#define HD_RELEASE_(...) (HD_EACH_(HD_RELEASE_ONE_, __VA_ARGS__))
#define HD_DIM_3_(x, y, z) ((hd_dim){(int64_t)(x), (int64_t)(y), (int64_t)(z)})
#define HD_GRID_(...) ((hd_grid){__VA_ARGS__})

/* C11 has no empty `...`, so the grid counts as the first of the arguments. */
#define HD_LAUNCH_(stream, kernel, ...)                                                                      \
    HD_PASTE_(HD_LAUNCH_, HD_ONE_OR_MORE_(__VA_ARGS__))(stream, kernel, __VA_ARGS__)
#define HD_LAUNCH_1_(stream, kernel, grid) hd_launch(stream, kernel, grid, NULL, 0)
#define HD_LAUNCH_2_(stream, kernel, grid, ...)                                                              \
    hd_launch(stream, kernel, grid, (const hd_arg[]){HD_EACH_(HD_ARG_, __VA_ARGS__)}, HD_COUNT_(__VA_ARGS__))

#define HD_PASTE_(prefix, number) HD_PASTE_NOW_(prefix, number)
#define HD_PASTE_NOW_(prefix, number) prefix##number##_
#define HD_34TH_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20,  \
                 a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, chosen, ...)               \
    chosen
#define HD_COUNT_(...)                                                                                       \
    HD_34TH_(__VA_ARGS__, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14,    \
             13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, ~)
#define HD_ONE_OR_MORE_(...)                                                                                 \
    HD_34TH_(__VA_ARGS__, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2,   \
             2, 2, 2, 2, 2, 1, ~)

#define HD_EACH_(f, ...) HD_PASTE_(HD_EACH_, HD_COUNT_(__VA_ARGS__))(f, __VA_ARGS__)
#define HD_EACH_1_(f, a) f(a)
#define HD_EACH_2_(f, a, ...) f(a), HD_EACH_1_(f, __VA_ARGS__)
#define HD_EACH_3_(f, a, ...) f(a), HD_EACH_2_(f, __VA_ARGS__)
#define HD_EACH_4_(f, a, ...) f(a), HD_EACH_3_(f, __VA_ARGS__)
#define HD_EACH_5_(f, a, ...) f(a), HD_EACH_4_(f, __VA_ARGS__)
#define HD_EACH_6_(f, a, ...) f(a), HD_EACH_5_(f, __VA_ARGS__)
#define HD_EACH_7_(f, a, ...) f(a), HD_EACH_6_(f, __VA_ARGS__)
#define HD_EACH_8_(f, a, ...) f(a), HD_EACH_7_(f, __VA_ARGS__)
#define HD_EACH_9_(f, a, ...) f(a), HD_EACH_8_(f, __VA_ARGS__)
#define HD_EACH_10_(f, a, ...) f(a), HD_EACH_9_(f, __VA_ARGS__)
#define HD_EACH_11_(f, a, ...) f(a), HD_EACH_10_(f, __VA_ARGS__)
#define HD_EACH_12_(f, a, ...) f(a), HD_EACH_11_(f, __VA_ARGS__)
#define HD_EACH_13_(f, a, ...) f(a), HD_EACH_12_(f, __VA_ARGS__)
#define HD_EACH_14_(f, a, ...) f(a), HD_EACH_13_(f, __VA_ARGS__)
#define HD_EACH_15_(f, a, ...) f(a), HD_EACH_14_(f, __VA_ARGS__)
#define HD_EACH_16_(f, a, ...) f(a), HD_EACH_15_(f, __VA_ARGS__)
#define HD_EACH_17_(f, a, ...) f(a), HD_EACH_16_(f, __VA_ARGS__)
#define HD_EACH_18_(f, a, ...) f(a), HD_EACH_17_(f, __VA_ARGS__)
#define HD_EACH_19_(f, a, ...) f(a), HD_EACH_18_(f, __VA_ARGS__)
#define HD_EACH_20_(f, a, ...) f(a), HD_EACH_19_(f, __VA_ARGS__)
#define HD_EACH_21_(f, a, ...) f(a), HD_EACH_20_(f, __VA_ARGS__)
#define HD_EACH_22_(f, a, ...) f(a), HD_EACH_21_(f, __VA_ARGS__)
#define HD_EACH_23_(f, a, ...) f(a), HD_EACH_22_(f, __VA_ARGS__)
#define HD_EACH_24_(f, a, ...) f(a), HD_EACH_23_(f, __VA_ARGS__)
#define HD_EACH_25_(f, a, ...) f(a), HD_EACH_24_(f, __VA_ARGS__)
#define HD_EACH_26_(f, a, ...) f(a), HD_EACH_25_(f, __VA_ARGS__)
#define HD_EACH_27_(f, a, ...) f(a), HD_EACH_26_(f, __VA_ARGS__)
#define HD_EACH_28_(f, a, ...) f(a), HD_EACH_27_(f, __VA_ARGS__)
#define HD_EACH_29_(f, a, ...) f(a), HD_EACH_28_(f, __VA_ARGS__)
#define HD_EACH_30_(f, a, ...) f(a), HD_EACH_29_(f, __VA_ARGS__)
#define HD_EACH_31_(f, a, ...) f(a), HD_EACH_30_(f, __VA_ARGS__)
#define HD_EACH_32_(f, a, ...) f(a), HD_EACH_31_(f, __VA_ARGS__)

#endif

#endif
