/* Arguments, grids and variants. */
#include "kernels/shapes.h"
#include "support.h"

#include <math.h>

static void skip_without_facts(void) {
    const char *selector = getenv("HEDDLE_DEVICE");
    if ((selector && strstr(selector, "facts=off")) || strcmp(info_of(device).kind, "sim") == 0)
        skip_because("it counts the variants that facts make");
}

TEST(saxpy_gives_its_result) {
    float xs[1000] = {1, 2, 3}, ys[1000] = {4, 5, 6};
    const hd_view x = zeros(HD_TYPE(float), HD_DIM(1000)), y = zeros(HD_TYPE(float), HD_DIM(1000));
    assert_ok(hd_upload(stream, x, xs, sizeof xs));
    assert_ok(hd_upload(stream, y, ys, sizeof ys));
    assert_ok(HD_LAUNCH(stream, load("basics.c", "saxpy"), HD_RANGE(1000), y, x, 2.0F));
    assert_ok(hd_download(stream, ys, sizeof ys, y));
    assert_true(ys[0] == 6 && ys[1] == 9 && ys[2] == 12 && ys[999] == 0);
}

TEST(an_integer_must_fit_its_parameter) {
    static const struct {
        const char *name;
        int64_t lowest;
        uint64_t highest;
    } limits[] = {{"'a'", INT8_MIN, INT8_MAX},   {"'b'", 0, UINT8_MAX},         {"'c'", INT16_MIN, INT16_MAX},
                  {"'d'", 0, UINT16_MAX},        {"'e'", INT32_MIN, INT32_MAX}, {"'f'", 0, UINT32_MAX},
                  {"'g'", INT64_MIN, INT64_MAX}, {"'h'", 0, UINT64_MAX},        {"'i'", 0, 1}};
    enum { N = COUNT(limits) };
    hd_kernel *integers = load("arguments.c", "integers");
    const hd_view out = zeros(HD_TYPE(int64_t), HD_DIM(N));
    hd_arg args[1 + N] = {HD_ARG(out)};
    for (int is_high = 0; is_high < 2; is_high++) {
        int64_t got[N];
        for (size_t i = 0; i < N; i++)
            args[1 + i] = is_high ? HD_ARG(limits[i].highest) : HD_ARG(limits[i].lowest);
        assert_ok(hd_launch(stream, integers, HD_RANGE(N), args, COUNT(args)));
        assert_ok(hd_download(stream, got, sizeof got, out));
        for (size_t i = 0; i < N; i++)
            assert_int_equal(got[i], is_high ? limits[i].highest : (uint64_t)limits[i].lowest);
    }
    for (size_t i = 0; i < N; i++) {
        const hd_arg wrong[] = {
            limits[i].lowest > INT64_MIN ? HD_ARG(limits[i].lowest - 1) : HD_ARG(UINT64_MAX),
            limits[i].highest < UINT64_MAX ? HD_ARG(limits[i].highest + 1) : HD_ARG(INT64_MIN), HD_ARG(1.0)};
        for (size_t n = 0; n < COUNT(wrong); n++) {
            args[1 + i] = wrong[n];
            assert_refused(hd_launch(stream, integers, HD_RANGE(N), args, COUNT(args)), "integers",
                           limits[i].name, n < 2 ? "does not fit" : "floating-point");
        }
        args[1 + i] = HD_ARG(0);
    }
}

TEST(a_float_rounds_once_to_its_parameter) {
    hd_kernel *floats = load("arguments.c", "floats");
    const hd_view out = zeros(HD_TYPE(double), HD_DIM(4));
    double got[4];
    /* The last two lie just past a tie, which a detour through float would turn into one. */
    assert_ok(
        HD_LAUNCH(stream, floats, HD_RANGE(1), out, 0.1, 0.1F, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-8 + 0x1p-40));
    assert_ok(hd_download(stream, got, sizeof got, out));
    assert_true(got[0] == (double)0.1F && got[1] == (double)0.1F && got[2] == 1 + 0x1p-10 &&
                got[3] == 1 + 0x1p-7);

    const hd_bf16 brain = hd_f32_to_bf16(-3);
    assert_ok(HD_LAUNCH(stream, floats, HD_RANGE(1), out, -16777216, NAN, hd_f32_to_f16(0.5F),
                        HD_ARG_STRUCT(brain)));
    assert_ok(hd_download(stream, got, sizeof got, out));
    assert_true(got[0] == -16777216 && isnan(got[1]) && got[2] == 0.5 && got[3] == -3);
    assert_refused(HD_LAUNCH(stream, floats, HD_RANGE(1), out, 16777217, 0, 0, 0), "'single'", "16777217");
    assert_refused(HD_LAUNCH(stream, floats, HD_RANGE(1), out, 0, UINT64_MAX, 0, 0), "'twice'");
    assert_refused(HD_LAUNCH(stream, floats, HD_RANGE(1), out, 0, 0, 65536, 0), "'half'");
}

