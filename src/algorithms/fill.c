/* The algorithms that make numbers from nothing: sequences and random draws. */
#include "algorithms/programs.h"

#include <math.h>

HD_ENDS_WITH(hd_sequence_desc, step);
HD_ENDS_WITH(hd_random_desc, deviation);

/* An integer modulo the type's range, as the kernels take it. */
static hd_arg wrapped(hd_wide value, hd_type type) {
    return hd_arg_uint(type.size == sizeof(uint32_t) ? (uint32_t)value : (uint64_t)value);
}

static hd_status take_out(hd_call *call, hd_view *out) {
    HD_TRY(hd_take(call, "out", out, HD_WRITES));
    return hd_require_numbers(call, out);
}

/* ---- Sequences ---- */

static hd_status read_terms(const hd_sequence_desc *desc, hd_type type, hd_arg *start, hd_arg *step) {
    if (hd_is_float(type)) {
        *start = hd_arg_float(0);
        *step = hd_arg_float(1);
        HD_TRY(hd_read_float("start", desc->start, type, &start->as.f));
        return hd_read_float("step", desc->step, type, &step->as.f);
    }
    const hd_wide least = hd_least_integer(type), most = hd_integer_end(type) - 1;
    hd_wide first = 0, difference = 1;
    HD_TRY(hd_read_integer("start", desc->start, least, most, &first));
    HD_TRY(hd_read_integer("step", desc->step, least - most, most - least, &difference));
    *start = wrapped(first, type);
    *step = wrapped(difference, type);
    return HD_OK;
}

static hd_status run_sequence(hd_call *call, hd_view out, const hd_sequence_desc *desc) {
    hd_arg start, step;
    hd_loaded sequence;
    HD_TRY(take_out(call, &out));
    HD_TRY(read_terms(desc, out.type, &start, &step));
    HD_TRY(hd_prepare_call(call));
    HD_TRY(hd_load_built_in(call, "numbers", out.type, "hd_sequence", &sequence));
    return HD_LAUNCH(call->stream, sequence.kernel, HD_RANGE(out.size.x), hd_as_numbers(out), start, step);
}

hd_status hd_sequence_sized(hd_stream *stream, hd_view out, const hd_sequence_desc *desc, size_t desc_size) {
    hd_call call;
    hd_sequence_desc own;
    const hd_status status = hd_begin_call_with(&call, stream, &own, sizeof own, desc, desc_size);
    return hd_end_call(&call, "hd_sequence", status != HD_OK ? status : run_sequence(&call, out, &own));
}

/* ---- Random draws ---- */

enum { BLOCK_BYTES = 16 };

static hd_status draw_integers(const hd_call *call, hd_kernel *kernel, hd_view out,
                               const hd_random_desc *desc) {
    const hd_wide all = hd_integer_end(out.type) - hd_least_integer(out.type);
    const bool is_bounded = desc->lower.kind != 0 || desc->upper.kind != 0;
    hd_wide range[] = {0, hd_integer_end(out.type)};
    HD_TRY(hd_read_integer_range(desc->lower, desc->upper, out.type, range));
    const hd_wide span = is_bounded ? range[1] - range[0] : all;
    const int64_t draws = span == all ? BLOCK_BYTES / out.type.size : 2;
    return HD_LAUNCH(call->stream, kernel, HD_RANGE(hd_tile_count(out.size.x, draws)), hd_as_numbers(out),
                     desc->seed, desc->stream, wrapped(range[0], out.type), wrapped(span, out.type));
}

static hd_status draw_floats(const hd_call *call, hd_kernel *kernel, hd_view out,
                             const hd_random_desc *desc) {
    const bool is_normal = desc->distribution == HD_DISTRIBUTION_NORMAL;
    double range[] = {0, 1}, offset = 0, scale = 1, largest = (double)INFINITY;
    if (is_normal) {
        HD_TRY(hd_read_float("mean", desc->mean, out.type, &offset));
        HD_TRY(hd_read_float("deviation", desc->deviation, out.type, &scale));
        if (scale < 0)
            return HD_FAIL(HD_ERR_ARGUMENT, "'deviation' is %g, which is negative", scale);
    } else {
        HD_TRY(hd_read_float_range(desc->lower, desc->upper, out.type, range));
        offset = range[0];
        scale = range[1] - range[0];
        largest = hd_neighbour(out.type, range[1], false);
    }
    return HD_LAUNCH(call->stream, kernel, HD_RANGE(hd_tile_count(out.size.x, BLOCK_BYTES / out.type.size)),
                     out, desc->seed, desc->stream, is_normal, offset, scale, largest);
}

static hd_status run_fill_random(hd_call *call, hd_view out, const hd_random_desc *desc) {
    const bool is_normal = desc->distribution == HD_DISTRIBUTION_NORMAL;
    HD_TRY(hd_require_zero(desc->reserved, "descriptor"));
    if (!is_normal && desc->distribution != HD_DISTRIBUTION_UNIFORM)
        return HD_FAIL(HD_ERR_ARGUMENT, "'distribution' is %d, which is no hd_distribution",
                       (int)desc->distribution);
    if (is_normal ? desc->lower.kind != 0 || desc->upper.kind != 0
                  : desc->mean.kind != 0 || desc->deviation.kind != 0)
        return HD_FAIL(HD_ERR_ARGUMENT, "'lower' and 'upper' are for HD_DISTRIBUTION_UNIFORM, and 'mean' and "
                                        "'deviation' for HD_DISTRIBUTION_NORMAL");
    HD_TRY(take_out(call, &out));
    HD_TRY(hd_require_kind(call, &out, !is_normal || hd_is_float(out.type),
                           "floats or doubles for normal draws"));
    HD_TRY(hd_prepare_call(call));
    hd_loaded draw;
    HD_TRY(hd_load_built_in(call, "numbers", out.type, "hd_draw", &draw));
    return (hd_is_float(out.type) ? draw_floats : draw_integers)(call, draw.kernel, out, desc);
}

hd_status hd_fill_random_sized(hd_stream *stream, hd_view out, const hd_random_desc *desc, size_t desc_size) {
    hd_call call;
    hd_random_desc own;
    const hd_status status = hd_begin_call_with(&call, stream, &own, sizeof own, desc, desc_size);
    return hd_end_call(&call, "hd_fill_random", status != HD_OK ? status : run_fill_random(&call, out, &own));
}
