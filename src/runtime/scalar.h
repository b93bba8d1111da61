/* Turns a number into the bytes of a scalar parameter. */
#ifndef HD_RUNTIME_SCALAR_H
#define HD_RUNTIME_SCALAR_H

#include "format/signature.h"

#include <heddle/heddle.h>

static inline bool hd_arg_is_number(const hd_arg *arg) {
    return arg->kind == HD_ARG_KIND_INT || arg->kind == HD_ARG_KIND_UINT || arg->kind == HD_ARG_KIND_FLOAT;
}

/* `bits` gets the parameter's bytes, then zeros. An integer must fit exactly, and a float is rounded. */
hd_status hd_convert_number(const hd_slot *slot, const hd_arg *number, uint64_t *bits);

#endif
