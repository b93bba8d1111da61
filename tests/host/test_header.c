/* The header's macros. This file is built as strict C11 and, through test_header.cpp, as C++20. */
#include <heddle/algorithms.h>
#include <heddle/heddle.h>
#include <heddle/random.h>

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __cplusplus
#define NO_POINTER nullptr
extern "C" {
#include <cmocka.h>
}
#else
#define NO_POINTER NULL
#include <cmocka.h>
#endif

enum colour { RED, GREEN };

typedef struct holder {
    HD_REF(const float) values;
} holder;

static void assert_type(hd_type type, hd_type_kind kind, size_t size, size_t alignment) {
    assert_int_equal(type.kind, kind);
    assert_int_equal(type.size, size);
    assert_int_equal(type.alignment, alignment);
}

static void types_are_told_apart(void **state) {
    (void)state;
    assert_type(HD_TYPE(bool), HD_TYPE_BOOL, 1, 1);
    assert_type(HD_TYPE(char), HD_TYPE_I8, 1, 1);
    assert_type(HD_TYPE(unsigned char), HD_TYPE_U8, 1, 1);
    assert_type(HD_TYPE(short), HD_TYPE_I16, 2, 2);
    assert_type(HD_TYPE(uint16_t), HD_TYPE_U16, 2, 2);
    assert_type(HD_TYPE(volatile int), HD_TYPE_I32, 4, 4);
    assert_type(HD_TYPE(enum colour), HD_TYPE_U32, 4, 4);
    assert_type(HD_TYPE(long long), HD_TYPE_I64, 8, 8);
    assert_type(HD_TYPE(size_t), HD_TYPE_U64, 8, 8);
    assert_type(HD_TYPE(hd_f16), HD_TYPE_F16, 2, 2);
    assert_type(HD_TYPE(hd_bf16), HD_TYPE_BF16, 2, 2);
    assert_type(HD_TYPE(const float), HD_TYPE_F32, 4, 4);
    assert_type(HD_TYPE(double), HD_TYPE_F64, 8, 8);
    assert_type(HD_TYPE(hd_float4), HD_TYPE_STRUCT, 16, 16);
    assert_type(HD_TYPE(holder), HD_TYPE_STRUCT, 48, 8);
}

static void grids_fill_in_what_is_left_out(void **state) {
    (void)state;
    size_t once = 4;
    const hd_grid range = HD_RANGE(once++, 3), groups = HD_GROUPS(HD_DIM(2, 3), HD_DIM(4, 5, 6));
    const hd_grid named = HD_GRID(.range = HD_DIM(8), .shared_bytes = 16);
    assert_true(range.range.x == 4 && range.range.y == 3 && range.range.z == 1 && range.group.x == 0 &&
                once == 5);
    assert_true(groups.range.x == 8 && groups.range.y == 15 && groups.range.z == 6 && groups.group.y == 5);
    assert_true(named.range.x == 8 && named.group.x == 0 && named.shared_bytes == 16);
    assert_int_equal(HD_RANGE(4, 0).range.x, 0);
    assert_int_equal(HD_GRID(.range = HD_DIM(8), .shared_bytes = range.range.x & 0xff).shared_bytes, 4);
}

static void arguments_keep_their_kinds(void **state) {
    (void)state;
    const hd_dim dim = HD_DIM(1, 2);
    int once = -4;
    assert_int_equal(HD_ARG(once++).as.i, -4);
    assert_int_equal(once, -3);
    assert_int_equal(HD_ARG(UINT64_MAX).kind, HD_ARG_KIND_UINT);
    assert_int_equal(HD_ARG(GREEN).as.i, 1);
    assert_int_equal(HD_ARG(true).as.u, 1);
    const struct {
        unsigned mode : 3;
        signed int step : 5;
    } fields = {5, -2};
    assert_true(HD_ARG(fields.mode).as.u == 5 && HD_ARG(fields.step).as.i == -2);
    assert_true(HD_ARG(0.5F).as.f == 0.5 && HD_ARG(0.25L).as.f == 0.25 && HD_ARG(hd_f32_to_f16(2)).as.f == 2);
    assert_int_equal(HD_ARG(NO_POINTER).kind, HD_ARG_KIND_NULL);
    assert_int_equal(HD_ARG(HD_ARG(dim)).as.dim.y, 2);
    assert_ptr_equal(HD_ARG_STRUCT(dim).as.bytes.data, &dim);
    assert_int_equal(HD_ARG_STRUCT(dim).as.bytes.size, sizeof dim);
}

