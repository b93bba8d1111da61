/* IEEE binary16. To the host, a __half is an hd_f16. */
#ifndef HEDDLE_CU_FP16_H
#define HEDDLE_CU_FP16_H

#include "parts/narrow.h"

#pragma clang force_cuda_host_device begin
HD_CU_NARROW_TYPES_(__half, __half2, hd_f16_to_f32, hd_f32_to_f16, hd_f16)
HD_CU_NARROW_OPERATIONS_(__half, __half2, half, half2)
#pragma clang force_cuda_host_device end

typedef __half half;
typedef __half2 half2;

#endif
