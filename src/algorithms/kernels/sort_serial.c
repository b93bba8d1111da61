/* A radix sort for processors, in which each thread works alone. Only one pass goes through main memory: it
 * deals the keys, by their leading bits, to buckets that fit a cache. Each bucket is then sorted on its way
 * back. */
#include <heddle/kernel.h>

#ifndef HD_ALGORITHMS_COMMON_H /* at run time the library puts it in front of this file */
#include "common.h"
#endif

typedef struct pairs {
    hd_words_ keys;
    hd_view_u8 values;
} pairs;

static int width_of(uint64_t value) {
    return 64 - hd_leading_zeros_u64(value);
}

/* A processor may hold every load back until it knows where earlier stores go. So a loop over a run takes a
 * batch of keys, finds all their places, and only then stores. This calls `step(first, count, ...)` with
 * constant counts. */
enum { BATCH = 4 };

#define IN_BATCHES(run, step, ...)                                                                           \
    do {                                                                                                     \
        int64_t first = (run).first;                                                                         \
        for (; first + BATCH <= (run).end; first += BATCH)                                                   \
            step(first, BATCH, __VA_ARGS__);                                                                 \
        _Pragma("nounroll") for (; first < (run).end; first++) step(first, 1, __VA_ARGS__);                  \
    } while (0)

static void move_value(pairs to, int64_t to_index, pairs from, int64_t from_index, int word) {
    if (word != 0)
        HD_MOVE_(to.values, to_index, from.values, from_index, word);
}

/* ---- Dealing ---- */

typedef struct splitter {
    hd_word_ low, span;
    int shift;
} splitter;

/* The buckets divide the range of a sample evenly, and those at the ends also take what lies beyond it. Every
 * thread draws the same sample. */
static splitter choose_splitter(hd_const_words_ keys, hd_sort_plan_ plan) {
    enum { SAMPLES = 256 };
    hd_word_ low = (hd_word_)-1, high = 0;
    for (int64_t i = 0; i < keys.size.x; i += keys.size.x / SAMPLES | 1) {
        const hd_word_ key = hd_encode_(HD_AT(keys, i), plan.coding);
        low = HD_MIN_OF_(low, key);
        high = key > high ? key : high;
    }
    const int spare_bits = width_of(high - low) - plan.bucket_bits;
    return (splitter){low, high - low, spare_bits > 0 ? spare_bits : 0};
}

static int64_t bucket_of(hd_word_ key, splitter split) {
    const hd_word_ above = __builtin_elementwise_max(key, split.low) - split.low;
    return __builtin_elementwise_min(above, split.span) >> split.shift;
}

/* The table has a row for each bucket, and a column for each tile. */
static int64_t own_cell(int bucket) {
    return bucket * hd_group_count().x + hd_group_id().x;
}

static void count_batch(int64_t first, int count, int64_t *counts, hd_const_words_ keys, splitter split,
                        hd_coding_ coding) {
    int64_t buckets[BATCH];
    for (int i = 0; i < count; i++)
        buckets[i] = bucket_of(hd_encode_(HD_AT(keys, first + i), coding), split);
    for (int i = 0; i < count; i++)
        counts[buckets[i]]++;
}

HD_KERNEL HD_GROUP_SIZE(1) void hd_count_buckets(uint64_t *table, hd_const_words_ keys, hd_sort_plan_ plan) {
    const hd_run_ tile = hd_tile_(hd_group_id().x, plan.tile, keys.size.x);
    const splitter split = choose_splitter(keys, plan);
    int64_t counts[1 << HD_MOST_BUCKET_BITS_];
    for (int bucket = 0; bucket < 1 << plan.bucket_bits; bucket++)
        counts[bucket] = 0;
    IN_BATCHES(tile, count_batch, counts, keys, split, plan.coding);
    for (int bucket = 0; bucket < 1 << plan.bucket_bits; bucket++)
        table[own_cell(bucket)] = counts[bucket];
}

static void store_batch(int64_t first, int count, pairs to, hd_view_const_u8 values, const hd_word_ *keys,
                        int64_t *digits, int64_t *next, int word) {
    for (int i = 0; i < count; i++)
        digits[i] = next[digits[i]]++;
    for (int i = 0; i < count; i++)
        HD_AT(to.keys, digits[i]) = keys[i];
    if (word != 0)
        for (int i = 0; i < count; i++)
            HD_MOVE_(to.values, digits[i], values, first + i, word);
}

