/* What all the algorithms have in common: their refusals, and their needs. */
#include "arrays.h"

TEST(wrong_types_and_lengths_are_refused_by_name) {
    const hd_view ints = iota(HD_DIM(4)), more = iota(HD_DIM(5)), one = hd_slice(more, 0, 4, 1);
    const hd_view floats = zeros(HD_TYPE(float), HD_DIM(4)), count = zeros(HD_TYPE(int64_t), HD_DIM(1));
    const hd_view bytes = zeros(HD_TYPE(uint8_t), HD_DIM(4)), spare = zeros(HD_TYPE(int), HD_DIM(4));
    assert_refused(hd_reduce(stream, one, floats, NULL), "hd_reduce", "'out' is i32", "'in' f32");
    assert_refused(hd_reduce(stream, more, ints, NULL), "'out' is 5", "one element");
    assert_refused(hd_reduce(stream, one, ints, &(hd_reduce_desc){.op = HD_OP_ARGMAX}), "'out' is i32",
                   "i64");
    assert_refused(hd_reduce(stream, count, ints, &(hd_reduce_desc){.op = HD_OP_ARGMAX, .initial = ""}),
                   "'initial'");
    assert_refused(hd_reduce(stream, one, ints, &(hd_reduce_desc){.op = (hd_op)99}), "'op' is 99");
    assert_refused(hd_scan(stream, more, ints, NULL), "hd_scan", "'out' has 5", "'in' 4");
    assert_refused(hd_scan(stream, bytes, bytes, NULL), "'in' is u8", "32- or 64-bit");
    assert_refused(hd_scan(stream, floats, floats, &(hd_scan_desc){.op = HD_OP_XOR}), "'in' is f32",
                   "bitwise");
    assert_refused(hd_scan(stream, ints, ints, &(hd_scan_desc){.op = HD_OP_ARGMIN}), "only for hd_reduce");
    assert_refused(hd_sort(stream, bytes, NULL), "hd_sort", "'keys' is u8");
    assert_refused(hd_sort(stream, ints, &(hd_sort_desc){.values = more}), "'keys' has 4", "'values' 5");
    assert_refused(hd_select(stream, ints, count, spare, floats), "hd_select", "'flags' is f32");
    assert_refused(hd_select(stream, ints, count, spare, more), "'in' has 4", "'flags' 5");
    assert_refused(hd_unique(stream, ints, one, spare), "hd_unique", "'count' is i32");
    assert_refused(hd_unique(stream, more, count, spare), "'out' has 5");
    assert_refused(hd_gather(stream, ints, more, bytes), "hd_gather", "'indices' is u8");
    assert_refused(hd_gather(stream, more, ints, spare), "'out' has 5", "'indices' 4");
    assert_refused(hd_scatter(stream, ints, more, spare), "hd_scatter", "'in' has 5", "'indices' 4");
    assert_refused(hd_histogram(stream, floats, ints, NULL), "hd_histogram", "'counts' is f32");
    assert_refused(hd_histogram(stream, hd_slice(more, 0, 0, 0), ints, NULL), "'counts' is 0");
    assert_refused(hd_transform(stream, ints, bytes, NULL), "hd_transform", "'in' is u8");
    assert_refused(hd_transform(stream, ints, spare, &(hd_transform_desc){.other = floats}), "'other' f32");
    assert_refused(hd_transform(stream, ints, spare, &(hd_transform_desc){.other = more}), "'other' 5");
    assert_refused(hd_transform(stream, ints, spare, &(hd_transform_desc){.op = HD_OP_MAX}), "'other'");
    assert_refused(hd_sequence(stream, bytes, NULL), "hd_sequence", "'out' is u8");
    assert_ints(ints, 0, 1, 2, 3);
    assert_ints(more, 0, 1, 2, 3, 4);
}

