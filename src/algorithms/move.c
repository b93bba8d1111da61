/* The algorithms that only move elements: gather, scatter, select and unique. */
#include "algorithms/fold.h"
#include "algorithms/programs.h"

static hd_status load(const hd_call *call, const char *name, hd_loaded *loaded) {
    return hd_load_built_in(call, "move", (hd_type){0}, name, loaded);
}

/* ---- By index ---- */

static hd_status move_by_index(hd_call *call, hd_view out, hd_view in, hd_view indices, bool scatters) {
    HD_TRY(hd_take(call, "out", &out, HD_UPDATES));
    HD_TRY(hd_take(call, "in", &in, HD_READS));
    HD_TRY(hd_take(call, "indices", &indices, HD_READS));
    HD_TRY(hd_require_same_type(call, &out, &in));
    HD_TRY(hd_require_kind(call, &indices, hd_is_integer(indices.type) && hd_is_number(indices.type),
                           "32- or 64-bit integers"));
    HD_TRY(hd_require_same_length(call, scatters ? &in : &out, &indices));
    HD_TRY(hd_prepare_call(call));
    hd_loaded move;
    HD_TRY(load(call, scatters ? "hd_scatter" : "hd_gather", &move));
    return HD_LAUNCH(call->stream, move.kernel, HD_RANGE(indices.size.x), hd_as_rows(out), hd_as_rows(in),
                     hd_as_rows(indices), hd_is_signed(indices.type), hd_word_of(in.type));
}

hd_status hd_gather(hd_stream *stream, hd_view out, hd_view in, hd_view indices) {
    hd_call call;
    const hd_status status = hd_begin_call(&call, stream);
    return hd_end_call(&call, "hd_gather",
                       status != HD_OK ? status : move_by_index(&call, out, in, indices, false));
}

hd_status hd_scatter(hd_stream *stream, hd_view out, hd_view in, hd_view indices) {
    hd_call call;
    const hd_status status = hd_begin_call(&call, stream);
    return hd_end_call(&call, "hd_scatter",
                       status != HD_OK ? status : move_by_index(&call, out, in, indices, true));
}

/* ---- By choice ---- */

/* NULL flags choose the first of each run. */
static hd_status choose(hd_call *call, hd_view out, hd_view count, hd_view in, hd_view *flags) {
    HD_TRY(hd_take(call, "out", &out, HD_UPDATES));
    HD_TRY(hd_take(call, "count", &count, HD_WRITES));
    HD_TRY(hd_take(call, "in", &in, HD_READS));
    HD_TRY(hd_require_same_type(call, &out, &in));
    HD_TRY(hd_require_same_length(call, &out, &in));
    HD_TRY(hd_require_kind(call, &count, count.type.kind == HD_TYPE_I64, "an i64"));
    HD_TRY(hd_require_one(call, &count));
    if (flags) {
        HD_TRY(hd_take(call, "flags", flags, HD_READS));
        HD_TRY(hd_require_kind(call, flags, hd_is_integer(flags->type) || flags->type.kind == HD_TYPE_BOOL,
                               "bools or integers"));
        HD_TRY(hd_require_same_length(call, &in, flags));
    }
    const int64_t tile = hd_warp_tile(call), tiles = hd_tile_count(hd_view_count(in), tile);
    hd_tally chosen;
    hd_reserve_tally(call, &chosen, tiles);
    HD_TRY(hd_prepare_call(call));
    if (tiles == 0)
        return hd_fill(call->stream, count, &(int64_t){0});

    const hd_view flag_rows = hd_as_rows(flags ? *flags : hd_none_of(in));
    hd_loaded counter, mover;
    HD_TRY(load(call, "hd_count_chosen", &counter));
    HD_TRY(load(call, "hd_move_chosen", &mover));
    HD_TRY(HD_LAUNCH(call->stream, counter.kernel, hd_groups_of(counter, tiles), chosen.counts,
                     hd_as_rows(in), flag_rows, tile, hd_word_of(in.type)));
    HD_TRY(hd_turn_counts_to_starts(call, &chosen));
    return HD_LAUNCH(call->stream, mover.kernel, hd_groups_of(mover, tiles), hd_as_rows(out), count,
                     chosen.counts, hd_as_rows(in), flag_rows, tile, hd_word_of(in.type));
}

hd_status hd_select(hd_stream *stream, hd_view out, hd_view count, hd_view in, hd_view flags) {
    hd_call call;
    const hd_status status = hd_begin_call(&call, stream);
    return hd_end_call(&call, "hd_select", status != HD_OK ? status : choose(&call, out, count, in, &flags));
}

hd_status hd_unique(hd_stream *stream, hd_view out, hd_view count, hd_view in) {
    hd_call call;
    const hd_status status = hd_begin_call(&call, stream);
    return hd_end_call(&call, "hd_unique", status != HD_OK ? status : choose(&call, out, count, in, NULL));
}
