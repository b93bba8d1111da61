/* Uploads, downloads, copies and fills. */
#include "runtime/buffer.h"
#include "runtime/overlap.h"
#include "runtime/route.h"
#include "runtime/view.h"

typedef enum direction { UPLOAD, DOWNLOAD } direction;
typedef enum manner { BLOCKING, ASYNC } manner;

static hd_place place_of(const hd_view *view) {
    return (hd_place){view->buffer, view->offset, view->stride};
}

static hd_status check_source(const hd_view *view) {
    const hd_status status = hd_require_view(view, &(hd_extent){0});
    return status == HD_OK ? HD_OK : HD_BLAME(status, "the source");
}

static hd_status check_destination(const hd_view *view) {
    const hd_status status = hd_require_view(view, &(hd_extent){0});
    if (status != HD_OK)
        return HD_BLAME(status, "the destination");
    return view->buffer->is_read_only ? HD_FAIL(HD_ERR_ARGUMENT, "the destination is read-only") : HD_OK;
}

/* For a transfer that has one view. */
static hd_status check_view(const hd_stream *stream, const hd_view *view, direction way) {
    HD_TRY(hd_require(stream, &hd_stream_class));
    HD_TRY(way == UPLOAD ? check_destination(view) : check_source(view));
    if (view->buffer->device != stream->device)
        return HD_FAIL(HD_ERR_ARGUMENT, "the view is of another device than the stream");
    return hd_check_device(stream->device);
}

/* ---- To and from the host ---- */

static hd_status queue_host_copy(hd_stream *stream, const hd_view *view, const void *host, hd_dim stride,
                                 direction way) {
    if (hd_dim_has_zero(view->size))
        return HD_OK;
    if (!host)
        return HD_FAIL(HD_ERR_ARGUMENT, "the pointer to host memory is NULL");
    hd_extent extent;
    if (!hd_measure((intptr_t)host, view->size, stride, view->type.size, &extent) || extent.begin <= 0)
        return HD_FAIL(HD_ERR_ARGUMENT, "the host strides %s run out of the address space",
                       hd_dim_text(stride).text);

    const hd_place on_host = {.offset = (intptr_t)host, .stride = stride}, on_device = place_of(view);
    const hd_route route = {.to = way == UPLOAD ? on_device : on_host,
                            .from = way == UPLOAD ? on_host : on_device,
                            .size = view->size,
                            .element_bytes = view->type.size};
    const hd_transfer transfer = hd_route_transfer(&route);
    bool overlaps = false;
    HD_TRY(hd_find_overlap(&transfer, &overlaps));
    if (!overlaps)
        return hd_route_copy(stream, &route);
    /* Code that wraps its memory where the device allows, and transfers it in any case, is right. */
    if (hd_is_identity(&transfer))
        return HD_OK;
    return HD_FAIL(HD_ERR_ARGUMENT, "the host memory and the view overlap: they share bytes");
}

static hd_status exchange(hd_stream *stream, const hd_view *view, const void *host, hd_dim stride,
                          direction way, manner how) {
    HD_TRY(queue_host_copy(stream, view, host, stride, way));
    const hd_ticket ticket = hd_stream_last_ticket(stream);
    if (how == ASYNC)
        return HD_OK;
    if (way == DOWNLOAD)
        return hd_stream_reach_and_report(stream, ticket);
    return hd_dim_has_zero(view->size) ? HD_OK : hd_stream_reach(stream, ticket);
}

static hd_status exchange_strided(hd_stream *stream, const hd_view *view, const void *host, hd_dim stride,
                                  direction way, manner how) {
    HD_TRY(check_view(stream, view, way));
    return exchange(stream, view, host, stride, way, how);
}

static hd_status exchange_packed(hd_stream *stream, const hd_view *view, const void *host, size_t size,
                                 direction way, manner how) {
    HD_TRY(check_view(stream, view, way));
    const size_t bytes = (size_t)hd_element_count(view) * view->type.size;
    if (size != bytes)
        return HD_FAIL(HD_ERR_ARGUMENT,
                       "the host size is %zu bytes, but the view of %s %s elements holds %zu", size,
                       hd_dim_text(view->size).text, hd_type_name(view->type), bytes);
    hd_dim stride = {0};
    hd_dense_strides(view->size, view->type.size, &stride);
    return exchange(stream, view, host, stride, way, how);
}

