/* The one table of the functions that have no body and a meaning: those of <heddle/intrinsics.h>, and those
 * that passes introduce. */
#ifndef HD_COMPILER_INTRINSICS_H
#define HD_COMPILER_INTRINSICS_H

#include "compiler/ir/ir.h"

enum {
    TRAIT_PURE = 1 << 0,        /* a thread always gets the same result, and nothing else happens */
    TRAIT_GROUP_WIDE = 1 << 1,  /* all threads of a group get the same result */
    TRAIT_STEP_WIDE = 1 << 2,   /* all threads of a step, the lanes of one vector, get the same result */
    TRAIT_CONSECUTIVE = 1 << 3, /* a step's lanes get a multiple of its width, plus 0, 1, 2, ... */
    TRAIT_BARRIER = 1 << 4,     /* waits for the group */
    TRAIT_WARP = 1 << 5,        /* the threads of a warp must be the lanes of one step */
    TRAIT_MEMORY = 1 << 6,      /* orders or touches memory that the kernel can see */

    TRAITS_GROUP_VALUE = TRAIT_PURE | TRAIT_GROUP_WIDE | TRAIT_STEP_WIDE,
    TRAITS_GROUP_RESULT = TRAIT_BARRIER | TRAIT_MEMORY | TRAIT_GROUP_WIDE | TRAIT_STEP_WIDE,
};

