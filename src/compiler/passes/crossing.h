/* What becomes of the values that cross barriers. A part of regions.c. */
#ifndef HD_COMPILER_CROSSING_H
#define HD_COMPILER_CROSSING_H

#include "compiler/passes/regions.h"

typedef struct crossing {
    uint32_t value; /* its id */
    uint32_t slot;  /* NO_INDEX if it is computed again from the crossings before it */
} crossing;

typedef LIST(crossing) crossing_list;

typedef struct cut_plan {
    shape_analysis step, group; /* of the uncut kernel, so their ids agree */
    region_set *set;
    uint32_t *region_at;      /* by block: the region that starts with its barrier, or NO_INDEX */
    crossing_list *crossings; /* by region: what it inherits */
} cut_plan;

/* Fills in the crossings, the slots and each region's result slot. */
void plan_crossings(compile_job *job, cut_plan *plan);

#endif