TEST(structs_and_dims_arrive_as_the_host_lays_them_out) {
    hd_kernel *structs = load("arguments.c", "structs");
    const hd_view out = zeros(HD_TYPE(int), HD_DIM(5));
    const settings given = {.small = -3, .large = 1e6, .aligned.w = 8, .list = {1, 2, -9}};
    const hd_dim extent = {4, 5, 6};
    assert_ok(HD_LAUNCH(stream, structs, HD_RANGE(1), out, HD_ARG_STRUCT(given), HD_DIM(7, 8)));
    assert_ints(out, -3, 1000000, 8, -9, 781);
    assert_ok(HD_LAUNCH(stream, structs, HD_RANGE(1), out, HD_ARG_STRUCT(given), HD_ARG_STRUCT(extent)));
    assert_ints(out, -3, 1000000, 8, -9, 456);
    assert_refused(HD_LAUNCH(stream, structs, HD_RANGE(1), out, HD_ARG_STRUCT(extent), extent), "'given'",
                   "24");
    assert_refused(HD_LAUNCH(stream, structs, HD_RANGE(1), out, extent, extent), "'given'", "HD_ARG_STRUCT");
    assert_refused(HD_LAUNCH(stream, structs, HD_RANGE(1), out, HD_ARG_STRUCT(given), 3), "'extent'",
                   "hd_dim");
}

TEST(elements_match_whatever_their_struct_is_called) {
    const hd_view out = zeros(HD_TYPE(settings), HD_DIM(1)), from = zeros(HD_TYPE(block), HD_DIM(1));
    assert_ok(HD_LAUNCH(stream, load("arguments.c", "aligned_elements"), HD_RANGE(1), out, from));
}

TEST(a_launch_copies_its_arguments) {
    hd_kernel *structs = load("arguments.c", "structs");
    const hd_view out = zeros(HD_TYPE(int), HD_DIM(5));
    settings given = {.small = 1};
    shut_gate(stream);
    assert_ok(HD_LAUNCH(stream, structs, HD_RANGE(1), out, HD_ARG_STRUCT(given), HD_DIM(1)));
    memset(&given, 0x55, sizeof given);
    open_gate();
    assert_ints(out, 1, 0, 0, 0, 111);
}

TEST(a_void_pointer_takes_any_view_or_null) {
    hd_kernel *first_byte = load("arguments.c", "first_byte");
    const hd_view out = zeros(HD_TYPE(int), HD_DIM(1));
    assert_ok(HD_LAUNCH(stream, first_byte, HD_RANGE(1), out, NULL));
    assert_ints(out, -1);
    assert_ok(HD_LAUNCH(stream, first_byte, HD_RANGE(1), out, hd_slice(iota(HD_DIM(9)), 0, 7, 1)));
    assert_ints(out, 7);
}

TEST(refs_reach_arrays_from_nested_structs) {
    hd_kernel *evaluate = load("arguments.c", "evaluate");
    const hd_view out = zeros(HD_TYPE(int), HD_DIM(3)), weights = iota(HD_DIM(9));
    network net = {.layers = {{.bias = 100}, {.bias = 1000}}};
    assert_ok(HD_REF_SET(net.output, out));
    assert_ok(HD_REF_SET(net.layers[1].weights, hd_slice(weights, 0, 5, 2)));
    assert_int_equal(net.layers[1].weights.count, 2);
    const network copy = net;
    assert_ok(HD_LAUNCH(stream, evaluate, HD_RANGE(3), HD_ARG_STRUCT(copy)));
    assert_ints(out, 1105, 1106, 1100);
}

