/* Reductions and scans. Each tile of a level is reduced to one element of the next, until one tile is left. A
 * scan then comes back down, and starts each tile from the end of the one before. */
#include "algorithms/fold.h"

#include "algorithms/operator.h"

#include <limits.h>
#include <math.h>

enum { LARGEST_ELEMENT = 4096 };

/* An operation on one type, ready to launch. */
typedef struct fold {
    const hd_call *call;
    hd_op op;
    const hd_operator *custom; /* or NULL */
    hd_type type;              /* the user's */
    const void *initial;       /* or NULL */
    hd_view levels;            /* room for all but the first */
    hd_loaded reducer, scanner;
} fold;

/* ---- Operations ---- */

static bool is_position(hd_op op) {
    return op == HD_OP_ARGMIN || op == HD_OP_ARGMAX;
}

static bool is_bitwise(hd_op op) {
    return op == HD_OP_AND || op == HD_OP_OR || op == HD_OP_XOR;
}

static bool is_maximum(hd_op op) {
    return op == HD_OP_MAX || op == HD_OP_ARGMAX;
}

hd_status hd_check_op(const hd_call *call, const hd_view *view, hd_op op) {
    if (is_position(op))
        return HD_FAIL(HD_ERR_ARGUMENT, "HD_OP_ARGMIN and HD_OP_ARGMAX are only for hd_reduce");
    HD_TRY(hd_require_numbers(call, view));
    return hd_require_kind(call, view, !is_bitwise(op) || hd_is_integer(view->type),
                           "integers for a bitwise operation");
}

/* Its keys are signed, and those of NaNs are the largest in both directions. */
static hd_coding_ signed_order(hd_type type, bool descends) {
    hd_coding_ coding = hd_ascending(type);
    const uint64_t sign = (uint64_t)1 << (type.size * CHAR_BIT - 1);
    coding.mask ^= descends ? ~sign : sign;
    return coding;
}

/* An and is an or of complements, and a maximum is the minimum in another order. */
static hd_fold_plan_ plan_of(const fold *self) {
    hd_fold_plan_ plan = {.shared_bits = self->op == HD_OP_XOR ? 0 : UINT64_MAX,
                          .tile = hd_warp_tile(self->call)};
    if (is_bitwise(self->op))
        plan.coding.mask = self->op == HD_OP_AND ? UINT64_MAX : 0;
    else if (self->op != HD_OP_SUM)
        plan.coding = signed_order(self->type, is_maximum(self->op));
    return plan;
}

/* The result for no elements, in the low bytes. */
static uint64_t identity_of(hd_op op, hd_type type) {
    if (op != HD_OP_MIN && op != HD_OP_MAX)
        return op == HD_OP_AND || is_position(op) ? UINT64_MAX : 0;
    if (hd_is_float(type))
        return hd_float_bits(type, op == HD_OP_MIN ? INFINITY : -INFINITY);
    return (uint64_t)(op == HD_OP_MIN ? hd_integer_end(type) - 1 : hd_least_integer(type));
}

/* What changes no element's bits. For floats that is not the identity: it is -0, or the NaN with the last
 * key. */
static uint64_t neutral_of(hd_op op, hd_type type) {
    if (!hd_is_float(type))
        return identity_of(op, type);
    return op == HD_OP_SUM ? hd_float_bits(type, -0.0)
                           : identity_of(op == HD_OP_MIN ? HD_OP_MAX : HD_OP_MIN, type) + 1;
}

static hd_view for_kernels(const fold *self, hd_view view) {
    return self->custom ? view : self->op == HD_OP_SUM ? hd_as_numbers(view) : hd_as_words(view);
}