static void a_launch_takes_0_to_32_arguments(void **state) {
    (void)state;
    hd_context *context = NO_POINTER;
    hd_device *device = NO_POINTER;
    hd_program *program = NO_POINTER;
    hd_kernel *nothing = NO_POINTER;
    hd_view view;
    holder held;
    hd_program_desc desc;
    memset(&desc, 0, sizeof desc);
    desc.path = KERNELS "/basics.c";
    HD_CHECK(hd_context_create(NO_POINTER, &context));
    HD_CHECK(hd_device_open(context, NO_POINTER, &device));
    HD_CHECK(hd_program_create(context, &desc, &program));
    HD_CHECK(hd_kernel_load(device, program, "nothing", &nothing));
    HD_CHECK(hd_alloc(device, HD_TYPE(float), HD_DIM(3, 2), &view));
    HD_CHECK(HD_REF_SET(held.values, view));
    assert_int_equal(held.values.count, 6);

    hd_stream *stream = hd_device_stream(device);
    assert_int_equal(HD_LAUNCH(stream, nothing, HD_GRID(.range = HD_DIM(4, 2), .group = HD_DIM(2))), HD_OK);
    assert_int_equal(HD_LAUNCH(stream, nothing, HD_RANGE(1), view, NO_POINTER, HD_DIM(1, 2),
                               HD_ARG_STRUCT(held), 5.0, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19,
                               20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32),
                     HD_ERR_ARGUMENT);
    assert_non_null(strstr(hd_last_error(), "got 32"));
    HD_RELEASE(view.buffer, nothing, NO_POINTER, program, device, context);
}

static void bit_functions_work_on_the_host(void **state) {
    (void)state;
    assert_int_equal(hd_popcount_u32(0x80000101U), 3);
    assert_int_equal(hd_popcount_u64(UINT64_MAX), 64);
    assert_int_equal(hd_leading_zeros_u32(0), 32);
    assert_int_equal(hd_leading_zeros_u64(5), 61);
    assert_int_equal(hd_trailing_zeros_u32(40), 3);
    assert_int_equal(hd_trailing_zeros_u64(0), 64);
    assert_int_equal(hd_reverse_bits_u32(0x12345678U), 0x1e6a2c48U);
    assert_int_equal(hd_reverse_bits_u64(0x0123456789abcdefU), 0xf7b3d591e6a2c480U);
    assert_int_equal(hd_multiply_high_u32(UINT32_MAX, UINT32_MAX), UINT32_MAX - 1);
    assert_int_equal(hd_multiply_high_u64(UINT64_MAX, UINT64_MAX), UINT64_MAX - 1);
    assert_true(hd_multiply_high_i32(-1, 1) == -1);
    assert_true(hd_multiply_high_i64(INT64_MIN, -3) == 1);
}

/* The three known answers that its authors publish for Philox4x32-10. */
static void philox_gives_the_published_answers(void **state) {
    (void)state;
    const hd_uint4 found[] = {hd_random_block(0, 0, 0), hd_random_block(UINT64_MAX, UINT64_MAX, UINT64_MAX),
                              hd_random_block(0x299f31d0a4093822U, 0x0370734413198a2eU, 0x85a308d3243f6a88U)};
    const hd_uint4 published[] = {{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
                                  {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
                                  {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}};
    assert_memory_equal(found, published, sizeof published);
    hd_random_state random = hd_random_start(0, 0);
    assert_int_equal(hd_random_u64(&random), 0xe169c58d6627e8d5U);
    assert_int_equal(sizeof random, 48);
}

static void a_failed_check_prints_and_exits(void **state) {
    (void)state;
    int ends[2], status = 0;
    char text[256] = "";
    assert_int_equal(pipe(ends), 0);
    fflush(NO_POINTER);
    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        HD_CHECK(hd_stream_wait(NO_POINTER));
        _exit(0);
    }
    close(ends[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(read(ends[0], text, sizeof text - 1) > 0);
    close(ends[0]);
    assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1);
    assert_non_null(strstr(text, "test_header.c:"));
    assert_non_null(strstr(text, "HD_ERR_ARGUMENT: the stream is NULL"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(types_are_told_apart),
        cmocka_unit_test(grids_fill_in_what_is_left_out),
        cmocka_unit_test(arguments_keep_their_kinds),
        cmocka_unit_test(bit_functions_work_on_the_host),
        cmocka_unit_test(philox_gives_the_published_answers),
        cmocka_unit_test(a_failed_check_prints_and_exits),
        cmocka_unit_test(a_launch_takes_0_to_32_arguments),
    };
    return cmocka_run_group_tests(tests, NO_POINTER, NO_POINTER);
}
