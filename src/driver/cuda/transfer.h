/* Chooses how a copy or a fill is done: by the copy engines, by a memset, or by the mover kernel. */
#ifndef HD_DRIVER_CUDA_TRANSFER_H
#define HD_DRIVER_CUDA_TRANSFER_H

#include "driver/cuda/context.h"

bool hd_cuda_can_copy(void *device, const hd_transfer *transfer);

/* Both need the context bound. After a failure, a part may be queued. */
hd_status hd_cuda_copy(hd_cuda_device *device, cu_stream stream, const hd_transfer *transfer);
hd_status hd_cuda_fill(hd_cuda_device *device, cu_stream stream, const hd_transfer *transfer);

#endif