/* `work` is "reduce" or "scan". */
static hd_status load(const fold *self, const char *work, const char *name, hd_loaded *loaded) {
    char family[32];
    if (!self->custom) {
        (void)snprintf(family, sizeof family, "%s_%s", work,
                       self->op == HD_OP_SUM  ? "sum"
                       : is_bitwise(self->op) ? "bitwise"
                                              : "least");
        return hd_load_built_in(self->call, family, self->type, name, loaded);
    }
    (void)snprintf(family, sizeof family, "%s_sum_u32", work);
    const hd_embedded_program *any = hd_find_embedded(family);
    const hd_named_type named = {"in", "type", self->custom->type, self->type};
    return hd_load_operator(self->call, self->custom, &(hd_operator_types){3, {named, named, named}},
                            any->file_name, any->source, name, loaded);
}

hd_status hd_join_pairs(const hd_call *call, hd_view out, hd_view in, hd_view other, hd_op op) {
    const fold self = {.call = call, .op = op, .type = in.type};
    const hd_fold_plan_ plan = plan_of(&self);
    hd_loaded join;
    HD_TRY(load(&self, "reduce", "hd_join_pairs", &join));
    return HD_LAUNCH(call->stream, join.kernel, HD_RANGE(out.size.x), for_kernels(&self, out),
                     for_kernels(&self, hd_source_for(in, out)),
                     for_kernels(&self, hd_source_for(other, out)), HD_ARG_STRUCT(plan));
}

/* ---- Levels ---- */

static void reserve_levels(hd_call *call, hd_view *levels, hd_type type, int64_t count) {
    const int64_t tile = hd_warp_tile(call);
    int64_t total = 0;
    while (count > tile) {
        count = hd_tile_count(count, tile);
        total += count;
    }
    if (total > 0)
        hd_reserve(call, levels, type, total);
}

/* Launches a group for each tile of `length` elements. The kernel takes the views, the initial element and
 * the plan. */
static hd_status launch_tiles(const fold *self, hd_loaded loaded, const hd_view *views, size_t view_count,
                              int64_t length, const void *initial, bool is_exclusive) {
    enum { MOST_VIEWS = 3 };
    static const uint8_t zeros[LARGEST_ELEMENT];
    hd_fold_plan_ plan = plan_of(self);
    plan.has_initial = initial != NULL;
    plan.is_exclusive = is_exclusive;
    hd_arg args[MOST_VIEWS + 2];
    for (size_t i = 0; i < view_count; i++)
        args[i] = hd_arg_view(for_kernels(self, views[i]));
    args[view_count] = hd_arg_struct(initial ? initial : zeros, self->type.size);
    args[view_count + 1] = HD_ARG_STRUCT(plan);
    return hd_launch(self->call->stream, loaded.kernel,
                     hd_groups_of(loaded, hd_tile_count(length, plan.tile)), args, view_count + 2);
}

static hd_status reduce_tiles(const fold *self, hd_view out, hd_view in, const void *initial) {
    return launch_tiles(self, self->reducer, (hd_view[]){out, in}, 2, in.size.x, initial, false);
}

static hd_status scan_tiles(const fold *self, hd_view out, hd_view in, hd_view ends, bool is_exclusive) {
    return launch_tiles(self, self->scanner, (hd_view[]){out, hd_source_for(in, out), ends}, 3, out.size.x,
                        self->initial, is_exclusive);
}

/* Reduces each tile of `in` to an element of `*totals`, and gives the fold for the levels after that. */
static hd_status go_up(const fold *self, hd_view in, hd_view *totals, fold *rest) {
    const int64_t count = hd_tile_count(in.size.x, hd_warp_tile(self->call));
    *totals = hd_slice(self->levels, 0, 0, count);
    *rest = *self;
    rest->levels = hd_slice(self->levels, 0, count, self->levels.size.x - count);
    return reduce_tiles(self, *totals, in, NULL);
}

static bool is_one_tile(const fold *self, hd_view view) {
    return view.size.x <= hd_warp_tile(self->call);
}

