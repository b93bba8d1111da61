/* Making and loading bundles: sound ones, damaged ones, and those that a later Heddle might write. */
#include "support.h"

#include "format/bundle.h"
#include "format/seal.h"

static const char gives_level[] = "#include <heddle/kernel.h>\n"
                                  "HD_KERNEL void k(int *out) { *out = hd_target_version(); }\n";

static hd_span emit_bundle(hd_program *program, hd_emit_desc desc) {
    hd_blob *blob = NULL;
    desc.format = HD_EMIT_BUNDLE;
    assert_ok(hd_program_emit(program, &desc, &blob));
    keep(blob);
    return (hd_span){(const uint8_t *)hd_blob_data(blob), hd_blob_size(blob)};
}

static hd_span bundle_for_device(hd_program *program, hd_emit_desc desc) {
    desc.archs = (const char *const[]){info_of(device).arch, NULL};
    return emit_bundle(program, desc);
}

static hd_program *unpack(hd_span bundle) {
    return program_in(context, (hd_program_desc){.bundle = bundle.data, .bundle_size = bundle.size});
}

static hd_status try_desc(hd_program_desc desc) {
    hd_program *program = NULL;
    const hd_status status = hd_program_create(context, &desc, &program);
    HD_RELEASE(program);
    return status;
}

static hd_status try_bytes(const void *data, size_t size) {
    return try_desc((hd_program_desc){.bundle = data, .bundle_size = size});
}

static hd_status try_kernel(hd_device *owner, hd_program *program, const char *name) {
    hd_kernel *kernel = NULL;
    const hd_status status = hd_kernel_load(owner, program, name, &kernel);
    keep(kernel);
    return status;
}

static void skip_unless_on_the_cpu(void) {
    if (strcmp(info_of(device).kind, "cpu") != 0)
        skip_because("it is the same on every device");
}

TEST(a_bundle_serves_every_value_stride_and_overlap_with_no_compiler) {
    hd_program *source = program_from_file("arguments.c");
    const hd_specialization values = {"factor", (hd_arg[]){HD_ARG(2), HD_ARG(3)}, 2};
    hd_kernel *scale = kernel_of(device,
                                 unpack(bundle_for_device(source, (hd_emit_desc){.kernel = "scale",
                                                                                 .specializations = &values,
                                                                                 .specialization_count = 1})),
                                 "scale");
    hd_program *twice = unpack(bundle_for_device(source, (hd_emit_desc){.kernel = "twice"}));
    hd_program *both = unpack(bundle_for_device(source, (hd_emit_desc){.kernel = "store_both"}));
    const uint64_t runs = cache_info_of(context).compiler_runs;

    const hd_view numbers = iota(HD_DIM(4)), out = zeros(HD_TYPE(int), HD_DIM(4));
    for (int factor = 2; factor <= 5; factor++)
        assert_ok(HD_LAUNCH(stream, scale, HD_RANGE(4), numbers, factor));
    assert_ints(numbers, 0, 120, 240, 360);
    assert_int_equal(hd_kernel_variant_count(scale), 3);
    assert_ok(
        HD_LAUNCH(stream, kernel_of(device, twice, "twice"), HD_RANGE(4), hd_step(out, 0, -1), numbers));
    assert_ints(out, 720, 480, 240, 0);
    assert_ok(HD_LAUNCH(stream, kernel_of(device, both, "store_both"), HD_RANGE(4), numbers, numbers, out));
    assert_ints(out, 2, 2, 2, 2);
    assert_int_equal(cache_info_of(context).compiler_runs, runs);
}

TEST(a_bundle_for_one_group_size_serves_the_others) {
    const hd_emit_desc desc = {.kernel = "reverse", .group = {4, 1, 1}};
    hd_kernel *reverse =
        kernel_of(device, unpack(bundle_for_device(program_from_file("groups.c"), desc)), "reverse");
    const hd_view values = iota(HD_DIM(4));
    assert_ok(HD_LAUNCH(stream, reverse, HD_GROUPS(HD_DIM(1), HD_DIM(4)), values));
    assert_ok(HD_LAUNCH(stream, reverse, HD_GROUPS(HD_DIM(2), HD_DIM(2)), values));
    assert_ints(values, 2, 3, 0, 1);
    assert_int_equal(hd_kernel_variant_count(reverse), 2);
    assert_ok(hd_device_clear_cache(device, HD_CLEAR_EVERYTHING));
    assert_ok(HD_LAUNCH(stream, reverse, HD_GROUPS(HD_DIM(2), HD_DIM(2)), values));
    assert_ints(values, 3, 2, 1, 0);
}

