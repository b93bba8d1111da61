#include "algorithms/call.h"

#include <inttypes.h>
#include <string.h>

enum { SCRATCH_ALIGNMENT = 256 };

hd_status hd_begin_call(hd_call *call, hd_stream *stream) {
    *call = (hd_call){.stream = stream};
    if (!hd_stream_device(stream))
        return HD_FAIL(HD_ERR_ARGUMENT, "the stream is NULL, or a handle of another type");
    HD_TRY(hd_device_get_info(hd_stream_device(stream), &call->info));
    call->is_cpu = strcmp(call->info.kind, "cpu") == 0;
    call->is_sim = strcmp(call->info.kind, "sim") == 0;
    return HD_OK;
}

hd_status hd_begin_call_with(hd_call *call, hd_stream *stream, void *own, size_t own_size, const void *desc,
                             size_t desc_size) {
    HD_TRY(hd_begin_call(call, stream));
    return hd_read_desc(own, own_size, desc, desc_size);
}

/* ---- Checks ---- */

/* Two elements differ along some axis, and moving both along it brings one of them to its start. */
static hd_status find_own_overlap(hd_view view, bool *overlaps) {
    const int64_t sizes[] = {view.size.x, view.size.y, view.size.z};
    const bool is_plain = hd_view_is_dense(view);
    for (int axis = 0; axis < 3 && !is_plain && !*overlaps; axis++)
        if (sizes[axis] > 1)
            HD_TRY(hd_views_overlap(hd_slice(view, axis, 0, 1), hd_slice(view, axis, 1, sizes[axis] - 1),
                                    overlaps));
    return HD_OK;
}

hd_status hd_take(hd_call *call, const char *name, hd_view *view, hd_access access) {
    const hd_status status = hd_view_check(*view);
    if (status != HD_OK)
        return HD_BLAME(status, "'%s'", name);
    if (hd_buffer_device(view->buffer) != hd_stream_device(call->stream))
        return HD_FAIL(HD_ERR_ARGUMENT, "'%s' is of another device than the stream", name);
    if (access & HD_WRITES) {
        bool overlaps = false;
        if (hd_buffer_is_read_only(view->buffer))
            return HD_FAIL(HD_ERR_ARGUMENT, "'%s' is read-only", name);
        HD_TRY(find_own_overlap(*view, &overlaps));
        if (overlaps)
            return HD_FAIL(HD_ERR_ARGUMENT, "the elements of '%s' overlap each other", name);
    }
    call->operands[call->operand_count++] =
        (hd_operand){.name = name, .view = view, .given = *view, .access = access};
    return HD_OK;
}

static const char *name_of(const hd_call *call, const hd_view *view) {
    const hd_operand *operand = call->operands;
    while (operand->view != view)
        operand++;
    return operand->name;
}

hd_status hd_require_kind(const hd_call *call, const hd_view *view, bool fits, const char *wanted) {
    return fits ? HD_OK
                : HD_FAIL(HD_ERR_ARGUMENT, "the type of '%s' is %s, but it must hold %s", name_of(call, view),
                          hd_describe_type(view->type).text, wanted);
}

hd_status hd_require_numbers(const hd_call *call, const hd_view *view) {
    return hd_require_kind(call, view, hd_is_number(view->type), "32- or 64-bit integers, floats or doubles");
}

hd_status hd_require_same_type(const hd_call *call, const hd_view *a, const hd_view *b) {
    if (hd_is_same_type(a->type, b->type))
        return HD_OK;
    return HD_FAIL(HD_ERR_ARGUMENT, "the types differ: that of '%s' is %s, and that of '%s' %s",
                   name_of(call, a), hd_describe_type(a->type).text, name_of(call, b),
                   hd_describe_type(b->type).text);
}

hd_status hd_require_same_length(const hd_call *call, const hd_view *a, const hd_view *b) {
    if (hd_view_count(*a) == hd_view_count(*b))
        return HD_OK;
    return HD_FAIL(HD_ERR_ARGUMENT, "the lengths differ: '%s' has %" PRId64 " elements, and '%s' %" PRId64,
                   name_of(call, a), hd_view_count(*a), name_of(call, b), hd_view_count(*b));
}

hd_status hd_require_one(const hd_call *call, const hd_view *view) {
    if (hd_view_count(*view) == 1)
        return HD_OK;
    return HD_FAIL(HD_ERR_ARGUMENT, "the length of '%s' is %" PRId64 ", but it must be one element",
                   name_of(call, view), hd_view_count(*view));
}

/* ---- Flat views ---- */

static hd_view flat(hd_view view, int64_t count, int64_t stride) {
    view.size = (hd_dim){count, 1, 1};
    view.stride = (hd_dim){stride, 0, 0};
    return view;
}

