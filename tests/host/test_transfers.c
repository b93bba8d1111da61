/* Uploads, downloads, copies and fills. Random views are checked against a plain model of their bytes. */
#include "support.h"

enum { SMALL_BYTES = 1 << 12, LARGE_BYTES = 6 << 20 };

static uint8_t model[LARGE_BYTES], actual[LARGE_BYTES];

static int64_t offset_of(hd_view view, int64_t index) {
    const int64_t row = index / view.size.x;
    return view.offset + index % view.size.x * view.stride.x + row % view.size.y * view.stride.y +
           row / view.size.y * view.stride.z;
}

/* A buffer of random bytes, which `model` then holds too. */
static hd_view random_buffer(size_t bytes) {
    const hd_view whole = zeros(HD_TYPE(uint8_t), HD_DIM(bytes));
    for (size_t i = 0; i < bytes; i++)
        model[i] = (uint8_t)random_below(256);
    assert_ok(hd_upload(stream, whole, model, bytes));
    return whole;
}

static void assert_matches_model(hd_view whole) {
    assert_ok(hd_download(stream, actual, hd_view_bytes(whole), whole));
    assert_true(memcmp(actual, model, hd_view_bytes(whole)) == 0);
}

static void copy_in_model(hd_view to, hd_view from) {
    for (int64_t i = 0, count = hd_view_count(to); i < count; i++)
        memcpy(model + offset_of(to, i), model + offset_of(from, i), to.type.size);
}

/* Axes in any order and direction, often with gaps. No two of its elements share a byte. */
static hd_view random_view(hd_view within, hd_type type, hd_dim size) {
    const int64_t sizes[] = {size.x, size.y, size.z}, first = random_below(3), turn = 1 + random_below(2);
    int64_t strides[3], reach = type.size, start = 0;
    for (int i = 0; i < 3; i++) {
        const int64_t axis = (first + i * turn) % 3, stride = reach + (random_below(2) ? 0 : random_below(9));
        const bool is_reversed = random_below(4) == 0;
        strides[axis] = is_reversed ? -stride : stride;
        start += is_reversed ? stride * (sizes[axis] - 1) : 0;
        reach = stride * sizes[axis];
    }
    assert_true(reach <= within.size.x);
    return (hd_view){.buffer = within.buffer,
                     .type = type,
                     .offset = within.offset + start + random_below(within.size.x - reach + 1),
                     .size = size,
                     .stride = {strides[0], strides[1], strides[2]}};
}

static hd_type random_type(void) {
    static const size_t sizes[] = {1, 2, 3, 4, 5, 8, 12, 16};
    return hd_type_struct(sizes[random_below(COUNT(sizes))], 1);
}

static hd_dim random_size(int64_t most) {
    const int64_t x = 1 + random_below(most), y = 1 + random_below(most), z = 1 + random_below(most);
    return HD_DIM(x, y, z);
}

static bool share_bytes(hd_view a, hd_view b, size_t buffer_bytes) {
    memset(actual, 0, buffer_bytes);
    for (int64_t i = 0, count = hd_view_count(a); i < count; i++)
        memset(actual + offset_of(a, i), 1, a.type.size);
    for (int64_t i = 0, count = hd_view_count(b); i < count; i++)
        if (memchr(actual + offset_of(b, i), 1, b.type.size))
            return true;
    return false;
}

/* Returns whether the copy was allowed. */
static bool copy_or_refuse(hd_view to, hd_view from, size_t buffer_bytes) {
    if (share_bytes(to, from, buffer_bytes)) {
        assert_refused(hd_copy(stream, to, from), "share bytes");
        return false;
    }
    assert_ok(hd_copy(stream, to, from));
    copy_in_model(to, from);
    return true;
}

TEST(a_copy_is_refused_exactly_if_bytes_are_shared) {
    const hd_view whole = random_buffer(SMALL_BYTES), part = hd_slice(whole, 0, 0, 1800);
    const int rounds = is_interpreted() ? 1000 : 20000;
    int allowed = 0;
    for (int round = 0; round < rounds; round++) {
        const hd_type type = random_type();
        const hd_dim size = random_size(4);
        const hd_view to = random_view(part, type, size);
        hd_view from = random_view(part, type, size);
        if (round % 2 == 0) {
            from = to;
            from.offset += random_below(40);
        }
        allowed += copy_or_refuse(to, from, SMALL_BYTES);
        assert_matches_model(whole);
    }
    assert_in_range(allowed, rounds / 5, rounds * 4 / 5);
}

