#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>

enum { SMALLEST_CHUNK = 1024, LARGEST_SHARED_CHUNK = 1 << 20 };

struct hd_arena_chunk {
    struct hd_arena_chunk *previous;
    alignas(max_align_t) unsigned char bytes[];
};

void *hd_arena_alloc(hd_arena *arena, size_t count, size_t size) {
    if (size != 0 && count > SIZE_MAX / 2 / size)
        return NULL;
    const size_t bytes = (count * size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->chunks || bytes > arena->capacity - arena->used) {
        size_t capacity = arena->capacity < LARGEST_SHARED_CHUNK / 2 ? 2 * arena->capacity + SMALLEST_CHUNK
                                                                     : LARGEST_SHARED_CHUNK;
        if (capacity < bytes)
            capacity = bytes;
        struct hd_arena_chunk *chunk = calloc(1, sizeof *chunk + capacity);
        if (!chunk)
            return NULL;
        chunk->previous = arena->chunks;
        *arena = (hd_arena){.chunks = chunk, .capacity = capacity};
    }
    void *result = arena->chunks->bytes + arena->used;
    arena->used += bytes;
    return result;
}

void hd_arena_free(hd_arena *arena) {
    for (struct hd_arena_chunk *chunk = arena->chunks, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    *arena = (hd_arena){0};
}
