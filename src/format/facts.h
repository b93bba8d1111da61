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
};

/* Has no padding, so it can be compared and hashed as bytes. */
typedef struct hd_facts {
    uint32_t flags;
    uint32_t group[3];     /* zeros if unknown; always zeros for a kernel without a group_reason */
    uint64_t unit_strides; /* bit i: parameter i is a view whose x stride is its element's size */
    uint64_t specialized;  /* bit i: parameter i is known to be values[i] */
    uint64_t values[HD_MAX_PARAMETERS]; /* the parameter's packed bytes, then zeros */
} hd_facts;

#endif
