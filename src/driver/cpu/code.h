/* A variant of a kernel, mapped and ready to call. */
#ifndef HD_DRIVER_CPU_CODE_H
#define HD_DRIVER_CPU_CODE_H

#include "driver/driver.h"
#include "driver/host/code.h"
#include "format/cpu_image.h"

typedef struct hd_cpu_code {
    hd_cpu_entry *entry;
    uint32_t tile_width, thread_cost; /* these three as in hd_cpu_image */
    uint64_t scratch_bytes;
    const hd_signature *signature;
    const hd_image *image;
    hd_host_code mapped;
} hd_cpu_code;

hd_status hd_cpu_load(void *device, const hd_signature *signature, const hd_facts *facts,
                      const hd_image *image, void **code);
void hd_cpu_unload(void *device, void *code);

#endif
