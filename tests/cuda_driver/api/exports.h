// All that the test driver exports. Where a function has a newer ABI, the old name is left out.
#ifndef TEST_CUDA_EXPORTS_H
#define TEST_CUDA_EXPORTS_H

#include "api/types.h"

// The exit status of a process that has a bug in its use of the driver.
enum { TEST_CUDA_BUG_STATUS = 70 };

#pragma GCC visibility push(default)

// The number of calls so far to one function, or to any for "*".
unsigned long long heddle_test_cuda_calls(const char *function);

cu_result cuInit(unsigned flags);
cu_result cuDriverGetVersion(int *version);
cu_result cuGetErrorName(int error, const char **error_name);
cu_result cuGetErrorString(int error, const char **text);

cu_result cuDeviceGetCount(int *count);
cu_result cuDeviceGet(int *device, int ordinal);
cu_result cuDeviceGetName(char *name, int capacity, int device);
cu_result cuDeviceGetUuid_v2(void *uuid, int device);
cu_result cuDeviceGetLuid(char *luid, unsigned *node_mask, int device);
cu_result cuDeviceTotalMem_v2(size_t *bytes, int device);
cu_result cuDeviceGetAttribute(int *value, int attribute, int device);
cu_result cuDeviceCanAccessPeer(int *can, int device, int peer);

cu_result cuDevicePrimaryCtxRetain(cu_handle *context, int device);
cu_result cuDevicePrimaryCtxRelease_v2(int device);
cu_result cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags);
cu_result cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active);
cu_result cuCtxPushCurrent_v2(cu_handle context);
cu_result cuCtxPopCurrent_v2(cu_handle *context);
cu_result cuCtxGetCurrent(cu_handle *context);
cu_result cuCtxSetCurrent(cu_handle context);
cu_result cuCtxGetDevice(int *device);
cu_result cuCtxGetFlags(unsigned *flags);
cu_result cuCtxSynchronize(void);
cu_result cuCtxGetCacheConfig(int *preference);
cu_result cuCtxSetCacheConfig(int preference);
cu_result cuCtxGetSharedMemConfig(int *bank_size);
cu_result cuCtxSetSharedMemConfig(int bank_size);
cu_result cuCtxGetLimit(size_t *value, int limit);
cu_result cuCtxSetLimit(int limit, size_t value);
cu_result cuCtxEnablePeerAccess(cu_handle peer, unsigned flags);
cu_result cuCtxDisablePeerAccess(cu_handle peer);

cu_result cuMemGetInfo_v2(size_t *available, size_t *total);
cu_result cuMemAlloc_v2(cu_address *address, size_t size);
cu_result cuMemAllocPitch_v2(cu_address *address, size_t *pitch, size_t width, size_t height,
                             unsigned element);
cu_result cuMemAllocManaged(cu_address *address, size_t size, unsigned flags);
cu_result cuMemFree_v2(cu_address address);
cu_result cuMemHostAlloc(void **pointer, size_t size, unsigned flags);
cu_result cuMemAllocHost_v2(void **pointer, size_t size);
cu_result cuMemFreeHost(void *pointer);
cu_result cuMemHostRegister_v2(void *pointer, size_t size, unsigned flags);
cu_result cuMemHostUnregister(void *pointer);
cu_result cuMemHostGetDevicePointer_v2(cu_address *address, void *pointer, unsigned flags);
cu_result cuMemGetAddressRange_v2(cu_address *base, size_t *size, cu_address address);
cu_result cuPointerGetAttribute(void *value, int attribute, cu_address address);
cu_result cuPointerGetAttributes(unsigned count, const int *attributes, void **values, cu_address address);
cu_result cuImportExternalMemory(cu_handle *memory, const cu_external_memory_desc *desc);
cu_result cuExternalMemoryGetMappedBuffer(cu_address *address, cu_handle memory,
                                          const cu_external_buffer_desc *desc);
cu_result cuDestroyExternalMemory(cu_handle memory);

