#include "compiler/ir/map.h"

struct map_entry {
    const void *key;
    uint32_t index;
};

static struct map_entry *find(const index_map *map, const void *key) {
    uint32_t at = (uint32_t)((uintptr_t)key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    for (;; at++) {
        struct map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (entry->key == key || !entry->key)
            return entry;
    }
}

uint32_t map_get(const index_map *map, const void *key) {
    const struct map_entry *entry = map->count > 0 ? find(map, key) : NULL;
    return entry && entry->key ? entry->index : NO_INDEX;
}

void map_set(compile_job *job, index_map *map, const void *key, uint32_t index) {
    if (map->count >= map->capacity / 2) {
        const index_map old = *map;
        map->capacity = old.capacity > 0 ? 2 * old.capacity : 16;
        map->entries = NEW(job, struct map_entry, map->capacity);
        for (uint32_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key)
                *find(map, old.entries[i].key) = old.entries[i];
    }
    struct map_entry *entry = find(map, key);
    map->count += !entry->key;
    *entry = (struct map_entry){key, index};
}

bool map_add(compile_job *job, index_map *map, const void *key) {
    if (map_get(map, key) != NO_INDEX)
        return false;
    map_set(job, map, key, map->count);
    return true;
}
