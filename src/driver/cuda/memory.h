/* Buffers on a card, page-locked and managed ones, and the memory of other APIs. */
#ifndef HD_DRIVER_CUDA_MEMORY_H
#define HD_DRIVER_CUDA_MEMORY_H

#include "driver/interop.h"

hd_status hd_cuda_allocate(void *device, hd_memory_kind kind, uint64_t size, hd_memory *memory);
hd_status hd_cuda_adopt(void *device, hd_memory_kind kind, const void *pointer, int64_t offset, uint64_t size,
                        hd_memory *memory);
hd_status hd_cuda_map_external(void *device, const hd_cuda_external_desc *desc, hd_memory *memory);
void hd_cuda_free_memory(void *device, const hd_memory *memory);

hd_status hd_cuda_classify(void *device, const void *pointer, hd_memory_kind *kind);
hd_status hd_cuda_free_bytes(void *device, uint64_t *bytes);

#endif
