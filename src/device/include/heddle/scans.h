/* What the scans of <heddle/kernel.h> are made of, and its reductions with an operator. They are macros, so
 * that they take any type and any operator, and every target runs them.
 *
 * A warp scans by Sklansky's method: in round k, each lane in the upper half of an aligned block of 2^(k+1)
 * takes the result of the last lane that is present in the lower half. So absent lanes need no identity, and
 * the operator sees only values that threads gave it. A group then folds its warps' totals from the left. */
#ifndef HEDDLE_SCANS_H
#define HEDDLE_SCANS_H

#include <heddle/bits.h>
#include <heddle/intrinsics.h>
#include <stdbool.h>

/* On every target but the simulator. */
enum { HD_MOST_WARPS_ = 32 };

/* Those of the `lanes` that come before `end`. */
HD_INLINE_ uint64_t hd_lanes_before_(uint64_t lanes, int end) {
    return lanes & (((uint64_t)1 << end) - 1);
}

/* -1 if there is none. */
HD_INLINE_ int hd_last_lane_(uint64_t lanes) {
    return __hd_target_kind() == HD_TARGET_SIM ? 63 - hd_leading_zeros_u64(lanes)
                                               : 31 - hd_leading_zeros_u32((uint32_t)lanes);
}

/* With no gap between the lanes, each shuffle has a fixed pattern. On OpenCL that saves nothing, and a choice
 * that differs between warps would cost much. */
HD_INLINE_ bool hd_takes_fixed_pattern_(uint64_t lanes) {
    return __hd_target_kind() != HD_TARGET_OPENCL && (lanes & (lanes + 1)) == 0;
}

HD_INLINE_ int hd_warp_count_(void) {
    const int threads = (int)(__hd_local_size(0) * __hd_local_size(1) * __hd_local_size(2));
    return (threads + __hd_warp_size() - 1) / __hd_warp_size();
}

/* The simulator's next thread after `last` that ends a warp, or INT32_MAX. */
HD_INLINE_ int hd_next_warp_end_(int last, bool ends_warp) {
    const int thread = __hd_warp_id() * __hd_warp_size() + __hd_lane_id();
    return __hd_group_reduce_i32(ends_warp && thread > last ? thread : INT32_MAX, HD_REDUCE_MIN_);
}

/* ---- The stages, which share HD_SCAN_'s variables ---- */

/* Makes hd_own_ the warp's inclusive scan. */
#define HD_SCAN_LANES_(operation)                                                                            \
    if (hd_takes_fixed_pattern_(hd_lanes_)) {                                                                \
        _Pragma("unroll") for (HD_UNSEEN_ int hd_half_ = 1; hd_half_ < hd_warp_size(); hd_half_ *= 2) {      \
            hd_part_ = hd_shuffle(hd_own_, hd_half_ - 1, 2 * hd_half_);                                      \
            if (hd_lane_ & hd_half_)                                                                         \
                hd_own_ = operation(hd_part_, hd_own_);                                                      \
        }                                                                                                    \
    } else {                                                                                                 \
        _Pragma("nounroll") for (HD_UNSEEN_ int hd_half_ = 1; hd_half_ < hd_warp_size(); hd_half_ *= 2) {    \
            HD_UNSEEN_ const int hd_from_ =                                                                  \
                hd_last_lane_(hd_lanes_before_(hd_lanes_, hd_lane_ & -hd_half_));                            \
            hd_part_ = hd_shuffle(hd_own_, hd_from_);                                                        \
            if (hd_from_ >= (hd_lane_ & -2 * hd_half_))                                                      \
                hd_own_ = operation(hd_part_, hd_own_);                                                      \
        }                                                                                                    \
    }

/* Each scope sets hd_all_ if it is wanted. It sets hd_earlier_ and hd_has_earlier_ if other warps precede. */
#define HD_SCAN_OVER_warp_(operation, wants_all)                                                             \
    if (wants_all)                                                                                           \
        hd_all_ = hd_shuffle(hd_own_, hd_last_lane_(hd_lanes_));

