/* What kernels need on CUDA beyond single instructions. The build turns this file, and the parts of libclc
 * that it uses, into bitcode, and the PTX target inlines what a kernel calls.
 *
 * Every warp operation names all 32 lanes: PTX does not wait for those that have exited or never existed. */
#include <heddle/kernel.h>
#include <heddle/math_functions.h>

enum { LANES = 32, MOST_WARPS = 32 };
#define ALL_LANES 0xffffffffU

/* ---- Math ---- */

/* libclc's functions have OpenCL's overloaded names. */
#define ARGUMENTS_1 (a)
#define ARGUMENTS_2 (a, b)
#define ARGUMENTS_3 (a, b, c)
#define PARAMETERS_1(A) (A a)
#define PARAMETERS_2(A, B) (A a, B b)
#define PARAMETERS_3(A, B, C) (A a, B b, C c)
#define ARGUMENTS(...) HD_PICK_(__VA_ARGS__, ARGUMENTS_3, ARGUMENTS_2, ARGUMENTS_1, )
#define PARAMETERS(...) HD_PICK_(__VA_ARGS__, PARAMETERS_3, PARAMETERS_2, PARAMETERS_1, )(__VA_ARGS__)
#define FROM_LIBCLC(ours, name, result, types)                                                               \
    __attribute__((overloadable)) result name types;                                                         \
    result ours PARAMETERS types {                                                                           \
        return name ARGUMENTS types;                                                                         \
    }
#define FLOAT_FROM_LIBCLC(name, result, types) FROM_LIBCLC(__hd_cuda_##name##f, name, result, types)
#define DOUBLE_FROM_LIBCLC(name, result, types) FROM_LIBCLC(__hd_cuda_##name, name, result, types)

HD_MATH_FUNCTIONS_(FLOAT_FROM_LIBCLC, float)
HD_MATH_FUNCTIONS_(DOUBLE_FROM_LIBCLC, double)

#define LOG2_OF_E 1.44269504F
#define LOG2_OF_10 3.32192809F

float __hd_cuda_fast_exp2f(float x) {
    return __nvvm_ex2_approx_f(x);
}

float __hd_cuda_fast_expf(float x) {
    return __nvvm_ex2_approx_f(x * LOG2_OF_E);
}

float __hd_cuda_fast_exp10f(float x) {
    return __nvvm_ex2_approx_f(x * LOG2_OF_10);
}

float __hd_cuda_fast_log2f(float x) {
    return __nvvm_lg2_approx_f(x);
}

float __hd_cuda_fast_logf(float x) {
    return __nvvm_lg2_approx_f(x) * (1 / LOG2_OF_E);
}

float __hd_cuda_fast_log10f(float x) {
    return __nvvm_lg2_approx_f(x) * (1 / LOG2_OF_10);
}

float __hd_cuda_fast_sinf(float x) {
    return __nvvm_sin_approx_f(x);
}

float __hd_cuda_fast_cosf(float x) {
    return __nvvm_cos_approx_f(x);
}

/* ---- 128-bit integers, which the back end cannot convert ---- */

/* Bits that do not fit 64 leave a mark in the last, so that there is one rounding. */
#define FROM_WIDE(name, T)                                                                                   \
    T __hd_cuda_wide_to_##name(unsigned __int128 value, int is_signed) {                                     \
        const bool negative = is_signed && (__int128)value < 0;                                              \
        const unsigned __int128 size = negative ? -value : value;                                            \
        const int dropped = size >> 64 ? 64 - __builtin_clzll((uint64_t)(size >> 64)) : 0;                   \
        const uint64_t top = (uint64_t)(size >> dropped) | (size >> dropped << dropped != size);             \
        const T result = (T)top * (dropped ? 2 * (T)(UINT64_C(1) << (dropped - 1)) : 1);                     \
        return negative ? -result : result;                                                                  \
    }

FROM_WIDE(float, float)
FROM_WIDE(double, double)

unsigned __int128 __hd_cuda_double_to_wide(double value) {
    const double size = __builtin_fabs(value), high = __builtin_trunc(size * 0x1p-64);
    const unsigned __int128 result =
        (unsigned __int128)(uint64_t)high << 64 | (uint64_t)(size - high * 0x1p64);
    return value < 0 ? -result : result;
}