/* The first least element is in the first tile that has it, so a position is found on the way down. */
static hd_status reduce(const fold *self, hd_view out, hd_view in) {
    if (!is_one_tile(self, in)) {
        hd_view totals;
        fold rest;
        HD_TRY(go_up(self, in, &totals, &rest));
        HD_TRY(reduce(&rest, out, totals));
    }
    if (!is_position(self->op))
        return is_one_tile(self, in) ? reduce_tiles(self, out, in, self->initial) : HD_OK;
    hd_fold_plan_ plan = plan_of(self);
    plan.has_initial = !is_one_tile(self, in);
    hd_loaded locate;
    HD_TRY(load(self, "reduce", "hd_locate", &locate));
    return HD_LAUNCH(self->call->stream, locate.kernel, hd_groups_of(locate, 1), out, hd_as_words(in),
                     HD_ARG_STRUCT(plan));
}

static hd_status scan_by_levels(const fold *self, hd_view out, hd_view in, bool is_exclusive) {
    if (is_one_tile(self, in))
        return scan_tiles(self, out, in, hd_none_of(in), is_exclusive);
    hd_view ends;
    fold rest;
    HD_TRY(go_up(self, in, &ends, &rest));
    HD_TRY(scan_by_levels(&rest, ends, ends, false));
    return scan_tiles(self, out, in, hd_slice(ends, 0, 0, ends.size.x - 1), is_exclusive);
}

/* The elements from `first` to `end`, as far as there are any. */
static hd_view part_of(hd_view view, int64_t first, int64_t end) {
    first = first > 0 ? first : 0;
    return hd_slice(view, 0, first, (end < view.size.x ? end : view.size.x) - first);
}

/* A processor scans each slab while it is still in the caches. The tiles' totals are scanned as one run, in
 * which each slab starts a row, so the slabs' size does not change the result. */
static hd_status scan_by_slabs(const fold *self, hd_view out, hd_view in, bool is_exclusive) {
    enum { BYTES_PER_WORKER = 1 << 20, WIDEST_ROW = 16 };
    const int64_t tile = hd_warp_tile(self->call), tiles = hd_tile_count(in.size.x, tile);
    const int64_t rows = hd_tile_count((int64_t)self->call->info.compute_units * BYTES_PER_WORKER,
                                       WIDEST_ROW * tile * self->type.size);
    const int64_t slab = rows * WIDEST_ROW < tile ? rows * WIDEST_ROW : tile;
    for (int64_t first = 0; first < tiles; first += slab) {
        const int64_t end = first + slab < tiles ? first + slab : tiles;
        const hd_view totals = part_of(self->levels, first, end), own = part_of(in, first * tile, end * tile);
        HD_TRY(reduce_tiles(self, totals, own, NULL));
        HD_TRY(scan_tiles(self, totals, totals, part_of(self->levels, first - 1, first), false));
        HD_TRY(scan_tiles(self, part_of(out, first * tile, end * tile), own,
                          part_of(self->levels, first - 1, end - 1), is_exclusive));
    }
    return HD_OK;
}

static hd_status scan(fold *self, hd_view out, hd_view in, bool is_exclusive) {
    HD_TRY(load(self, "scan", "hd_scan_tiles", &self->scanner));
    if (is_one_tile(self, in))
        return scan_by_levels(self, out, in, is_exclusive);
    HD_TRY(load(self, "reduce", "hd_reduce_tiles", &self->reducer));
    return (self->call->is_cpu ? scan_by_slabs : scan_by_levels)(self, out, in, is_exclusive);
}

void hd_reserve_tally(hd_call *call, hd_tally *tally, int64_t count) {
    *tally = (hd_tally){0};
    hd_reserve(call, &tally->counts, HD_TYPE(uint64_t), count);
    reserve_levels(call, &tally->levels, HD_TYPE(uint64_t), count);
}

hd_status hd_turn_counts_to_starts(const hd_call *call, const hd_tally *tally) {
    fold sum = {.call = call, .type = tally->counts.type, .levels = tally->levels};
    return scan(&sum, tally->counts, tally->counts, true);
}

/* ---- The public calls ---- */

HD_ENDS_WITH(hd_reduce_desc, custom);
HD_ENDS_WITH(hd_scan_desc, custom);