TEST(a_wrong_ref_is_named) {
    hd_kernel *evaluate = load("arguments.c", "evaluate");
    const hd_view weights = iota(HD_DIM(4));
    network net = {0};
    const hd_arg arg = HD_ARG_STRUCT(net);
    assert_refused(HD_REF_SET(net.layers[1].weights, hd_step(weights, 0, 2)), "not dense");
    assert_refused(HD_LAUNCH(stream, evaluate, HD_RANGE(1), arg), "net.layers[1].weights", "not dense");
    assert_refused(HD_REF_SET(net.layers[1].weights, hd_slice(weights, 0, 3, 77)), "count 77");
    assert_refused(HD_LAUNCH(stream, evaluate, HD_RANGE(1), arg), "hd_slice", "count 77");
    assert_ok(HD_REF_SET(net.layers[1].weights, hd_cast(weights, HD_TYPE(float))));
    assert_refused(HD_LAUNCH(stream, evaluate, HD_RANGE(1), arg), "weights", "f32");
    assert_ok(HD_REF_SET(net.layers[1].weights, zeros_on(open_device(NULL), HD_TYPE(int), HD_DIM(1))));
    assert_refused(HD_LAUNCH(stream, evaluate, HD_RANGE(1), arg), "weights", "another device");
    assert_ok(HD_REF_SET(net.layers[1].weights, weights));
    net.layers[1].weights.count++;
    assert_refused(HD_LAUNCH(stream, evaluate, HD_RANGE(1), arg), "weights", "outside its buffer");
    net.layers[0].weights.data = &net.layers[0].bias;
    assert_refused(HD_LAUNCH(stream, evaluate, HD_RANGE(1), arg), "net.layers[0].weights", "HD_REF_SET");
}

TEST(a_large_struct_holds_its_many_buffers) {
    static library all;
    if (info_of(device).max_argument_bytes < sizeof all + sizeof(void *))
        skip_because("the struct is past the device's limit");
    hd_kernel *look_up = NULL;
    const hd_status status = hd_kernel_load(device, program_from_file("arguments.c"), "look_up", &look_up);
    if (is_opencl() && status != HD_OK) {
        assert_fails(status, HD_ERR_UNSUPPORTED, "arguments.c:", "bytes of OpenCL parameters");
        skip_because("the driver takes fewer buffers");
    }
    assert_ok(status);
    keep(look_up);
    const hd_view out = zeros(HD_TYPE(int), HD_DIM(TABLE_COUNT));
    hd_view tables[TABLE_COUNT];
    shut_gate(stream);
    for (int i = 0; i < TABLE_COUNT; i++) {
        assert_ok(hd_alloc(device, HD_TYPE(int), HD_DIM(1), &tables[i]));
        assert_ok(hd_fill(stream, tables[i], &i));
        assert_ok(HD_REF_SET(all.tables[i], tables[i]));
    }
    assert_ok(HD_LAUNCH(stream, look_up, HD_RANGE(TABLE_COUNT), out, HD_ARG_STRUCT(all)));
    for (int i = 0; i < TABLE_COUNT; i++)
        HD_RELEASE(tables[i].buffer);
    open_gate();
    assert_ints(hd_step(out, 0, 66), 0, 66, 132, 198);
}

TEST(a_view_parameter_follows_any_strides) {
    hd_kernel *twice = load("arguments.c", "twice");
    const hd_view from = iota(HD_DIM(3, 2)), to = zeros(HD_TYPE(int), HD_DIM(2, 3));
    assert_ok(HD_LAUNCH(stream, twice, HD_RANGE(2, 3), to, hd_transpose(from, 0, 1)));
    assert_ints(to, 0, 6, 2, 8, 4, 10);
    assert_ok(
        HD_LAUNCH(stream, twice, HD_RANGE(2, 2), hd_step(hd_step(to, 0, -1), 1, -2), hd_step(from, 0, 2)));
    assert_ints(to, 10, 6, 2, 8, 4, 0);
}

TEST(a_pitched_image_is_a_view) {
    const hd_view bytes = zeros(HD_TYPE(uint8_t), HD_DIM(7, 2));
    const hd_view image = hd_cast(hd_slice(bytes, 0, 1, 6), HD_TYPE(pixel));
    uint8_t got[14];
    assert_ok(HD_LAUNCH(stream, load("arguments.c", "paint"), hd_grid_range(image.size), image));
    assert_ok(hd_download(stream, got, sizeof got, bytes));
    assert_memory_equal(got, ((uint8_t[]){0, 0, 0, 2, 1, 0, 2, 0, 0, 1, 2, 1, 1, 2}), sizeof got);
}