/* ---- Barriers ---- */

/* bar.sync needs all of a warp's live threads at the same instruction, at the same time. */
void __hd_cuda_barrier(hd_attendance_ attendance) {
    if (attendance == HD_SOME_THREADS_)
        __nvvm_barrier_sync(0);
    else
        __syncthreads();
}

int __hd_cuda_barrier_count(int predicate, hd_attendance_ attendance) {
    if (attendance != HD_SOME_THREADS_)
        return __nvvm_bar0_popc(predicate);
    int count;
    __asm__ volatile("{ .reg .pred vote; setp.ne.s32 vote, %1, 0; barrier.red.popc.u32 %0, 0, vote; }"
                     : "=r"(count)
                     : "r"(predicate)
                     : "memory");
    return count;
}

void __hd_cuda_warp_barrier(hd_attendance_ attendance) {
    (void)attendance;
    __nvvm_bar_warp_sync(ALL_LANES);
}

/* ---- Warps ---- */

uint64_t __hd_cuda_ballot(int predicate, hd_attendance_ attendance) {
    (void)attendance;
    return __nvvm_vote_ballot_sync(ALL_LANES, predicate != 0);
}

uint32_t __hd_cuda_shuffle(uint32_t word, hd_shuffle_mode_ mode, int operand, int width,
                           hd_attendance_ attendance) {
    (void)attendance;
    const int segments = (LANES - width) << 8, value = (int)word;
    /* The instruction takes five bits of its operand, and lets an xor reach into an earlier segment. */
    const int inside = (unsigned)operand < (unsigned)width ? operand : 0;
    switch (mode) {
    case HD_SHUFFLE_INDEX_:
        return (uint32_t)__nvvm_shfl_sync_idx_i32(ALL_LANES, value, operand, segments | (LANES - 1));
    case HD_SHUFFLE_UP_:
        return (uint32_t)__nvvm_shfl_sync_up_i32(ALL_LANES, value, inside, segments);
    case HD_SHUFFLE_DOWN_:
        return (uint32_t)__nvvm_shfl_sync_down_i32(ALL_LANES, value, inside, segments | (LANES - 1));
    default:
        return (uint32_t)__nvvm_shfl_sync_bfly_i32(ALL_LANES, value, inside, segments | (LANES - 1));
    }
}

/* ---- Reductions and broadcasts ---- */

/* Only declared, so that nothing is assumed of it before the target gives it a place. */
extern uint64_t __hd_partials[MOST_WARPS] __attribute__((section("heddle.shared")));

static int linear_id(void) {
    const hd_dim id = hd_local_id(), size = hd_local_size();
    return (int)((id.z * size.y + id.y) * size.x + id.x);
}

static int warp_count(void) {
    const hd_dim size = hd_local_size();
    return (int)(size.x * size.y * size.z + LANES - 1) / LANES;
}

uint64_t __hd_cuda_group_broadcast(uint64_t word, int thread, hd_attendance_ attendance) {
    if (linear_id() == thread)
        __hd_partials[0] = word;
    __hd_cuda_barrier(attendance);
    word = __hd_partials[0];
    __hd_cuda_barrier(attendance);
    return word;
}

#define INTEGER_OPERATIONS(suffix, T, Unsigned, largest)                                                     \
    static T combine_##suffix(hd_reduction_ operation, T a, T b) {                                           \
        const bool less = operation >= HD_REDUCE_UMIN_ ? (Unsigned)a < (Unsigned)b : a < b;                  \
        if (operation == HD_REDUCE_SUM_)                                                                     \
            return (T)((Unsigned)a + (Unsigned)b);                                                           \
        return less == (operation == HD_REDUCE_MIN_ || operation == HD_REDUCE_UMIN_) ? a : b;                \
    }                                                                                                        \
    static T identity_##suffix(hd_reduction_ operation) {                                                    \
        if (operation == HD_REDUCE_MIN_ || operation == HD_REDUCE_MAX_)                                      \
            return operation == HD_REDUCE_MIN_ ? (largest) : -(largest) - 1;                                 \
        return operation == HD_REDUCE_UMIN_ ? -1 : 0;                                                        \
    }

