/* To the host, an __nv_bfloat16 is an hd_bf16. */
#ifndef HEDDLE_CU_BF16_H
#define HEDDLE_CU_BF16_H

#include "parts/narrow.h"

#pragma clang force_cuda_host_device begin
HD_CU_NARROW_TYPES_(__nv_bfloat16, __nv_bfloat162, hd_bf16_to_f32, hd_f32_to_bf16, hd_bf16)
HD_CU_NARROW_OPERATIONS_(__nv_bfloat16, __nv_bfloat162, bfloat16, bfloat162)
#pragma clang force_cuda_host_device end

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#endif