TEST(wrong_numbers_in_descriptors_are_refused_by_name) {
    const hd_view ints = iota(HD_DIM(4)), floats = zeros(HD_TYPE(float), HD_DIM(4));
    const hd_view bytes = zeros(HD_TYPE(uint8_t), HD_DIM(4));
    assert_refused(hd_sequence(stream, ints, &(hd_sequence_desc){.step = HD_ARG(0.5)}), "'step' is 0.5",
                   "integer");
    assert_refused(hd_sequence(stream, ints, &(hd_sequence_desc){.start = HD_ARG(1U << 31)}),
                   "to 2147483647");
    assert_refused(hd_sequence(stream, ints, &(hd_sequence_desc){.start = HD_ARG(ints)}),
                   "'start' is not a number");
    assert_refused(hd_sequence(stream, floats, &(hd_sequence_desc){.start = HD_ARG(1e39)}), "finite f32");
    assert_refused(hd_histogram(stream, ints, bytes, &(hd_histogram_desc){HD_ARG(5), HD_ARG(5)}),
                   "not below");
    assert_refused(hd_histogram(stream, ints, bytes, &(hd_histogram_desc){.upper = HD_ARG(257)}),
                   "'upper' is 257");
    assert_refused(hd_histogram(stream, ints, floats, &(hd_histogram_desc){HD_ARG(-3e38), HD_ARG(3e38)}),
                   "too large");
    assert_refused(hd_histogram(stream, ints, floats, &(hd_histogram_desc){.upper = HD_ARG(1e-44)}),
                   "too narrow");
    assert_refused(hd_fill_random(stream, ints, &(hd_random_desc){.distribution = HD_DISTRIBUTION_NORMAL}),
                   "'out' is i32");
    assert_refused(hd_fill_random(stream, floats, &(hd_random_desc){.mean = HD_ARG(1)}),
                   "HD_DISTRIBUTION_NORMAL");
    assert_refused(hd_fill_random(stream, floats, &(hd_random_desc){.lower = HD_ARG(2)}), "not below");
    assert_refused(
        hd_fill_random(stream, floats,
                       &(hd_random_desc){.distribution = HD_DISTRIBUTION_NORMAL, .deviation = HD_ARG(-1)}),
        "negative");
    assert_ints(ints, 0, 1, 2, 3);
}

TEST(overlapping_views_are_refused_unless_they_are_the_same) {
    const hd_view all = iota(HD_DIM(8)), front = hd_slice(all, 0, 0, 4), other = iota(HD_DIM(4));
    hd_view repeated = front, folded = hd_reshape(all, HD_DIM(4, 2));
    repeated.stride.x = 0;
    folded.stride.y = 3 * sizeof(int);
    assert_refused(hd_scan(stream, front, hd_slice(all, 0, 3, 4), NULL), "'out' and 'in' overlap");
    assert_refused(hd_scan(stream, front, hd_step(front, 0, -1), NULL), "not the same view");
    assert_refused(hd_reduce(stream, hd_slice(all, 0, 7, 1), all, NULL), "'out' and 'in' overlap");
    assert_refused(hd_sort(stream, front, &(hd_sort_desc){.values = front}), "'keys' and 'values' overlap");
    assert_refused(hd_gather(stream, front, front, other), "'out' and 'in' overlap");
    assert_refused(hd_scatter(stream, front, other, front), "'out' and 'indices' overlap");
    assert_refused(hd_transform(stream, front, other, &(hd_transform_desc){.other = hd_slice(all, 0, 0, 1)}),
                   "'out' and 'other' overlap");
    assert_refused(hd_sequence(stream, repeated, NULL), "'out' overlap each other");
    assert_refused(hd_sort(stream, folded, NULL), "'keys' overlap each other");
    assert_ints(all, 0, 1, 2, 3, 4, 5, 6, 7);

    assert_ok(hd_scan(stream, hd_step(all, 0, 2), hd_step(hd_slice(all, 0, 1, 7), 0, 2), NULL));
    assert_ints(all, 1, 1, 4, 3, 9, 5, 16, 7);
    assert_ok(hd_scan(stream, hd_reshape(other, HD_DIM(2, 2)), other, NULL));
    assert_ints(other, 0, 1, 3, 6);
    assert_ok(hd_scan(stream, other, repeated, NULL));
    assert_ints(other, 1, 2, 3, 4);
}

