#include "algorithms/programs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

HD_ENDS_WITH(hd_histogram_desc, upper);

enum { MOST_BINS = 1 << 30 };

__extension__ typedef unsigned __int128 unsigned_wide;

/* The kernels' `bounds`: three numbers of the elements' type. */
typedef struct bounds {
    uint8_t bytes[3 * sizeof(double)];
} bounds;

/* The scale is rounded up to twice the distances' bits. Its error then never reaches the next bin. */
static hd_status plan_integers(const hd_histogram_desc *desc, hd_type type, hd_bin_plan_ *plan) {
    hd_wide range[] = {0, hd_integer_end(type)};
    HD_TRY(hd_read_integer_range(desc->lower, desc->upper, type, range));
    const unsigned_wide room = (unsigned_wide)(range[1] - range[0]);
    const unsigned_wide span = desc->upper.kind != 0 ? room : plan->bins;
    plan->lower = (uint64_t)range[0];
    plan->last = (uint64_t)((span < room ? span : room) - 1);
    const unsigned_wide fraction = plan->bins % span << 64, rest = fraction % span << 64;
    plan->whole = (uint64_t)(plan->bins / span);
    plan->high = (uint64_t)(fraction / span) + (type.size < sizeof(uint64_t) && rest != 0);
    plan->low = (uint64_t)(rest / span) + (rest % span != 0);
    for (int32_t shift = 0; shift < (int32_t)type.size * 8; shift++)
        if ((unsigned_wide)plan->bins << shift == span)
            plan->shift = shift;
    return HD_OK;
}

/* The scale is rounded up, so that a number which is exactly on an edge falls into the bin above it. */
static hd_status plan_floats(const hd_histogram_desc *desc, hd_type type, uint32_t bins, bounds *packed) {
    double range[] = {0, 0};
    HD_TRY(hd_read_float("lower", desc->lower, type, &range[0]));
    range[1] = range[0] + bins;
    HD_TRY(hd_read_float_range(desc->lower, desc->upper, type, range));
    const long double exact = bins / ((long double)range[1] - (long double)range[0]);
    double scale = hd_rounded(type, (double)exact);
    if ((long double)scale < exact)
        scale = hd_neighbour(type, scale, true);
    if (!isfinite(scale))
        return HD_FAIL(HD_ERR_ARGUMENT, "the bins are too narrow for %s", hd_type_name(type));
    const double numbers[] = {range[0], range[1], scale};
    for (size_t i = 0; i < 3; i++)
        memcpy(packed->bytes + i * type.size, &(uint64_t){hd_float_bits(type, numbers[i])}, type.size);
    return HD_OK;
}

/* Enough groups to fill the device, with far more elements than bins each, and counts that fit 32 bits. */
static int64_t choose_tile(const hd_call *call, int64_t count, int64_t bins) {
    enum { GROUPS_PER_UNIT = 8, ELEMENTS_PER_BIN = 16, GRAIN = 4096, LARGEST = 1 << 30 };
    const int64_t even = hd_tile_count(count, (int64_t)call->info.compute_units * GROUPS_PER_UNIT);
    const int64_t tile = even > bins * ELEMENTS_PER_BIN ? even : bins * ELEMENTS_PER_BIN;
    return tile < LARGEST ? hd_tile_count(tile, GRAIN) * GRAIN : LARGEST;
}

static hd_status run_histogram(hd_call *call, hd_view counts, hd_view in, const hd_histogram_desc *desc) {
    HD_TRY(hd_take(call, "counts", &counts, HD_WRITES));
    HD_TRY(hd_take(call, "in", &in, HD_READS));
    HD_TRY(hd_require_kind(call, &counts, hd_is_integer(counts.type) && hd_is_number(counts.type),
                           "32- or 64-bit integers"));
    HD_TRY(hd_require_kind(call, &in, hd_is_integer(in.type) || hd_is_float(in.type),
                           "integers, floats or doubles"));
    const int64_t bins = hd_view_count(counts);
    if (bins < 1 || bins > MOST_BINS)
        return HD_FAIL(HD_ERR_ARGUMENT, "the length of 'counts' is %" PRId64 ", but it must be from 1 to %d",
                       bins, MOST_BINS);
    hd_bin_plan_ plan = {
        .shift = -1, .bins = (uint32_t)bins, .tile = choose_tile(call, hd_view_count(in), bins)};
    bounds range = {0};
    HD_TRY(hd_is_float(in.type) ? plan_floats(desc, in.type, plan.bins, &range)
                                : plan_integers(desc, in.type, &plan));
    HD_TRY(hd_prepare_call(call));

    const uint64_t shared_bytes = (uint64_t)(bins + 1) * sizeof(uint32_t);
    const bool has_groups = shared_bytes <= call->info.max_shared_bytes && bins <= in.size.x;
    hd_loaded counter;
    HD_TRY(hd_load_built_in(call, "histogram", in.type,
                            has_groups ? "hd_count_in_groups" : "hd_count_directly", &counter));
    hd_grid grid =
        has_groups ? hd_groups_of(counter, hd_tile_count(in.size.x, plan.tile)) : HD_RANGE(in.size.x);
    grid.shared_bytes = has_groups ? shared_bytes : 0;
    HD_TRY(hd_fill(call->stream, counts, &(uint64_t){0}));
    return HD_LAUNCH(call->stream, counter.kernel, grid, hd_as_rows(counts), hd_as_numbers(in),
                     hd_arg_struct(&range, 3 * (size_t)in.type.size), HD_ARG_STRUCT(plan));
}

hd_status hd_histogram_sized(hd_stream *stream, hd_view counts, hd_view in, const hd_histogram_desc *desc,
                             size_t desc_size) {
    hd_call call;
    hd_histogram_desc own;
    const hd_status status = hd_begin_call_with(&call, stream, &own, sizeof own, desc, desc_size);
    return hd_end_call(&call, "hd_histogram",
                       status != HD_OK ? status : run_histogram(&call, counts, in, &own));
}
