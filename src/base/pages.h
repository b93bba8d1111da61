/* Memory straight from the system. It reads as zeros, and costs nothing until it is touched.
 * Each function returns 0 or an errno value, and leaves the pages empty when it fails. */
#ifndef HD_BASE_PAGES_H
#define HD_BASE_PAGES_H

#include "base/bytes.h"

enum { HD_PAGE_BYTES = 4096, HD_HUGE_PAGE_BYTES = 2 << 20 };

/* Zero is empty. */
typedef struct hd_pages {
    uint8_t *data;
    size_t size;
    size_t margin; /* the bytes reserved on each side */
} hd_pages;

/* For stacks and other room that is mostly unused: small pages, between guards that fault when touched. */
int hd_pages_map_guarded(hd_pages *pages, size_t size);
/* For large arrays: aligned to a huge page, and backed by huge pages where the system offers them. */
int hd_pages_map_huge(hd_pages *pages, size_t size);

/* Maps `text` executable and never writable, from a nameless file that profilers show as `label`. From the
 * next page boundary on follows a copy of `table`, writable until hd_pages_seal. */
int hd_pages_map_code(hd_pages *pages, const char *label, hd_span text, hd_span table);
/* Makes the pages read-only from `offset`, a page boundary, to their end. */
int hd_pages_seal(const hd_pages *pages, size_t offset);

void hd_pages_unmap(hd_pages *pages);

static inline size_t hd_round_up(size_t size, size_t power_of_two) {
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

#endif