static void deal_batch(int64_t first, int count, pairs to, hd_const_words_ keys, hd_view_const_u8 values,
                       int64_t *next, splitter split, hd_sort_plan_ plan) {
    hd_word_ encoded[BATCH];
    int64_t buckets[BATCH];
    for (int i = 0; i < count; i++) {
        encoded[i] = hd_encode_(HD_AT(keys, first + i), plan.coding);
        buckets[i] = bucket_of(encoded[i], split);
    }
    store_batch(first, count, to, values, encoded, buckets, next, plan.value_word);
}

/* It leaves the keys encoded. */
HD_KERNEL HD_GROUP_SIZE(1) void hd_deal(hd_words_ keys_out, hd_view_u8 values_out, hd_const_words_ keys,
                                        hd_view_const_u8 values, const uint64_t *table, hd_sort_plan_ plan) {
    const hd_run_ tile = hd_tile_(hd_group_id().x, plan.tile, keys.size.x);
    const splitter split = choose_splitter(keys, plan);
    int64_t next[1 << HD_MOST_BUCKET_BITS_];
    for (int bucket = 0; bucket < 1 << plan.bucket_bits; bucket++)
        next[bucket] = table[own_cell(bucket)];
    IN_BATCHES(tile, deal_batch, (pairs){keys_out, values_out}, keys, values, next, split, plan);
}

/* ---- Sorting a bucket ---- */

enum {
    MOST_DIGIT_BITS = 11,
    SHORT_RUN = 16,  /* left to the insertion sort */
    SPARSE_BITS = 3, /* sorted beyond those that would tell even keys apart, to make ties rare */
    MOST_LEVELS = HD_BITS / (5 + SPARSE_BITS) + 1,
};

/* A run that is in order but for the lowest `shift` bits of each key's distance from `low`. */
typedef struct level {
    hd_run_ rest; /* not yet searched for ties */
    hd_word_ low;
    int shift;
} level;

static hd_word_ prefix_at(hd_words_ keys, int64_t i, level sorted) {
    return (hd_word_)(HD_AT(keys, i) - sorted.low) >> sorted.shift;
}

static void turn_counts_to_starts(int64_t *counts, int bits, int64_t start) {
    for (int digit = 0; digit < 1 << bits; digit++) {
        const int64_t count = counts[digit]; // NOLINT(clang-analyzer-core.uninitialized.Assign): all are set
        counts[digit] = start;
        start += count;
    }
}

static void count_digits(int64_t first, int count, hd_words_ keys, level by, int lower_bits, int64_t *lower,
                         int64_t *upper) {
    hd_word_ prefixes[BATCH];
    for (int i = 0; i < count; i++)
        prefixes[i] = prefix_at(keys, first + i, by);
    for (int i = 0; i < count; i++) {
        lower[prefixes[i] & (((hd_word_)1 << lower_bits) - 1)]++;
        upper[prefixes[i] >> lower_bits]++;
    }
}

static void move_by_digit(int64_t first, int count, pairs to, pairs from, level by, hd_word_ mask,
                          int64_t *next, int word) {
    hd_word_ keys[BATCH];
    int64_t digits[BATCH];
    for (int i = 0; i < count; i++) {
        keys[i] = HD_AT(from.keys, first + i);
        digits[i] = prefix_at(from.keys, first + i, by) & mask;
    }
    const hd_view_const_u8 values = {&HD_AT(from.values, 0, 0), from.values.size, from.values.stride};
    store_batch(first, count, to, values, keys, digits, next, word);
}

