#include "algorithms/elements.h"

#include "base/error.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

/* ---- Types ---- */

bool hd_is_integer(hd_type type) {
    return type.kind >= HD_TYPE_I8 && type.kind <= HD_TYPE_U64;
}

bool hd_is_signed(hd_type type) {
    return hd_is_integer(type) && (type.kind - HD_TYPE_I8) % 2 == 0;
}

bool hd_is_float(hd_type type) {
    return type.kind == HD_TYPE_F32 || type.kind == HD_TYPE_F64;
}

bool hd_is_number(hd_type type) {
    return hd_is_float(type) || (hd_is_integer(type) && type.size >= sizeof(int32_t));
}

bool hd_is_same_type(hd_type a, hd_type b) {
    return a.kind == b.kind && a.size == b.size && a.alignment == b.alignment;
}

hd_type_words hd_describe_type(hd_type type) {
    hd_type_words words;
    if (type.kind == HD_TYPE_STRUCT)
        (void)snprintf(words.text, sizeof words.text, "struct (%" PRIu32 " bytes, aligned to %" PRIu32 ")",
                       type.size, type.alignment);
    else
        (void)snprintf(words.text, sizeof words.text, "%s", hd_type_name(type));
    return words;
}

/* ---- Views for kernels ---- */

hd_view hd_as_numbers(hd_view view) {
    view.type.kind += hd_is_signed(view.type);
    return view;
}

hd_view hd_as_words(hd_view view) {
    view.type.kind = view.type.size == sizeof(uint32_t) ? HD_TYPE_U32 : HD_TYPE_U64;
    return view;
}

hd_view hd_as_rows(hd_view view) {
    view.size = (hd_dim){view.type.size, view.size.x, 1};
    view.stride = (hd_dim){1, view.stride.x, 0};
    view.type = HD_TYPE(uint8_t);
    return view;
}

int32_t hd_word_of(hd_type type) {
    return (int32_t)(type.alignment < sizeof(uint64_t) ? type.alignment : sizeof(uint64_t));
}

/* ---- Order ---- */

static uint64_t sign_bit(hd_type type) {
    return (uint64_t)1 << (type.size * CHAR_BIT - 1);
}

hd_coding_ hd_ascending(hd_type type) {
    if (!hd_is_float(type))
        return (hd_coding_){.mask = hd_is_signed(type) ? sign_bit(type) : 0};
    /* Without the bias, that many negative NaNs would come before -inf. */
    const uint64_t magnitude = sign_bit(type) - 1;
    return (hd_coding_){magnitude, sign_bit(type), magnitude - hd_float_bits(type, INFINITY)};
}

/* ---- Numbers ---- */

uint64_t hd_float_bits(hd_type type, double value) {
    uint64_t bits = 0;
    if (type.kind == HD_TYPE_F32)
        memcpy(&bits, &(float){(float)value}, sizeof(float));
    else
        memcpy(&bits, &value, sizeof value);
    return bits;
}

double hd_rounded(hd_type type, double value) {
    return type.kind == HD_TYPE_F32 ? (double)(float)value : value;
}

double hd_neighbour(hd_type type, double value, bool is_above) {
    if (value == 0)
        value = is_above ? 0.0 : -0.0;
    const uint64_t bits = hd_float_bits(type, value) + (is_above == !signbit(value) ? 1 : UINT64_MAX);
    float single;
    memcpy(&single, &bits, sizeof single);
    memcpy(&value, &bits, sizeof value);
    return type.kind == HD_TYPE_F32 ? (double)single : value;
}

hd_wide hd_least_integer(hd_type type) {
    return hd_is_signed(type) ? -(hd_wide)sign_bit(type) : 0;
}

hd_wide hd_integer_end(hd_type type) {
    return hd_least_integer(type) + 2 * (hd_wide)sign_bit(type);
}

static hd_status read_exactly(const char *name, hd_arg field, long double *value) {
    if (field.kind == HD_ARG_KIND_INT)
        *value = (long double)field.as.i;
    else if (field.kind == HD_ARG_KIND_UINT)
        *value = (long double)field.as.u;
    else if (field.kind == HD_ARG_KIND_FLOAT)
        *value = (long double)field.as.f;
    else if (field.kind != 0)
        return HD_FAIL(HD_ERR_ARGUMENT, "'%s' is not a number; HD_ARG(5) makes one", name);
    return HD_OK;
}

hd_status hd_read_integer(const char *name, hd_arg field, hd_wide least, hd_wide most, hd_wide *value) {
    long double exact = 0;
    HD_TRY(read_exactly(name, field, &exact));
    if (field.kind == 0)
        return HD_OK;
    if (!(exact >= (long double)least && exact <= (long double)most) || exact != (long double)(hd_wide)exact)
        return HD_FAIL(HD_ERR_ARGUMENT, "'%s' is %.20Lg, not an integer from %.0Lf to %.0Lf", name, exact,
                       (long double)least, (long double)most);
    *value = (hd_wide)exact;
    return HD_OK;
}

hd_status hd_read_float(const char *name, hd_arg field, hd_type type, double *value) {
    long double exact = (long double)*value;
    HD_TRY(read_exactly(name, field, &exact));
    *value = hd_rounded(type, (double)exact);
    return isfinite(*value)
               ? HD_OK
               : HD_FAIL(HD_ERR_ARGUMENT, "'%s' is %Lg, not a finite %s", name, exact, hd_type_name(type));
}

static hd_status refuse_empty_range(long double lower, long double upper) {
    return HD_FAIL(HD_ERR_ARGUMENT, "'lower' is %.20Lg, which is not below 'upper', %.20Lg", lower, upper);
}

hd_status hd_read_integer_range(hd_arg lower, hd_arg upper, hd_type type, hd_wide range[2]) {
    HD_TRY(hd_read_integer("lower", lower, hd_least_integer(type), hd_integer_end(type) - 1, &range[0]));
    HD_TRY(hd_read_integer("upper", upper, hd_least_integer(type), hd_integer_end(type), &range[1]));
    return range[0] < range[1] ? HD_OK : refuse_empty_range((long double)range[0], (long double)range[1]);
}

hd_status hd_read_float_range(hd_arg lower, hd_arg upper, hd_type type, double range[2]) {
    HD_TRY(hd_read_float("lower", lower, type, &range[0]));
    HD_TRY(hd_read_float("upper", upper, type, &range[1]));
    if (!isfinite(hd_rounded(type, range[1] - range[0])))
        return HD_FAIL(HD_ERR_ARGUMENT, "the distance from 'lower' to 'upper' is too large for %s",
                       hd_type_name(type));
    return range[0] < range[1] ? HD_OK : refuse_empty_range((long double)range[0], (long double)range[1]);
}