static hd_status choose_operation(fold *self, const hd_view *in, const hd_operator *custom) {
    bool is_custom = false;
    HD_TRY(hd_check_operator(custom, self->op, &is_custom));
    self->custom = is_custom ? custom : NULL;
    self->type = in->type;
    if (is_custom && in->type.size > LARGEST_ELEMENT)
        return HD_FAIL(HD_ERR_UNSUPPORTED, "the elements of 'in' are larger than the limit of %d bytes",
                       LARGEST_ELEMENT);
    return HD_OK;
}

static hd_status run_reduce(hd_call *call, hd_view out, hd_view in, const hd_reduce_desc *desc) {
    fold self = {.call = call, .op = desc->op, .initial = desc->initial};
    HD_TRY(hd_require_zero(desc->reserved, "descriptor"));
    HD_TRY(hd_take(call, "out", &out, HD_WRITES));
    HD_TRY(hd_take(call, "in", &in, HD_READS));
    HD_TRY(choose_operation(&self, &in, &desc->custom));
    if (!self.custom)
        HD_TRY(hd_check_op(call, &in, is_position(self.op) ? HD_OP_MIN : self.op));
    HD_TRY(is_position(self.op) ? hd_require_kind(call, &out, out.type.kind == HD_TYPE_I64, "an i64 position")
                                : hd_require_same_type(call, &out, &in));
    HD_TRY(hd_require_one(call, &out));
    if (is_position(self.op) && self.initial)
        return HD_FAIL(HD_ERR_ARGUMENT, "an 'initial' element has no position");
    if (self.custom && !self.initial && hd_view_count(in) == 0)
        return HD_FAIL(HD_ERR_ARGUMENT, "'in' is empty, so the operator needs an 'initial' element");
    reserve_levels(call, &self.levels, in.type, hd_view_count(in));
    HD_TRY(hd_prepare_call(call));
    HD_TRY(load(&self, "reduce", "hd_reduce_tiles", &self.reducer));
    if (in.size.x > 0)
        return reduce(&self, out, in);
    const uint64_t identity = identity_of(self.op, in.type);
    return hd_fill(call->stream, out, self.initial ? self.initial : &identity);
}

hd_status hd_reduce_sized(hd_stream *stream, hd_view out, hd_view in, const hd_reduce_desc *desc,
                          size_t desc_size) {
    hd_call call;
    hd_reduce_desc own;
    const hd_status status = hd_begin_call_with(&call, stream, &own, sizeof own, desc, desc_size);
    return hd_end_call(&call, "hd_reduce", status != HD_OK ? status : run_reduce(&call, out, in, &own));
}

static hd_status run_scan(hd_call *call, hd_view out, hd_view in, const hd_scan_desc *desc) {
    fold self = {.call = call, .op = desc->op, .initial = desc->initial};
    uint64_t start = 0;
    HD_TRY(hd_take(call, "out", &out, HD_WRITES));
    HD_TRY(hd_take(call, "in", &in, HD_READS_IN_PLACE));
    HD_TRY(choose_operation(&self, &in, &desc->custom));
    if (!self.custom)
        HD_TRY(hd_check_op(call, &in, self.op));
    HD_TRY(hd_require_same_type(call, &out, &in));
    HD_TRY(hd_require_same_length(call, &out, &in));
    if (self.custom && desc->exclusive && !self.initial)
        return HD_FAIL(HD_ERR_ARGUMENT, "an exclusive scan with an operator needs an 'initial' element");
    if (!self.custom && !self.initial) {
        start = desc->exclusive ? identity_of(self.op, in.type) : neutral_of(self.op, in.type);
        self.initial = &start;
    }
    reserve_levels(call, &self.levels, in.type, hd_view_count(in));
    HD_TRY(hd_prepare_call(call));
    return scan(&self, out, in, desc->exclusive != 0);
}

hd_status hd_scan_sized(hd_stream *stream, hd_view out, hd_view in, const hd_scan_desc *desc,
                        size_t desc_size) {
    hd_call call;
    hd_scan_desc own;
    const hd_status status = hd_begin_call_with(&call, stream, &own, sizeof own, desc, desc_size);
    return hd_end_call(&call, "hd_scan", status != HD_OK ? status : run_scan(&call, out, in, &own));
}
