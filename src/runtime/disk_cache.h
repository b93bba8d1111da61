/* Checksummed files in one folder, which any number of processes use at once without a lock.
 *
 * Nothing that goes wrong there is an error for a compile: it is logged, and the work is done again. */
#ifndef HD_RUNTIME_DISK_CACHE_H
#define HD_RUNTIME_DISK_CACHE_H

#include "base/digest.h"
#include "runtime/log.h"

typedef struct hd_disk_cache {
    const char *folder; /* absolute; NULL if the cache is off */
    uint64_t limit;
    const hd_logger *logger;
} hd_disk_cache;

typedef struct hd_cache_key {
    hd_digest digest;
    const char *arch; /* of a variant; NULL for a program */
} hd_cache_key;

/* If there is a sound entry, reads it into `file` and points `contents` into that. The caller frees `file`
 * either way. */
bool hd_disk_cache_get(const hd_disk_cache *cache, hd_cache_key key, hd_bytes *file, hd_span *contents);
/* Removes the entries that were used longest ago, if this one takes the cache past its limit. */
void hd_disk_cache_put(const hd_disk_cache *cache, hd_cache_key key, hd_span contents);

/* Sets the fields that describe the disk. */
hd_status hd_disk_cache_measure(const hd_disk_cache *cache, hd_cache_info *info);
/* Removes the variants for one architecture, or for NULL all entries. Other files are left alone. */
hd_status hd_disk_cache_clear(const hd_disk_cache *cache, const char *arch);

#endif
