#include "runtime/flaw.h"

#include "base/error.h"
#include "runtime/type.h"

uint64_t hd_flaw_code(hd_flaw flaw) {
    return (uint64_t)flaw.axis << 16 | (uint64_t)flaw.origin << 8 | flaw.kind;
}

hd_flaw hd_flaw_from_code(uint64_t code, hd_dim details) {
    const hd_flaw flaw = {(uint8_t)code, (uint8_t)(code >> 8), (uint8_t)(code >> 16), details};
    const bool is_ours = hd_flaw_code(flaw) == code && flaw.kind != HD_FLAW_NONE &&
                         flaw.kind < HD_FLAW_KIND_COUNT && flaw.origin < HD_FLAW_ORIGIN_COUNT;
    return is_ours ? flaw : (hd_flaw){.kind = HD_FLAW_RESERVED};
}

static void explain_kind(hd_flaw flaw) {
    const long long a = flaw.details.x, b = flaw.details.y, c = flaw.details.z;
    const hd_phrase all = hd_dim_text(flaw.details);
    switch ((hd_flaw_kind)flaw.kind) {
    case HD_FLAW_NO_BUFFER:
        hd_error_set("the view has no buffer");
        break;
    case HD_FLAW_TYPE:
        (void)hd_require_type((hd_type){(uint32_t)a, (uint32_t)b, (uint32_t)c, 1});
        break;
    case HD_FLAW_SIZE:
        hd_error_set("the size %s %s", all.text,
                     hd_dim_has_negative(flaw.details) ? "is negative" : "overflows");
        break;
    case HD_FLAW_STRIDE:
        hd_error_set("the offset and the strides %s overflow", all.text);
        break;
    case HD_FLAW_MISALIGNED:
        hd_error_set("the element at offset %lld is not aligned to %lld bytes", a, b);
        break;
    case HD_FLAW_STRIDE_UNEVEN:
        hd_error_set("the stride %lld of axis %d is not a multiple of the element's alignment, %lld", a,
                     flaw.axis, b);
        break;
    case HD_FLAW_OUTSIDE:
        hd_error_set("the view spans bytes %lld to %lld, outside its buffer of %lld bytes", a, b, c);
        break;
    case HD_FLAW_NOT_DENSE:
        hd_error_set("the view is not dense: its strides are %s", all.text);
        break;
    case HD_FLAW_AXIS:
        hd_error_set("there is no axis %lld, only 0, 1 and 2", a);
        break;
    case HD_FLAW_SLICE:
        hd_error_set("start %lld and count %lld are out of range for axis %d, of size %lld", a, b, flaw.axis,
                     c);
        break;
    case HD_FLAW_STEP:
        hd_error_set("the step along axis %d is zero", flaw.axis);
        break;
    case HD_FLAW_RESHAPE_COUNT:
        hd_error_set("the view has %lld elements, and the new size %lld", a, b);
        break;
    case HD_FLAW_CAST_GAPS:
        hd_error_set("the rows are not contiguous: the x stride is %lld for elements of %lld bytes", a, b);
        break;
    case HD_FLAW_CAST_REMAINDER:
        hd_error_set("a row of %lld bytes does not divide into elements of %lld", a, b);
        break;
    case HD_FLAW_NONE:
    case HD_FLAW_RESERVED:
    case HD_FLAW_KIND_COUNT:
        hd_error_set("the view is not initialized: its flaw and reserved fields are not zero");
        break;
    }
}

void hd_explain_flaw(hd_flaw flaw) {
    static const char *const origins[HD_FLAW_ORIGIN_COUNT] = {
        [HD_FROM_SLICE] = "hd_slice",         [HD_FROM_STEP] = "hd_step", [HD_FROM_RESHAPE] = "hd_reshape",
        [HD_FROM_TRANSPOSE] = "hd_transpose", [HD_FROM_CAST] = "hd_cast", [HD_FROM_REF_SET] = "HD_REF_SET"};
    explain_kind(flaw);
    if (flaw.origin != HD_FROM_NOWHERE)
        hd_error_prefix("invalid view from %s", origins[flaw.origin]);
}
