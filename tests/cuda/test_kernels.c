/* Blocks, grids, variants, shared memory and faults on a card. */
#include "native.h"

static const char source[] =
    "#include <heddle/kernel.h>\n"
    "#include <assert.h>\n"
    "HD_KERNEL void number(int *out) {\n"
    "    hd_dim i = hd_global_id(), n = hd_global_size();\n"
    "    int64_t at = (i.z * n.y + i.y) * n.x + i.x;\n"
    "    out[at] += (int)at + 1;\n"
    "}\n"
    "HD_KERNEL void number_groups(int *out) {\n"
    "    hd_dim i = hd_group_id(), n = hd_group_count();\n"
    "    int64_t at = (i.z * n.y + i.y) * n.x + i.x;\n"
    "    hd_atomic_add(&out[at], (int)at + 1);\n"
    "}\n"
    "HD_KERNEL void large_shared(int *out) {\n"
    "    HD_SHARED int table[13000];\n"
    "    int *more = hd_shared_dynamic(), last = (int)(hd_shared_dynamic_size() / sizeof(int)) - 1;\n"
    "    if (hd_local_id().x == 0)\n"
    "        table[12999 - out[0]] = 1, more[0] = 20, more[last] = 300;\n"
    "    hd_barrier();\n"
    "    int sum = hd_group_sum(table[12999] + more[0] + more[last]);\n"
    "    if (hd_local_id().x == 1)\n"
    "        out[1] = sum;\n"
    "}\n"
    "HD_KERNEL void needs_one(int value) { assert(value == 1); }\n"
    "HD_KERNEL void needs_two(int value) { assert(value == 2); }\n";

static hd_kernel *load_own(const char *name) {
    hd_kernel *kernel = NULL;
    assert_ok(hd_kernel_load(device, program_from_source(source), name, &kernel));
    return keep(kernel);
}

/* Each of `count` places is numbered once, and the one after them never. */
static void check_numbering(hd_kernel *kernel, hd_grid grid, int64_t count) {
    static int got[1 << 18];
    const hd_view out = zeros(HD_TYPE(int), HD_DIM(count + 1));
    assert_ok(HD_LAUNCH(stream, kernel, grid, out));
    assert_ok(hd_download(stream, got, hd_view_bytes(out), out));
    for (int64_t i = 0; i <= count; i++)
        assert_int_equal(got[i], i < count ? i + 1 : 0);
}

static int64_t volume(hd_dim dim) {
    return dim.x * dim.y * dim.z;
}

TEST(a_chosen_block_covers_any_shape_exactly) {
    hd_kernel *number = load_own("number");
    const hd_dim ranges[] = {{1, 1, 1},  {1001, 1, 1}, {1, 777, 1}, {1, 1, 333},
                             {33, 9, 1}, {3, 5, 70},   {700, 2, 3}};
    for (size_t i = 0; i < COUNT(ranges); i++)
        check_numbering(number, hd_grid_range(ranges[i]), volume(ranges[i]));
    assert_int_equal(hd_kernel_variant_count(number), 2);
}

TEST(a_chosen_block_runs_along_x_and_fills_a_unit) {
    hd_kernel *number = load_own("number");
    hd_kernel_usage usage;
    assert_ok(hd_kernel_get_usage(number, HD_RANGE(1 << 24), NULL, 0, &usage));
    assert_true(usage.group.x >= 64 && usage.group.x % 32 == 0 && usage.group.y == 1 && usage.occupancy == 1);
    assert_ok(hd_kernel_get_usage(number, HD_RANGE(4096, 4096), NULL, 0, &usage));
    assert_true(usage.group.x == 32 && usage.group.y > 1 && usage.occupancy == 1);
    assert_ok(hd_kernel_get_usage(number, HD_RANGE(2, 1 << 20), NULL, 0, &usage));
    assert_true(usage.group.x == 2 && volume(usage.group) >= 64);
    assert_ok(hd_kernel_get_usage(number, HD_RANGE(256), NULL, 0, &usage));
    assert_true(usage.group.x < 256);
}

TEST(a_group_that_does_not_divide_the_range_is_a_hint) {
    hd_kernel *number = load_own("number");
    check_numbering(number, hd_grid_make(HD_DIM(100), HD_DIM(16, 16), 0), 100);
    check_numbering(number, hd_grid_make(HD_DIM(100), HD_DIM(7), 0), 100);
    assert_int_equal(hd_kernel_variant_count(number), 1);
    check_numbering(number, hd_grid_make(HD_DIM(100), HD_DIM(20), 0), 100);
    assert_int_equal(hd_kernel_variant_count(number), 2);
}

TEST(a_range_past_the_grids_limits_runs_as_several) {
    hd_kernel *number = load_own("number"), *groups = load_own("number_groups");
    const hd_dim most = info_of(device).max_group_count;
    check_numbering(groups, HD_GROUPS(HD_DIM(1, most.y), HD_DIM(1)), most.y);
    check_numbering(groups, HD_GROUPS(HD_DIM(1, most.y + 1, 2), HD_DIM(1)), 2 * most.y + 2);
    check_numbering(number, HD_GROUPS(HD_DIM(1, 1, most.z + 2), HD_DIM(1)), most.z + 2);
    check_numbering(number, hd_grid_make(HD_DIM(1, 2 * most.y + 1), HD_DIM(1, 2), 0), 2 * most.y + 1);
}