/* One thread folds the totals, and leaves the sum of all in the first warp's place. With two arrays, the next
 * call needs no barrier to wait for this one's readers. The simulator has up to 1,024 warps, and must not see
 * a barrier that the language does not promise, so there each total is broadcast. */
#define HD_SCAN_OVER_group_(operation, wants_all)                                                            \
    HD_UNSEEN_ const bool hd_ends_ = hd_lane_ == hd_last_lane_(hd_lanes_);                                   \
    if (hd_target() == HD_TARGET_SIM) {                                                                      \
        HD_UNSEEN_ bool hd_has_all_ = false;                                                                 \
        for (HD_UNSEEN_ int hd_end_ = -1; (hd_end_ = hd_next_warp_end_(hd_end_, hd_ends_)) != INT32_MAX;) {  \
            hd_part_ = hd_group_broadcast(hd_own_, hd_end_);                                                 \
            if (hd_end_ / hd_warp_size() == hd_warp_id()) {                                                  \
                hd_earlier_ = hd_all_;                                                                       \
                hd_has_earlier_ = hd_has_all_;                                                               \
            }                                                                                                \
            if (hd_has_all_)                                                                                 \
                hd_part_ = operation(hd_all_, hd_part_);                                                     \
            hd_all_ = hd_part_;                                                                              \
            hd_has_all_ = true;                                                                              \
        }                                                                                                    \
    } else {                                                                                                 \
        HD_UNSEEN_ HD_SHARED __typeof__(hd_own_) hd_totals_[HD_MOST_WARPS_], hd_sums_[HD_MOST_WARPS_];       \
        if (hd_ends_)                                                                                        \
            hd_totals_[hd_warp_id()] = hd_own_;                                                              \
        HD_UNSEEN_ const uint32_t hd_warps_ = __hd_barrier_warps();                                          \
        HD_UNSEEN_ const int hd_first_ = hd_trailing_zeros_u32(hd_warps_);                                   \
        if (hd_warp_id() == hd_first_ && hd_ends_) {                                                         \
            HD_UNSEEN_ __auto_type hd_sum_ = hd_totals_[hd_first_];                                          \
            for (HD_UNSEEN_ int hd_warp_ = 1; hd_warp_ < hd_warp_count_(); hd_warp_++) {                     \
                if (hd_warp_ > hd_first_ && hd_warps_ >> hd_warp_ & 1) {                                     \
                    HD_UNSEEN_ const __auto_type hd_next_ = hd_totals_[hd_warp_];                            \
                    hd_sums_[hd_warp_] = hd_sum_;                                                            \
                    hd_sum_ = operation(hd_sum_, hd_next_);                                                  \
                }                                                                                            \
            }                                                                                                \
            hd_sums_[hd_first_] = hd_sum_;                                                                   \
        }                                                                                                    \
        hd_barrier();                                                                                        \
        hd_earlier_ = hd_sums_[hd_warp_id()];                                                                \
        hd_has_earlier_ = hd_warp_id() != hd_first_;                                                         \
        hd_all_ = hd_sums_[hd_first_];                                                                       \
    }

/* Each kind ends with the result. */
#define HD_SCAN_TO_REDUCE_(operation, initial) hd_all_;

#define HD_SCAN_TO_INCLUDE_(operation, initial)                                                              \
    if (hd_has_earlier_)                                                                                     \
        hd_own_ = operation(hd_earlier_, hd_own_);                                                           \
    hd_own_;

#define HD_SCAN_TO_EXCLUDE_(operation, initial)                                                              \
    HD_UNSEEN_ const uint64_t hd_below_ = hd_lanes_before_(hd_lanes_, hd_lane_);                             \
    HD_UNSEEN_ const bool hd_follows_ = hd_lane_ != hd_trailing_zeros_u64(hd_lanes_);                        \
    if (hd_takes_fixed_pattern_(hd_lanes_))                                                                  \
        hd_part_ = hd_shuffle_up(hd_own_, 1);                                                                \
    else                                                                                                     \
        hd_part_ = hd_shuffle(hd_own_, hd_last_lane_(hd_below_));                                            \
    if (!hd_follows_)                                                                                        \
        hd_part_ = hd_earlier_;                                                                              \
    else if (hd_has_earlier_)                                                                                \
        hd_part_ = operation(hd_earlier_, hd_part_);                                                         \
    hd_own_ = initial;                                                                                       \
    if (hd_follows_ || hd_has_earlier_)                                                                      \
        hd_own_ = operation(hd_own_, hd_part_);                                                              \
    hd_own_;

