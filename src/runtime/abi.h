/* Structs that a program built against another version of the header passes with their size. */
#ifndef HD_RUNTIME_ABI_H
#define HD_RUNTIME_ABI_H

#include "base/desc.h"

/* Zeroes the caller's info struct, or fails if it is NULL. */
hd_status hd_clear_info(void *wanted, size_t wanted_size);
/* Fills as much of the caller's as both versions know. */
void hd_write_info(void *wanted, size_t wanted_size, const void *own, size_t own_size);

#endif
