/* A kernel of the library's own, for the copies and fills whose strides the copy engines cannot follow. */
#ifndef HD_DRIVER_CUDA_MOVER_H
#define HD_DRIVER_CUDA_MOVER_H

#include "driver/copy.h"
#include "driver/cuda/context.h"

extern const char hd_cuda_mover_ptx[];

/* All need the context bound, and the addresses within the card's reach. */

hd_status hd_cuda_move(hd_cuda_device *device, cu_stream stream, const hd_copy_axis *axes, cu_address to,
                       cu_address from);
/* Axis 0 counts the bytes of `element`, and the others do not move along it. */
hd_status hd_cuda_spread(hd_cuda_device *device, cu_stream stream, const hd_copy_axis *axes, cu_address to,
                         const uint8_t *element);
void hd_cuda_unload_mover(hd_cuda_device *device);

#endif