TEST(a_wrong_argument_is_named) {
    hd_kernel *saxpy = load("basics.c", "saxpy"), *paint = load("arguments.c", "paint");
    const hd_view v = zeros(HD_TYPE(float), HD_DIM(4));
    const hd_view elsewhere = zeros_on(open_device(NULL), HD_TYPE(float), HD_DIM(4));
    const hd_grid grid = HD_RANGE(2);
    float host[2];
    assert_refused(HD_LAUNCH(stream, saxpy, grid, v, v), "saxpy", "3 arguments (y, x, a)", "got 2");
    assert_refused(HD_LAUNCH(stream, saxpy, grid, v, v, v), "'a'", "a number", "a view");
    assert_refused(HD_LAUNCH(stream, saxpy, grid, v, 0, 1), "'x'", "an integer");
    assert_refused(HD_LAUNCH(stream, saxpy, grid, v, (void *)host, 1), "'x'", "host pointer");
    assert_refused(HD_LAUNCH(stream, saxpy, grid, v, (hd_arg){0}, 1), "'x'", "not initialized");
    assert_refused(HD_LAUNCH(stream, saxpy, grid, v, iota(HD_DIM(4)), 1), "'x'", "float", "i32");
    assert_refused(HD_LAUNCH(stream, saxpy, grid, hd_step(v, 0, 2), v, 1), "'y'", "dense");
    assert_refused(HD_LAUNCH(stream, saxpy, grid, hd_slice(v, 0, 3, 2), v, 1), "'y'", "hd_slice");
    assert_refused(HD_LAUNCH(stream, saxpy, grid, v, elsewhere, 1), "'x'", "another device");
    assert_refused(HD_LAUNCH(stream, saxpy, HD_RANGE(0), v, v, NULL), "'a'");
    assert_refused(HD_LAUNCH(stream, paint, grid, NULL), "'image'", "NULL");
    assert_refused(HD_LAUNCH(stream, paint, grid, hd_cast(v, HD_TYPE(hd_uchar4))), "3 bytes", "4 bytes");
    assert_refused(HD_LAUNCH(hd_device_stream(open_device(NULL)), saxpy, grid, v, v, 1), "another device");
    assert_refused(hd_launch(stream, saxpy, grid, NULL, 3), "NULL");
    assert_refused(HD_LAUNCH(stream, NULL, grid), "kernel", "NULL");
}

TEST(an_empty_range_runs_nothing) {
    hd_kernel *increment = load("basics.c", "increment");
    const hd_view values = iota(HD_DIM(2));
    const hd_grid grids[] = {HD_RANGE(0), HD_RANGE(2, 0), HD_GROUPS(HD_DIM(1, 1, 0), HD_DIM(2)),
                             HD_GROUPS(HD_DIM(1), HD_DIM(2, 0)), HD_GRID(.range = HD_DIM(0, 5))};
    for (size_t i = 0; i < COUNT(grids); i++)
        assert_ok(HD_LAUNCH(stream, increment, grids[i], values));
    assert_ints(values, 0, 1);
}

TEST(a_wrong_range_is_refused) {
    hd_kernel *nothing = load("basics.c", "nothing");
    const int64_t huge = (int64_t)1 << 40;
    assert_ok(HD_LAUNCH(stream, nothing, HD_GRID(.range = HD_DIM(10), .group = HD_DIM(4))));
    assert_refused(HD_LAUNCH(stream, nothing, HD_GRID(.range = {.x = 64, .y = 64})), "(64, 64, 0)", "zero");
    assert_refused(HD_LAUNCH(stream, nothing, HD_GRID(.range = HD_DIM(4, 0))), "zero");
    assert_refused(HD_LAUNCH(stream, nothing, HD_RANGE(0, -1)), "negative");
    assert_refused(HD_LAUNCH(stream, nothing, HD_RANGE(huge, huge)), "overflows");
    assert_refused(HD_LAUNCH(stream, nothing, HD_GROUPS(HD_DIM(INT64_MAX / 2), HD_DIM(4))), "overflows");
    assert_refused(HD_LAUNCH(stream, nothing, HD_GROUPS(HD_DIM(-2), HD_DIM(-2))), "group");
    assert_refused(HD_LAUNCH(stream, nothing, HD_GRID(.range = HD_DIM(1), .reserved = 1)), "reserved");
}

