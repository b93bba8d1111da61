/* One call of an algorithm, from its checks to its scratch memory.
 *
 * A call takes its views, checks what is its own business, reserves scratch, prepares, launches, and ends.
 * Preparing makes each view flat: one row, with any stride. A view that is no such row is replaced by a copy.
 */
#ifndef HD_ALGORITHMS_CALL_H
#define HD_ALGORITHMS_CALL_H

#include "algorithms/elements.h"
#include "base/desc.h"
#include "base/error.h"

#include <heddle/algorithms.h>

typedef enum hd_access {
    HD_READS = 1,
    HD_WRITES = 2, /* all of it */
    HD_UPDATES = HD_READS | HD_WRITES,
    HD_READS_IN_PLACE = HD_READS | 4, /* it may be the first view that was taken */
} hd_access;

typedef struct hd_operand {
    const char *name;
    hd_view *view;
    hd_view given, copy;
    hd_access access;
    bool is_copied, is_in_place;
} hd_operand;

enum { HD_MOST_OPERANDS = 4, HD_MOST_RESERVATIONS = HD_MOST_OPERANDS + 4 };

typedef struct hd_call {
    hd_stream *stream;
    hd_device_info info;
    bool is_cpu, is_sim;
    size_t operand_count, reservation_count;
    hd_operand operands[HD_MOST_OPERANDS];
    hd_view *reservations[HD_MOST_RESERVATIONS];
    hd_wide scratch_bytes;
    hd_buffer *scratch;
} hd_call;

/* The second also reads a descriptor, as hd_read_desc does. The call must end even if they fail. */
hd_status hd_begin_call(hd_call *call, hd_stream *stream);
hd_status hd_begin_call_with(hd_call *call, hd_stream *stream, void *own, size_t own_size, const void *desc,
                             size_t desc_size);
/* The view must stay where it is until the call is prepared. */
hd_status hd_take(hd_call *call, const char *name, hd_view *view, hd_access access);
/* So must this one, which is valid from then on. */
void hd_reserve(hd_call *call, hd_view *view, hd_type type, int64_t count);
hd_status hd_prepare_call(hd_call *call);
/* Takes the status so far, and returns the call's. */
hd_status hd_end_call(hd_call *call, const char *function, hd_status status);

/* Whether an optional view in a descriptor is set. */
static inline bool hd_is_given(hd_view view) {
    return view.buffer || view.flaw != 0;
}

/* These name the views, which were taken. `wanted` is such as "32- or 64-bit integers". */
hd_status hd_require_kind(const hd_call *call, const hd_view *view, bool fits, const char *wanted);
hd_status hd_require_numbers(const hd_call *call, const hd_view *view);
hd_status hd_require_same_type(const hd_call *call, const hd_view *a, const hd_view *b);
hd_status hd_require_same_length(const hd_call *call, const hd_view *a, const hd_view *b);
hd_status hd_require_one(const hd_call *call, const hd_view *view);

/* A flat view with no elements. */
hd_view hd_none_of(hd_view view);
/* Whether two flat views are the same memory. */
bool hd_is_in_place(hd_view in, hd_view out);
/* What a kernel's HD_SOURCE_ takes for `in`. */
hd_view hd_source_for(hd_view in, hd_view out);

static inline int64_t hd_tile_count(int64_t count, int64_t tile) {
    return count / tile + (count % tile != 0);
}

#endif
