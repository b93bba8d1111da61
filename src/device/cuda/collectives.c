/* Barriers and collectives on CUDA. The PTX target inlines what a kernel calls.
 *
 * Every warp operation names all 32 lanes: PTX does not wait for those that have exited or never existed. */
#include <heddle/kernel.h>

enum { LANES = 32, MOST_WARPS = 32 };
#define ALL_LANES 0xffffffffU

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

uint32_t __hd_cuda_barrier_warps(hd_attendance_ attendance) {
    const uint32_t all = UINT32_MAX >> (MOST_WARPS - warp_count());
    if (attendance != HD_SOME_THREADS_) {
        __hd_cuda_barrier(attendance);
        return all;
    }
    const bool leads = hd_lane_id() == __builtin_ctz(__nvvm_vote_ballot_sync(ALL_LANES, true));
    if (__hd_cuda_barrier_count(leads, attendance) == warp_count())
        return all;
    uint32_t *const present = (uint32_t *)__hd_partials;
    if (leads)
        *present = 0;
    __hd_cuda_barrier(attendance);
    if (leads)
        hd_atomic_or(present, 1U << hd_warp_id());
    __hd_cuda_barrier(attendance);
    const uint32_t warps = *present;
    __hd_cuda_barrier(attendance);
    return warps;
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
    static uint32_t reduce_lanes_##suffix(T value[1], hd_reduction_ operation, hd_attendance_ attendance) {  \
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