TEST(a_range_may_pass_32_bits) {
    if (is_interpreted())
        skip_because("two billion threads are too many for an interpreter");
    const hd_view count = zeros(HD_TYPE(int), HD_DIM(1));
    assert_ok(HD_LAUNCH(stream, load("groups.c", "count_corners"), HD_RANGE((int64_t)INT32_MAX + 4), count));
    assert_ints(count, 2);
}

TEST(a_group_size_must_suit_the_kernel_and_the_range) {
    hd_kernel *reverse = load("groups.c", "reverse");
    const hd_view values = iota(HD_DIM(6));
    assert_refused(HD_LAUNCH(stream, reverse, HD_RANGE(6), values), "needs a group size", "groups.c:");
    assert_refused(HD_LAUNCH(stream, reverse, hd_grid_make(HD_DIM(6), HD_DIM(4), 0), values), "(4, 1, 1)",
                   "(6, 1, 1)");
    assert_refused(HD_LAUNCH(stream, reverse, HD_GROUPS(HD_DIM(1), HD_DIM(33, 32)), values), "limit");
    assert_refused(HD_LAUNCH(stream, reverse, HD_GRID(.range = HD_DIM(6), .group = {.x = 3}), values),
                   "(3, 0, 0)");
    assert_ok(HD_LAUNCH(stream, reverse, HD_GROUPS(HD_DIM(2), HD_DIM(3)), values));
    assert_ints(values, 2, 1, 0, 5, 4, 3);
}

TEST(a_declared_group_size_is_the_default_and_the_only_one) {
    hd_kernel *number = load("groups.c", "number_groups");
    const hd_view out = zeros(HD_TYPE(int), HD_DIM(4, 2));
    assert_refused(HD_LAUNCH(stream, number, HD_GROUPS(HD_DIM(1, 2), HD_DIM(4)), out), "HD_GROUP_SIZE");
    assert_refused(HD_LAUNCH(stream, number, HD_RANGE(3, 2), out), "does not divide");
    assert_ok(HD_LAUNCH(stream, number, HD_RANGE(4, 2), out));
    assert_ints(out, 0, 0, 1, 1, 0, 0, 1, 1);
}

TEST(dynamic_shared_memory_reaches_the_limit) {
    hd_kernel *use = load("groups.c", "use_dynamic");
    const hd_view out = zeros(HD_TYPE(int), HD_DIM(4));
    const int most = (int)info_of(device).max_shared_bytes;
    assert_ok(HD_LAUNCH(stream, use, hd_grid_make(HD_DIM(4), HD_DIM(2), 16), out));
    assert_ok(HD_LAUNCH(stream, use, hd_grid_make(HD_DIM(2), HD_DIM(2), (uint64_t)most), out));
    assert_ints(out, most, most, 16, 16);
    assert_refused(HD_LAUNCH(stream, use, hd_grid_make(HD_DIM(2), HD_DIM(2), (uint64_t)most + 1), out),
                   "limit");
    assert_refused(HD_LAUNCH(stream, use, hd_grid_make(HD_DIM(2), HD_DIM(2), UINT64_MAX), out), "limit");
}

TEST(loading_compiles_only_what_a_first_launch_would_use) {
    skip_without_facts();
    assert_int_equal(hd_kernel_variant_count(load("groups.c", "reverse")), 0);
    assert_int_equal(hd_kernel_variant_count(load("arguments.c", "scale")), 0);
    hd_kernel *number = load("groups.c", "number_groups"), *twice = load("arguments.c", "twice");
    assert_int_equal(hd_kernel_variant_count(number), 1);
    const hd_view a = iota(HD_DIM(4, 2)), b = iota(HD_DIM(4, 2));
    assert_ok(HD_LAUNCH(stream, number, HD_RANGE(4, 2), a));
    assert_ok(HD_LAUNCH(stream, twice, HD_RANGE(4, 2), a, b));
    /* A GPU's code depends on any group that is given. */
    const hd_grid column = has_gpu_driver() ? HD_RANGE(1, 2) : HD_GROUPS(HD_DIM(1), HD_DIM(1, 2));
    assert_ok(HD_LAUNCH(stream, twice, column, hd_step(a, 0, 4), hd_step(b, 1, -1)));
    assert_int_equal(hd_kernel_variant_count(number), 1);
    assert_int_equal(hd_kernel_variant_count(twice), 1);
}

