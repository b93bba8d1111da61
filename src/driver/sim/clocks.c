#include "driver/sim/clocks.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A leaf has no `bit`. A fork's keys agree with `key` above its `bit`, by which they go to a side. */
struct hd_sim_clock {
    _Atomic uint32_t holders;
    uint32_t time;
    uint64_t key, bit;
    hd_sim_clock *sides[2];
};

uint32_t hd_sim_clock_time(const hd_sim_clock *clock, uint64_t key) {
    while (clock && clock->bit)
        clock = clock->sides[(key & clock->bit) != 0];
    return clock && clock->key == key ? clock->time : 0;
}

static hd_sim_clock *hold(hd_sim_clock *clock) {
    atomic_fetch_add_explicit(&clock->holders, 1, memory_order_relaxed);
    return clock;
}

void hd_sim_clock_drop(hd_sim_clock **clock) {
    hd_sim_clock *old = *clock;
    *clock = NULL;
    if (!old || atomic_fetch_sub_explicit(&old->holders, 1, memory_order_acq_rel) > 1)
        return;
    hd_sim_clock_drop(&old->sides[0]);
    hd_sim_clock_drop(&old->sides[1]);
    free(old);
}

static bool has_sides(const hd_sim_clock *clock, hd_sim_clock *const sides[2]) {
    return clock->sides[0] == sides[0] && clock->sides[1] == sides[1];
}

/* Takes over the sides. It gives `a` or `b` where one will do, so that equal parts stay shared. */
static hd_sim_clock *make_fork(hd_sim_clock *sides[2], uint64_t bit, hd_sim_clock *a, hd_sim_clock *b) {
    hd_sim_clock *fork = NULL;
    if (has_sides(a, sides) || has_sides(b, sides)) {
        fork = hold(has_sides(a, sides) ? a : b);
    } else if (sides[0] && sides[1] && (fork = malloc(sizeof *fork))) {
        *fork = (hd_sim_clock){.holders = 1, .key = a->key, .bit = bit, .sides = {sides[0], sides[1]}};
        return fork;
    }
    hd_sim_clock_drop(&sides[0]);
    hd_sim_clock_drop(&sides[1]);
    return fork; // NOLINT(clang-analyzer-unix.Malloc): it cannot follow the counts
}

/* Neither is empty. NULL when memory runs out. */
static hd_sim_clock *join(hd_sim_clock *a, hd_sim_clock *b) {
    if (a == b || (!a->bit && !b->bit && a->key == b->key))
        return hold(a->time >= b->time ? a : b);
    if (a->bit < b->bit)
        return join(b, a);
    const uint64_t difference = a->key ^ b->key;
    uint64_t bit = difference ? (uint64_t)1 << (63 - __builtin_clzll(difference)) : 0;
    hd_sim_clock *sides[2];
    if (bit > a->bit) {
        sides[(a->key & bit) != 0] = hold(a);
        sides[(a->key & bit) == 0] = hold(b);
        return make_fork(sides, bit, a, b);
    }
    bit = a->bit;
    for (int side = 0; side < 2; side++) {
        if (b->bit == bit)
            sides[side] = join(a->sides[side], b->sides[side]);
        else
            sides[side] = ((b->key & bit) != 0) == side ? join(a->sides[side], b) : hold(a->sides[side]);
    }
    if (sides[0] && sides[1])
        return make_fork(sides, bit, a, b);
    hd_sim_clock_drop(&sides[0]);
    hd_sim_clock_drop(&sides[1]);
    return NULL;
}

bool hd_sim_clock_learn(hd_sim_clock **clock, hd_sim_clock *other) {
    if (!other || other == *clock)
        return true;
    hd_sim_clock *joined = *clock ? join(other, *clock) : hold(other);
    if (!joined)
        return false;
    hd_sim_clock_drop(clock);
    *clock = joined;
    return true;
}

bool hd_sim_clock_advance(hd_sim_clock **clock, uint64_t key, uint32_t time) {
    if (hd_sim_clock_time(*clock, key) >= time)
        return true;
    hd_sim_clock *leaf = malloc(sizeof *leaf);
    if (!leaf)
        return false;
    *leaf = (hd_sim_clock){.holders = 1, .time = time, .key = key};
    const bool is_done = hd_sim_clock_learn(clock, leaf);
    hd_sim_clock_drop(&leaf);
    return is_done;
}

/* ---- Tables ---- */

typedef struct hd_sim_clock_entry {
    const void *address;
    hd_sim_clock *clock;
} entry;

static entry *probe(const hd_sim_clock_table *table, const void *address) {
    size_t at = ((uintptr_t)address * UINT64_C(0x9e3779b97f4a7c15)) >> 20;
    for (;; at++) {
        entry *found = &table->entries[at & (table->capacity - 1)];
        if (!found->address || found->address == address)
            return found;
    }
}

hd_sim_clock *hd_sim_clock_at(const hd_sim_clock_table *table, const void *address) {
    return table->count > 0 ? probe(table, address)->clock : NULL;
}

static bool grow(hd_sim_clock_table *table) {
    hd_sim_clock_table larger = {.count = table->count,
                                 .capacity = table->capacity ? 2 * table->capacity : 8};
    larger.entries = calloc(larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].address)
            *probe(&larger, table->entries[i].address) = table->entries[i];
    free(table->entries);
    *table = larger;
    return true;
}

bool hd_sim_clock_publish(hd_sim_clock_table *table, const void *address, hd_sim_clock *clock) {
    if (2 * table->count >= table->capacity && !grow(table))
        return false;
    entry *place = probe(table, address);
    table->count += !place->address;
    place->address = address;
    return hd_sim_clock_learn(&place->clock, clock);
}

void hd_sim_clock_table_free(hd_sim_clock_table *table) {
    for (size_t i = 0; i < table->capacity; i++)
        hd_sim_clock_drop(&table->entries[i].clock);
    free(table->entries);
    *table = (hd_sim_clock_table){0};
}
