/* A kernel that is loaded, and the places in it. */
#ifndef HD_DRIVER_SIM_CODE_H
#define HD_DRIVER_SIM_CODE_H

#include "base/thread.h"
#include "driver/host/code.h"
#include "driver/sim/settings.h"
#include "format/sim_image.h"

/* A function, as one chain of calls reaches it. A place is a site in such a context, so a single number holds
 * a whole chain: it is the site's number plus the context's `offset`. In the kernel itself that is zero. */
typedef struct hd_sim_context {
    uint32_t first_place, offset;
    uint32_t caller; /* a place */
    uint32_t function;
    uint32_t sibling; /* the next context of the same caller, or zero */
} hd_sim_context;

typedef struct hd_sim_code {
    const hd_sim_settings *settings;
    const hd_signature *signature;
    hd_sim_image image;
    const hd_sim_exports *exports;
    hd_host_code mapped;
    hd_arena arena;

    hd_mutex lock;
    hd_bytes contexts; /* in the order of their places */
    hd_bytes callees;  /* for each place, the number of the first context that it calls, or zero */
} hd_sim_code;

hd_status hd_sim_load(const hd_sim_settings *settings, const hd_signature *signature, const hd_image *image,
                      hd_sim_code **code);
void hd_sim_unload(hd_sim_code *code);

/* The offset of the context that calling `function` from `place` leads to. False when memory runs out. */
bool hd_sim_enter_context(hd_sim_code *code, uint32_t place, uint32_t function, uint32_t *offset);
/* The site of a place, and the place that called its function, which is HD_SIM_NONE for the kernel. */
const hd_sim_site *hd_sim_site_at(hd_sim_code *code, uint32_t place, uint32_t *caller);

#endif
