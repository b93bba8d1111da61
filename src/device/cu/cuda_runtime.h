/* The device side of CUDA C++, in terms of Heddle's intrinsics. Every .cu file is read after this one;
 * docs/cuda-source.md is its reference. */
#ifndef HEDDLE_CU_RUNTIME_H
#define HEDDLE_CU_RUNTIME_H
#pragma clang system_header

#include "parts/keywords.h"

/* So that the headers of C kernels serve here too. A host function is parsed, and never compiled. */
#pragma clang force_cuda_host_device begin

extern "C" {
#include <assert.h>
#include <float.h>
#include <heddle/bits.h>
#include <heddle/types.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
}

#include "parts/vectors.h"

#include "parts/atomics.h"
#include "parts/integers.h"
#include "parts/reals.h"
#include "parts/refused.h"
#include "parts/standard.h"
#include "parts/threads.h"

#pragma clang force_cuda_host_device end

/* For Heddle's headers that the file includes itself, such as <heddle/random.h>. */
#undef HD_PORTABLE_
#define HD_PORTABLE_ __host__ __device__ HD_INLINE_

#endif