hd_status hd_upload(hd_stream *stream, hd_view to, const void *from, size_t size) {
    return exchange_packed(stream, &to, from, size, UPLOAD, BLOCKING);
}

hd_status hd_download(hd_stream *stream, void *to, size_t size, hd_view from) {
    return exchange_packed(stream, &from, to, size, DOWNLOAD, BLOCKING);
}

hd_status hd_upload_async(hd_stream *stream, hd_view to, const void *from, size_t size) {
    return exchange_packed(stream, &to, from, size, UPLOAD, ASYNC);
}

hd_status hd_download_async(hd_stream *stream, void *to, size_t size, hd_view from) {
    return exchange_packed(stream, &from, to, size, DOWNLOAD, ASYNC);
}

hd_status hd_upload_strided(hd_stream *stream, hd_view to, const void *from, hd_dim stride) {
    return exchange_strided(stream, &to, from, stride, UPLOAD, BLOCKING);
}

hd_status hd_download_strided(hd_stream *stream, void *to, hd_dim stride, hd_view from) {
    return exchange_strided(stream, &from, to, stride, DOWNLOAD, BLOCKING);
}

hd_status hd_upload_strided_async(hd_stream *stream, hd_view to, const void *from, hd_dim stride) {
    return exchange_strided(stream, &to, from, stride, UPLOAD, ASYNC);
}

hd_status hd_download_strided_async(hd_stream *stream, void *to, hd_dim stride, hd_view from) {
    return exchange_strided(stream, &from, to, stride, DOWNLOAD, ASYNC);
}

/* ---- On devices ---- */

static hd_status check_copy(const hd_stream *stream, const hd_view *to, const hd_view *from) {
    HD_TRY(hd_require(stream, &hd_stream_class));
    HD_TRY(check_destination(to));
    HD_TRY(check_source(from));
    if (!hd_types_match(to->type, from->type))
        return HD_FAIL(HD_ERR_ARGUMENT, "the element types differ: the destination's is %s, the source's %s",
                       hd_type_text(to->type).text, hd_type_text(from->type).text);
    if (!hd_dims_equal(to->size, from->size))
        return HD_FAIL(HD_ERR_ARGUMENT, "the sizes differ: the destination's is %s, the source's %s",
                       hd_dim_text(to->size).text, hd_dim_text(from->size).text);
    if (stream->device != to->buffer->device && stream->device != from->buffer->device)
        return HD_FAIL(HD_ERR_ARGUMENT, "the stream is of neither view's device");
    HD_TRY(hd_check_device(to->buffer->device));
    return hd_check_device(from->buffer->device);
}

hd_status hd_copy(hd_stream *stream, hd_view to, hd_view from) {
    HD_TRY(check_copy(stream, &to, &from));
    if (hd_dim_has_zero(to.size))
        return HD_OK;
    const hd_route route = {place_of(&to), place_of(&from), to.size, to.type.size};
    const hd_transfer transfer = hd_route_transfer(&route);
    bool overlaps = false;
    HD_TRY(hd_find_overlap(&transfer, &overlaps));
    if (overlaps)
        return HD_FAIL(HD_ERR_ARGUMENT, "the destination and the source overlap: they share bytes");
    return hd_route_copy(stream, &route);
}

hd_status hd_fill(hd_stream *stream, hd_view view, const void *element) {
    HD_TRY(check_view(stream, &view, UPLOAD));
    if (!element)
        return HD_FAIL(HD_ERR_ARGUMENT, "the pointer to the element is NULL");
    if (hd_dim_has_zero(view.size))
        return HD_OK;
    const hd_command command = {.kind = HD_COMMAND_FILL,
                                .transfer = {{&view.buffer->memory, view.offset, view.stride},
                                             {.offset = (intptr_t)element},
                                             view.size,
                                             view.type.size}};
    return hd_stream_submit(stream, &command, NULL, (hd_object *[]){&view.buffer->object}, 1, NULL);
}