TEST(a_bundle_describes_itself_and_keeps_its_options) {
    skip_unless_on_the_cpu();
    hd_program *source =
        program_in(context, (hd_program_desc){.source = gives_level, .name = "levels", .fast_math = HD_ON});
    const hd_span bundle = emit_bundle(source, (hd_emit_desc){0});
    hd_program_info info;
    assert_ok(hd_program_get_info(unpack(bundle), &info));
    assert_string_equal(info.name, "levels");
    assert_true(info.bundle_version == 1 && info.fast_math == HD_ON && info.debug_info == HD_DEBUG_OFF);
    static const char *const archs[] = {"x86-64-v2", "x86-64-v3", "x86-64-v4", "sm_70", "opencl", "sim"};
    for (size_t i = 0; i < COUNT(archs); i++)
        assert_string_equal(info.archs[i], archs[i]);
    assert_null(info.archs[COUNT(archs)]);
    assert_int_equal(result_of(device, unpack(bundle), "k"), result_of(device, source, "k"));

    hd_program_desc desc = {.bundle = bundle.data, .bundle_size = bundle.size, .fast_math = HD_ON};
    assert_ok(try_desc(desc));
    desc.fast_math = HD_OFF;
    assert_refused(try_desc(desc), "fast_math");
    desc.fast_math = HD_DEFAULT, desc.defines = (const char *const[]){"A", NULL};
    assert_refused(try_desc(desc), "defines");
}

TEST(a_bundle_is_copied_from_any_address) {
    skip_unless_on_the_cpu();
    const hd_span bundle = emit_bundle(program_from_source(gives_level),
                                       (hd_emit_desc){.archs = (const char *const[]){"x86-64-v2", NULL}});
    uint8_t *odd = test_malloc(bundle.size + 1);
    hd_program *program = unpack((hd_span){memcpy(odd + 1, bundle.data, bundle.size), bundle.size});
    test_free(odd);
    assert_int_equal(result_of(device, program, "k"), 2);
}

TEST(a_bundle_that_lacks_the_target_says_which_it_has) {
    skip_unless_on_the_cpu();
    const hd_emit_desc desc = {.archs = (const char *const[]){"x86-64-v3", "sm_80", NULL}};
    hd_program *program = unpack(emit_bundle(program_from_source(gives_level), desc));
    assert_fails(try_kernel(open_device("cpu,isa=x86-64-v2"), program, "k"), HD_ERR_UNSUPPORTED,
                 "(x86-64-v2)", "it has x86-64-v3, sm_80");
    assert_fails(hd_program_emit(program, NULL, &(hd_blob *){NULL}), HD_ERR_UNSUPPORTED, "no bitcode");
}

/* ---- Bundles that are changed ---- */

static struct {
    hd_bytes bytes;
    hd_arena arena;
} changed;

static hd_span small_bundle(void) {
    skip_unless_on_the_cpu();
    const hd_emit_desc desc = {.archs = (const char *const[]){"x86-64-v2", "sim", NULL}};
    return emit_bundle(program_from_source(gives_level), desc);
}

static uint8_t *copy_of(hd_span bundle) {
    hd_bytes_free(&changed.bytes);
    hd_bytes_append(&changed.bytes, bundle.data, bundle.size);
    assert_false(changed.bytes.failed);
    return changed.bytes.data;
}

static hd_span sealed_anew(void) {
    hd_seal_end(&changed.bytes, "\x89HEDDLE\n", 1);
    return hd_bytes_span(&changed.bytes);
}

static hd_program *rewritten(hd_bundle *parts) {
    hd_bytes_free(&changed.bytes);
    assert_ok(hd_bundle_write(parts, &changed.bytes));
    return unpack(hd_bytes_span(&changed.bytes));
}

