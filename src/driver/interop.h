/* What a driver fills in for <heddle/cuda.h> or <heddle/opencl.h>. The rules of driver.h hold. */
#ifndef HD_DRIVER_INTEROP_H
#define HD_DRIVER_INTEROP_H

#include "driver/driver.h"

#include <heddle/cuda.h>
#include <heddle/opencl.h>

typedef struct hd_native_stream {
    enum { HD_STREAM_NON_BLOCKING, HD_STREAM_BLOCKING, HD_STREAM_BORROWED, HD_STREAM_OWNED } origin;
    struct CUstream_st *handle; /* for the last two */
} hd_native_stream;

typedef struct hd_cuda_interop {
    struct CUctx_st *(*context_handle)(void *device);
    struct CUstream_st *(*stream_handle)(void *queue);
    hd_status (*open_queue)(void *device, const hd_native_stream *native, void **queue);
    /* Maps the whole memory object. */
    hd_status (*map_external)(void *device, const hd_cuda_external_desc *desc, hd_memory *memory);
    hd_status (*get_cache_preference)(void *device, uint32_t *preference);
    hd_status (*set_cache_preference)(void *device, uint32_t preference);
    hd_status (*get_bank_bytes)(void *device, uint32_t *bytes);
    hd_status (*set_bank_bytes)(void *device, uint32_t bytes);
} hd_cuda_interop;

typedef struct hd_opencl_interop {
    struct _cl_device_id *(*device_handle)(void *device);
    struct _cl_context *(*context_handle)(void *device);
    struct _cl_command_queue *(*queue_handle)(void *queue);
    /* The memory starts `device_address` bytes into it. */
    hd_status (*buffer_handle)(const hd_memory *memory, struct _cl_mem **buffer);
    hd_status (*adopt_queue)(void *device, struct _cl_command_queue *handle, void **queue);
} hd_opencl_interop;

#endif
