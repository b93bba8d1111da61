/* Many small allocations that are freed together. */
#ifndef HD_BASE_ARENA_H
#define HD_BASE_ARENA_H

#include <stddef.h>

/* Zero is an empty arena. */
typedef struct hd_arena {
    struct hd_arena_chunk *chunks;
    size_t used, capacity; /* of the newest chunk */
} hd_arena;

/* Zeroed room for `count` items, aligned for any type. NULL only when memory runs out. */
void *hd_arena_alloc(hd_arena *arena, size_t count, size_t size);
void hd_arena_free(hd_arena *arena);

#endif