TEST(every_truncation_and_every_changed_byte_is_refused) {
    const hd_span bundle = small_bundle();
    for (size_t size = 1; size < bundle.size; size++)
        assert_fails(try_bytes(bundle.data, size), HD_ERR_COMPILE, "truncated");
    assert_fails(try_bytes(bundle.data, 0), HD_ERR_COMPILE, "only 0 bytes");
    assert_fails(try_bytes(bundle.data, bundle.size + 1), HD_ERR_COMPILE, "too long");
    uint8_t *copy = copy_of(bundle);
    for (size_t at = 0; at < bundle.size; at++) {
        copy[at] ^= 1;
        if (at >= sizeof(hd_seal))
            assert_fails(try_bytes(copy, bundle.size), HD_ERR_COMPILE, "checksum");
        assert_int_not_equal(try_bytes(copy, bundle.size), HD_OK);
        copy[at] ^= 1;
    }
    assert_fails(try_bytes(gives_level, sizeof gives_level), HD_ERR_COMPILE, "no bundle");
    copy[offsetof(hd_seal, version)] = 200;
    assert_fails(try_bytes(copy, bundle.size), HD_ERR_UNSUPPORTED, "version 200", "newer Heddle");
}

TEST(a_malformed_bundle_with_a_right_checksum_is_read_safely) {
    const hd_span bundle = small_bundle();
    int refusals = 0;
    for (size_t at = sizeof(hd_seal); at < bundle.size; at++) {
        copy_of(bundle)[at] = (uint8_t)random_below(256);
        const hd_span wrong = sealed_anew();
        const hd_status status = try_bytes(wrong.data, wrong.size);
        if (status != HD_OK)
            assert_fails(status, HD_ERR_COMPILE, "malformed");
        refusals += status != HD_OK;
    }
    assert_true(refusals > 100);
}

TEST(fields_targets_and_facts_of_a_later_heddle_are_passed_over) {
    const hd_span bundle = small_bundle();
    copy_of(bundle);
    hd_bytes_print(&changed.bytes, "a new field");
    const uint64_t record_size = changed.bytes.size - sizeof(hd_seal) - sizeof record_size;
    memcpy(changed.bytes.data + sizeof(hd_seal), &record_size, sizeof record_size);
    assert_int_equal(result_of(device, unpack(sealed_anew()), "k"), 2);

    hd_bundle parts = {0};
    assert_ok(hd_bundle_read(bundle, &changed.arena, &parts));
    hd_bundle_target targets[] = {parts.targets[0], parts.targets[0]};
    targets[0].arch = "riscv64";
    parts.targets = targets, parts.target_count = 2;
    parts.options.optimization = 9;
    hd_bundle_variant *first = &targets[1].kernels[0].variants[0];
    first->facts.flags |= 1U << 30;
    first->image = (hd_span){0};
    assert_int_equal(result_of(device, rewritten(&parts), "k"), 2);
}

TEST(code_for_a_later_driver_is_refused_unless_there_is_older) {
    hd_bundle parts = {0};
    assert_ok(hd_bundle_read(small_bundle(), &changed.arena, &parts));
    hd_bundle_target targets[] = {parts.targets[0], parts.targets[0]};
    targets[0].abi = parts.bitcode_abi = 200;
    parts.targets = targets;
    parts.writer = "9.1.0";
    assert_fails(try_kernel(device, rewritten(&parts), "k"), HD_ERR_UNSUPPORTED, "9.1.0", "x86-64-v2",
                 "newer library");
    assert_fails(hd_program_emit(rewritten(&parts), NULL, &(hd_blob *){NULL}), HD_ERR_UNSUPPORTED, "bitcode");
    parts.target_count = 2;
    assert_int_equal(result_of(device, rewritten(&parts), "k"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_bundle_serves_every_value_stride_and_overlap_with_no_compiler),
        CASE(a_bundle_for_one_group_size_serves_the_others),
        CASE(a_bundle_describes_itself_and_keeps_its_options),
        CASE(a_bundle_is_copied_from_any_address),
        CASE(a_bundle_that_lacks_the_target_says_which_it_has),
        CASE(every_truncation_and_every_changed_byte_is_refused),
        CASE(a_malformed_bundle_with_a_right_checksum_is_read_safely),
        CASE(fields_targets_and_facts_of_a_later_heddle_are_passed_over),
        CASE(code_for_a_later_driver_is_refused_unless_there_is_older),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
