/* The library's kernels, ready for a call's device. */
#ifndef HD_ALGORITHMS_PROGRAMS_H
#define HD_ALGORITHMS_PROGRAMS_H

#include "algorithms/call.h"
#include "algorithms/embedded.h"
#include "base/bytes.h"

/* Borrowed from the device. */
typedef struct hd_loaded {
    hd_kernel *kernel;
    int32_t threads; /* of its groups, if it has any */
} hd_loaded;

/* From the program FAMILY_uBITS or FAMILY_fBITS for the type, or from FAMILY for HD_TYPE_NONE. */
hd_status hd_load_built_in(const hd_call *call, const char *family, hd_type type, const char *name,
                           hd_loaded *loaded);

/* Compiles `front`, the kernels' headers and `body`, which is from `file_name`. Frees `front`. */
hd_status hd_load_source(const hd_call *call, hd_bytes *front, const char *file_name, const char *body,
                         const char *const *include_dirs, const char *name, hd_kernel **kernel);

/* Whether its threads are best left to work alone. A simulator with warps of one lane checks such kernels. */
static inline bool hd_is_serial(const hd_call *call) {
    return call->is_cpu || call->info.warp_size == 1;
}

/* The elements that one warp reduces, scans or selects from. */
int64_t hd_warp_tile(const hd_call *call);

static inline hd_grid hd_groups_of(hd_loaded loaded, int64_t count) {
    return HD_GROUPS(HD_DIM(count), HD_DIM(loaded.threads));
}

#endif
