/* Shares a job's tiles among threads, with no lock and no counter that all of them touch.
 *
 * Each thread has a lane, which starts with an equal, contiguous share. It takes chunks from the front of
 * its own lane. When that is empty it moves the back half of another lane into it. So a streaming kernel
 * reads long stretches of memory, the same ones on the same thread at each launch, and uneven tiles balance
 * all the same. */
#ifndef HD_DRIVER_HOST_TILES_H
#define HD_DRIVER_HOST_TILES_H

#include "base/thread.h"

#include <stdalign.h>

typedef struct hd_lane {
    alignas(HD_CACHE_LINE) _Atomic uint64_t span; /* the first unit below, the end above; 32 bits each */
} hd_lane;

/* It starts with `lanes` and `lane_count` set and all else zero. */
typedef struct hd_tiles {
    hd_lane *lanes;
    uint32_t lane_count;
    uint32_t unit_shift; /* a unit is one tile, unless there are too many to count in 32 bits */
    uint32_t first_chunk, largest_chunk;
    int64_t count;
    _Atomic uint32_t units;
    alignas(HD_CACHE_LINE) _Atomic uint64_t moves; /* those under way below, those finished above */
} hd_tiles;

/* One thread's progress through a job. It starts with `lane` set and all else zero. */
typedef struct hd_tile_cursor {
    uint32_t lane;
    uint32_t chunk;
    uint64_t taken_at;
} hd_tile_cursor;

/* Spreads `count` tiles over the first `width` lanes. No thread may be taking any. `first_chunk`
 * is how many are known to be quick. */
void hd_tiles_deal(hd_tiles *tiles, int64_t count, uint32_t width, int64_t first_chunk);

/* Takes the next chunk, and returns its length. Zero means that every tile has been taken. */
int64_t hd_tiles_take(hd_tiles *tiles, hd_tile_cursor *cursor, int64_t *first);

/* Roughly, the share of the tiles that has been taken. Any thread may ask at any time. */
double hd_tiles_progress(const hd_tiles *tiles);

#endif
