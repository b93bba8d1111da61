#include "runtime/view.h"

#include "runtime/buffer.h"

/* ---- Checks ---- */

static bool extend(hd_extent *extent, int64_t size, int64_t stride) {
    int64_t reach = 0;
    int64_t *side = stride < 0 ? &extent->begin : &extent->end;
    return !__builtin_mul_overflow(size - 1, stride, &reach) && !__builtin_add_overflow(*side, reach, side);
}

bool hd_measure(int64_t offset, hd_dim size, hd_dim stride, uint32_t element_bytes, hd_extent *extent) {
    *extent = (hd_extent){offset, offset};
    if (hd_dim_has_zero(size))
        return true;
    int64_t length = 0;
    return !__builtin_add_overflow(offset, element_bytes, &extent->end) && extend(extent, size.x, stride.x) &&
           extend(extent, size.y, stride.y) && extend(extent, size.z, stride.z) &&
           !__builtin_sub_overflow(extent->end, extent->begin, &length);
}

bool hd_dense_strides(hd_dim size, uint32_t element_bytes, hd_dim *stride) {
    int64_t total = 0;
    stride->x = element_bytes;
    return !hd_dim_has_negative(size) && !__builtin_mul_overflow(stride->x, size.x, &stride->y) &&
           !__builtin_mul_overflow(stride->y, size.y, &stride->z) &&
           !__builtin_mul_overflow(stride->z, size.z, &total);
}

static hd_flaw flaw_of(hd_flaw_kind kind, int axis, hd_dim details) {
    return (hd_flaw){.kind = (uint8_t)kind, .axis = (uint8_t)axis, .details = details};
}

static hd_flaw flaw_of_type(hd_type type) {
    return flaw_of(HD_FLAW_TYPE, 0, (hd_dim){type.kind, type.size, type.alignment});
}

static hd_flaw inspect_layout(const hd_view *view, hd_extent *extent) {
    const hd_memory *memory = &view->buffer->memory;
    const int64_t alignment = view->type.alignment;
    int64_t bytes = 0;
    if (hd_dim_has_negative(view->size) || !hd_dim_product(view->size, view->type.size, &bytes))
        return flaw_of(HD_FLAW_SIZE, 0, view->size);
    if (!hd_measure(view->offset, view->size, view->stride, view->type.size, extent))
        return flaw_of(HD_FLAW_STRIDE, 0, view->stride);
    if (extent->begin < 0 || (uint64_t)extent->end > memory->size)
        return flaw_of(HD_FLAW_OUTSIDE, 0, (hd_dim){extent->begin, extent->end, (int64_t)memory->size});
    if (bytes == 0)
        return (hd_flaw){0};
    if (((int64_t)memory->address + view->offset) & (alignment - 1))
        return flaw_of(HD_FLAW_MISALIGNED, 0, (hd_dim){view->offset, alignment, 0});
    if ((view->stride.x | view->stride.y | view->stride.z) & (alignment - 1))
        for (int axis = 0; axis < 3; axis++)
            if (hd_dim_at(view->size, axis) > 1 && hd_dim_at(view->stride, axis) & (alignment - 1))
                return flaw_of(HD_FLAW_STRIDE_UNEVEN, axis,
                               (hd_dim){hd_dim_at(view->stride, axis), alignment, 0});
    return (hd_flaw){0};
}

hd_flaw hd_inspect_view(const hd_view *view, hd_extent *extent) {
    *extent = (hd_extent){0};
    if (view->reserved != 0)
        return (hd_flaw){.kind = HD_FLAW_RESERVED};
    if (view->flaw != 0)
        return hd_flaw_from_code(view->flaw, view->stride);
    if (!hd_is_a(view->buffer, &hd_buffer_class))
        return (hd_flaw){.kind = HD_FLAW_NO_BUFFER};
    return hd_type_is_valid(view->type) ? inspect_layout(view, extent) : flaw_of_type(view->type);
}

hd_status hd_require_view(const hd_view *view, hd_extent *extent) {
    const hd_flaw flaw = hd_inspect_view(view, extent);
    if (flaw.kind == HD_FLAW_NONE)
        return HD_OK;
    hd_explain_flaw(flaw);
    return HD_ERR_ARGUMENT;
}

bool hd_is_dense(const hd_view *view) {
    const hd_dim size = view->size, stride = view->stride;
    if (hd_dim_has_zero(size))
        return true;
    const int64_t element = view->type.size;
    return (size.x == 1 || stride.x == element) && (size.y == 1 || stride.y == element * size.x) &&
           (size.z == 1 || stride.z == element * size.x * size.y);
}

static bool is_valid(const hd_view *view) {
    return hd_inspect_view(view, &(hd_extent){0}).kind == HD_FLAW_NONE;
}

hd_status hd_view_check(hd_view view) {
    return hd_require_view(&view, &(hd_extent){0});
}

int64_t hd_view_count(hd_view view) {
    return is_valid(&view) ? hd_element_count(&view) : 0;
}

size_t hd_view_bytes(hd_view view) {
    return (size_t)hd_view_count(view) * view.type.size;
}

bool hd_view_is_dense(hd_view view) {
    return is_valid(&view) && hd_is_dense(&view);
}

