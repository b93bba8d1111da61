/* One compiled variant of a kernel, for any target, and the record in which it reports a fault. */
#ifndef HD_FORMAT_IMAGE_H
#define HD_FORMAT_IMAGE_H

#include "format/codec.h"

#include <heddle/types.h>

typedef struct hd_image {
    uint32_t fault_site_count;
    const char **fault_sites; /* "scale.c:15: assertion failed: x > 0" */
    hd_span code;             /* in the target's own format; an hd_cpu_image or hd_ptx_image */
} hd_image;

/* The first thread to fail swaps `site` from zero and then writes its position. Others leave it alone. */
typedef struct hd_fault_record {
    uint32_t site; /* 1 + an index into fault_sites, or zero */
    uint32_t reserved;
    hd_dim thread;   /* its global position */
    uint64_t launch; /* written last, on devices that have one record for many launches */
} hd_fault_record;

void hd_code_image(hd_codec *codec, hd_image *image);

#endif
