/* Reads KIND[:INDEX][,key=value...]. */
#ifndef HD_RUNTIME_SELECTOR_H
#define HD_RUNTIME_SELECTOR_H

#include "driver/driver.h"

enum { HD_MAX_OPTIONS = 32 };

typedef struct hd_selector {
    const char *kind;
    bool has_index;
    uint32_t index;
    hd_switch facts;         /* every kind takes this option */
    const char *uuid, *luid; /* these choose among the devices of any kind; NULL if not given */
    size_t option_count;
    hd_option options[HD_MAX_OPTIONS]; /* the others */
} hd_selector;

/* The strings go into the arena. */
hd_status hd_parse_selector(const char *text, hd_arena *arena, hd_selector *selector);

bool hd_selector_has_option(const hd_selector *selector, const char *key);

/* Whether the device has the index, the UUID and the LUID that the selector gives. */
bool hd_selector_admits(const hd_selector *selector, const hd_device_info *info);

#endif