/* X(ID, name, traits, how a message names it if using it makes a group size necessary) */
// clang-format off
#define INTRINSICS(X) \
    X(GLOBAL_ID,       "__hd_global_id",           TRAIT_PURE,                     NULL) \
    X(GLOBAL_SIZE,     "__hd_global_size",         TRAITS_GROUP_VALUE,             NULL) \
    X(LOCAL_ID,        "__hd_local_id",            TRAIT_PURE,                     "hd_local_id()") \
    X(LOCAL_SIZE,      "__hd_local_size",          TRAITS_GROUP_VALUE,             "hd_local_size()") \
    X(GROUP_ID,        "__hd_group_id",            TRAITS_GROUP_VALUE,             "hd_group_id()") \
    X(GROUP_COUNT,     "__hd_group_count",         TRAITS_GROUP_VALUE,             "hd_group_count()") \
    X(DYNAMIC_SIZE,    "__hd_shared_dynamic_size", TRAITS_GROUP_VALUE,             "hd_shared_dynamic_size()") \
    X(BARRIER,         "__hd_barrier",             TRAITS_GROUP_RESULT,            "hd_barrier()") \
    X(BARRIER_COUNT,   "__hd_barrier_count",       TRAITS_GROUP_RESULT,            "a voting barrier") \
    X(BARRIER_WARPS,   "__hd_barrier_warps",       TRAITS_GROUP_RESULT,            "a group scan") \
    X(GROUP_BROADCAST, "__hd_group_broadcast",     TRAITS_GROUP_RESULT,            "hd_group_broadcast()") \
    X(GROUP_REDUCE,    "__hd_group_reduce",        TRAITS_GROUP_RESULT,            "a group reduction") \
    X(WARP_SIZE,       "__hd_warp_size",           TRAITS_GROUP_VALUE,             NULL) \
    X(LANE_ID,         "__hd_lane_id",             TRAIT_PURE,                     "hd_lane_id()") \
    X(WARP_ID,         "__hd_warp_id",             TRAIT_PURE,                     "hd_warp_id()") \
    X(WARP_BARRIER,    "__hd_warp_barrier",        TRAIT_WARP | TRAIT_MEMORY,      "hd_warp_barrier()") \
    X(BALLOT,          "__hd_ballot",              TRAIT_WARP | TRAIT_STEP_WIDE,   "a warp vote") \
    X(SHUFFLE,         "__hd_shuffle",             TRAIT_WARP,                     "a shuffle") \
    X(WARP_REDUCE,     "__hd_warp_reduce",         TRAIT_WARP | TRAIT_STEP_WIDE,   "a warp reduction") \
    X(FENCE,           "__hd_fence",               TRAIT_MEMORY,                   NULL) \
    X(FAULT,           "__hd_fault",               TRAIT_MEMORY,                   NULL) \
    X(PRINTF,          "printf",                   TRAIT_MEMORY,                   NULL) \
    X(TARGET_KIND,     "__hd_target_kind",         TRAITS_GROUP_VALUE,             NULL) \
    X(TARGET_VERSION,  "__hd_target_version",      TRAITS_GROUP_VALUE,             NULL) \
    /* The address of the launch's hd_fault_record, and what goes in its `launch`. */ \
    X(LAUNCH_SERIAL,   "__hd_launch_serial",       TRAITS_GROUP_VALUE,             NULL) \
    X(FAULT_RECORD,    "__hd_fault_record",        TRAITS_GROUP_VALUE,             NULL) \
    /* A thread's place in the rows that a vector target walks: x, then y or z by axis. */ \
    X(STEP_X,          "__hd_step_x",              TRAIT_PURE | TRAIT_CONSECUTIVE, NULL) \
    X(STEP_ROW,        "__hd_step_row",            TRAIT_PURE | TRAIT_STEP_WIDE,   NULL) \
    X(STEP_LANE,       "__hd_step_lane",           TRAIT_PURE | TRAIT_CONSECUTIVE, NULL) \
    X(STEP_WIDTH,      "__hd_step_width",          TRAITS_GROUP_VALUE,             NULL) \
    /* The start of the step's private memory. */ \
    X(STEP_MEMORY,     "__hd_step_memory",         TRAIT_PURE | TRAIT_STEP_WIDE,   NULL) \
    /* (word, lane): the word that this lane of the warp holds. */ \
    X(READ_LANE,       "__hd_read_lane",           TRAIT_WARP,                     NULL) \
    /* (count): the next count; see passes/rounds.c. */ \
    X(MEETING,         "__hd_meeting",             0,                              NULL) \
    /* (address, number, offset): where a debugger is to find a variable; see targets/cpu/variables.c. */ \
    X(VARIABLE,        "__hd_variable",            0,                              NULL) \
    /* Where a debugger can stop for a line, whatever becomes of the line's own code. */ \
    X(LINE,            "__hd_line",                0,                              NULL) \
    /* The ends of regions; see passes/regions.h. */ \
    X(RESTORE,         "__hd_restore",             TRAIT_PURE,                     NULL) \
    X(SAVE,            "__hd_save",                0,                              NULL) \
    X(CONTRIBUTE,      "__hd_contribute",          0,                              NULL) \
    X(YIELD,           "__hd_yield",               0,                              NULL)
// clang-format on

#define INTRINSIC_ID(id, name, traits, group_reason) INTRINSIC_##id,
typedef enum intrinsic { INTRINSIC_NONE, INTRINSICS(INTRINSIC_ID) INTRINSIC_COUNT } intrinsic;

/* The intrinsic that `value` calls, if it is such a call. */
intrinsic intrinsic_of(LLVMValueRef value);
bool intrinsic_has(intrinsic id, unsigned trait);
const char *intrinsic_name(intrinsic id);
const char *intrinsic_group_reason(intrinsic id);

/* Calls the overload for `result`, or for the first argument's type if the result is void. */
LLVMValueRef intrinsic_call(compile_job *job, intrinsic id, LLVMTypeRef result, LLVMValueRef *arguments,
                            unsigned count);
/* An argument that is always a constant, such as an axis. */
uint32_t intrinsic_constant(compile_job *job, LLVMValueRef call, unsigned index, uint32_t limit);

/* Tells LLVM what the traits imply for the intrinsics that the source declares. */
void intrinsic_describe_all(compile_job *job);

/* If `value` calls a function of <heddle/math_functions.h>, or the LLVM intrinsic for one, on float or
 * double: its name without a suffix. Otherwise NULL. */
const char *math_function_of(LLVMValueRef value);
bool is_math_function(LLVMValueRef function);

#endif