#define FLOAT_OPERATIONS(suffix, T)                                                                          \
    static T combine_##suffix(hd_reduction_ operation, T a, T b) {                                           \
        if (operation == HD_REDUCE_SUM_)                                                                     \
            return a + b;                                                                                    \
        return operation == HD_REDUCE_MIN_ ? __builtin_elementwise_min(a, b)                                 \
                                           : __builtin_elementwise_max(a, b);                                \
    }                                                                                                        \
    static T identity_##suffix(hd_reduction_ operation) {                                                    \
        return (T)(operation == HD_REDUCE_SUM_ ? -0.0F : __builtin_nanf(""));                                \
    }

/* A butterfly needs every lane to pass values on. Where some are missing, each of the others reads them all.
 * Either way all lanes get the same bits. */
#define REDUCTIONS(suffix, T)                                                                                \
    static T exchange_##suffix(T value, hd_shuffle_mode_ mode, int operand) {                                \
        union {                                                                                              \
            T whole;                                                                                         \
            uint32_t words[sizeof(T) / sizeof(uint32_t)];                                                    \
        } parts = {value};                                                                                   \
        for (size_t i = 0; i < sizeof(T) / sizeof(uint32_t); i++)                                            \
            parts.words[i] = __hd_cuda_shuffle(parts.words[i], mode, operand, LANES, HD_SOME_THREADS_);      \
        return parts.whole;                                                                                  \
    }                                                                                                        \
    static uint32_t reduce_lanes_##suffix(T *value, hd_reduction_ operation, hd_attendance_ attendance) {    \
        const uint32_t present =                                                                             \
            attendance == HD_ALL_IN_FULL_WARPS_ ? ALL_LANES : __nvvm_vote_ballot_sync(ALL_LANES, true);      \
        const T own = *value;                                                                                \
        if (present == ALL_LANES) {                                                                          \
            for (int distance = LANES / 2; distance > 0; distance /= 2)                                      \
                *value = combine_##suffix(operation, *value,                                                 \
                                          exchange_##suffix(*value, HD_SHUFFLE_XOR_, distance));             \
            return present;                                                                                  \
        }                                                                                                    \
        *value = identity_##suffix(operation);                                                               \
        for (uint32_t left = present; left != 0; left &= left - 1)                                           \
            *value = combine_##suffix(operation, *value,                                                     \
                                      exchange_##suffix(own, HD_SHUFFLE_INDEX_, __builtin_ctz(left)));       \
        return present;                                                                                      \
    }                                                                                                        \
    T __hd_cuda_warp_reduce_##suffix(T value, hd_reduction_ operation, hd_attendance_ attendance) {          \
        reduce_lanes_##suffix(&value, operation, attendance);                                                \
        return value;                                                                                        \
    }                                                                                                        \
    T __hd_cuda_group_reduce_##suffix(T value, hd_reduction_ operation, hd_attendance_ attendance) {         \
        __typeof__(T) *const of_warps = (T *)__hd_partials;                                                  \
        const bool leads =                                                                                   \
            hd_lane_id() == __builtin_ctz(reduce_lanes_##suffix(&value, operation, attendance));             \
        /* A warp that has returned leaves nothing in its place. */                                          \
        if (attendance == HD_SOME_THREADS_) {                                                                \
            for (int warp = 0; leads && warp < warp_count(); warp++)                                         \
                of_warps[warp] = identity_##suffix(operation);                                               \
            __hd_cuda_barrier(attendance);                                                                   \
        }                                                                                                    \
        if (leads)                                                                                           \
            of_warps[hd_warp_id()] = value;                                                                  \
        __hd_cuda_barrier(attendance);                                                                       \
        value = of_warps[0];                                                                                 \
        for (int warp = 1; warp < warp_count(); warp++)                                                      \
            value = combine_##suffix(operation, value, of_warps[warp]);                                      \
        __hd_cuda_barrier(attendance);                                                                       \
        return value;                                                                                        \
    }

INTEGER_OPERATIONS(i32, int32_t, uint32_t, INT32_MAX)
INTEGER_OPERATIONS(i64, int64_t, uint64_t, INT64_MAX)
FLOAT_OPERATIONS(f32, float)
FLOAT_OPERATIONS(f64, double)
REDUCTIONS(i32, int32_t)
REDUCTIONS(i64, int64_t)
REDUCTIONS(f32, float)
REDUCTIONS(f64, double)