/* Strides that are all alike give a search nothing to prune by. */
TEST(tangled_strides_get_an_exact_answer_too) {
    const hd_view whole = random_buffer(LARGE_BYTES);
    const hd_view to = {whole.buffer, HD_TYPE(uint8_t), 0, {24, 24, 24}, {40000, 40400, 40004}, 0, 0};
    hd_view from = {whole.buffer, HD_TYPE(uint8_t), 0, {24, 24, 24}, {40008, 40800, 40012}, 0, 0};
    int allowed = 0;
    for (int round = 0; round < 24; round++) {
        from.offset = (int64_t)round * 1700;
        allowed += copy_or_refuse(to, from, LARGE_BYTES);
    }
    assert_matches_model(whole);
    assert_in_range(allowed, 1, 23);
}

TEST(interleaved_and_side_by_side_views_may_be_copied) {
    const hd_view all = iota(HD_DIM(4, 2)), even = hd_step(all, 0, 2),
                  odd = hd_step(hd_slice(all, 0, 1, 3), 0, 2);
    assert_ok(hd_copy(stream, even, odd));
    assert_ints(all, 1, 1, 3, 3, 5, 5, 7, 7);
    assert_ok(hd_copy(stream, hd_slice(all, 0, 0, 2), hd_slice(all, 0, 2, 2)));
    assert_ints(all, 3, 3, 3, 3, 7, 7, 7, 7);
    assert_refused(hd_copy(stream, all, all), "overlap");
    assert_refused(hd_copy(stream, hd_slice(all, 0, 0, 2), hd_slice(all, 0, 1, 2)), "overlap");
}

TEST(two_wraps_of_one_array_overlap) {
    skip_unless_host_memory_is_shared();
    int values[3];
    hd_view first, second;
    assert_ok(hd_wrap(device, values, HD_TYPE(int), HD_DIM(2), &first));
    assert_ok(hd_wrap(open_device(NULL), values + 1, HD_TYPE(int), HD_DIM(2), &second));
    keep(first.buffer);
    keep(second.buffer);
    assert_refused(hd_copy(stream, first, second), "overlap");
}

static void fill_both(hd_view view, const uint8_t *element) {
    assert_ok(hd_fill(stream, view, element));
    for (int64_t i = 0, count = hd_view_count(view); i < count; i++)
        memcpy(model + offset_of(view, i), element, view.type.size);
}

TEST(large_copies_and_fills_follow_any_strides) {
    const hd_view whole = random_buffer(LARGE_BYTES), front = hd_slice(whole, 0, 0, LARGE_BYTES / 2),
                  back = hd_slice(whole, 0, LARGE_BYTES / 2, LARGE_BYTES / 2);
    const hd_dim sizes[] = {{100003, 1, 1}, {301, 257, 1}, {3, 20001, 2}, {37, 41, 43}};
    const uint8_t elements[2][16] = {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}, {0}};
    for (size_t round = 0; round < (is_interpreted() ? 1 : 12) * COUNT(sizes); round++) {
        const hd_type type = random_type();
        const hd_view to = random_view(round % 3 ? front : back, type, sizes[round % COUNT(sizes)]);
        const hd_view from = random_view(round % 3 ? back : front, type, to.size);
        assert_ok(hd_copy(stream, to, from));
        copy_in_model(to, from);
        assert_matches_model(whole);
        fill_both(to, elements[random_below(2)]);
        assert_matches_model(whole);
    }
}

TEST(a_fill_takes_an_element_of_any_size) {
    const hd_view whole = random_buffer(LARGE_BYTES);
    static uint8_t element[100001];
    for (size_t i = 0; i < sizeof element; i++)
        element[i] = (uint8_t)(i % 251);
    const size_t sizes[] = {1, 11, 4097, 32768, 32769, sizeof element};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        const size_t size = sizes[i];
        fill_both(hd_cast(hd_slice(whole, 0, 5, (int64_t)size * 7), hd_type_struct(size, 1)), element);
        assert_matches_model(whole);
    }
}

