/* Types, and views of views. */
#include "kernels/shapes.h"
#include "support.h"

TEST(types_have_functions_too) {
    const hd_type single = hd_type_scalar(HD_TYPE_F32), triple = hd_type_struct(3, 1);
    assert_memory_equal(&single, &HD_TYPE(float), sizeof single);
    assert_memory_equal(&triple, &HD_TYPE(pixel), sizeof triple);
    assert_string_equal(hd_type_name(HD_TYPE(hd_bf16)), "bf16");
    assert_int_equal(hd_type_scalar(HD_TYPE_STRUCT).size, 0);
    assert_dim(hd_dim_make(1, 2, 3), 1, 2, 3);
}

TEST(a_slice_selects_along_any_axis) {
    const hd_view all = iota(HD_DIM(4, 3, 2));
    assert_ints(hd_slice(hd_slice(all, 0, 1, 2), 1, 2, 1), 9, 10, 21, 22);
    assert_ints(hd_slice(hd_slice(all, 2, 1, 1), 0, 3, 1), 15, 19, 23);
    assert_ptr_equal(hd_slice(all, 0, 1, 1).buffer, all.buffer);
    assert_true(hd_view_is_dense(hd_slice(all, 2, 1, 1)));
    assert_false(hd_view_is_dense(hd_slice(all, 1, 1, 2)));
}

TEST(a_step_may_run_backwards) {
    const hd_view all = iota(HD_DIM(7));
    assert_ints(hd_step(all, 0, 3), 0, 3, 6);
    assert_ints(hd_step(all, 0, 4), 0, 4);
    assert_ints(hd_step(all, 0, -2), 6, 4, 2, 0);
    assert_ints(hd_step(hd_step(all, 0, -1), 0, -5), 0, 5);
    assert_ints(hd_step(all, 0, INT64_MAX), 0);
    assert_ints(hd_step(all, 0, INT64_MIN), 6);
}

TEST(reshape_and_transpose_keep_the_elements) {
    const hd_view table = hd_reshape(iota(HD_DIM(6)), HD_DIM(3, 2)), turned = hd_transpose(table, 0, 1);
    assert_dim(table.stride, 4, 12, 24);
    assert_dim(turned.size, 2, 3, 1);
    assert_ints(turned, 0, 3, 1, 4, 2, 5);
    assert_int_equal(hd_view_count(turned), 6);
    assert_int_equal(hd_view_bytes(turned), 24);
}

TEST(a_cast_rescales_rows) {
    const hd_view rows = hd_slice(iota(HD_DIM(4, 2)), 0, 2, 2), bytes = hd_cast(rows, HD_TYPE(uint8_t));
    assert_dim(bytes.size, 8, 2, 1);
    assert_dim(hd_cast(rows, HD_TYPE(hd_int2)).size, 1, 2, 1);
    assert_ints(hd_cast(bytes, HD_TYPE(int)), 2, 3, 6, 7);
    assert_ints(hd_cast(hd_cast(hd_step(rows, 0, -1), HD_TYPE(float)), HD_TYPE(int)), 3, 2, 7, 6);
}

