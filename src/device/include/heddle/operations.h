/* The constants that intrinsics take. The compiler reads this file too. */
#ifndef HEDDLE_OPERATIONS_H
#define HEDDLE_OPERATIONS_H

typedef enum hd_reduction_ {
    HD_REDUCE_SUM_,
    HD_REDUCE_MIN_,
    HD_REDUCE_MAX_,
    HD_REDUCE_UMIN_,
    HD_REDUCE_UMAX_,
    HD_REDUCE_AND_,
    HD_REDUCE_OR_,
    HD_REDUCE_XOR_
} hd_reduction_;

typedef enum hd_shuffle_mode_ {
    HD_SHUFFLE_INDEX_,
    HD_SHUFFLE_UP_,
    HD_SHUFFLE_DOWN_,
    HD_SHUFFLE_XOR_
} hd_shuffle_mode_;

typedef enum hd_scope_ { HD_SCOPE_GROUP_, HD_SCOPE_DEVICE_, HD_SCOPE_SYSTEM_ } hd_scope_;

/* Who is known to reach a barrier or a collective together. */
typedef enum hd_attendance_ { HD_SOME_THREADS_, HD_ALL_THREADS_, HD_ALL_IN_FULL_WARPS_ } hd_attendance_;

/* What hd_target() gives. The numbers never change. */
typedef enum hd_target_kind {
    HD_TARGET_CPU = 1,
    HD_TARGET_CUDA = 2,
    HD_TARGET_OPENCL = 3,
    HD_TARGET_SIM = 4
} hd_target_kind;

#endif
