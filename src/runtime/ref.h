/* What HD_REF_SET leaves in a field. */
#ifndef HD_RUNTIME_REF_H
#define HD_RUNTIME_REF_H

#include <heddle/heddle.h>

/* The view that the field stands for, which may be invalid. For a null array, `is_null` is set instead. */
hd_status hd_read_ref(const void *field, hd_view *view, bool *is_null);

#endif
