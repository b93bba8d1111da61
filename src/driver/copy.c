#include "driver/copy.h"

#include <string.h>

enum {
    TILE_BYTES = 64 << 10,
    TRANSPOSE_RUNS = 64, /* the side of a transposing tile, along the destination */
    ROWS_AHEAD = 4,
    LINE_BYTES = 64,
    PATTERN_BYTES = 4096, /* how much of a filled run is copied over the rest at a time */
    RUN_COST = 8,
};

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static uint8_t *address_of(hd_region region) {
    const uint64_t base = region.memory ? region.memory->address : 0;
    return (uint8_t *)(uintptr_t)(base + (uint64_t)region.offset);
}

static void swap_axes(hd_copy_axis *a, hd_copy_axis *b) {
    const hd_copy_axis kept = *a;
    *a = *b;
    *b = kept;
}

/* Keeps the axes that have more than one element, in the order that walks the destination upwards. */
static int order_axes(hd_copy_plan *plan, const hd_transfer *transfer) {
    const hd_dim size = transfer->size, to = transfer->to.stride, from = transfer->from.stride;
    const hd_copy_axis given[] = {{.size = size.x, .to_stride = to.x, .from_stride = from.x},
                                  {.size = size.y, .to_stride = to.y, .from_stride = from.y},
                                  {.size = size.z, .to_stride = to.z, .from_stride = from.z}};
    int count = 1;
    for (int i = 0; i < 3; i++) {
        hd_copy_axis axis = given[i];
        if (axis.size == 1)
            continue;
        if (axis.to_stride < 0) {
            plan->to += (axis.size - 1) * axis.to_stride;
            plan->from += (axis.size - 1) * axis.from_stride;
            axis.to_stride = -axis.to_stride;
            axis.from_stride = -axis.from_stride;
        }
        plan->axes[count] = axis;
        for (int at = count++; at > 1 && plan->axes[at].to_stride < plan->axes[at - 1].to_stride; at--)
            swap_axes(&plan->axes[at], &plan->axes[at - 1]);
    }
    return count;
}

static bool continues(int64_t size, int64_t stride, int64_t next_stride) {
    int64_t end = 0;
    return !__builtin_mul_overflow(size, stride, &end) && end == next_stride;
}

/* Joins each axis to the one before it, where it carries on from there on both sides. */
static void merge_axes(hd_copy_plan *plan, int count) {
    hd_copy_axis *last = plan->axes;
    for (const hd_copy_axis *next = last + 1; next < plan->axes + count; next++) {
        if (continues(last->size, last->to_stride, next->to_stride) &&
            continues(last->size, last->from_stride, next->from_stride))
            last->size *= next->size;
        else
            *++last = *next;
    }
    while (++last < plan->axes + HD_COPY_AXES)
        *last = (hd_copy_axis){.size = 1};
}

/* If the source runs fastest along another axis than the destination, makes that one axis 2. */
static bool arrange_transpose(hd_copy_axis *axes) {
    if (axes[0].size >= LINE_BYTES || axes[2].size == 1)
        return false;
    const int best = axes[3].size > 1 && labs(axes[3].from_stride) < labs(axes[2].from_stride) ? 3 : 2;
    if (labs(axes[best].from_stride) >= labs(axes[1].from_stride))
        return false;
    swap_axes(&axes[2], &axes[best]);
    return true;
}

void hd_plan_copy(hd_copy_plan *plan, const hd_transfer *transfer, bool is_fill) {
    const int64_t element = transfer->element_bytes;
    *plan = (hd_copy_plan){.to = address_of(transfer->to),
                           .from = address_of(transfer->from),
                           .axes[0] = {.size = element, .to_stride = 1, .from_stride = is_fill ? 0 : 1},
                           .pattern_bytes = is_fill ? transfer->element_bytes : 0,
                           .tiles = 1};
    merge_axes(plan, order_axes(plan, transfer));
    plan->transposes = arrange_transpose(plan->axes);

    int64_t bytes = 1;
    for (int i = 0; i < HD_COPY_AXES; i++) {
        hd_copy_axis *axis = &plan->axes[i];
        /* Whole elements along axis 0, so that a fill's pattern starts afresh in every tile. */
        const int64_t step = i == 0 ? element : 1, room = TILE_BYTES / (bytes * step);
        axis->block =
            smaller(axis->size, i == 1 && plan->transposes ? TRANSPOSE_RUNS : (room > 1 ? room : 1) * step);
        axis->blocks = (axis->size - 1) / axis->block + 1;
        plan->tiles *= axis->blocks;
        bytes *= axis->block;
    }
    plan->tile_cost = bytes + bytes / plan->axes[0].block * RUN_COST;
}

