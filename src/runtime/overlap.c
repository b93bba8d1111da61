/* Turn both sides so that their strides are positive, and count the second down from its last element. Then
 * they share a byte if some sum of strides, each taken up to size - 1 times, falls into one short interval.
 *
 * That is a bounded knapsack problem. Slices, steps and transposes give strides that mostly divide or dwarf
 * each other, and a pruned search settles those in a few steps. Where the search takes long, the bytes are
 * marked one by one instead, at about the cost of the copy itself. */
#include "runtime/overlap.h"

#include "base/error.h"
#include "runtime/buffer.h"

#include <limits.h>

enum { MAX_TERMS = 6, SEARCH_STEPS = 1 << 16 };

/* Wide enough that no sum of two extents overflows. */
__extension__ typedef __int128 wide;

typedef struct side {
    const void *space;
    wide begin, end;
    uint32_t element_bytes;
    int64_t sizes[3], strides[3]; /* the strides are not negative */
} side;

typedef struct term {
    wide stride, most;
    wide reach, divisor; /* the largest sum, and the greatest common divisor, of this term and the smaller */
} term;

typedef enum verdict { APART, SHARED, UNDECIDED } verdict;

static wide origin_of(hd_region region) {
    return (wide)(region.memory ? region.memory->address : 0) + region.offset;
}

static side side_of(hd_region region, hd_dim extents, uint32_t element_bytes) {
    hd_extent extent;
    hd_measure(0, extents, region.stride, element_bytes, &extent);
    side result = {.space = region.memory ? region.memory->space : NULL,
                   .begin = origin_of(region) + extent.begin,
                   .end = origin_of(region) + extent.end,
                   .element_bytes = element_bytes};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t size = hd_dim_at(extents, axis), stride = hd_dim_at(region.stride, axis);
        result.sizes[axis] = stride == 0 ? 1 : size;
        result.strides[axis] = size == 1 ? 0 : labs(stride);
    }
    return result;
}

/* ---- The search ---- */

static wide common_divisor(wide a, wide b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

static int add_terms(term *terms, int count, const side *from) {
    for (int axis = 0; axis < 3; axis++) {
        if (from->sizes[axis] == 1)
            continue;
        int at = count++;
        for (; at > 0 && terms[at - 1].stride > from->strides[axis]; at--)
            terms[at] = terms[at - 1];
        terms[at] = (term){.stride = from->strides[axis], .most = from->sizes[axis] - 1};
    }
    return count;
}

/* A term joins the one before it if their sums together are every multiple of the smaller stride. */
static int merge_terms(term *terms, int count) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        term *last = kept > 0 ? &terms[kept - 1] : NULL;
        if (last && terms[i].stride % last->stride == 0 && terms[i].stride / last->stride <= last->most + 1)
            last->most += terms[i].stride / last->stride * terms[i].most;
        else
            terms[kept++] = terms[i];
    }
    for (int i = 0; i < kept; i++) {
        terms[i].reach = terms[i].stride * terms[i].most + (i > 0 ? terms[i - 1].reach : 0);
        terms[i].divisor = common_divisor(terms[i].stride, i > 0 ? terms[i - 1].divisor : 0);
    }
    return kept;
}

/* Whether a sum of the first `count` terms lies from `low` to `high`, which is not negative. */
static verdict search(const term *terms, int count, wide low, wide high, int *steps_left) {
    if (low <= 0)
        return SHARED;
    if (count == 0)
        return APART;
    const term *largest = &terms[count - 1];
    if (high / largest->divisor * largest->divisor < low)
        return APART;
    const wide needed = low - (count > 1 ? terms[count - 2].reach : 0);
    for (wide times = needed > 0 ? (needed - 1) / largest->stride + 1 : 0;
         times <= largest->most && times * largest->stride <= high; times++) {
        if (--*steps_left < 0)
            return UNDECIDED;
        const wide taken = times * largest->stride;
        const verdict found = search(terms, count - 1, low - taken, high - taken, steps_left);
        if (found != APART)
            return found;
    }
    return APART;
}

/* ---- Byte by byte ---- */

typedef struct bitmap {
    uint8_t *bits;
    wide begin, end;
} bitmap;

/* Marks the bytes, or if not `marks`, returns whether any is marked. */
static bool visit_element(const bitmap *map, wide begin, wide end, bool marks) {
    for (wide byte = begin > map->begin ? begin : map->begin; byte < end && byte < map->end; byte++) {
        const size_t index = (size_t)(byte - map->begin);
        const uint8_t bit = (uint8_t)(1U << index % CHAR_BIT);
        if (marks)
            map->bits[index / CHAR_BIT] |= bit;
        else if (map->bits[index / CHAR_BIT] & bit)
            return true;
    }
    return false;
}

static bool visit_side(const bitmap *map, const side *from, bool marks) {
    for (int64_t z = 0; z < from->sizes[2]; z++) {
        for (int64_t y = 0; y < from->sizes[1]; y++) {
            wide at = from->begin + (wide)z * from->strides[2] + (wide)y * from->strides[1];
            for (int64_t x = 0; x < from->sizes[0]; x++, at += from->strides[0])
                if (visit_element(map, at, at + from->element_bytes, marks))
                    return true;
        }
    }
    return false;
}

static hd_status compare_bytes(const side *a, const side *b, bool *overlaps) {
    bitmap map = {.begin = a->begin > b->begin ? a->begin : b->begin,
                  .end = a->end < b->end ? a->end : b->end};
    map.bits = calloc((size_t)(map.end - map.begin) / CHAR_BIT + 1, 1);
    if (!map.bits)
        return HD_FAIL_MEMORY("checking that the views share no byte");
    visit_side(&map, a, true);
    *overlaps = visit_side(&map, b, false);
    free(map.bits);
    return HD_OK;
}

static hd_status compare(side a, side b, bool *overlaps) {
    *overlaps = false;
    if (a.space != b.space || a.end <= b.begin || b.end <= a.begin)
        return HD_OK;

    term terms[MAX_TERMS];
    const int count = merge_terms(terms, add_terms(terms, add_terms(terms, 0, &a), &b));
    const wide high = b.end - 1 - a.begin, low = high - (a.element_bytes - 1) - (b.element_bytes - 1);
    const verdict found = search(terms, count, low, high, &(int){SEARCH_STEPS});
    if (found == UNDECIDED)
        return compare_bytes(&a, &b, overlaps);
    *overlaps = found == SHARED;
    return HD_OK;
}

hd_status hd_find_overlap(const hd_transfer *transfer, bool *overlaps) {
    return compare(side_of(transfer->to, transfer->size, transfer->element_bytes),
                   side_of(transfer->from, transfer->size, transfer->element_bytes), overlaps);
}

static side side_of_view(const hd_view *view) {
    return side_of((hd_region){&view->buffer->memory, view->offset, view->stride}, view->size,
                   view->type.size);
}

hd_status hd_views_overlap(hd_view first, hd_view second, bool *overlap) {
    HD_CLEAR_RESULT(overlap, false);
    HD_TRY(hd_view_check(first));
    HD_TRY(hd_view_check(second));
    if (hd_dim_has_zero(first.size) || hd_dim_has_zero(second.size))
        return HD_OK;
    return compare(side_of_view(&first), side_of_view(&second), overlap);
}

bool hd_is_identity(const hd_transfer *transfer) {
    for (int axis = 0; axis < 3; axis++)
        if (hd_dim_at(transfer->size, axis) > 1 &&
            hd_dim_at(transfer->to.stride, axis) != hd_dim_at(transfer->from.stride, axis))
            return false;
    return origin_of(transfer->to) == origin_of(transfer->from);
}
