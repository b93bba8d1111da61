// The constants and layouts of the CUDA driver API, declared apart from Heddle's own so as to judge them.
// Each list names its entries as cuda.h does, less a prefix; tests/toolkit.c compares them all.
#ifndef TEST_CUDA_TYPES_H
#define TEST_CUDA_TYPES_H

#include <stddef.h>
#include <stdint.h>

// clang-format off
#define ERRORS(X) \
    X(INVALID_VALUE, 1, "invalid argument") \
    X(OUT_OF_MEMORY, 2, "out of memory") \
    X(NOT_INITIALIZED, 3, "cuInit has not succeeded") \
    X(DEINITIALIZED, 4, "the driver is shutting down") \
    X(STUB_LIBRARY, 34, "the driver is a stub library") \
    X(DEVICE_UNAVAILABLE, 46, "the device is busy or unavailable") \
    X(NO_DEVICE, 100, "no CUDA device was found") \
    X(INVALID_DEVICE, 101, "invalid device ordinal") \
    X(INVALID_IMAGE, 200, "invalid kernel image") \
    X(INVALID_CONTEXT, 201, "invalid context") \
    X(NO_BINARY_FOR_GPU, 209, "no kernel image suits the device") \
    X(ECC_UNCORRECTABLE, 214, "uncorrectable ECC error") \
    X(UNSUPPORTED_LIMIT, 215, "unsupported limit") \
    X(PEER_ACCESS_UNSUPPORTED, 217, "these devices have no peer access") \
    X(INVALID_PTX, 218, "the PTX did not compile") \
    X(NVLINK_UNCORRECTABLE, 220, "uncorrectable NVLink error") \
    X(JIT_COMPILER_NOT_FOUND, 221, "the PTX compiler is missing") \
    X(UNSUPPORTED_PTX_VERSION, 222, "the PTX is newer than the driver") \
    X(JIT_COMPILATION_DISABLED, 223, "PTX compilation is disabled") \
    X(CONTAINED, 226, "the device contained an exception") \
    X(OPERATING_SYSTEM, 304, "a system call failed") \
    X(INVALID_HANDLE, 400, "invalid handle") \
    X(NOT_FOUND, 500, "no such symbol") \
    X(NOT_READY, 600, "the work has not finished") \
    X(ILLEGAL_ADDRESS, 700, "a kernel used an illegal address") \
    X(LAUNCH_OUT_OF_RESOURCES, 701, "the launch needs too many resources") \
    X(LAUNCH_TIMEOUT, 702, "a kernel timed out") \
    X(PEER_ACCESS_ALREADY_ENABLED, 704, "peer access is already enabled") \
    X(PEER_ACCESS_NOT_ENABLED, 705, "peer access is not enabled") \
    X(PRIMARY_CONTEXT_ACTIVE, 708, "the primary context is active") \
    X(CONTEXT_IS_DESTROYED, 709, "the context is destroyed") \
    X(ASSERT, 710, "a kernel failed an assertion") \
    X(HOST_MEMORY_ALREADY_REGISTERED, 712, "the memory is already page-locked") \
    X(HOST_MEMORY_NOT_REGISTERED, 713, "the memory is not registered") \
    X(HARDWARE_STACK_ERROR, 714, "a kernel overran its stack") \
    X(ILLEGAL_INSTRUCTION, 715, "a kernel ran an illegal instruction") \
    X(MISALIGNED_ADDRESS, 716, "a kernel used a misaligned address") \
    X(INVALID_ADDRESS_SPACE, 717, "a kernel used the wrong address space") \
    X(INVALID_PC, 718, "a kernel jumped to an invalid address") \
    X(LAUNCH_FAILED, 719, "a kernel failed") \
    X(TENSOR_MEMORY_LEAK, 721, "a kernel did not free its tensor memory") \
    X(NOT_PERMITTED, 800, "not permitted") \
    X(NOT_SUPPORTED, 801, "not supported") \
    X(SYSTEM_NOT_READY, 802, "the system is not ready") \
    X(SYSTEM_DRIVER_MISMATCH, 803, "the display driver and the CUDA driver do not match") \
    X(COMPAT_NOT_SUPPORTED_ON_DEVICE, 804, "the device has no forward compatibility") \
    X(MPS_CLIENT_TERMINATED, 810, "the MPS server ended this client") \
    X(EXTERNAL_DEVICE, 911, "a device outside CUDA failed") \
    X(UNKNOWN, 999, "unknown error")