static void fill_run(uint8_t *to, size_t bytes, const uint8_t *pattern, size_t pattern_bytes) {
    if (memcmp(pattern, pattern + 1, pattern_bytes - 1) == 0) {
        memset(to, pattern[0], bytes);
        return;
    }
    memcpy(to, pattern, pattern_bytes);
    for (size_t done = pattern_bytes, piece = pattern_bytes; done < bytes;) {
        const size_t now = piece < bytes - done ? piece : bytes - done;
        memcpy(to + done, to, now);
        done += now;
        if (piece < PATTERN_BYTES)
            piece = done;
    }
}

static inline __attribute__((always_inline)) void copy_runs_of(size_t bytes, uint8_t *to, const uint8_t *from,
                                                               hd_copy_axis axis, int64_t count) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * axis.to_stride, from + i * axis.from_stride, bytes);
}

/* With a constant size, each run is a load and a store rather than a call. */
static void copy_runs(size_t bytes, uint8_t *to, const uint8_t *from, hd_copy_axis axis, int64_t count) {
#define CASE(constant)                                                                                       \
    case constant:                                                                                           \
        copy_runs_of(constant, to, from, axis, count);                                                       \
        break
    switch (bytes) {
        CASE(1);
        CASE(2);
        CASE(3);
        CASE(4);
        CASE(8);
        CASE(12);
        CASE(16);
    default:
        copy_runs_of(bytes, to, from, axis, count);
    }
#undef CASE
}

/* Reading down a column of the source would touch lines that may all fall into one cache set. So the source
 * is read along its rows into a buffer whose pitch avoids that, and the columns are read from there. */
static void transpose_runs(size_t bytes, uint8_t *to, const uint8_t *from, const hd_copy_axis *axes,
                           const int64_t *counts) {
    uint8_t buffer[TILE_BYTES + TRANSPOSE_RUNS * 2 * LINE_BYTES];
    const int64_t run = (int64_t)bytes, pitch = (((counts[2] * run - 1) / LINE_BYTES + 1) | 1) * LINE_BYTES;
    const hd_copy_axis inwards = {.to_stride = run, .from_stride = axes[2].from_stride};
    const hd_copy_axis outwards = {.to_stride = axes[1].to_stride, .from_stride = pitch};
    for (int64_t x = 0; x < counts[1]; x++) {
        if (inwards.from_stride == run)
            memcpy(buffer + x * pitch, from + x * axes[1].from_stride, (size_t)(counts[2] * run));
        else
            copy_runs(bytes, buffer + x * pitch, from + x * axes[1].from_stride, inwards, counts[2]);
    }
    for (int64_t y = 0; y < counts[2]; y++) {
        /* The rows are too short for the processor to see the next ones coming. */
        if (y + ROWS_AHEAD < counts[2] && outwards.to_stride == run)
            for (int64_t at = 0; at < counts[1] * run; at += LINE_BYTES)
                __builtin_prefetch(to + (y + ROWS_AHEAD) * axes[2].to_stride + at, 1);
        copy_runs(bytes, to + y * axes[2].to_stride, buffer + y * run, outwards, counts[1]);
    }
}

static void run_plane(const hd_copy_plan *plan, uint8_t *to, const uint8_t *from, const int64_t *counts) {
    const hd_copy_axis *axes = plan->axes;
    const size_t bytes = (size_t)counts[0];
    if (plan->transposes && counts[0] * counts[2] >= LINE_BYTES) {
        transpose_runs(bytes, to, from, axes, counts);
    } else if (plan->pattern_bytes != 0 && bytes > plan->pattern_bytes) {
        for (int64_t y = 0; y < counts[2]; y++)
            for (int64_t x = 0; x < counts[1]; x++)
                fill_run(to + y * axes[2].to_stride + x * axes[1].to_stride, bytes, from,
                         plan->pattern_bytes);
    } else {
        for (int64_t y = 0; y < counts[2]; y++)
            copy_runs(bytes, to + y * axes[2].to_stride, from + y * axes[2].from_stride, axes[1], counts[1]);
    }
}

static void run_tile(const hd_copy_plan *plan, int64_t tile) {
    const hd_copy_axis *axes = plan->axes;
    uint8_t *to = plan->to;
    const uint8_t *from = plan->from;
    int64_t counts[HD_COPY_AXES];
    for (int i = 0; i < HD_COPY_AXES; i++) {
        const int64_t start = tile % axes[i].blocks * axes[i].block;
        tile /= axes[i].blocks;
        counts[i] = smaller(axes[i].block, axes[i].size - start);
        to += start * axes[i].to_stride;
        from += start * axes[i].from_stride;
    }
    for (int64_t z = 0; z < counts[3]; z++)
        run_plane(plan, to + z * axes[3].to_stride, from + z * axes[3].from_stride, counts);
}

void hd_run_copy(const hd_copy_plan *plan, int64_t first, int64_t count) {
    for (int64_t tile = first; tile < first + count; tile++)
        run_tile(plan, tile);
}