TEST(a_misaligned_pointer_gets_its_own_variant_only_on_a_gpu) {
    hd_device *const owners[] = {device, open_device("cpu")};
    for (size_t i = 0; i < COUNT(owners); i++) {
        hd_kernel *increment = load_on(owners[i], "basics.c", "increment");
        const hd_view values = zeros_on(owners[i], HD_TYPE(int), HD_DIM(5));
        hd_stream *own = hd_device_stream(owners[i]);
        assert_ok(HD_LAUNCH(own, increment, HD_RANGE(1), hd_slice(values, 0, 4, 1)));
        assert_int_equal(hd_kernel_variant_count(increment), 1);
        assert_ok(HD_LAUNCH(own, increment, HD_RANGE(4), hd_slice(values, 0, 1, 4)));
        assert_int_equal(hd_kernel_variant_count(increment), i == 0 ? 2 : 1);
        assert_ints(values, 0, 1, 1, 1, 2);
    }
}

TEST(static_and_dynamic_shared_memory_pass_48_kib_together) {
    hd_kernel *large = load_own("large_shared");
    const hd_view out = zeros(HD_TYPE(int), HD_DIM(2));
    const uint64_t rest = info_of(device).max_shared_bytes - 13000 * sizeof(int);
    hd_kernel_usage few, most;
    assert_ok(HD_LAUNCH(stream, large, hd_grid_make(HD_DIM(64), HD_DIM(64), rest), out));
    assert_ints(out, 0, 64 * 321);
    assert_refused(HD_LAUNCH(stream, large, hd_grid_make(HD_DIM(64), HD_DIM(64), rest + 1), out), "limit");
    assert_ok(hd_kernel_get_usage(large, hd_grid_make(HD_DIM(64), HD_DIM(64), 16), NULL, 0, &few));
    assert_ok(hd_kernel_get_usage(large, hd_grid_make(HD_DIM(64), HD_DIM(64), rest), NULL, 0, &most));
    assert_true(few.shared_bytes >= 13000 * sizeof(int) && few.groups_per_unit >= most.groups_per_unit);
    assert_int_equal(most.groups_per_unit, 1);
}

TEST(a_fault_names_its_own_kernel_and_stream) {
    hd_kernel *one = load_own("needs_one"), *two = load_own("needs_two");
    hd_stream *streams[40];
    for (size_t i = 0; i < COUNT(streams); i++)
        streams[i] = new_stream(device);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < (int)COUNT(streams); i++) {
            assert_ok(HD_LAUNCH(streams[i], one, HD_RANGE(70), (i + round) % 3 == 0 ? 0 : 1));
            assert_ok(HD_LAUNCH(streams[i], two, HD_RANGE(70), (i + round) % 3 == 1 ? 0 : 2));
        }
        for (int i = 0; i < (int)COUNT(streams); i++) {
            if ((i + round) % 3 == 0)
                assert_fails(hd_stream_wait(streams[i]), HD_ERR_KERNEL_FAULT, "value == 1", "needs_one");
            else if ((i + round) % 3 == 1)
                assert_fails(hd_stream_wait(streams[i]), HD_ERR_KERNEL_FAULT, "value == 2", "needs_two");
            assert_ok(hd_stream_wait(streams[i]));
        }
    }
}

TEST(a_fault_is_kept_through_many_later_launches) {
    hd_kernel *one = load_own("needs_one");
    hd_event *before = record(stream);
    for (int i = 0; i < 2000; i++)
        assert_ok(HD_LAUNCH(stream, one, HD_RANGE(1), i == 3 ? 0 : 1));
    assert_ok(hd_event_wait(before));
    assert_fails(hd_stream_wait(stream), HD_ERR_KERNEL_FAULT, "value == 1");
}

TEST(an_event_wait_writes_what_was_printed) {
    hd_kernel *report = load("basics.c", "report");
    begin_capture();
    assert_ok(HD_LAUNCH(stream, report, HD_RANGE(1), 0.5));
    hd_event *event = record(stream);
    for (bool reached = false; !reached;)
        assert_ok(hd_event_query(event, &reached));
    assert_ok(hd_event_wait(event));
    assert_string_equal(end_capture(), "thread 0000 has 0.50 and a text\n");
}

TEST(releasing_a_device_writes_what_was_printed) {
    hd_device *own = NULL;
    hd_kernel *report = NULL;
    assert_ok(hd_device_open(context, NULL, &own));
    assert_ok(hd_kernel_load(own, program_from_file("basics.c"), "report", &report));
    begin_capture();
    assert_ok(HD_LAUNCH(hd_device_stream(own), report, HD_RANGE(1), 1.5));
    HD_RELEASE(report, own);
    assert_string_equal(end_capture(), "thread 0000 has 1.50 and a text\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_chosen_block_covers_any_shape_exactly),
        CASE(a_chosen_block_runs_along_x_and_fills_a_unit),
        CASE(a_group_that_does_not_divide_the_range_is_a_hint),
        CASE(a_range_past_the_grids_limits_runs_as_several),
        CASE(a_misaligned_pointer_gets_its_own_variant_only_on_a_gpu),
        CASE(static_and_dynamic_shared_memory_pass_48_kib_together),
        CASE(a_fault_names_its_own_kernel_and_stream),
        CASE(a_fault_is_kept_through_many_later_launches),
        CASE(an_event_wait_writes_what_was_printed),
        CASE(releasing_a_device_writes_what_was_printed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
