#include "runtime/type.h"

#include "base/error.h"

#include <inttypes.h>

static const struct {
    const char *name;
    uint32_t size;
} kinds[] = {
    [HD_TYPE_NONE] = {"void", 0}, [HD_TYPE_BOOL] = {"bool", 1}, [HD_TYPE_I8] = {"i8", 1},
    [HD_TYPE_U8] = {"u8", 1},     [HD_TYPE_I16] = {"i16", 2},   [HD_TYPE_U16] = {"u16", 2},
    [HD_TYPE_I32] = {"i32", 4},   [HD_TYPE_U32] = {"u32", 4},   [HD_TYPE_I64] = {"i64", 8},
    [HD_TYPE_U64] = {"u64", 8},   [HD_TYPE_F16] = {"f16", 2},   [HD_TYPE_BF16] = {"bf16", 2},
    [HD_TYPE_F32] = {"f32", 4},   [HD_TYPE_F64] = {"f64", 8},   [HD_TYPE_STRUCT] = {"struct", 0},
};

hd_dim hd_dim_make(int64_t x, int64_t y, int64_t z) {
    return (hd_dim){x, y, z};
}

hd_type hd_type_scalar(hd_type_kind kind) {
    if ((unsigned)kind >= HD_TYPE_STRUCT)
        return (hd_type){0};
    return (hd_type){.kind = kind, .size = kinds[kind].size, .alignment = kinds[kind].size};
}

/* What does not fit becomes zero, which is refused where the type is used. */
hd_type hd_type_struct(size_t size, size_t alignment) {
    return (hd_type){.kind = HD_TYPE_STRUCT,
                     .size = size <= UINT32_MAX ? (uint32_t)size : 0,
                     .alignment = alignment <= UINT32_MAX ? (uint32_t)alignment : 0};
}

const char *hd_type_name(hd_type type) {
    return type.kind <= HD_TYPE_STRUCT ? kinds[type.kind].name : "unknown";
}

bool hd_type_is_valid(hd_type type) {
    if (type.reserved != 0 || type.size == 0)
        return false;
    if (type.kind < HD_TYPE_STRUCT)
        return type.size == kinds[type.kind].size && type.alignment == type.size;
    return type.kind == HD_TYPE_STRUCT && type.alignment > 0 && type.alignment <= HD_MAX_ELEMENT_ALIGNMENT &&
           ((type.alignment | type.size) & (type.alignment - 1)) == 0;
}

hd_status hd_require_type(hd_type type) {
    if (hd_type_is_valid(type))
        return HD_OK;
    return HD_FAIL(HD_ERR_ARGUMENT,
                   "no element type is %s with size %" PRIu32 " and alignment %" PRIu32
                   "; make one with HD_TYPE, aligned to at most %d",
                   hd_type_name(type), type.size, type.alignment, HD_MAX_ELEMENT_ALIGNMENT);
}

hd_phrase hd_type_text(hd_type type) {
    hd_phrase phrase;
    if (type.kind == HD_TYPE_STRUCT)
        snprintf(phrase.text, sizeof phrase.text, "struct of %" PRIu32 " bytes aligned to %" PRIu32,
                 type.size, type.alignment);
    else
        snprintf(phrase.text, sizeof phrase.text, "%s", hd_type_name(type));
    return phrase;
}

hd_phrase hd_dim_text(hd_dim dim) {
    hd_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "(%" PRId64 ", %" PRId64 ", %" PRId64 ")", dim.x, dim.y, dim.z);
    return phrase;
}
