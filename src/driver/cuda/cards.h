/* Describes the cards, without making a context on any. */
#ifndef HD_DRIVER_CUDA_CARDS_H
#define HD_DRIVER_CUDA_CARDS_H

#include "driver/driver.h"

hd_status hd_cuda_list(hd_arena *arena, hd_device_info **devices, uint32_t *count);

#endif