/* ---- Views of views ---- */

static int64_t *along(hd_dim *dim, int axis) {
    int64_t *const values[] = {&dim->x, &dim->y, &dim->z};
    return values[axis];
}

/* An invalid view has no elements, and keeps the details of its flaw in place of its strides. */
static hd_view invalid(const hd_view *view, hd_flaw_origin origin, hd_flaw flaw) {
    if (flaw.origin == HD_FROM_NOWHERE)
        flaw.origin = (uint8_t)origin;
    return (hd_view){
        .buffer = view->buffer, .type = view->type, .stride = flaw.details, .flaw = hd_flaw_code(flaw)};
}

/* Makes the view invalid unless it and the axis are sound. */
static bool vet(hd_view *view, hd_flaw_origin origin, int axis) {
    hd_flaw flaw = hd_inspect_view(view, &(hd_extent){0});
    if (flaw.kind == HD_FLAW_NONE && (axis < 0 || axis > 2))
        flaw = flaw_of(HD_FLAW_AXIS, 0, (hd_dim){axis, 0, 0});
    if (flaw.kind != HD_FLAW_NONE)
        *view = invalid(view, origin, flaw);
    return flaw.kind == HD_FLAW_NONE;
}

hd_view hd_slice(hd_view view, int axis, int64_t start, int64_t count) {
    if (!vet(&view, HD_FROM_SLICE, axis))
        return view;
    int64_t *size = along(&view.size, axis);
    if (start < 0 || count < 0 || count > *size - start)
        return invalid(&view, HD_FROM_SLICE, flaw_of(HD_FLAW_SLICE, axis, (hd_dim){start, count, *size}));
    *size = count;
    /* An empty view stays where it is, inside the buffer. */
    if (!hd_dim_has_zero(view.size))
        view.offset += start * hd_dim_at(view.stride, axis);
    return view;
}

hd_view hd_step(hd_view view, int axis, int64_t step) {
    if (!vet(&view, HD_FROM_STEP, axis))
        return view;
    if (step == 0)
        return invalid(&view, HD_FROM_STEP, flaw_of(HD_FLAW_STEP, axis, (hd_dim){0}));
    int64_t *size = along(&view.size, axis), *stride = along(&view.stride, axis);
    if (*size == 0)
        return view;
    const bool is_empty = hd_dim_has_zero(view.size);
    if (step < 0 && !is_empty)
        view.offset += (*size - 1) * *stride;
    *size = labs((*size - 1) / step) + 1;
    if (*size > 1 && !is_empty)
        *stride *= step;
    return view;
}

hd_view hd_reshape(hd_view view, hd_dim size) {
    if (!vet(&view, HD_FROM_RESHAPE, 0))
        return view;
    if (!hd_is_dense(&view))
        return invalid(&view, HD_FROM_RESHAPE, flaw_of(HD_FLAW_NOT_DENSE, 0, view.stride));
    const int64_t count = hd_element_count(&view);
    view.size = size;
    if (!hd_dense_strides(size, view.type.size, &view.stride))
        return invalid(&view, HD_FROM_RESHAPE, flaw_of(HD_FLAW_SIZE, 0, size));
    if (hd_element_count(&view) != count)
        return invalid(&view, HD_FROM_RESHAPE,
                       flaw_of(HD_FLAW_RESHAPE_COUNT, 0, (hd_dim){count, hd_element_count(&view), 0}));
    return view;
}

static void swap_axes(hd_dim *dim, int axis, int other_axis) {
    const int64_t kept = hd_dim_at(*dim, axis);
    *along(dim, axis) = hd_dim_at(*dim, other_axis);
    *along(dim, other_axis) = kept;
}

hd_view hd_transpose(hd_view view, int axis, int other_axis) {
    if (vet(&view, HD_FROM_TRANSPOSE, axis) && vet(&view, HD_FROM_TRANSPOSE, other_axis)) {
        swap_axes(&view.size, axis, other_axis);
        swap_axes(&view.stride, axis, other_axis);
    }
    return view;
}

hd_view hd_cast(hd_view view, hd_type type) {
    if (!vet(&view, HD_FROM_CAST, 0))
        return view;
    if (!hd_type_is_valid(type))
        return invalid(&view, HD_FROM_CAST, flaw_of_type(type));
    if (type.size != view.type.size) {
        int64_t row = 0;
        if (view.size.x > 1 && view.stride.x != view.type.size)
            return invalid(&view, HD_FROM_CAST,
                           flaw_of(HD_FLAW_CAST_GAPS, 0, (hd_dim){view.stride.x, view.type.size, 0}));
        if (__builtin_mul_overflow(view.size.x, view.type.size, &row))
            return invalid(&view, HD_FROM_CAST, flaw_of(HD_FLAW_SIZE, 0, view.size));
        if (row % type.size != 0)
            return invalid(&view, HD_FROM_CAST,
                           flaw_of(HD_FLAW_CAST_REMAINDER, 0, (hd_dim){row, type.size, 0}));
        view.size.x = row / type.size;
        view.stride.x = type.size;
    }
    view.type = type;
    vet(&view, HD_FROM_CAST, 0); /* the new type may ask for more alignment */
    return view;
}
