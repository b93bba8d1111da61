/* What <heddle/kernel.h> is made of. Each target gives these their meaning. Kernels do not call them. */
#ifndef HEDDLE_INTRINSICS_H
#define HEDDLE_INTRINSICS_H

#include <heddle/operations.h>
#include <stddef.h>
#include <stdint.h>

/* Without debug information of its own, a function's code is blamed on the line that calls it. */
#define HD_INLINE_ static inline __attribute__((always_inline, nodebug, unused))

/* For a macro's own variables, which would crowd the user's in a debugger. */
#define HD_UNSEEN_ __attribute__((nodebug))

#define HD_PASTE_(a, b) a##b
#define HD_JOIN_(a, b) HD_PASTE_(a, b)
#define HD_UNIQUE_(prefix) HD_JOIN_(prefix, __COUNTER__)
#define HD_PICK_(first, second, third, chosen, ...) chosen

int64_t __hd_global_id(int axis);
int64_t __hd_global_size(int axis);
int64_t __hd_local_id(int axis);
int64_t __hd_local_size(int axis);
int64_t __hd_group_id(int axis);
int64_t __hd_group_count(int axis);

extern _Alignas(16) char __hd_dynamic_shared_memory[] __attribute__((section("heddle.shared")));
size_t __hd_shared_dynamic_size(void);

void __hd_barrier(void);
int __hd_barrier_count(int predicate);
/* A barrier that gives a bit for each warp which has come to it. Not for the simulator. */
uint32_t __hd_barrier_warps(void);
uint64_t __hd_group_broadcast(uint64_t word, int thread);
int32_t __hd_group_reduce_i32(int32_t value, hd_reduction_ operation);
int64_t __hd_group_reduce_i64(int64_t value, hd_reduction_ operation);
float __hd_group_reduce_f32(float value, hd_reduction_ operation);
double __hd_group_reduce_f64(double value, hd_reduction_ operation);

int __hd_warp_size(void);
int __hd_lane_id(void);
int __hd_warp_id(void);
void __hd_warp_barrier(void);
uint64_t __hd_ballot(int predicate);
uint32_t __hd_shuffle(uint32_t word, hd_shuffle_mode_ mode, int operand, int width);
int32_t __hd_warp_reduce_i32(int32_t value, hd_reduction_ operation);
int64_t __hd_warp_reduce_i64(int64_t value, hd_reduction_ operation);
float __hd_warp_reduce_f32(float value, hd_reduction_ operation);
double __hd_warp_reduce_f64(double value, hd_reduction_ operation);

void __hd_fence(hd_scope_ scope);

hd_target_kind __hd_target_kind(void);
int __hd_target_version(void);

/* Ends the thread and reports `what`, a string literal, with the place of the call. */
_Noreturn void __hd_fault(const char *what);

#endif
