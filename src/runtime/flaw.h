/* Why a view is invalid, as numbers that fit inside the view, so that the reason goes wherever it is copied.
 */
#ifndef HD_RUNTIME_FLAW_H
#define HD_RUNTIME_FLAW_H

#include <heddle/heddle.h>

/* The comments give the details. */
typedef enum hd_flaw_kind {
    HD_FLAW_NONE,
    HD_FLAW_NO_BUFFER,
    HD_FLAW_RESERVED,
    HD_FLAW_TYPE,          /* kind, size, alignment */
    HD_FLAW_SIZE,          /* the size */
    HD_FLAW_STRIDE,        /* the strides, which overflow */
    HD_FLAW_MISALIGNED,    /* the offset, the alignment */
    HD_FLAW_STRIDE_UNEVEN, /* the stride, the alignment */
    HD_FLAW_OUTSIDE,       /* the first byte, the end, the buffer's size */
    HD_FLAW_NOT_DENSE,     /* the strides */
    HD_FLAW_AXIS,          /* the axis */
    HD_FLAW_SLICE,         /* the start, the count, the extent */
    HD_FLAW_STEP,
    HD_FLAW_RESHAPE_COUNT,  /* the old count, the new */
    HD_FLAW_CAST_GAPS,      /* the x stride, the element's size */
    HD_FLAW_CAST_REMAINDER, /* a row's bytes, the new element's size */
    HD_FLAW_KIND_COUNT
} hd_flaw_kind;

/* The function that gave the invalid view, if any did. */
typedef enum hd_flaw_origin {
    HD_FROM_NOWHERE,
    HD_FROM_SLICE,
    HD_FROM_STEP,
    HD_FROM_RESHAPE,
    HD_FROM_TRANSPOSE,
    HD_FROM_CAST,
    HD_FROM_REF_SET,
    HD_FLAW_ORIGIN_COUNT
} hd_flaw_origin;

typedef struct hd_flaw {
    uint8_t kind, origin, axis;
    hd_dim details;
} hd_flaw;

/* All but the details, in the low 32 bits of a word that is zero for no flaw. */
uint64_t hd_flaw_code(hd_flaw flaw);
hd_flaw hd_flaw_from_code(uint64_t code, hd_dim details);

/* Sets the message. */
void hd_explain_flaw(hd_flaw flaw);

#endif
