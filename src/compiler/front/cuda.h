/* Makes what Clang gives for a .cu file into what it would give for C, so that nothing after the front end
 * knows the difference. The other half is the headers in src/device/cu. */
#ifndef HD_COMPILER_CUDA_H
#define HD_COMPILER_CUDA_H

#include "compiler/front/front.h"

/* The variable that holds the address of the request's instance N has this name, and then N. */
#define CUDA_INSTANCE_PREFIX "hd_cu_instance_"

/* Moves every variable to the generic address space, and takes away what marks kernels for NVPTX. */
void cuda_adopt_module(compile_job *job);

/* Turns threadIdx and its kin into Heddle's positions. */
void cuda_lower_positions(compile_job *job);
/* What a .cu file has written where an intrinsic has this reason for a group. */
const char *cuda_group_reason(const char *reason);

/* Replaces mangled names by those of the source. */
void cuda_restore_names(compile_job *job, const hd_parse_request *request, kernel_list kernels);

/* Warns of each variable that kernels read, and that nothing has given a value. */
void cuda_warn_of_empty_variables(compile_job *job, const hd_parse_request *request, parse_notes *notes);

#endif