TEST(views_may_be_empty) {
    const hd_view all = iota(HD_DIM(4, 3)), none = hd_slice(hd_step(all, 1, -1), 1, 3, 0);
    assert_ok(hd_view_check(hd_step(hd_slice(none, 0, 4, 0), 0, -1)));
    assert_ok(hd_view_check(hd_reshape(none, HD_DIM(0))));
    assert_int_equal(hd_view_count(none), 0);
    assert_ok(hd_fill(stream, none, &(int){9}));
    assert_ok(hd_copy(stream, none, none));
    assert_ok(hd_upload(stream, none, NULL, 0));
    assert_ok(hd_download(stream, NULL, 0, none));
    assert_ints(all, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
}

TEST(a_wrong_call_gives_its_reason) {
    const hd_view all = iota(HD_DIM(6, 2)), bytes = hd_cast(all, HD_TYPE(uint8_t));
    assert_refused(hd_view_check(hd_slice(all, 0, 4, 3)), "hd_slice", "start 4", "count 3", "size 6");
    assert_refused(hd_view_check(hd_slice(all, 1, -1, 1)), "axis 1", "start -1");
    assert_refused(hd_view_check(hd_slice(all, 0, INT64_MAX, INT64_MAX)), "out of range");
    assert_refused(hd_view_check(hd_slice(all, 3, 0, 1)), "axis 3");
    assert_refused(hd_view_check(hd_step(all, 0, 0)), "hd_step", "zero");
    assert_refused(hd_view_check(hd_transpose(all, 0, -1)), "hd_transpose", "axis -1");
    assert_refused(hd_view_check(hd_reshape(all, HD_DIM(5))), "hd_reshape", "12", "5");
    assert_refused(hd_view_check(hd_reshape(all, HD_DIM(-6, -2))), "negative");
    assert_refused(hd_view_check(hd_reshape(hd_step(all, 0, 2), HD_DIM(6))), "not dense");
    assert_refused(hd_view_check(hd_cast(hd_step(all, 0, 2), HD_TYPE(uint8_t))), "hd_cast", "not contiguous");
    assert_refused(hd_view_check(hd_cast(all, HD_TYPE(hd_int4))), "24 bytes", "16");
    assert_refused(hd_view_check(hd_cast(hd_slice(bytes, 0, 1, 4), HD_TYPE(int))), "not aligned");
    assert_refused(hd_view_check(hd_cast(all, (hd_type){0})), "HD_TYPE");
}

TEST(the_first_reason_reaches_every_later_call) {
    const hd_view all = iota(HD_DIM(6)), first = hd_slice(all, 0, 5, 77);
    const hd_view later =
        hd_cast(hd_reshape(hd_transpose(hd_step(first, 9, 0), 0, 1), HD_DIM(1)), HD_TYPE(char));
    int host = 0;
    assert_ptr_equal(later.buffer, all.buffer);
    assert_int_equal(hd_view_count(later), 0);
    assert_false(hd_view_is_dense(later));
    assert_refused(hd_fill(stream, later, &host), "hd_slice", "count 77");
    assert_refused(hd_upload(stream, later, &host, 0), "hd_slice", "count 77");
    assert_refused(hd_download_strided(stream, &host, HD_DIM(4), later), "hd_slice", "count 77");
    assert_refused(hd_copy(stream, all, later), "source", "hd_slice", "count 77");
}

TEST(fields_set_by_hand_are_checked) {
    const hd_view all = iota(HD_DIM(4, 2));
    hd_view view = all;
    view.stride.x = 0;
    assert_ints(view, 0, 0, 0, 0, 4, 4, 4, 4);
    view.stride.x = 2;
    assert_refused(hd_view_check(view), "stride 2", "alignment");
    view.stride.x = -4;
    assert_refused(hd_view_check(view), "outside its buffer of 32 bytes");
    view.stride.x = INT64_MAX - 3;
    assert_refused(hd_view_check(view), "overflow");
    view = all;
    view.offset = 4;
    assert_refused(hd_view_check(view), "bytes 4 to 36");
    assert_refused(hd_view_check(hd_slice(view, 0, 0, 1)), "bytes 4 to 36");
    view = all;
    view.size = HD_DIM(INT64_MAX, 2);
    assert_refused(hd_view_check(view), "overflows");
    view.flaw = UINT64_MAX;
    assert_refused(hd_view_check(view), "not initialized");
    assert_refused(hd_view_check((hd_view){0}), "no buffer");
}

enum { OVERLAP_BYTES = 200 };

/* Sets `mark` in the bytes that it covers. */
static hd_view random_view_of(hd_view bytes, uint8_t *marks, uint8_t mark) {
    hd_view view = bytes;
    view.type = hd_type_struct(1 + (size_t)random_below(6), 1);
    view.size = HD_DIM(random_below(5), 1 + random_below(3));
    view.stride = HD_DIM(random_below(25) - 12, random_below(41) - 20, 0);
    view.offset = 80 + random_below(30);
    for (int64_t i = 0; i < hd_view_count(view); i++)
        for (uint32_t byte = 0; byte < view.type.size; byte++)
            marks[view.offset + i % view.size.x * view.stride.x + i / view.size.x * view.stride.y + byte] |=
                mark;
    return view;
}

TEST(views_of_any_shapes_overlap_exactly_if_they_share_a_byte) {
    const hd_view bytes = zeros(HD_TYPE(uint8_t), HD_DIM(OVERLAP_BYTES));
    bool overlap = true;
    for (int trial = 0; trial < 5000; trial++) {
        uint8_t marks[OVERLAP_BYTES] = {0};
        const hd_view first = random_view_of(bytes, marks, 1), second = random_view_of(bytes, marks, 2);
        assert_ok(hd_views_overlap(first, second, &overlap));
        assert_int_equal(overlap, memchr(marks, 3, sizeof marks) != NULL);
    }
    assert_ok(hd_views_overlap(bytes, zeros(HD_TYPE(uint8_t), HD_DIM(OVERLAP_BYTES)), &overlap));
    assert_false(overlap);
    assert_refused(hd_views_overlap(bytes, (hd_view){0}, &overlap), "no buffer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(types_have_functions_too),       CASE(a_slice_selects_along_any_axis),
        CASE(a_step_may_run_backwards),       CASE(reshape_and_transpose_keep_the_elements),
        CASE(a_cast_rescales_rows),           CASE(views_may_be_empty),
        CASE(a_wrong_call_gives_its_reason),  CASE(the_first_reason_reaches_every_later_call),
        CASE(fields_set_by_hand_are_checked), CASE(views_of_any_shapes_overlap_exactly_if_they_share_a_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
