/* A map from LLVM objects to indices, so that passes keep what they know in arrays of their own. */
#ifndef HD_COMPILER_MAP_H
#define HD_COMPILER_MAP_H

#include "compiler/ir/job.h"

#define NO_INDEX UINT32_MAX

/* Zero is empty. */
typedef struct index_map {
    struct map_entry *entries;
    uint32_t count, capacity;
} index_map;

/* NO_INDEX if the key is absent. */
uint32_t map_get(const index_map *map, const void *key);
void map_set(compile_job *job, index_map *map, const void *key, uint32_t index);
/* Uses the map as a set. Returns whether the key is new. */
bool map_add(compile_job *job, index_map *map, const void *key);

#endif
