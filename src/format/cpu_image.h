/* Machine code for the cpu device, and how it is called. */
#ifndef HD_FORMAT_CPU_IMAGE_H
#define HD_FORMAT_CPU_IMAGE_H

#include "format/image.h"
#include "format/machine_code.h"

/* Bundles keep such code. docs/bundle-format.md says which changes to this file need a new number. */
enum { HD_CPU_ABI = 1 };

enum {
    HD_CPU_SCRATCH_ALIGNMENT = 4096,
    HD_CPU_STACK_BYTES = 8 << 20, /* what the entry point may count on, with the C library calls it makes */
};

typedef struct hd_cpu_image {
    hd_machine_code code; /* its entry is an hd_cpu_entry */
    /* Work is handed out in tiles. For a kernel that uses groups this is zero, and a tile is a group.
     * Otherwise a tile is this many threads along x, and the last one of a row may be short. */
    uint32_t tile_width;
    uint64_t scratch_bytes; /* for each worker; the launch's dynamic shared bytes come on top */
    /* An estimate of the instructions that one thread runs, or zero if a loop or a call hides it. */
    uint32_t thread_cost;
} hd_cpu_image;

/* The same for all workers of a launch. */
typedef struct hd_cpu_launch {
    hd_dim range;
    hd_dim group; /* ignored by a kernel that uses no groups */
    hd_dim tiles; /* how many along each axis */
    uint64_t dynamic_shared_bytes;
    hd_fault_record *fault;
    int (*print)(const struct hd_cpu_launch *launch, const char *format, ...);
} hd_cpu_launch;

/* Runs `count` tiles, at least one, from tile `first` on, with x running fastest. `scratch` belongs to the
 * calling worker and needs no initial value. */
typedef void hd_cpu_entry(const void *arguments, const hd_cpu_launch *launch, void *scratch, int64_t first,
                          int64_t count);

void hd_code_cpu_image(hd_codec *codec, hd_cpu_image *image);

#endif
