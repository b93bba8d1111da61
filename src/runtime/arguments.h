/* Checks a launch's arguments against the signature, packs them, and notes the facts that they show. */
#ifndef HD_RUNTIME_ARGUMENTS_H
#define HD_RUNTIME_ARGUMENTS_H

#include "runtime/device.h"

/* The caller provides the arrays and zeroes the rest. */
typedef struct hd_packing {
    uint8_t *block;       /* of the signature's argument_bytes */
    hd_binding *bindings; /* these two have room for hd_most_bindings */
    hd_object **buffers;
    uint32_t binding_count;
    hd_facts facts;
} hd_packing;

uint32_t hd_most_bindings(const hd_signature *signature);

hd_status hd_pack_arguments(hd_packing *packing, const hd_device *device, const hd_signature *signature,
                            const hd_arg *args, size_t count);

#endif
