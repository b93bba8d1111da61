/* Positions, barriers, fences and warp operations. */

/* The compiler gives the getters their meaning, in front/cuda_positions.c. */
// clang-format off
#define HD_CU_AXIS_(variable, axis) \
    __declspec(property(get = get_##axis)) unsigned axis; \
    static unsigned get_##axis() __asm__("__hd_cu." #variable "." #axis);
#define HD_CU_POSITION_(variable) \
    struct hd_cu_##variable##_ { \
        HD_CU_AXIS_(variable, x) HD_CU_AXIS_(variable, y) HD_CU_AXIS_(variable, z) \
        HD_CU_MEMBER_ operator uint3() const { return {x, y, z}; } \
        HD_CU_MEMBER_ operator dim3() const { return {x, y, z}; } \
    }; \
    HD_UNSEEN_ static constexpr hd_cu_##variable##_ variable{};
// clang-format on

HD_CU_POSITION_(threadIdx)
HD_CU_POSITION_(blockIdx)
HD_CU_POSITION_(blockDim)
HD_CU_POSITION_(gridDim)

HD_UNSEEN_ static constexpr int warpSize = 32;

/* As in <heddle/kernel.h>, so that inline PTX may stand under a test of it. */
HD_INLINE_ hd_target_kind hd_target() {
    return __hd_target_kind();
}

HD_INLINE_ int hd_target_version() {
    return __hd_target_version();
}

/* ---- Blocks ---- */

/* Clang has a builtin of this name, which only a card can run. */
#define __syncthreads() __hd_barrier()

HD_INLINE_ int __syncthreads_count(int predicate) {
    return __hd_barrier_count(predicate != 0);
}

HD_INLINE_ int __syncthreads_and(int predicate) {
    return __hd_barrier_count(predicate == 0) == 0;
}

HD_INLINE_ int __syncthreads_or(int predicate) {
    return __hd_barrier_count(predicate != 0) != 0;
}

HD_INLINE_ void __threadfence_block() {
    __hd_fence(HD_SCOPE_GROUP_);
}

HD_INLINE_ void __threadfence() {
    __hd_fence(HD_SCOPE_DEVICE_);
}

HD_INLINE_ void __threadfence_system() {
    __hd_fence(HD_SCOPE_SYSTEM_);
}

HD_INLINE_ __attribute__((noreturn)) void __trap() {
    __hd_fault("__trap() was called");
}

/* ---- Warps ---- */

/* A warp operation is for all the lanes that have not returned. */
HD_INLINE_ void hd_cu_check_mask_(unsigned mask) {
#define HD_CU_PARTIAL_MASK_ "Heddle does not support partial warp masks; the mask must be 0xffffffff"
    if (mask == 0xffffffffU)
        return;
    if (__builtin_constant_p(mask))
        __hd_refuse(HD_CU_PARTIAL_MASK_);
    __hd_fault(HD_CU_PARTIAL_MASK_);
}

HD_INLINE_ void __syncwarp(unsigned mask = 0xffffffffU) {
    hd_cu_check_mask_(mask);
    __hd_warp_barrier();
}

HD_INLINE_ unsigned __ballot_sync(unsigned mask, int predicate) {
    hd_cu_check_mask_(mask);
    return (unsigned)__hd_ballot(predicate != 0);
}

HD_INLINE_ int __any_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}

HD_INLINE_ int __all_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}

HD_INLINE_ int __uni_sync(unsigned mask, int predicate) {
    return __any_sync(mask, predicate) == __all_sync(mask, predicate);
}

/* A card reads only the low five bits of the operand. */
template <hd_shuffle_mode_ mode, class T>
HD_INLINE_ T hd_cu_shuffle_(unsigned mask, T value, int operand, int width) {
    hd_cu_check_mask_(mask);
    uint32_t words[2] = {};
    __builtin_memcpy(words, &value, sizeof value);
    words[0] = __hd_shuffle(words[0], mode, operand & 31, width);
    if constexpr (sizeof value > sizeof *words)
        words[1] = __hd_shuffle(words[1], mode, operand & 31, width);
    __builtin_memcpy(&value, words, sizeof value);
    return value;
}

/* Unlike hd_shuffle_xor, this may read from an earlier part of the warp, though not from a later one. */
template <class T> HD_INLINE_ T hd_cu_butterfly_(unsigned mask, T value, int bits, int width) {
    const T other = hd_cu_shuffle_<HD_SHUFFLE_XOR_>(mask, value, bits, warpSize);
    if (width == warpSize)
        return other;
    return (__hd_lane_id() ^ (bits & 31)) <= (__hd_lane_id() | (width - 1)) ? other : value;
}

