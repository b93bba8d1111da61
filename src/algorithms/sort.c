/* Two radix sorts: one for devices whose threads work in groups, and one for processors. */
#include "algorithms/fold.h"
#include "algorithms/programs.h"

#include <limits.h>

HD_ENDS_WITH(hd_sort_desc, reserved);

/* As the kernels take them. Without values, those are empty. */
typedef struct pairs {
    hd_view keys, values;
} pairs;

typedef struct sorter {
    const hd_call *call;
    pairs data, spare;
    hd_sort_plan_ plan;
    int64_t tiles;
    hd_tally table; /* a count for each digit or bucket, in each tile */
} sorter;

static hd_status load(const sorter *self, const char *name, hd_loaded *loaded) {
    return hd_load_built_in(self->call, hd_is_serial(self->call) ? "sort_serial" : "sort_groups",
                            self->data.keys.type, name, loaded);
}

static hd_status distribute(const sorter *self, const char *counter, const char *mover, pairs to,
                            pairs from) {
    hd_stream *stream = self->call->stream;
    hd_loaded count, move;
    HD_TRY(load(self, counter, &count));
    HD_TRY(load(self, mover, &move));
    HD_TRY(HD_LAUNCH(stream, count.kernel, hd_groups_of(count, self->tiles), self->table.counts, from.keys,
                     HD_ARG_STRUCT(self->plan)));
    HD_TRY(hd_turn_counts_to_starts(self->call, &self->table));
    return HD_LAUNCH(stream, move.kernel, hd_groups_of(move, self->tiles), to.keys, to.values, from.keys,
                     from.values, self->table.counts, HD_ARG_STRUCT(self->plan));
}

/* ---- By groups ---- */

/* Returns the table's rows. The tile keeps the table below a twentieth of the keys' bytes. */
static int64_t plan_for_groups(hd_sort_plan_ *plan, hd_type type) {
    enum { TILE_BYTES = 48 << 10 };
    plan->tile = TILE_BYTES / type.size;
    return 1 << HD_DIGIT_BITS_;
}

/* An even number of passes ends where it began. */
static hd_status sort_by_groups(sorter *self) {
    const int32_t bits = (int32_t)self->data.keys.type.size * CHAR_BIT;
    for (self->plan.shift = 0; self->plan.shift < bits; self->plan.shift += HD_DIGIT_BITS_) {
        const bool goes_back = self->plan.shift / HD_DIGIT_BITS_ % 2 != 0;
        HD_TRY(distribute(self, "hd_count_digits", "hd_move_by_digit", goes_back ? self->data : self->spare,
                          goes_back ? self->spare : self->data));
    }
    return HD_OK;
}

/* ---- Serially ---- */

static int64_t plan_serially(hd_sort_plan_ *plan, const hd_call *call, int64_t count) {
    enum { TILES_PER_WORKER = 4 };
    /* The simulator's sizes are small, so that little data makes many tiles and buckets. */
    const int64_t bucket = call->is_sim ? 1 << 8 : 1 << 14, least_tile = 8 * bucket;
    const int64_t tile = hd_tile_count(count, (int64_t)call->info.compute_units * TILES_PER_WORKER);
    plan->tile = tile > least_tile ? tile : least_tile;
    plan->bucket_bits = 1;
    while (plan->bucket_bits < HD_MOST_BUCKET_BITS_ && count >> plan->bucket_bits > bucket)
        plan->bucket_bits++;
    return (int64_t)1 << plan->bucket_bits;
}

static hd_status sort_serially(const sorter *self) {
    hd_loaded finish;
    HD_TRY(load(self, "hd_sort_buckets", &finish));
    HD_TRY(distribute(self, "hd_count_buckets", "hd_deal", self->spare, self->data));
    return HD_LAUNCH(self->call->stream, finish.kernel, hd_groups_of(finish, 1 << self->plan.bucket_bits),
                     self->data.keys, self->data.values, self->spare.keys, self->spare.values,
                     self->table.counts, self->tiles, HD_ARG_STRUCT(self->plan));
}

/* ---- The call ---- */

/* Unlike that of a maximum, a descending sort's order is the exact reverse, with the NaNs first. */
static hd_coding_ coding_of(hd_type type, bool descends) {
    const hd_coding_ up = hd_ascending(type);
    return descends ? (hd_coding_){up.flip, ~up.mask, -up.bias} : up;
}

static pairs for_kernels(pairs given, bool has_values) {
    return (pairs){hd_as_words(given.keys), hd_as_rows(has_values ? given.values : hd_none_of(given.keys))};
}

static hd_status run_sort(hd_call *call, hd_view keys, const hd_sort_desc *desc) {
    const bool has_values = hd_is_given(desc->values);
    sorter self = {.call = call, .data = {keys, desc->values}};
    HD_TRY(hd_require_zero(desc->reserved, "descriptor"));
    HD_TRY(hd_take(call, "keys", &self.data.keys, HD_UPDATES));
    HD_TRY(hd_require_numbers(call, &self.data.keys));
    const int64_t count = hd_view_count(keys);
    hd_reserve(call, &self.spare.keys, keys.type, count);
    if (has_values) {
        HD_TRY(hd_take(call, "values", &self.data.values, HD_UPDATES));
        HD_TRY(hd_require_same_length(call, &self.data.keys, &self.data.values));
        hd_reserve(call, &self.spare.values, desc->values.type, count);
        self.plan.value_word = hd_word_of(desc->values.type);
    }
    self.plan.coding = coding_of(keys.type, desc->descending != 0);
    const int64_t rows =
        hd_is_serial(call) ? plan_serially(&self.plan, call, count) : plan_for_groups(&self.plan, keys.type);
    self.tiles = hd_tile_count(count, self.plan.tile);
    hd_reserve_tally(call, &self.table, rows * self.tiles);
    HD_TRY(hd_prepare_call(call));
    if (count < 2)
        return HD_OK;
    self.data = for_kernels(self.data, has_values);
    self.spare = for_kernels(self.spare, has_values);
    return hd_is_serial(call) ? sort_serially(&self) : sort_by_groups(&self);
}

hd_status hd_sort_sized(hd_stream *stream, hd_view keys, const hd_sort_desc *desc, size_t desc_size) {
    hd_call call;
    hd_sort_desc own;
    const hd_status status = hd_begin_call_with(&call, stream, &own, sizeof own, desc, desc_size);
    return hd_end_call(&call, "hd_sort", status != HD_OK ? status : run_sort(&call, keys, &own));
}