TEST(overlapping_arguments_get_their_own_variant) {
    hd_kernel *store = load("arguments.c", "store_both");
    const hd_view all = iota(HD_DIM(10)), seen = hd_slice(all, 0, 8, 2);
    assert_ok(HD_LAUNCH(stream, store, HD_RANGE(2), hd_slice(all, 0, 0, 2), hd_slice(all, 0, 4, 2), seen));
    assert_ints(seen, 1, 1);
    assert_int_equal(hd_kernel_variant_count(store), 1);
    assert_ok(HD_LAUNCH(stream, store, HD_RANGE(2), hd_slice(all, 0, 0, 2), hd_slice(all, 0, 0, 3), seen));
    assert_ints(seen, 2, 2);
}

TEST(preparing_compiles_each_value_once_and_runs_nothing) {
    skip_without_facts();
    hd_kernel *scale = load("arguments.c", "scale");
    const hd_view values = iota(HD_DIM(3));
    assert_ok(hd_kernel_prepare(scale, HD_RANGE(3), (hd_arg[]){HD_ARG(values), HD_ARG(-2)}, 2));
    assert_refused(hd_kernel_prepare(scale, HD_RANGE(3), (hd_arg[]){HD_ARG(values), HD_ARG(0.5)}, 2),
                   "'factor'");
    assert_int_equal(hd_kernel_variant_count(scale), 1);
    assert_ints(values, 0, 1, 2);
    assert_ok(HD_LAUNCH(stream, scale, HD_RANGE(3), values, -2L));
    assert_ok(HD_LAUNCH(stream, scale, HD_RANGE(3), values, 5));
    assert_ok(HD_LAUNCH(stream, scale, HD_RANGE(2), values, 5U));
    assert_int_equal(hd_kernel_variant_count(scale), 2);
    assert_ints(values, 0, -50, -20);
}

TEST(past_the_limit_one_variant_serves_all_values) {
    if (has_gpu_driver())
        skip_because("the limit is the same on every device, and a GPU compiles each variant twice");
    skip_without_facts();
    hd_kernel *scale = load("arguments.c", "scale");
    const hd_view value = iota(HD_DIM(1));
    for (int factor = 0; factor < 300; factor++) {
        assert_ok(hd_fill(stream, value, &(int){3}));
        assert_ok(HD_LAUNCH(stream, scale, HD_RANGE(1), value, factor));
        assert_ints(value, 3 * factor);
    }
    assert_int_equal(hd_kernel_variant_count(scale), 257);
}

TEST(without_facts_one_variant_serves_all_launches) {
    char selector[64];
    snprintf(selector, sizeof selector, "%s,facts=off", info_of(device).selector);
    hd_device *plain = open_device(selector);
    hd_kernel *scale = load_on(plain, "arguments.c", "scale"),
              *reverse = load_on(plain, "groups.c", "reverse");
    const hd_view values = zeros_on(plain, HD_TYPE(int), HD_DIM(4));
    hd_stream *own = hd_device_stream(plain);
    assert_ok(hd_upload(own, values, (int[]){1, 2, 3, 4}, 4 * sizeof(int)));
    assert_ok(HD_LAUNCH(own, scale, HD_RANGE(4), values, 2));
    assert_ok(HD_LAUNCH(own, scale, HD_RANGE(1), values, 5));
    assert_ok(HD_LAUNCH(own, reverse, HD_GROUPS(HD_DIM(2), HD_DIM(2)), values));
    assert_ok(HD_LAUNCH(own, reverse, HD_GROUPS(HD_DIM(1), HD_DIM(4)), values));
    assert_ints(values, 6, 8, 10, 4);
    assert_int_equal(hd_kernel_variant_count(scale) + hd_kernel_variant_count(reverse), 2);
}