// Name, number and value. Those with a value of -1 depend on the card.
#define DEVICE_ATTRIBUTES(X) \
    X(MAX_THREADS_PER_BLOCK, 1, 1024) \
    X(MAX_BLOCK_DIM_X, 2, 1024) \
    X(MAX_BLOCK_DIM_Y, 3, 1024) \
    X(MAX_BLOCK_DIM_Z, 4, 64) \
    X(MAX_GRID_DIM_X, 5, INT32_MAX) \
    X(MAX_GRID_DIM_Y, 6, 65535) \
    X(MAX_GRID_DIM_Z, 7, 65535) \
    X(MAX_SHARED_MEMORY_PER_BLOCK, 8, 49152) \
    X(TOTAL_CONSTANT_MEMORY, 9, 65536) \
    X(WARP_SIZE, 10, 32) \
    X(MAX_PITCH, 11, INT32_MAX) \
    X(MAX_REGISTERS_PER_BLOCK, 12, 65536) \
    X(CLOCK_RATE, 13, 1500000) \
    X(TEXTURE_ALIGNMENT, 14, 512) \
    X(GPU_OVERLAP, 15, 1) \
    X(MULTIPROCESSOR_COUNT, 16, 4) \
    X(KERNEL_EXEC_TIMEOUT, 17, 0) \
    X(INTEGRATED, 18, 0) \
    X(CAN_MAP_HOST_MEMORY, 19, 1) \
    X(COMPUTE_MODE, 20, 0) \
    X(CONCURRENT_KERNELS, 31, 1) \
    X(ECC_ENABLED, 32, 1) \
    X(PCI_BUS_ID, 33, -1) \
    X(PCI_DEVICE_ID, 34, 3) \
    X(TCC_DRIVER, 35, 0) \
    X(MEMORY_CLOCK_RATE, 36, 2000000) \
    X(GLOBAL_MEMORY_BUS_WIDTH, 37, 384) \
    X(L2_CACHE_SIZE, 38, 4194304) \
    X(MAX_THREADS_PER_MULTIPROCESSOR, 39, -1) \
    X(ASYNC_ENGINE_COUNT, 40, 2) \
    X(UNIFIED_ADDRESSING, 41, 1) \
    X(PCI_DOMAIN_ID, 50, 1) \
    X(TEXTURE_PITCH_ALIGNMENT, 51, 32) \
    X(COMPUTE_CAPABILITY_MAJOR, 75, -1) \
    X(COMPUTE_CAPABILITY_MINOR, 76, -1) \
    X(STREAM_PRIORITIES_SUPPORTED, 78, 0) \
    X(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81, -1) \
    X(MAX_REGISTERS_PER_MULTIPROCESSOR, 82, 65536) \
    X(MANAGED_MEMORY, 83, 1) \
    X(MULTI_GPU_BOARD, 84, 0) \
    X(HOST_NATIVE_ATOMIC_SUPPORTED, 86, 0) \
    X(PAGEABLE_MEMORY_ACCESS, 88, 0) \
    X(CONCURRENT_MANAGED_ACCESS, 89, 1) \
    X(COMPUTE_PREEMPTION_SUPPORTED, 90, 1) \
    X(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 91, 0) \
    X(COOPERATIVE_LAUNCH, 95, 0) \
    X(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97, -1) \
    X(HOST_REGISTER_SUPPORTED, 99, 1) \
    X(MAX_BLOCKS_PER_MULTIPROCESSOR, 106, -1) \
    X(RESERVED_SHARED_MEMORY_PER_BLOCK, 111, -1) \
    X(READ_ONLY_HOST_REGISTER_SUPPORTED, 113, 1) \
    X(MEMORY_POOLS_SUPPORTED, 115, 0)

