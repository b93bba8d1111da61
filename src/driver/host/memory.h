/* Buffers in the host's memory, as driver.h describes them. */
#ifndef HD_DRIVER_HOST_MEMORY_H
#define HD_DRIVER_HOST_MEMORY_H

#include "driver/driver.h"

hd_status hd_host_allocate(void *device, hd_memory_kind kind, uint64_t size, hd_memory *memory);
hd_status hd_host_adopt(void *device, hd_memory_kind kind, const void *pointer, int64_t offset, uint64_t size,
                        hd_memory *memory);
void hd_host_free_memory(void *device, const hd_memory *memory);
hd_status hd_host_free_bytes(void *device, uint64_t *bytes);

#endif