#define HD_CU_SHUFFLES_(T)                                                                                   \
    HD_INLINE_ T __shfl_sync(unsigned mask, T value, int lane, int width = warpSize) {                       \
        return hd_cu_shuffle_<HD_SHUFFLE_INDEX_>(mask, value, lane, width);                                  \
    }                                                                                                        \
    HD_INLINE_ T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {              \
        return hd_cu_shuffle_<HD_SHUFFLE_UP_>(mask, value, delta, width);                                    \
    }                                                                                                        \
    HD_INLINE_ T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {            \
        return hd_cu_shuffle_<HD_SHUFFLE_DOWN_>(mask, value, delta, width);                                  \
    }                                                                                                        \
    HD_INLINE_ T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {                   \
        return hd_cu_butterfly_(mask, value, bits, width);                                                   \
    }

/* Lanes match if no bit tells them apart. */
template <class Bits, class T> HD_INLINE_ unsigned hd_cu_match_(unsigned mask, T value) {
    const Bits bits = __builtin_bit_cast(Bits, value);
    unsigned alike = __ballot_sync(mask, 1);
    for (unsigned i = 0; i < 8 * sizeof bits; i++) {
        const unsigned set = (unsigned)__hd_ballot(bits >> i & 1);
        alike &= bits >> i & 1 ? set : ~set;
    }
    return alike;
}

#define HD_CU_WARP_OPERATIONS_(T, Bits)                                                                      \
    HD_CU_SHUFFLES_(T)                                                                                       \
    HD_INLINE_ unsigned __match_any_sync(unsigned mask, T value) {                                           \
        return hd_cu_match_<Bits>(mask, value);                                                              \
    }                                                                                                        \
    HD_INLINE_ unsigned __match_all_sync(unsigned mask, T value, int *all_match) {                           \
        *all_match = __match_any_sync(mask, value) == __ballot_sync(mask, 1);                                \
        return *all_match ? mask : 0;                                                                        \
    }

HD_CU_WARP_OPERATIONS_(int, uint32_t)
HD_CU_WARP_OPERATIONS_(unsigned, uint32_t)
HD_CU_WARP_OPERATIONS_(long, uint64_t)
HD_CU_WARP_OPERATIONS_(unsigned long, uint64_t)
HD_CU_WARP_OPERATIONS_(long long, uint64_t)
HD_CU_WARP_OPERATIONS_(unsigned long long, uint64_t)
HD_CU_WARP_OPERATIONS_(float, uint32_t)
HD_CU_WARP_OPERATIONS_(double, uint64_t)

#define HD_CU_REDUCE_(name, T, operation)                                                                    \
    HD_INLINE_ T __reduce_##name##_sync(unsigned mask, T value) {                                            \
        hd_cu_check_mask_(mask);                                                                             \
        return (T)__hd_warp_reduce_i32((int32_t)value, operation);                                           \
    }

HD_CU_REDUCE_(add, int, HD_REDUCE_SUM_)
HD_CU_REDUCE_(add, unsigned, HD_REDUCE_SUM_)
HD_CU_REDUCE_(min, int, HD_REDUCE_MIN_)
HD_CU_REDUCE_(min, unsigned, HD_REDUCE_UMIN_)
HD_CU_REDUCE_(max, int, HD_REDUCE_MAX_)
HD_CU_REDUCE_(max, unsigned, HD_REDUCE_UMAX_)

/* Targets have no bitwise reductions, so each bit is a vote. */
HD_INLINE_ unsigned hd_cu_fold_bits_(unsigned mask, unsigned value, bool is_parity) {
    unsigned result = 0;
    for (int i = 0; i < 32; i++) {
        const unsigned set = __ballot_sync(mask, value >> i & 1);
        result |= (unsigned)(is_parity ? __popc(set) & 1 : set != 0) << i;
    }
    return result;
}

HD_INLINE_ unsigned __reduce_or_sync(unsigned mask, unsigned value) {
    return hd_cu_fold_bits_(mask, value, false);
}

HD_INLINE_ unsigned __reduce_and_sync(unsigned mask, unsigned value) {
    return ~hd_cu_fold_bits_(mask, ~value, false);
}

HD_INLINE_ unsigned __reduce_xor_sync(unsigned mask, unsigned value) {
    return hd_cu_fold_bits_(mask, value, true);
}