TEST(usage_describes_the_variant_of_a_launch) {
    skip_without_facts();
    hd_kernel *reverse = load("groups.c", "reverse");
    const hd_device_info info = info_of(device);
    const hd_view values = iota(HD_DIM(6));
    const hd_grid grid = HD_GROUPS(HD_DIM(2), HD_DIM(3));
    hd_kernel_usage usage, alike;
    assert_ok(hd_kernel_get_usage(reverse, grid, (hd_arg[]){HD_ARG(values)}, 1, &usage));
    assert_dim(usage.group, 3, 1, 1);
    assert_in_range(usage.shared_bytes, 3 * sizeof(int), info.max_shared_bytes);
    assert_in_range(usage.max_group_threads, 3, info.max_group_threads);
    assert_in_range(usage.best_group_threads, 1, usage.max_group_threads);
    assert_true(usage.groups_per_unit >= 1 && usage.occupancy > 0 && usage.occupancy <= 1);
    assert_int_equal(usage.registers > 0, info.is_gpu && !is_opencl());
    assert_ints(values, 0, 1, 2, 3, 4, 5);

    assert_ok(hd_kernel_get_usage(reverse, grid, NULL, 0, &alike));
    assert_true(alike.registers == usage.registers && alike.occupancy == usage.occupancy);
    assert_ok(HD_LAUNCH(stream, reverse, grid, values));
    assert_int_equal(hd_kernel_variant_count(reverse), 1);
}

TEST(usage_needs_no_launch) {
    hd_kernel *saxpy = load("basics.c", "saxpy"), *reverse = load("groups.c", "reverse");
    hd_kernel_usage usage;
    assert_ok(hd_kernel_get_usage(saxpy, HD_RANGE(0), NULL, 0, &usage));
    assert_in_range(usage.group.x, 32, usage.max_group_threads);
    assert_int_equal(hd_kernel_variant_count(saxpy), 1);
    assert_ok(hd_kernel_get_usage(reverse, HD_RANGE(0), NULL, 0, &usage));
    assert_dim(usage.group, usage.best_group_threads, 1, 1);
    assert_ok(hd_kernel_get_usage(load("groups.c", "number_groups"), HD_RANGE(0), NULL, 0, &usage));
    assert_dim(usage.group, 2, 2, 1);
    assert_int_equal(usage.max_group_threads, 4);

    assert_refused(hd_kernel_get_usage(reverse, HD_RANGE(4), NULL, 0, &usage), "reverse", "needs a group");
    assert_refused(hd_kernel_get_usage(saxpy, HD_RANGE(4), (hd_arg[]){HD_ARG(1)}, 1, &usage), "3 arguments");
    assert_refused(hd_kernel_get_usage(saxpy, HD_RANGE(4), NULL, 3, &usage), "NULL");
    assert_int_equal(usage.max_group_threads, 0);
    assert_refused(hd_kernel_get_usage(saxpy, HD_RANGE(4), NULL, 0, NULL), "NULL");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(saxpy_gives_its_result),
        CASE(an_integer_must_fit_its_parameter),
        CASE(a_float_rounds_once_to_its_parameter),
        CASE(structs_and_dims_arrive_as_the_host_lays_them_out),
        CASE(elements_match_whatever_their_struct_is_called),
        CASE(a_launch_copies_its_arguments),
        CASE(a_void_pointer_takes_any_view_or_null),
        CASE(refs_reach_arrays_from_nested_structs),
        CASE(a_wrong_ref_is_named),
        CASE(a_large_struct_holds_its_many_buffers),
        CASE(a_view_parameter_follows_any_strides),
        CASE(a_pitched_image_is_a_view),
        CASE(a_wrong_argument_is_named),
        CASE(an_empty_range_runs_nothing),
        CASE(a_wrong_range_is_refused),
        CASE(a_range_may_pass_32_bits),
        CASE(a_group_size_must_suit_the_kernel_and_the_range),
        CASE(a_declared_group_size_is_the_default_and_the_only_one),
        CASE(dynamic_shared_memory_reaches_the_limit),
        CASE(loading_compiles_only_what_a_first_launch_would_use),
        CASE(overlapping_arguments_get_their_own_variant),
        CASE(preparing_compiles_each_value_once_and_runs_nothing),
        CASE(past_the_limit_one_variant_serves_all_values),
        CASE(without_facts_one_variant_serves_all_launches),
        CASE(usage_describes_the_variant_of_a_launch),
        CASE(usage_needs_no_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