/* Sorts a run of `data` by the two leading digits that tell its keys apart. */
static level sort_leading_digits(pairs data, pairs spare, hd_run_ run, int word) {
    hd_word_ low = (hd_word_)-1, high = 0;
    for (int64_t i = run.first; i < run.end; i++) {
        const hd_word_ key = HD_AT(data.keys, i);
        low = __builtin_elementwise_min(low, key);
        high = __builtin_elementwise_max(high, key);
        HD_AT(spare.keys, i) = key; /* written in order, it comes into the cache much faster */
    }
    const int bits = width_of(high - low), enough = width_of(run.end - run.first) + SPARSE_BITS;
    const int taken = HD_MIN_OF_(bits <= enough + 4 ? bits : enough, 2 * MOST_DIGIT_BITS);
    const level sorted = {run, low, bits - taken};
    if (bits == 0)
        return sorted;

    const int lower_bits = taken / 2, upper_bits = taken - lower_bits;
    const hd_word_ lower_mask = ((hd_word_)1 << lower_bits) - 1;
    int64_t lower[1 << MOST_DIGIT_BITS], upper[1 << MOST_DIGIT_BITS];
    for (int digit = 0; digit < 1 << upper_bits; digit++)
        lower[digit] = upper[digit] = 0;
    IN_BATCHES(run, count_digits, data.keys, sorted, lower_bits, lower, upper);
    turn_counts_to_starts(lower, lower_bits, run.first);
    turn_counts_to_starts(upper, upper_bits, run.first);
    IN_BATCHES(run, move_by_digit, spare, data, sorted, lower_mask, lower, word);
    IN_BATCHES(run, move_by_digit, data, spare, (level){run, low, sorted.shift + lower_bits}, (hd_word_)-1,
               upper, word);
    return sorted;
}

/* Finds the level's next run of keys with one prefix. It may pass over short ones. */
static bool find_ties(hd_words_ keys, level *sorted, hd_run_ *ties) {
    const hd_run_ rest = sorted->rest;
    for (int64_t i = rest.first; i + SHORT_RUN / 2 < rest.end; i += SHORT_RUN / 2) {
        const hd_word_ prefix = prefix_at(keys, i, *sorted);
        if (prefix == prefix_at(keys, i + SHORT_RUN / 2, *sorted)) {
            *ties = (hd_run_){i, i + SHORT_RUN / 2};
            while (ties->first > rest.first && prefix_at(keys, ties->first - 1, *sorted) == prefix)
                ties->first--;
            while (ties->end < rest.end && prefix_at(keys, ties->end, *sorted) == prefix)
                ties->end++;
            sorted->rest.first = ties->end;
            return true;
        }
    }
    return false;
}

/* Leaves each key within a short run of its place. */
static void sort_nearly(pairs data, pairs spare, hd_run_ run, int word) {
    level levels[MOST_LEVELS];
    int depth = 0;
    do {
        if (run.end - run.first > SHORT_RUN) {
            levels[depth] = sort_leading_digits(data, spare, run, word);
            depth += levels[depth].shift > 0;
        }
        while (depth > 0 && !find_ties(data.keys, &levels[depth - 1], &run))
            depth--;
    } while (depth > 0);
}

static void insert_each(pairs out, pairs data, hd_run_ run, hd_sort_plan_ plan) {
    hd_word_ largest = 0;
    for (int64_t i = run.first; i < run.end; i++) {
        const hd_word_ key = HD_AT(data.keys, i);
        int64_t place = i;
        if (key >= largest) {
            largest = key;
        } else {
            do {
                HD_AT(out.keys, place) = HD_AT(out.keys, place - 1);
                move_value(out, place, out, place - 1, plan.value_word);
                place--;
            } while (place > run.first && hd_encode_(HD_AT(out.keys, place - 1), plan.coding) > key);
        }
        HD_AT(out.keys, place) = hd_decode_(key, plan.coding);
        move_value(out, place, data, i, plan.value_word);
    }
}

HD_KERNEL HD_GROUP_SIZE(1) void hd_sort_buckets(hd_words_ keys_out, hd_view_u8 values_out, hd_words_ keys,
                                                hd_view_u8 values, const uint64_t *table, int64_t tiles,
                                                hd_sort_plan_ plan) {
    const int64_t bucket = hd_group_id().x;
    const hd_run_ run = {table[bucket * tiles], bucket + 1 < hd_group_count().x
                                                    ? (int64_t)table[(bucket + 1) * tiles]
                                                    : keys.size.x};
    const pairs out = {keys_out, values_out}, data = {keys, values};
    sort_nearly(data, out, run, plan.value_word);
    insert_each(out, data, run, plan);
}