/* False, and the view stays, if its elements are not evenly spaced. */
static bool flatten(hd_view *view) {
    const int64_t sizes[] = {view->size.x, view->size.y, view->size.z};
    const int64_t strides[] = {view->stride.x, view->stride.y, view->stride.z};
    const int64_t total = hd_view_count(*view);
    int64_t count = 1, stride = view->type.size;
    for (int axis = 0; axis < 3 && total > 0; axis++) {
        if (sizes[axis] == 1)
            continue;
        if (count == 1)
            stride = strides[axis];
        else if (strides[axis] != (hd_wide)stride * count)
            return false;
        count *= sizes[axis];
    }
    *view = flat(*view, total, stride);
    return true;
}

hd_view hd_none_of(hd_view view) {
    return flat(view, 0, view.type.size);
}

bool hd_is_in_place(hd_view in, hd_view out) {
    return in.buffer == out.buffer && in.offset == out.offset && in.type.size == out.type.size &&
           memcmp(&in.size, &out.size, sizeof in.size) == 0 &&
           memcmp(&in.stride, &out.stride, sizeof in.stride) == 0;
}

hd_view hd_source_for(hd_view in, hd_view out) {
    return hd_is_in_place(in, out) ? hd_none_of(in) : in;
}

/* ---- Preparing and ending ---- */

void hd_reserve(hd_call *call, hd_view *view, hd_type type, int64_t count) {
    *view = flat((hd_view){.type = type, .offset = (int64_t)call->scratch_bytes}, count, type.size);
    call->reservations[call->reservation_count++] = view;
    call->scratch_bytes += ((hd_wide)count * type.size + SCRATCH_ALIGNMENT - 1) & -(hd_wide)SCRATCH_ALIGNMENT;
}

static hd_status check_overlaps(const hd_call *call) {
    const hd_operand *end = call->operands + call->operand_count;
    for (const hd_operand *a = call->operands; a < end; a++) {
        for (const hd_operand *b = a + 1; b < end; b++) {
            bool overlaps = false;
            if ((a->access | b->access) & HD_WRITES && !b->is_in_place)
                HD_TRY(hd_views_overlap(a->given, b->given, &overlaps));
            if (overlaps)
                return HD_FAIL(HD_ERR_ARGUMENT, "'%s' and '%s' overlap: they share bytes%s", a->name, b->name,
                               b->access == HD_READS_IN_PLACE ? ", and are not the same view" : "");
        }
    }
    return HD_OK;
}

static hd_status allocate_scratch(hd_call *call) {
    hd_view whole;
    if (call->reservation_count == 0)
        return HD_OK;
    if (call->scratch_bytes > INT64_MAX)
        return HD_FAIL_MEMORY("scratch");
    const hd_status status =
        hd_alloc_scratch(call->stream, HD_TYPE(uint8_t), HD_DIM(call->scratch_bytes), &whole);
    if (status != HD_OK)
        return HD_BLAME(status, "its scratch memory");
    call->scratch = whole.buffer;
    for (size_t i = 0; i < call->reservation_count; i++)
        call->reservations[i]->buffer = whole.buffer;
    return HD_OK;
}

hd_status hd_prepare_call(hd_call *call) {
    hd_operand *const first = call->operands, *const end = first + call->operand_count;
    for (hd_operand *operand = first; operand < end; operand++) {
        operand->is_copied = !flatten(operand->view);
        operand->is_in_place =
            operand->access == HD_READS_IN_PLACE && hd_is_in_place(*operand->view, *first->view);
        if (operand->is_in_place) {
            operand->is_copied = false;
            first->access = HD_UPDATES;
        }
    }
    HD_TRY(check_overlaps(call));
    for (hd_operand *operand = first; operand < end; operand++)
        if (operand->is_copied)
            hd_reserve(call, operand->view, operand->given.type, hd_view_count(operand->given));
    HD_TRY(allocate_scratch(call));
    for (hd_operand *operand = first; operand < end; operand++) {
        if (operand->is_in_place) {
            *operand->view = *first->view;
            operand->view->type = operand->given.type;
        } else if (operand->is_copied) {
            operand->copy = hd_reshape(*operand->view, operand->given.size);
            if (operand->access & HD_READS)
                HD_TRY(hd_copy(call->stream, operand->copy, operand->given));
        }
    }
    return HD_OK;
}

hd_status hd_end_call(hd_call *call, const char *function, hd_status status) {
    for (size_t i = 0; i < call->operand_count && status == HD_OK; i++) {
        const hd_operand *operand = &call->operands[i];
        if (operand->is_copied && operand->access & HD_WRITES)
            status = hd_copy(call->stream, operand->given, operand->copy);
    }
    hd_release(call->scratch);
    return status == HD_OK ? HD_OK : HD_BLAME(status, "%s", function);
}
