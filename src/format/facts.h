/* What a variant of a kernel may assume about its launches. Zero assumes nothing. */
#ifndef HD_FORMAT_FACTS_H
#define HD_FORMAT_FACTS_H

#include "format/signature.h"

enum {
    /* Every extent of the range is at most INT32_MAX. */
    HD_FACT_SMALL_RANGE = 1 << 0,
    /* No pointer or view parameter shares a byte with another, unless both are const. HD_REF fields are
     * not covered. */
    HD_FACT_NO_OVERLAP = 1 << 1,

    /* Only GPUs gain from the next three. */

    /* Every pointer parameter is a multiple of 16. */
    HD_FACT_ALIGNED = 1 << 2,
    /* The range's y and z are 1, and so are those of the groups that it runs in. */
    HD_FACT_ONE_ROW = 1 << 3,
    /* The device can start all groups at once, with no offset. */
    HD_FACT_ONE_GRID = 1 << 4,

    /* No pointer parameter has more than INT32_MAX elements. Only the cpu gains from this. */
    HD_FACT_SHORT_ARRAYS = 1 << 5,
};

/* Has no padding, so it can be compared and hashed as bytes. */
typedef struct hd_facts {
    uint32_t flags;
    /* The size of every group, which divides the range; or zeros. The cpu has no use for it, and gets zeros,
     * unless the kernel has a group_reason. */
    uint32_t group[3];
    uint64_t unit_strides; /* bit i: parameter i is a view whose x stride is its element's size */
    uint64_t specialized;  /* bit i: parameter i is known to be values[i] */
    uint64_t values[HD_MAX_PARAMETERS]; /* the parameter's packed bytes, then zeros */
} hd_facts;

/* Whether a launch that shows `known` may run a variant that was compiled for `assumed`. */
bool hd_facts_cover(const hd_facts *known, const hd_facts *assumed);

void hd_code_facts(hd_codec *codec, hd_facts *facts);

#endif
