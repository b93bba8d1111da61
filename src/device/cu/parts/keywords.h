/* CUDA's keywords, as Clang's attributes and Heddle's marks. */

#define __CUDACC__ 1
/* One parse serves every device, so this is the oldest card that Heddle supports. */
#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 700
#endif

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global, annotate("heddle.kernel")))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ _Pragma("GCC error \"Heddle does not support __managed__ variables\"")
#define __grid_constant__
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
/* The other arguments, and __maxnreg__, are hints for the choice of registers. */
#define __launch_bounds__(...) __attribute__((annotate("heddle.bounds", __VA_ARGS__)))
#define __maxnreg__(count)
#define __cluster_dims__(...) _Pragma("GCC error \"Heddle does not support thread block clusters\"")

/* As in <heddle/kernel.h>, which is for C and is passed over. */
#define HEDDLE_KERNEL_H
#define HD_GROUP_SIZE(...) __attribute__((annotate("heddle.group", __VA_ARGS__)))
#define HD_SPECIALIZE __attribute__((annotate("heddle.specialize")))

#define HD_CU_MEMBER_ __attribute__((always_inline, nodebug))

/* Refuses the file that uses a declaration. */
#define HD_CU_UNSUPPORTED_(what) __attribute__((unavailable("Heddle does not support " what)))
/* Refuses the kernel that reaches the call, with this string literal as the reason. */
extern "C" __host__ __device__ __attribute__((noreturn)) void __hd_refuse(const char *reason);