TEST(a_view_runs_along_x_first_whatever_its_strides) {
    const hd_view values = iota(HD_DIM(3, 2)), across = hd_transpose(values, 0, 1);
    assert_ok(hd_scan(stream, across, across, NULL));
    assert_ints(values, 0, 4, 10, 3, 8, 15);
}

TEST(other_devices_and_wrong_handles_are_refused) {
    int constants[] = {2, 1};
    hd_device *other = open_device("cpu");
    hd_view read_only;
    const hd_view values = iota(HD_DIM(2)), foreign = zeros_on(other, HD_TYPE(int), HD_DIM(2));
    assert_ok(hd_import(other, &(hd_import_desc){constants, 0, HD_TYPE(int), HD_DIM(2), .read_only = 1},
                        &read_only));
    keep(read_only.buffer);
    assert_refused(hd_scan(stream, values, foreign, NULL), "'in' is of another device");
    assert_refused(hd_sort(hd_device_stream(other), foreign, &(hd_sort_desc){.values = read_only}),
                   "'values' is read-only");
    assert_ok(hd_scan(hd_device_stream(other), foreign, read_only, NULL));
    assert_ints(foreign, 2, 3);
    assert_refused(hd_sort(NULL, values, NULL), "hd_sort", "stream");
    assert_refused(hd_sort(stream, hd_slice(values, 0, 1, 2), NULL), "'keys'", "hd_slice");
    assert_refused(hd_sort(stream, values, &(hd_sort_desc){.reserved = 1}), "reserved");
    const struct {
        hd_sort_desc known;
        uint64_t newer;
    } desc = {.newer = 1};
    assert_fails(hd_sort_sized(stream, values, &desc.known, sizeof desc), HD_ERR_UNSUPPORTED, "newer");
}

TEST(built_in_operations_need_no_compiler) {
    if (is_kind("sim"))
        skip_because("the simulator always needs one");
    hd_context *bare = new_context((hd_context_desc){.compiler = "/nonexistent/heddle-compiler"});
    hd_device *own = open_in(bare, NULL);
    const hd_view values = zeros_on(own, HD_TYPE(int), HD_DIM(4));
    assert_ok(hd_sequence(hd_device_stream(own), values, &(hd_sequence_desc){HD_ARG(4), HD_ARG(-1)}));
    assert_ok(hd_sort(hd_device_stream(own), values, NULL));
    assert_ok(hd_scan(hd_device_stream(own), values, values, NULL));
    assert_ints(values, 1, 3, 6, 10);
    assert_int_equal(cache_info_of(bare).compiler_runs, 0);
}

TEST(a_call_only_queues_its_work) {
    const hd_view values = iota(HD_DIM(5));
    hd_view gone;
    shut_gate(stream);
    assert_ok(hd_alloc(device, HD_TYPE(int), HD_DIM(5), &gone));
    assert_ok(hd_scan(stream, gone, values, NULL));
    assert_ok(hd_sort(stream, gone, &(hd_sort_desc){.values = values, .descending = 1}));
    HD_RELEASE(gone.buffer);
    open_gate();
    assert_ints(values, 4, 3, 2, 1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(wrong_types_and_lengths_are_refused_by_name),
        CASE(wrong_numbers_in_descriptors_are_refused_by_name),
        CASE(overlapping_views_are_refused_unless_they_are_the_same),
        CASE(a_view_runs_along_x_first_whatever_its_strides),
        CASE(other_devices_and_wrong_handles_are_refused),
        CASE(built_in_operations_need_no_compiler),
        CASE(a_call_only_queues_its_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
