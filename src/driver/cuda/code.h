/* A variant of a kernel, as the driver has compiled it for the card. */
#ifndef HD_DRIVER_CUDA_CODE_H
#define HD_DRIVER_CUDA_CODE_H

#include "driver/cuda/faults.h"

typedef struct hd_cuda_code {
    cu_module module;
    cu_function function;
    hd_cuda_fault_source source;
    bool takes_any_block; /* else the block is the launch's group */
    uint32_t max_threads;
    uint32_t usual_threads; /* of a block that Heddle chooses */
    uint32_t registers, static_shared_bytes, moved_shared_bytes;
    atomic_bool has_large_shared; /* it has opted in to more than 48 KiB */
} hd_cuda_code;

hd_status hd_cuda_load(void *device, const hd_signature *signature, const hd_facts *facts,
                       const hd_image *image, void **code);
void hd_cuda_unload(void *device, void *code);

/* These need the context bound. */

/* The error holds the driver's log. `module` may be set even after a failure. */
hd_status hd_cuda_load_function(hd_cuda_device *device, const char *ptx, const char *entry, cu_module *module,
                                cu_function *function);
hd_status hd_cuda_function_attribute(hd_cuda_device *device, const hd_cuda_code *code, cu_enum attribute,
                                     uint32_t *value);

#endif
