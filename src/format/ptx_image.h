/* PTX for the cuda device, and how it is launched. */
#ifndef HD_FORMAT_PTX_IMAGE_H
#define HD_FORMAT_PTX_IMAGE_H

#include "format/image.h"

/* Bundles keep such code. docs/bundle-format.md says which changes to this file need a new number. */
enum { HD_PTX_ABI = 1 };

/* A target that the compiler writes PTX for. Later cards run it too. */
typedef struct hd_ptx_target {
    uint32_t sm;             /* 86 for sm_86 */
    uint32_t ptx_version;    /* 71 for PTX 7.1: the oldest that has the target and all that we emit */
    uint32_t driver_version; /* the oldest that reads that PTX, as cuDriverGetVersion gives it */
} hd_ptx_target;

/* The best target for a card and its driver, or NULL if either is too old. */
const hd_ptx_target *hd_ptx_target_for(uint32_t sm, uint32_t driver_version);

/* The kernel's first parameter. The second is the argument block, unless that is empty.
 *
 * A block is a group. A range with more groups than a grid can hold runs as several grids. For a kernel that
 * uses no groups, and unless the facts name a group, any block will do: threads past the range do nothing. */
typedef struct hd_ptx_launch {
    hd_dim range;
    hd_dim groups;      /* in the whole range */
    hd_dim first_group; /* of this grid */
    uint64_t dynamic_shared_bytes;
    uint64_t fault;  /* the device address of an hd_fault_record */
    uint64_t serial; /* what a fault leaves in the record's `launch` */
} hd_ptx_launch;

enum {
    HD_PTX_MAX_ARGUMENT_BYTES = 4096 - sizeof(hd_ptx_launch),
    HD_PTX_MAX_STATIC_SHARED_BYTES = 48 << 10,
    /* What group reductions and broadcasts add to a kernel's shared variables, at most. */
    HD_PTX_COLLECTIVE_SHARED_BYTES = 272,
};

typedef struct hd_ptx_image {
    const char *text;
    const char *entry;
    /* Shared variables too large to be static lie in dynamic shared memory, before what the launch asks for.
     * A launch adds these bytes to its own. */
    uint32_t moved_shared_bytes;
} hd_ptx_image;

void hd_code_ptx_image(hd_codec *codec, hd_ptx_image *image);

#endif
