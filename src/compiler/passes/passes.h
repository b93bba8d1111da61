/* The passes that any target may use. */
#ifndef HD_COMPILER_PASSES_H
#define HD_COMPILER_PASSES_H

#include "compiler/ir/job.h"
#include "device/include/heddle/operations.h"

#define PASS_COMBINE "instcombine<no-verify-fixpoint>"

/* For a target that can pass source positions on: keeps them if the request asks for debug information. */
void pass_keep_lines(compile_job *job);
/* Makes the paths in those positions hold in any directory. */
void pass_anchor_files(compile_job *job);

/* Gives the module the job's target. One with no machine keeps the front end's layout. */
void pass_retarget(compile_job *job);

/* Keeps the alignment of structs that are passed by value through inlining. */
void pass_copy_by_value(compile_job *job);

/* Retargets, and inlines everything into the kernel. */
void pass_flatten(compile_job *job);

/* Resolves tests of the target, and refuses inline PTX on any but CUDA. Needs source positions. */
void pass_choose_target(compile_job *job, hd_target_kind kind, uint32_t version);

/* Turns asserts and traps into a write to the fault record and a return. Needs source positions. */
void pass_lower_faults(compile_job *job);
/* The message of an assert or a trap; NULL for any other instruction. */
const char *fault_of(LLVMValueRef instruction);

/* Makes job->thread a function of the argument block, with what the facts say about arguments as constants.
 * Drops source positions, unless pass_keep_lines has kept them. */
void pass_bind_arguments(compile_job *job);
/* Builds what `kernel` takes as parameter `index`, from the argument block. */
LLVMValueRef read_argument(compile_job *job, LLVMValueRef block, LLVMValueRef kernel, uint32_t index);

/* The pointer or view parameter whose address `value` is, once arguments are bound; or NULL. */
const hd_slot *parameter_in(compile_job *job, LLVMValueRef value);

/* Tells LLVM what the math functions are. */
void pass_recognize_math(compile_job *job);

/* For targets that call glibc: spells out rsqrt, which it lacks, and mends the functions that it gets wrong.
 */
void pass_complete_libm(compile_job *job);

/* If the request asks for it, allows reassociation, reciprocals and approximations. */
void pass_fast_math(compile_job *job);

/* Between these two, LLVM cannot split a loop that holds a barrier or a warp operation. The first needs
 * mem2reg after it, and the second adce. */
void pass_pin_rounds(compile_job *job);
void pass_unpin_rounds(compile_job *job);

/* States which loads and stores cannot overlap. Needs bound arguments. */
void pass_alias_scopes(compile_job *job);

#endif