/* The optional argument points to where the reduction goes. The inner braces let `value` be a bit-field. */
#define HD_SCAN_(scope, kind, wants_all, value, operation, initial, ...)                                     \
    ({                                                                                                       \
        HD_UNSEEN_ const __auto_type hd_given_ = ({ (value); });                                             \
        HD_UNSEEN_ const __typeof__(hd_given_) hd_initial_ __attribute__((unused)) = (initial);              \
        HD_UNSEEN_ __typeof_unqual__(hd_given_) hd_own_ = hd_given_, hd_part_ = hd_given_,                   \
                                                hd_all_ = hd_given_, hd_earlier_ = hd_given_;                \
        __VA_OPT__(HD_UNSEEN_ const __auto_type hd_total_ = (__VA_ARGS__);)                                  \
        HD_UNSEEN_ bool hd_has_earlier_ = false;                                                             \
        HD_UNSEEN_ const uint64_t hd_lanes_ = hd_ballot(true);                                               \
        HD_UNSEEN_ const int hd_lane_ = hd_lane_id();                                                        \
        HD_SCAN_LANES_(operation)                                                                            \
        HD_SCAN_OVER_##scope##_(operation, wants_all __VA_OPT__(+1));                                        \
        __VA_OPT__(*hd_total_ = hd_all_;)                                                                    \
        (void)hd_all_, (void)hd_earlier_, (void)hd_has_earlier_;                                             \
        kind(operation, hd_initial_)                                                                         \
    })

#define HD_REDUCE_WITH_(scope, value, operation)                                                             \
    HD_SCAN_(scope, HD_SCAN_TO_REDUCE_, 1, value, operation, hd_given_)
#define HD_INCLUSIVE_(scope, value, operation, ...)                                                          \
    HD_SCAN_(scope, HD_SCAN_TO_INCLUDE_, 0, value, operation, hd_given_, __VA_ARGS__)
#define HD_EXCLUSIVE_(scope, value, operation, initial, ...)                                                 \
    HD_SCAN_(scope, HD_SCAN_TO_EXCLUDE_, 0, value, operation, initial, __VA_ARGS__)

/* ---- The built-in operators, on promoted numbers ---- */

/* Integers wrap, since a part of a sum may overflow where no prefix does. */
#define HD_ADD_(a, b)                                                                                        \
    _Generic((a),                                                                                            \
        float: (a) + (b),                                                                                    \
        double: (a) + (b),                                                                                   \
        default: (__typeof__(+(a)))((uint64_t)(a) + (uint64_t)(b)))
#define HD_LESSER_(a, b) __builtin_elementwise_min(a, b)
#define HD_GREATER_(a, b) __builtin_elementwise_max(a, b)

#define HD_LARGEST_(number)                                                                                  \
    _Generic((number),                                                                                       \
        int: INT32_MAX,                                                                                      \
        unsigned: UINT32_MAX,                                                                                \
        long: INT64_MAX,                                                                                     \
        unsigned long: UINT64_MAX,                                                                           \
        long long: INT64_MAX,                                                                                \
        unsigned long long: UINT64_MAX,                                                                      \
        float: __builtin_inff(),                                                                             \
        double: __builtin_inf())
#define HD_LEAST_(number) (-HD_LARGEST_(number) - 1)

/* Any other type fails to compile, as it does for hd_warp_sum. */
#define HD_NUMBER_(value)                                                                                    \
    ({                                                                                                       \
        HD_UNSEEN_ const __auto_type hd_number_ = +(value);                                                  \
        (void)HD_LARGEST_(hd_number_);                                                                       \
        hd_number_;                                                                                          \
    })

#endif
