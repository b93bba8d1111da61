#include "copies.h"

/* Dense, pitched in two and three axes, reversed, and transposed. */
static hd_view laid_out(hd_view buffer, size_t layout) {
    static const struct {
        int64_t offset;
        hd_dim stride;
    } layouts[] = {{1, {1, 4, 12}},
                   {2, {1, 6, 18}},
                   {0, {1, 5, 20}},
                   {COPY_BUFFER_INTS - 1, {-1, -5, -16}},
                   {3, {6, 2, 1}}};
    const hd_dim stride = layouts[layout].stride;
    buffer.offset = layouts[layout].offset * 4;
    buffer.size = HD_DIM(4, 3, 2);
    buffer.stride = HD_DIM(stride.x * 4, stride.y * 4, stride.z * 4);
    return buffer;
}

static int64_t index_of(hd_view view, int64_t element) {
    return (view.offset + element % 4 * view.stride.x + element / 4 % 3 * view.stride.y +
            element / 12 * view.stride.z) /
           4;
}

void check_copies(hd_view to, hd_view from) {
    enum { LAYOUTS = 5 };
    hd_stream *const streams[] = {hd_device_stream(hd_buffer_device(to.buffer)),
                                  hd_device_stream(hd_buffer_device(from.buffer))};
    int values[COPY_BUFFER_INTS], got[COPY_BUFFER_INTS];
    for (int i = 0; i < COPY_BUFFER_INTS; i++)
        values[i] = i + 1;
    assert_ok(hd_upload(streams[1], from, values, sizeof values));
    for (size_t round = 0; round < COUNT(streams) * LAYOUTS * LAYOUTS; round++) {
        const hd_view target = laid_out(to, round / 2 % LAYOUTS),
                      source = laid_out(from, round / 2 / LAYOUTS);
        int expected[COPY_BUFFER_INTS] = {0};
        for (int64_t i = 0; i < hd_view_count(target); i++)
            expected[index_of(target, i)] = values[index_of(source, i)];
        assert_ok(hd_fill(streams[0], to, &(int){0}));
        assert_ok(hd_stream_wait(streams[0]));
        assert_ok(hd_copy(streams[round % 2], target, source));
        assert_ok(hd_stream_wait(streams[round % 2]));
        assert_ok(hd_download(streams[0], got, sizeof got, to));
        assert_memory_equal(got, expected, sizeof got);
    }
}
