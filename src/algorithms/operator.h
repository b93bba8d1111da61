/* Kernels around the user's own operator. */
#ifndef HD_ALGORITHMS_OPERATOR_H
#define HD_ALGORITHMS_OPERATOR_H

#include "algorithms/programs.h"

/* A view's elements, and what the user calls them in the descriptor's field. */
typedef struct hd_named_type {
    const char *view_name, *field, *name;
    hd_type type;
} hd_named_type;

/* The result and one or two operands. */
typedef struct hd_operator_types {
    size_t count;
    hd_named_type items[3];
} hd_operator_types;

/* Checks the fields of a descriptor's operator against its `op`, and says whether there is one. */
hd_status hd_check_operator(const hd_operator *custom, hd_op op, bool *is_given);

/* Loads a kernel of `body`, in which the types are hd_item_, hd_first_ and hd_second_, and the function is
 * hd_operate_. */
hd_status hd_load_operator(const hd_call *call, const hd_operator *custom, const hd_operator_types *types,
                           const char *file_name, const char *body, const char *name, hd_loaded *loaded);

#endif
