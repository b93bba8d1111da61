/* The user's own operators and types. */
#include "arrays.h"

/* A run of positions, and a hash of its elements in their order. */
typedef struct run {
    int32_t first, end;
    uint32_t scale, hash;
} run;

/* It sees only real operands, in their order. Its names are such as the library might have used too. */
static const hd_operator append = {
    .source = "#include <assert.h>\n"
              "#define T uint32_t\n"
              "typedef struct { int32_t first, end; T scale, hash; } item;\n"
              "static int reduce(int tile) { return tile; }\n"
              "static item scan(item a, item b) {\n"
              "    assert(a.end == b.first);\n"
              "    return (item){a.first, reduce(b.end), a.scale * b.scale, a.hash * b.scale + b.hash};\n"
              "}",
    .function = "scan",
    .type = "item"};

static run appended(run a, run b) {
    return (run){a.first, b.end, a.scale * b.scale, a.hash * b.scale + b.hash};
}

static void check_order(int64_t count) {
    const array in = new_array(HD_TYPE(run), count, is_sample() ? DENSE : next_layout());
    const array out = new_array(in.type, count, DENSE), total = new_array(in.type, 1, DENSE);
    run *const runs = (run *)in.host, *const scanned = (run *)out.host;
    const run start = {-1, 0, 5, 77}, *initial = count == 0 || random_below(2) ? &start : NULL;
    for (int32_t i = 0; i < count; i++) {
        runs[i] = (run){i, i + 1, 33, (uint32_t)random_bits()};
        scanned[i] = i > 0 ? appended(scanned[i - 1], runs[i]) : initial ? appended(start, runs[i]) : runs[i];
    }
    *(run *)total.host = count > 0 ? scanned[count - 1] : start;
    send(in);
    assert_ok(
        hd_reduce(stream, total.view, in.view, &(hd_reduce_desc){.initial = initial, .custom = append}));
    assert_ok(hd_scan(stream, out.view, in.view, &(hd_scan_desc){.initial = initial, .custom = append}));
    if (initial) {
        assert_ok(hd_scan(stream, in.view, in.view,
                          &(hd_scan_desc){.exclusive = 1, .initial = initial, .custom = append}));
        for (int64_t i = 0; i < count; i++)
            runs[i] = i > 0 ? scanned[i - 1] : start;
    }
    finish(total);
    finish(out);
    finish(in);
}

TEST(an_operator_need_not_commute) {
    for (const int64_t *length = tile_lengths(); *length >= 0; length++)
        check_order(*length);
    if (is_kind("cpu"))
        check_order(40 * warp_tile() + 3);
}

TEST(an_operator_on_numbers_needs_no_type_and_is_compiled_once) {
    const hd_view in = hd_slice(iota(HD_DIM(6)), 0, 1, 5), out = zeros(HD_TYPE(int), HD_DIM(5));
    const hd_scan_desc product = {.custom = {"int times(int a, int b) { return a * b; }", "times"}};
    assert_ok(hd_scan(stream, out, in, &product));
    const uint64_t runs = cache_info_of(context).compiler_runs;
    assert_ok(hd_scan(stream, out, in, &product));
    assert_int_equal(cache_info_of(context).compiler_runs, runs);
    assert_ints(out, 1, 2, 6, 24, 120);
    assert_ok(hd_scan(stream, out, in,
                      &(hd_scan_desc){.custom = {"int times(int a, int b) { return a; }", "times"}}));
    assert_ints(out, 1, 1, 1, 1, 1);
}

TEST(a_transform_takes_any_types) {
    const char *source =
        "struct point { int x, y; };\n"
        "struct point place(int i) { return (struct point){i, -i * i}; }\n"
        "struct point scale(struct point p, int8_t by) { return (struct point){p.x * by, p.y * by}; }\n"
        "int dot(struct point a, struct point b) { return a.x * b.x + a.y * b.y; }\n";
    const hd_view numbers = iota(HD_DIM(3)), fields = zeros(HD_TYPE(int), HD_DIM(6));
    const hd_view points = hd_cast(fields, hd_type_struct(8, 4)), factor = zeros(HD_TYPE(int8_t), HD_DIM(1));
    assert_ok(hd_fill(stream, factor, &(int8_t){-2}));
    assert_ok(hd_transform(stream, points, numbers,
                           &(hd_transform_desc){.custom = {source, "place", "struct point"}}));
    assert_ints(fields, 0, 0, 1, -1, 2, -4);
    assert_ok(
        hd_transform(stream, points, points,
                     &(hd_transform_desc){.other = factor, .custom = {source, "scale", "struct point"}}));
    assert_ints(fields, 0, 0, -2, 2, -4, 8);
    const hd_transform_desc dot = {.other = hd_step(points, 0, -1),
                                   .custom = {source, "dot"},
                                   .in_type = "struct point",
                                   .other_type = "struct point"};
    assert_ok(hd_transform(stream, numbers, points, &dot));
    assert_ints(numbers, 0, 8, 0);
}