#define CONSTANTS(X) \
    X(CTX_SCHED_MASK, 7) X(CTX_FLAGS_MASK, 0xff) \
    X(LIMIT_STACK_SIZE, 0) X(LIMIT_PRINTF_FIFO_SIZE, 1) X(LIMIT_MALLOC_HEAP_SIZE, 2) \
    X(FUNC_CACHE_PREFER_EQUAL, 3) \
    X(SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE, 1) X(SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE, 2) \
    X(MEMORYTYPE_HOST, 1) X(MEMORYTYPE_DEVICE, 2) X(MEMORYTYPE_UNIFIED, 4) \
    X(MEM_ATTACH_GLOBAL, 1) X(MEM_ATTACH_HOST, 2) \
    X(POINTER_ATTRIBUTE_CONTEXT, 1) X(POINTER_ATTRIBUTE_MEMORY_TYPE, 2) \
    X(POINTER_ATTRIBUTE_DEVICE_POINTER, 3) X(POINTER_ATTRIBUTE_HOST_POINTER, 4) \
    X(POINTER_ATTRIBUTE_BUFFER_ID, 7) X(POINTER_ATTRIBUTE_IS_MANAGED, 8) \
    X(POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9) X(POINTER_ATTRIBUTE_RANGE_START_ADDR, 11) \
    X(POINTER_ATTRIBUTE_RANGE_SIZE, 12) \
    X(STREAM_NON_BLOCKING, 1) \
    X(EVENT_BLOCKING_SYNC, 1) X(EVENT_DISABLE_TIMING, 2) X(EVENT_INTERPROCESS, 4) \
    X(JIT_INFO_LOG_BUFFER, 3) X(JIT_INFO_LOG_BUFFER_SIZE_BYTES, 4) \
    X(JIT_ERROR_LOG_BUFFER, 5) X(JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6) \
    X(JIT_OPTIMIZATION_LEVEL, 7) X(JIT_FAST_COMPILE, 16) \
    X(FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) X(FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1) \
    X(FUNC_ATTRIBUTE_CONST_SIZE_BYTES, 2) X(FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, 3) \
    X(FUNC_ATTRIBUTE_NUM_REGS, 4) X(FUNC_ATTRIBUTE_PTX_VERSION, 5) X(FUNC_ATTRIBUTE_BINARY_VERSION, 6) \
    X(FUNC_ATTRIBUTE_CACHE_MODE_CA, 7) X(FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8) \
    X(FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 9) \
    X(LAUNCH_PARAM_END_AS_INT, 0) X(LAUNCH_PARAM_BUFFER_POINTER_AS_INT, 1) \
    X(LAUNCH_PARAM_BUFFER_SIZE_AS_INT, 2) \
    X(MEMHOSTALLOC_PORTABLE, 1) X(MEMHOSTALLOC_DEVICEMAP, 2) X(MEMHOSTALLOC_WRITECOMBINED, 4) \
    X(MEMHOSTREGISTER_PORTABLE, 1) X(MEMHOSTREGISTER_DEVICEMAP, 2) X(MEMHOSTREGISTER_READ_ONLY, 8) \
    X(EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, 1) X(EXTERNAL_MEMORY_HANDLE_TYPE_NVSCIBUF, 8)
// clang-format on

#define DECLARE_ERROR(name, number, text) ERROR_##name = (number),
#define DECLARE_ATTRIBUTE(name, number, value) ATTRIBUTE_##name = (number),
#define DECLARE_CONSTANT(name, number) name = (number),
typedef enum { SUCCESS = 0, ERRORS(DECLARE_ERROR) } cu_result;
enum { DEVICE_ATTRIBUTES(DECLARE_ATTRIBUTE) };
enum { CONSTANTS(DECLARE_CONSTANT) };

typedef unsigned long long cu_address;
typedef void *cu_handle;

typedef struct {
    size_t x, y;
    int memory_type;
    const void *host;
    cu_address device;
    cu_handle array;
    size_t pitch;
} cu_side_2d;

typedef struct {
    cu_side_2d from, to;
    size_t width, height;
} cu_copy_2d;

typedef struct {
    size_t x, y, z, level;
    int memory_type;
    const void *host;
    cu_address device;
    cu_handle array;
    cu_handle context; // reserved, except in a peer copy
    size_t pitch, height;
} cu_side_3d;

typedef struct {
    cu_side_3d from, to;
    size_t width, height, depth;
} cu_copy_3d;

typedef struct {
    int type;
    union {
        int fd;
        const void *win32[2];
    } handle;
    unsigned long long size;
    unsigned flags, reserved[16];
} cu_external_memory_desc;

typedef struct {
    unsigned long long offset, size;
    unsigned flags, reserved[16];
} cu_external_buffer_desc;

#endif
