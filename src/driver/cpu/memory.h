/* The cpu device's buffers, as driver.h describes them. */
#ifndef HD_DRIVER_CPU_MEMORY_H
#define HD_DRIVER_CPU_MEMORY_H

#include "driver/driver.h"

hd_status hd_cpu_allocate(void *device, hd_memory_kind kind, uint64_t size, hd_memory *memory);
hd_status hd_cpu_adopt(void *device, hd_memory_kind kind, const void *pointer, int64_t offset, uint64_t size,
                       hd_memory *memory);
void hd_cpu_free_memory(void *device, const hd_memory *memory);
hd_status hd_cpu_free_bytes(void *device, uint64_t *bytes);

#endif