TEST(a_source_may_include_headers_and_come_from_any_editor) {
    const hd_view values = iota(HD_DIM(3));
    write_scratch_file("twice.h", "static int twice(int x) { return 2 * x; }\n");
    const hd_operator custom = {.source = "\xef\xbb\xbf#include \"twice.h\"\r\n// the end \\",
                                .function = "twice",
                                .include_dirs = (const char *[]){scratch_path(""), NULL}};
    assert_ok(hd_transform(stream, values, values, &(hd_transform_desc){.custom = custom}));
    assert_ints(values, 0, 2, 4);
}

static hd_status scan_with(hd_view values, hd_operator custom) {
    return hd_scan(stream, values, values, &(hd_scan_desc){.custom = custom});
}

TEST(an_error_points_at_the_users_text) {
    const hd_view values = iota(HD_DIM(3));
    assert_fails(scan_with(values, (hd_operator){"\nint f(int a, int b) { return a + c; }", "f"}),
                 HD_ERR_COMPILE, "hd_scan", "<operator>:2:34", "'c'");
    const hd_operator unclosed = {"int f(int a, int b) {\nreturn a;", "f", .source_name = "my \"ops\"\\.c"};
    assert_fails(scan_with(values, unclosed), HD_ERR_COMPILE, "my \"ops\"\\.c:1:21", "expected '}'");
    assert_null(strstr(hd_last_error(), "hd_item_"));
    assert_fails(scan_with(values, (hd_operator){"int g(int);\nint f(int a, int b) { return g(a); }", "f"}),
                 HD_ERR_COMPILE, "<operator>:2", "undefined function g");
    assert_fails(scan_with(values, (hd_operator){"int f(int a, int b) { return a; }", "sum"}), HD_ERR_COMPILE,
                 "the operator's function", "'sum'");
    assert_fails(scan_with(values, (hd_operator){"short f(short a, short b) { return a; }", "f"}),
                 HD_ERR_COMPILE, "the operator's function", "'short'");
    assert_fails(scan_with(values, (hd_operator){"int f(int a, int b) { return a; }", "f", "box"}),
                 HD_ERR_COMPILE, "the operator's type", "box");
    assert_ints(values, 0, 1, 2);
}

TEST(a_wrong_operator_is_refused) {
    const hd_view values = iota(HD_DIM(6)), triples = hd_cast(values, HD_TYPE(hd_int3));
    assert_refused(scan_with(values, (hd_operator){.source = ""}), "no 'function'");
    assert_refused(scan_with(values, (hd_operator){.function = "f"}), "no 'source'");
    assert_refused(scan_with(values, (hd_operator){"", "f(); g"}), "'function'", "no name");
    assert_refused(scan_with(values, (hd_operator){"", "f", "int; int"}), "'type'", "no name");
    assert_refused(scan_with(triples, (hd_operator){"", "f"}), "'type' must name");
    assert_refused(scan_with(triples, append), "12 bytes", "16 bytes");
    assert_refused(hd_scan(stream, values, values, &(hd_scan_desc){.op = HD_OP_MIN, .custom = append}),
                   "both");
    assert_refused(hd_scan(stream, triples, triples, &(hd_scan_desc){.exclusive = 1, .custom = append}),
                   "'initial'");
    assert_refused(hd_reduce(stream, hd_slice(triples, 0, 0, 1), hd_slice(triples, 0, 1, 0),
                             &(hd_reduce_desc){.custom = append}),
                   "empty", "'initial'");
    assert_fails(scan_with(zeros(hd_type_struct(5000, 4), HD_DIM(1)), append), HD_ERR_UNSUPPORTED, "4096");
    assert_ints(values, 0, 1, 2, 3, 4, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(an_operator_need_not_commute),
        CASE(an_operator_on_numbers_needs_no_type_and_is_compiled_once),
        CASE(a_transform_takes_any_types),
        CASE(a_source_may_include_headers_and_come_from_any_editor),
        CASE(an_error_points_at_the_users_text),
        CASE(a_wrong_operator_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