TEST(host_memory_is_packed_or_strided) {
    const hd_view all = zeros(HD_TYPE(int), HD_DIM(3, 2)), corner = hd_step(hd_slice(all, 0, 1, 2), 1, -1);
    assert_ok(hd_upload(stream, corner, (int[]){1, 2, 3, 4}, 4 * sizeof(int)));
    assert_ints(all, 0, 3, 4, 0, 1, 2);

    int pitched[2][4] = {{1, 2, 3, -1}, {4, 5, 6, -1}};
    assert_ok(hd_upload_strided(stream, all, &pitched[0][2], HD_DIM(-4, sizeof *pitched)));
    assert_ints(all, 3, 2, 1, 6, 5, 4);
    assert_ok(hd_download_strided(stream, pitched, HD_DIM(sizeof *pitched, 4), corner));
    assert_memory_equal(pitched, ((int[]){5, 2, 3, -1, 4, 1, 6, -1}), sizeof pitched);
}

TEST(async_transfers_use_host_memory_only_when_they_run) {
    static int in[2], out[2], backwards[2];
    const hd_view view = zeros(HD_TYPE(int), HD_DIM(2)), other = zeros(HD_TYPE(int), HD_DIM(2));
    shut_gate(stream);
    assert_ok(hd_upload_async(stream, view, in, sizeof in));
    assert_ok(hd_upload_strided_async(stream, other, in + 1, HD_DIM(0)));
    assert_ok(hd_download_async(stream, out, sizeof out, view));
    assert_ok(hd_download_strided_async(stream, backwards + 1, HD_DIM(-4), view));
    in[0] = 8, in[1] = 9;
    open_gate();
    assert_ok(hd_stream_wait(stream));
    assert_memory_equal(out, in, sizeof in);
    assert_memory_equal(backwards, ((int[]){9, 8}), sizeof backwards);
    assert_ints(other, 9, 9);
}

TEST(a_fill_reads_its_element_at_once) {
    const hd_view view = zeros(HD_TYPE(int), HD_DIM(2));
    int element = 5;
    shut_gate(stream);
    assert_ok(hd_fill(stream, view, &element));
    element = 6;
    open_gate();
    assert_ints(view, element - 1, element - 1);
}

TEST(a_copy_crosses_devices_on_eithers_stream) {
    hd_device *other = open_device(NULL);
    const hd_view here = iota(HD_DIM(3)), there = zeros_on(other, HD_TYPE(int), HD_DIM(3));
    assert_ok(hd_copy(hd_device_stream(other), hd_step(there, 0, -1), here));
    assert_ints(there, 2, 1, 0);
    assert_ok(hd_copy(stream, here, there));
    assert_ints(here, 2, 1, 0);
    assert_refused(hd_copy(hd_device_stream(open_device(NULL)), here, there), "neither");
    assert_refused(hd_fill(stream, there, &(int){0}), "another device");
}

TEST(mismatches_are_refused) {
    const hd_view view = iota(HD_DIM(3, 2));
    int host[7] = {0};
    assert_refused(hd_upload(stream, view, host, 20), "20", "24");
    assert_refused(hd_download(stream, host, sizeof host, view), "28", "24");
    assert_refused(hd_upload(stream, view, NULL, 24), "NULL");
    assert_refused(hd_upload(NULL, view, host, 24), "stream");
    assert_refused(hd_upload_strided(stream, view, host, HD_DIM(INT64_MAX)), "address space");
    assert_refused(hd_fill(stream, view, NULL), "element", "NULL");
    assert_refused(hd_copy(stream, view, iota(HD_DIM(2, 3))), "(3, 2, 1)", "(2, 3, 1)");
    assert_refused(hd_copy(stream, view, zeros(HD_TYPE(float), HD_DIM(3, 2))), "i32", "f32");
    assert_ints(view, 0, 1, 2, 3, 4, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_copy_is_refused_exactly_if_bytes_are_shared),
        CASE(tangled_strides_get_an_exact_answer_too),
        CASE(interleaved_and_side_by_side_views_may_be_copied),
        CASE(two_wraps_of_one_array_overlap),
        CASE(large_copies_and_fills_follow_any_strides),
        CASE(a_fill_takes_an_element_of_any_size),
        CASE(host_memory_is_packed_or_strided),
        CASE(async_transfers_use_host_memory_only_when_they_run),
        CASE(a_fill_reads_its_element_at_once),
        CASE(a_copy_crosses_devices_on_eithers_stream),
        CASE(mismatches_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
