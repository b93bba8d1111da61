/* Checks of a launch's range, group and shared memory. */
#ifndef HD_RUNTIME_GRID_H
#define HD_RUNTIME_GRID_H

#include "format/facts.h"

#include <heddle/heddle.h>

static inline hd_dim hd_declared_group(const hd_signature *signature) {
    return (hd_dim){signature->declared_group[0], signature->declared_group[1], signature->declared_group[2]};
}

/* Checks a group size, and replaces zeros with the declared one, if there is one. */
hd_status hd_resolve_group(const hd_signature *signature, const hd_device_info *limits, hd_dim *group);
/* Checks the whole grid, and resolves its group. */
hd_status hd_resolve_grid(const hd_signature *signature, const hd_device_info *limits, hd_grid *grid);
hd_status hd_check_shared_bytes(const hd_signature *signature, const hd_device_info *limits,
                                uint64_t dynamic_bytes);

/* Notes a resolved group, if the kernel's code can depend on it. On a GPU it must divide the range. */
void hd_note_group(const hd_signature *signature, bool is_gpu, hd_dim group, hd_facts *facts);
/* Notes all that a resolved grid, which is not empty, tells a kernel on this device. */
void hd_note_grid(const hd_signature *signature, const hd_device_info *device, const hd_grid *grid,
                  hd_facts *facts);

#endif