cu_result cuMemcpyAsync(cu_address to, cu_address from, size_t size, cu_handle stream);
cu_result cuMemcpyHtoD_v2(cu_address to, const void *from, size_t size);
cu_result cuMemcpyDtoH_v2(void *to, cu_address from, size_t size);
cu_result cuMemcpyDtoD_v2(cu_address to, cu_address from, size_t size);
cu_result cuMemcpyHtoDAsync_v2(cu_address to, const void *from, size_t size, cu_handle stream);
cu_result cuMemcpyDtoHAsync_v2(void *to, cu_address from, size_t size, cu_handle stream);
cu_result cuMemcpyDtoDAsync_v2(cu_address to, cu_address from, size_t size, cu_handle stream);
cu_result cuMemcpy2DAsync_v2(const cu_copy_2d *copy, cu_handle stream);
cu_result cuMemcpy3DAsync_v2(const cu_copy_3d *copy, cu_handle stream);
cu_result cuMemcpyPeerAsync(cu_address to, cu_handle to_context, cu_address from, cu_handle from_context,
                            size_t size, cu_handle stream);
cu_result cuMemcpy3DPeerAsync(const cu_copy_3d *copy, cu_handle stream);
cu_result cuMemsetD8_v2(cu_address to, uint8_t value, size_t count);
cu_result cuMemsetD16_v2(cu_address to, uint16_t value, size_t count);
cu_result cuMemsetD32_v2(cu_address to, uint32_t value, size_t count);
cu_result cuMemsetD8Async(cu_address to, uint8_t value, size_t count, cu_handle stream);
cu_result cuMemsetD16Async(cu_address to, uint16_t value, size_t count, cu_handle stream);
cu_result cuMemsetD32Async(cu_address to, uint32_t value, size_t count, cu_handle stream);
cu_result cuMemsetD2D8Async(cu_address to, size_t pitch, uint8_t value, size_t count, size_t rows,
                            cu_handle stream);
cu_result cuMemsetD2D16Async(cu_address to, size_t pitch, uint16_t value, size_t count, size_t rows,
                             cu_handle stream);
cu_result cuMemsetD2D32Async(cu_address to, size_t pitch, uint32_t value, size_t count, size_t rows,
                             cu_handle stream);

cu_result cuStreamCreate(cu_handle *stream, unsigned flags);
cu_result cuStreamDestroy_v2(cu_handle stream);
cu_result cuStreamSynchronize(cu_handle stream);
cu_result cuStreamQuery(cu_handle stream);
cu_result cuStreamWaitEvent(cu_handle stream, cu_handle event, unsigned flags);
cu_result cuStreamGetCtx(cu_handle stream, cu_handle *context);
cu_result cuStreamGetFlags(cu_handle stream, unsigned *flags);
cu_result cuEventCreate(cu_handle *event, unsigned flags);
cu_result cuEventDestroy_v2(cu_handle event);
cu_result cuEventRecord(cu_handle event, cu_handle stream);
cu_result cuEventQuery(cu_handle event);
cu_result cuEventSynchronize(cu_handle event);
cu_result cuEventElapsedTime(float *milliseconds, cu_handle start, cu_handle end);

cu_result cuModuleLoadData(cu_handle *module, const void *image);
cu_result cuModuleLoadDataEx(cu_handle *module, const void *image, unsigned count, const int *options,
                             void **values);
cu_result cuModuleUnload(cu_handle module);
cu_result cuModuleGetFunction(cu_handle *function, cu_handle module, const char *name);
cu_result cuModuleGetGlobal_v2(cu_address *address, size_t *size, cu_handle module, const char *name);
cu_result cuFuncGetAttribute(int *value, int attribute, cu_handle function);
cu_result cuFuncSetAttribute(cu_handle function, int attribute, int value);
cu_result cuFuncSetCacheConfig(cu_handle function, int preference);
cu_result cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, cu_handle function, int threads,
                                                      size_t shared);
cu_result cuOccupancyMaxPotentialBlockSize(int *blocks, int *threads, cu_handle function,
                                           size_t (*shared_for)(int threads), size_t shared,
                                           int thread_limit);
cu_result cuLaunchKernel(cu_handle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                         cu_handle stream, void **parameters, void **extra);

#pragma GCC visibility pop

#endif
