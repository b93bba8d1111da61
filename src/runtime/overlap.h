/* Whether two views, or the two sides of a copy, share a byte, exactly. */
#ifndef HD_RUNTIME_OVERLAP_H
#define HD_RUNTIME_OVERLAP_H

#include "driver/driver.h"

/* The transfer is not empty, and neither side's extent overflows. Fails only for lack of memory. */
hd_status hd_find_overlap(const hd_transfer *transfer, bool *overlaps);

/* Whether it would copy each byte onto itself. */
bool hd_is_identity(const hd_transfer *transfer);

#endif
