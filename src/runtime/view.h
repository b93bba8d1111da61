/* Checks of views. A view's fields are the user's to set, so every use checks them anew. */
#ifndef HD_RUNTIME_VIEW_H
#define HD_RUNTIME_VIEW_H

#include "runtime/flaw.h"
#include "runtime/type.h"

/* The bytes from the lowest element to the end of the highest. Empty if there are no elements. */
typedef struct hd_extent {
    int64_t begin, end;
} hd_extent;

/* Measures elements at `offset` with any strides. False if that overflows. */
bool hd_measure(int64_t offset, hd_dim size, hd_dim stride, uint32_t element_bytes, hd_extent *extent);
/* The strides of a dense array. False if the size is negative or overflows. */
bool hd_dense_strides(hd_dim size, uint32_t element_bytes, hd_dim *stride);

/* The first thing wrong with a view; if nothing is, gives its extent in its buffer. */
hd_flaw hd_inspect_view(const hd_view *view, hd_extent *extent);
hd_status hd_require_view(const hd_view *view, hd_extent *extent);

/* These two take a valid view. */
bool hd_is_dense(const hd_view *view);

static inline int64_t hd_element_count(const hd_view *view) {
    return hd_dim_has_zero(view->size) ? 0 : view->size.x * view->size.y * view->size.z;
}

#endif
