/* Buffers. An hd_memory's `device_address` is where it starts in its cl_mem.
 *
 * A device that shares the host's memory has a cl_mem over whole pages of it. On another device, page-locked
 * memory is a cl_mem that stays mapped, so only copies can use it, and by its host address. */
#ifndef HD_DRIVER_OPENCL_MEMORY_H
#define HD_DRIVER_OPENCL_MEMORY_H

#include "driver/opencl/context.h"

hd_status hd_opencl_free_bytes(void *device, uint64_t *bytes);
hd_status hd_opencl_allocate(void *device, hd_memory_kind kind, uint64_t size, hd_memory *memory);
hd_status hd_opencl_adopt(void *device, hd_memory_kind kind, const void *pointer, int64_t offset,
                          uint64_t size, hd_memory *memory);
void hd_opencl_free_memory(void *device, const hd_memory *memory);

/* Whether the device's kernels reach the memory, which may be NULL or of another device. */
bool hd_opencl_reaches(const hd_opencl_device *device, const hd_memory *memory);
/* Fails unless the kernels of its own device reach the memory. An empty import has a null cl_mem. */
hd_status hd_opencl_buffer_of(const hd_memory *memory, cl_mem *buffer);

/* Whether hd_opencl_cover takes this much host memory. */
bool hd_opencl_can_cover(const hd_opencl_device *device, uint64_t size);
/* Makes a cl_mem of the pages that hold these bytes, and gives their offset in it. */
hd_status hd_opencl_cover(const hd_opencl_device *device, uint64_t address, uint64_t size, cl_mem *buffer,
                          uint64_t *offset);

#endif
