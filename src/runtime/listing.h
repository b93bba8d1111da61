/* The devices that a context offers: those of its enabled kinds, and its extra ones, that its predicate
 * accepts. A device that is left out does not change the others' indices. */
#ifndef HD_RUNTIME_LISTING_H
#define HD_RUNTIME_LISTING_H

#include "runtime/context.h"

typedef struct hd_offer {
    const hd_driver *driver;
    hd_device_info info;      /* as the context lists it */
    const hd_device_info *of; /* as the driver lists it, or the device that an extra one is made of */
    const hd_selector *extra; /* or NULL */
    bool is_left_out;
} hd_offer;

typedef struct hd_offers {
    hd_offer *items;
    uint32_t count;
} hd_offers;

/* Lists one kind, whose driver is loaded only if it is enabled. The arena owns the result. */
hd_status hd_list_kind(const hd_context *context, const hd_driver *driver, hd_arena *arena,
                       hd_offers *offers);

/* Lists the host's processor as if the context had no options. */
hd_status hd_list_fallback(hd_arena *arena, hd_offers *offers);

/* Whether the host's processor is offered only because no usable device is left. */
hd_status hd_needs_fallback(const hd_context *context, hd_arena *arena, bool *is_needed);

/* Opens it in its driver, with a selector's options over an extra device's own. */
hd_status hd_open_offer(const hd_offer *offer, const hd_selector *selector, hd_device_info *info,
                        void **handle);

#endif
