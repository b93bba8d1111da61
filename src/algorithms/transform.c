#include "algorithms/fold.h"
#include "algorithms/operator.h"

HD_ENDS_WITH(hd_transform_desc, other_type);

/* ---- With an operator ---- */

static const char unary_kernel[] =
    "HD_DECLARE_VIEW(hd_firsts_, const hd_first_);\n"
    "HD_KERNEL void hd_transform(hd_items_ out, hd_firsts_ in) {\n"
    "    const hd_firsts_ firsts = HD_SOURCE_(in, out);\n"
    "    HD_AT(out, hd_global_id().x) = hd_operate_(HD_AT(firsts, hd_global_id().x));\n"
    "}\n";

static const char binary_kernel[] =
    "HD_DECLARE_VIEW(hd_firsts_, const hd_first_);\n"
    "HD_DECLARE_VIEW(hd_seconds_, const hd_second_);\n"
    "HD_KERNEL void hd_transform(hd_items_ out, hd_firsts_ in, hd_seconds_ other) {\n"
    "    const hd_firsts_ firsts = HD_SOURCE_(in, out);\n"
    "    const hd_seconds_ seconds = HD_SOURCE_(other, out);\n"
    "    const int64_t i = hd_global_id().x;\n"
    "    HD_AT(out, i) = hd_operate_(HD_AT(firsts, i), HD_AT(seconds, i));\n"
    "}\n";

static hd_named_type operand_type(const char *view_name, const char *field, const char *name, hd_type type,
                                  hd_named_type result) {
    const bool is_like_result = type.kind == HD_TYPE_STRUCT && hd_is_same_type(type, result.type);
    return (hd_named_type){view_name, field, !name && is_like_result ? result.name : name, type};
}

static hd_status apply_operator(const hd_call *call, hd_view out, hd_view in, hd_view other,
                                const hd_transform_desc *desc) {
    const bool is_binary = hd_is_given(other);
    const hd_named_type result = {"out", "type", desc->custom.type, out.type};
    const hd_operator_types types = {
        is_binary ? 3 : 2,
        {result, operand_type("in", "in_type", desc->in_type, in.type, result),
         operand_type("other", "other_type", desc->other_type, other.type, result)}};
    hd_loaded transform;
    HD_TRY(hd_load_operator(call, &desc->custom, &types, "transform.c",
                            is_binary ? binary_kernel : unary_kernel, "hd_transform", &transform));
    const hd_arg args[] = {HD_ARG(out), HD_ARG(hd_source_for(in, out)), HD_ARG(hd_source_for(other, out))};
    return hd_launch(call->stream, transform.kernel, HD_RANGE(out.size.x), args, types.count);
}

/* ---- Conversions ---- */

static hd_status convert(const hd_call *call, hd_view out, hd_view in) {
    const hd_view to = hd_as_numbers(out), from = hd_as_numbers(in);
    if (hd_is_same_type(to.type, from.type))
        return hd_is_in_place(from, to) ? HD_OK : hd_copy(call->stream, to, from);
    char name[sizeof "hd_from_u64"];
    (void)snprintf(name, sizeof name, "hd_from_%s", hd_type_name(from.type));
    hd_loaded conversion;
    HD_TRY(hd_load_built_in(call, "numbers", out.type, name, &conversion));
    return HD_LAUNCH(call->stream, conversion.kernel, HD_RANGE(out.size.x), to, hd_source_for(from, to),
                     hd_is_signed(hd_is_float(in.type) ? out.type : in.type));
}

/* ---- The call ---- */

static hd_status check_built_in(const hd_call *call, const hd_view *out, const hd_view *in,
                                const hd_view *other, const hd_transform_desc *desc) {
    if (desc->in_type || desc->other_type)
        return HD_FAIL(HD_ERR_ARGUMENT, "'in_type' and 'other_type' are for a 'custom' operator");
    if (hd_is_given(*other)) {
        HD_TRY(hd_check_op(call, in, desc->op));
        HD_TRY(hd_require_same_type(call, in, other));
        return hd_require_same_type(call, out, in);
    }
    if (desc->op != HD_OP_SUM)
        return HD_FAIL(HD_ERR_ARGUMENT, "an 'op' needs second operands in 'other'");
    if (hd_is_same_type(out->type, in->type))
        return HD_OK;
    HD_TRY(hd_require_numbers(call, in));
    return hd_require_numbers(call, out);
}

static hd_status run_transform(hd_call *call, hd_view out, hd_view in, const hd_transform_desc *desc) {
    hd_view other = desc->other;
    bool is_custom = false;
    HD_TRY(hd_require_zero(desc->reserved, "descriptor"));
    HD_TRY(hd_check_operator(&desc->custom, desc->op, &is_custom));
    HD_TRY(hd_take(call, "out", &out, HD_WRITES));
    HD_TRY(hd_take(call, "in", &in, HD_READS_IN_PLACE));
    HD_TRY(hd_require_same_length(call, &out, &in));
    if (hd_is_given(other))
        HD_TRY(hd_take(call, "other", &other, HD_READS_IN_PLACE));
    if (hd_is_given(other) && hd_view_count(other) != 1)
        HD_TRY(hd_require_same_length(call, &in, &other));
    if (!is_custom)
        HD_TRY(check_built_in(call, &out, &in, &other, desc));
    HD_TRY(hd_prepare_call(call));
    if (hd_is_given(other) && other.size.x != in.size.x) {
        other.size.x = in.size.x;
        other.stride.x = 0;
    }
    if (is_custom)
        return apply_operator(call, out, in, other, desc);
    return hd_is_given(other) ? hd_join_pairs(call, out, in, other, desc->op) : convert(call, out, in);
}

hd_status hd_transform_sized(hd_stream *stream, hd_view out, hd_view in, const hd_transform_desc *desc,
                             size_t desc_size) {
    hd_call call;
    hd_transform_desc own;
    const hd_status status = hd_begin_call_with(&call, stream, &own, sizeof own, desc, desc_size);
    return hd_end_call(&call, "hd_transform", status != HD_OK ? status : run_transform(&call, out, in, &own));
}
