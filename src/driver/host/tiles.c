#include "driver/host/tiles.h"

#include "base/machine.h"

enum {
    /* A chunk should last some microseconds: long enough to hide the cost of taking it, and short enough
     * that the other threads need not wait for it at the end. */
    CHUNK_TICKS = 24000,
    /* Cheap tiles may be followed by costly ones, so no chunk is a large part of a share. */
    CHUNKS_PER_SHARE = 8,
};

static const uint64_t ONE_FINISHED = (uint64_t)1 << 32;

static uint64_t span_of(uint32_t begin, uint32_t end) {
    return (uint64_t)end << 32 | begin;
}

static uint32_t begin_of(uint64_t span) {
    return (uint32_t)span;
}

static uint32_t length_of(uint64_t span) {
    return (uint32_t)(span >> 32) - begin_of(span);
}

static uint32_t between(int64_t value, uint32_t highest) {
    if (value > highest)
        value = highest;
    return value < 1 ? 1 : (uint32_t)value;
}

void hd_tiles_deal(hd_tiles *tiles, int64_t count, uint32_t width, int64_t first_chunk) {
    uint32_t shift = 0;
    while (count >> shift > INT32_MAX)
        shift++;
    const uint64_t units = (uint64_t)((count - 1) >> shift) + 1;
    tiles->count = count;
    atomic_store_explicit(&tiles->units, (uint32_t)units, memory_order_relaxed);
    tiles->unit_shift = shift;
    tiles->largest_chunk = between((int64_t)(units / width / CHUNKS_PER_SHARE), INT32_MAX);
    tiles->first_chunk = between(first_chunk >> shift, tiles->largest_chunk);
    for (uint32_t i = 0; i < width; i++)
        atomic_store_explicit(&tiles->lanes[i].span,
                              span_of((uint32_t)(units * i / width), (uint32_t)(units * (i + 1) / width)),
                              memory_order_relaxed);
}

/* Each of the next three gives the span of a chunk of at most `wanted` units, or zero. */

static uint64_t take_front(hd_lane *own, uint32_t wanted) {
    for (uint64_t span = atomic_load(&own->span); length_of(span) > 0;) {
        const uint32_t length = between(wanted, length_of(span));
        if (atomic_compare_exchange_weak(&own->span, &span, span + length))
            return span_of(begin_of(span), begin_of(span) + length);
    }
    return 0;
}

/* Takes the back half of `victim`, rounded up, and leaves all but a chunk of it in the empty lane `own`. */
static uint64_t take_half(hd_tiles *tiles, hd_lane *victim, hd_lane *own, uint32_t wanted) {
    uint64_t span = atomic_load(&victim->span), chunk = 0;
    if (length_of(span) == 0)
        return 0;
    atomic_fetch_add(&tiles->moves, 1);
    while (chunk == 0 && length_of(span) > 0) {
        const uint32_t begin = begin_of(span), middle = begin + length_of(span) / 2,
                       end = begin + length_of(span);
        if (atomic_compare_exchange_weak(&victim->span, &span, span_of(begin, middle))) {
            const uint32_t rest = middle + between(wanted, (end - middle) / 2);
            atomic_store(&own->span, span_of(rest, end));
            chunk = span_of(middle, rest);
        }
    }
    atomic_fetch_add(&tiles->moves, ONE_FINISHED - 1);
    return chunk;
}

/* Tiles on the move are in no lane, so empty lanes prove the end only if no move overlapped the search. */
static uint64_t steal(hd_tiles *tiles, uint32_t lane, uint32_t wanted) {
    for (;;) {
        const uint64_t moves = atomic_load(&tiles->moves);
        for (uint32_t i = 1, victim = lane; i < tiles->lane_count; i++) {
            victim = victim + 1 < tiles->lane_count ? victim + 1 : 0;
            const uint64_t chunk = take_half(tiles, &tiles->lanes[victim], &tiles->lanes[lane], wanted);
            if (chunk != 0)
                return chunk;
        }
        if (atomic_load(&tiles->moves) != moves)
            continue;
        if (moves % ONE_FINISHED == 0)
            return 0;
        hd_thread_yield();
    }
}

/* Sizes the next chunk by how long the last one took. */
static uint32_t next_chunk(const hd_tiles *tiles, hd_tile_cursor *cursor) {
    if (tiles->largest_chunk == 1)
        return 1;
    const uint64_t now = hd_ticks(), spent = now - cursor->taken_at;
    cursor->taken_at = now;
    if (cursor->chunk == 0)
        return tiles->first_chunk;
    const uint64_t growth_limit = CHUNK_TICKS / 4;
    const uint64_t fitting =
        (uint64_t)cursor->chunk * CHUNK_TICKS / (spent > growth_limit ? spent : growth_limit);
    return between((int64_t)fitting, tiles->largest_chunk);
}

int64_t hd_tiles_take(hd_tiles *tiles, hd_tile_cursor *cursor, int64_t *first) {
    const uint32_t wanted = next_chunk(tiles, cursor);
    uint64_t chunk = take_front(&tiles->lanes[cursor->lane], wanted);
    if (chunk == 0)
        chunk = steal(tiles, cursor->lane, wanted);
    cursor->chunk = length_of(chunk);
    *first = (int64_t)begin_of(chunk) << tiles->unit_shift;
    const uint64_t length = (uint64_t)cursor->chunk << tiles->unit_shift,
                   left = (uint64_t)(tiles->count - *first);
    return (int64_t)(length < left ? length : left);
}

double hd_tiles_progress(const hd_tiles *tiles) {
    const uint32_t units = atomic_load(&tiles->units);
    uint64_t left = 0;
    for (uint32_t i = 0; i < tiles->lane_count; i++)
        left += length_of(atomic_load(&tiles->lanes[i].span));
    return left < units ? 1 - (double)left / units : 0;
}
