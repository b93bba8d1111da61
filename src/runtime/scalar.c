#include "runtime/scalar.h"

#include "base/error.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

static bool is_floating(uint32_t kind) {
    return kind == HD_TYPE_F16 || kind == HD_TYPE_BF16 || kind == HD_TYPE_F32 || kind == HD_TYPE_F64;
}

static bool is_signed(uint32_t kind) {
    return kind == HD_TYPE_I8 || kind == HD_TYPE_I16 || kind == HD_TYPE_I32 || kind == HD_TYPE_I64;
}

/* Truncates, and sets the last bit if that lost anything. Rounding the result to half a float's digits or
 * fewer then gives what rounding the double would, where two roundings to nearest may not. */
static float round_to_odd(double value) {
    const float near = (float)value;
    if ((double)near == value || __builtin_isnan(value))
        return near;
    const bool went_outwards = __builtin_fabs((double)near) > __builtin_fabs(value);
    return hd_f32_from_bits_((hd_f32_bits_(near) - went_outwards) | 1);
}

/* Returns the value that the bits stand for. */
static double round_to(uint32_t kind, double value, uint64_t *bits) {
    if (kind == HD_TYPE_F64) {
        memcpy(bits, &value, sizeof value);
        return value;
    }
    if (kind == HD_TYPE_F32) {
        *bits = hd_f32_bits_((float)value);
        return (double)(float)value;
    }
    if (kind == HD_TYPE_F16) {
        const hd_f16 half = hd_f32_to_f16(round_to_odd(value));
        *bits = half.bits;
        return (double)hd_f16_to_f32(half);
    }
    const hd_bf16 brain = hd_f32_to_bf16(round_to_odd(value));
    *bits = brain.bits;
    return (double)hd_bf16_to_f32(brain);
}

static bool fits_floating(hd_type type, bool is_negative, uint64_t magnitude, uint64_t *bits) {
    const double value = (double)magnitude;
    const double kept = __builtin_fabs(round_to(type.kind, is_negative ? -value : value, bits));
    return kept < 0x1p64 && (uint64_t)kept == magnitude;
}

static bool fits_integer(hd_type type, bool is_negative, uint64_t magnitude, uint64_t *bits) {
    const uint64_t mask = type.size < sizeof mask ? ((uint64_t)1 << type.size * CHAR_BIT) - 1 : UINT64_MAX;
    *bits = (is_negative ? -magnitude : magnitude) & mask;
    if (is_signed(type.kind))
        return magnitude <= mask / 2 + is_negative;
    return !is_negative && magnitude <= (type.kind == HD_TYPE_BOOL ? 1 : mask);
}

hd_status hd_convert_number(const hd_slot *slot, const hd_arg *number, uint64_t *bits) {
    if (number->kind == HD_ARG_KIND_FLOAT) {
        if (!is_floating(slot->type.kind))
            return HD_FAIL(HD_ERR_ARGUMENT, "it is an integer (%s), and got a floating-point number",
                           slot->type_name);
        round_to(slot->type.kind, number->as.f, bits);
        return HD_OK;
    }
    const bool is_negative = number->kind == HD_ARG_KIND_INT && number->as.i < 0;
    const uint64_t magnitude = is_negative ? -number->as.u : number->as.u;
    if (is_floating(slot->type.kind) ? fits_floating(slot->type, is_negative, magnitude, bits)
                                     : fits_integer(slot->type, is_negative, magnitude, bits))
        return HD_OK;
    return HD_FAIL(HD_ERR_ARGUMENT, "the integer %s%" PRIu64 " does not fit its type, %s",
                   is_negative ? "-" : "", magnitude, slot->type_name);
}
