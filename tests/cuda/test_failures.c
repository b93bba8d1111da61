/* A driver that fails. The test driver ends the process if anything leaks or is used after its release. */
#include "native.h"

#include <sys/mman.h>
#include <unistd.h>

enum { UNKNOWN_ERROR = 999 };

typedef struct things {
    hd_device *card, *peer;
    hd_kernel *kernel;
    hd_stream *side;
    hd_event *start, *end;
    hd_view values, far, locked, external;
} things;

static hd_program *program;
static int exported_file, failure_count;
static bool is_lost;

/* A step may fail once, and must then succeed, unless that lost the device. */
#define STEP(...)                                                                                            \
    do {                                                                                                     \
        const hd_status status_ = (__VA_ARGS__);                                                             \
        failure_count += status_ != HD_OK;                                                                   \
        is_lost = status_ == HD_ERR_DEVICE_LOST;                                                             \
        if (is_lost)                                                                                         \
            return;                                                                                          \
        if (status_ != HD_OK) {                                                                              \
            assert_true(strstr(hd_last_error(), " failed: ") || strstr(hd_last_error(), "out of memory"));   \
            assert_ok(__VA_ARGS__);                                                                          \
        }                                                                                                    \
    } while (0)

static void make_things(things *own) {
    static int host[4];
    const hd_import_desc locked = {
        .pointer = host, .type = HD_TYPE(int), .size = HD_DIM(4), .memory = HD_MEMORY_PAGE_LOCKED};
    const hd_cuda_external_desc external = {.handle_type = HD_CUDA_HANDLE_OPAQUE_FD,
                                            .fd = exported_file,
                                            .bytes = sizeof host,
                                            .type = HD_TYPE(int),
                                            .size = HD_DIM(4)};
    STEP(hd_device_open(context, "cuda:0,wait=yield", &own->card));
    STEP(hd_device_open(context, "cuda:1", &own->peer));
    STEP(hd_stream_create(own->card, NULL, &own->side));
    STEP(hd_alloc(own->card, HD_TYPE(int), HD_DIM(4), &own->values));
    STEP(hd_alloc(own->peer, HD_TYPE(int), HD_DIM(4), &own->far));
    STEP(hd_import(own->card, &locked, &own->locked));
    STEP(hd_cuda_import_external(own->card, &external, &own->external));
}

static void move_data(things *own) {
    int got[4] = {0};
    make_things(own);
    if (is_lost)
        return;
    hd_stream *first = hd_device_stream(own->card);
    STEP(hd_event_record(first, &own->start));
    STEP(hd_fill(first, own->values, &(int){0}));
    STEP(hd_upload(first, hd_step(own->locked, 0, -1), (int[]){1, 2, 3, 4}, sizeof got));
    STEP(hd_copy(first, own->external, hd_step(own->locked, 0, -1)));
    STEP(hd_event_record(first, &own->end));
    STEP(hd_stream_after(own->side, own->end));
    STEP(hd_copy(own->side, hd_step(own->far, 0, -1), own->external));
    STEP(hd_copy(own->side, own->values, own->far));
    STEP(hd_event_query(own->end, &(bool){false}));
    STEP(hd_download(own->side, got, sizeof got, own->values));
    STEP(hd_event_elapsed(own->start, own->end, &(double){0}));
    STEP(hd_device_free_memory(own->card, &(uint64_t){0}));
    assert_memory_equal(got, ((int[]){4, 3, 2, 1}), sizeof got);
}

static void run_kernel(things *own) {
    const hd_grid grid = hd_grid_make(HD_DIM(1), HD_DIM(1), 50000);
    int got = 0;
    STEP(hd_device_open(context, "cuda,facts=off", &own->card));
    STEP(hd_alloc(own->card, HD_TYPE(int), HD_DIM(1), &own->values));
    STEP(hd_kernel_load(own->card, program, "tell", &own->kernel));
    STEP(HD_LAUNCH(hd_device_stream(own->card), own->kernel, grid, own->values));
    STEP(hd_kernel_get_usage(own->kernel, grid, NULL, 0, &(hd_kernel_usage){0}));
    STEP(hd_download(hd_device_stream(own->card), &got, sizeof got, own->values));
    assert_int_equal(got, 50000);
}

/* Returns how many calls it made. */
static uint64_t use_and_release(void (*use)(things *), uint64_t failing_call, int code) {
    things own = {0};
    restart_test_driver("cards=%d,fail=*:%lu:%d", use == move_data ? 2 : 1, failing_call, code);
    use(&own);
    HD_RELEASE(own.card, own.peer, own.kernel, own.side, own.start, own.end, own.values.buffer,
               own.far.buffer, own.locked.buffer, own.external.buffer);
    return driver_calls("*");
}

static void fail_each_call(void (*use)(things *), int code) {
    const uint64_t calls = use_and_release(use, INT32_MAX, code);
    failure_count = 0;
    for (uint64_t call = 1; call <= calls; call++)
        use_and_release(use, call, code);
    assert_in_range(failure_count, calls / 3, calls);
}

TEST(transfers_survive_a_failure_of_each_call) {
    driver_calls("*");
    exported_file = memfd_create("exported", MFD_CLOEXEC);
    assert_int_equal(ftruncate(exported_file, 4096), 0);
    fail_each_call(move_data, UNKNOWN_ERROR);
    fail_each_call(move_data, CU_ERROR_OUT_OF_MEMORY);
    close(exported_file);
}

TEST(kernels_survive_a_failure_of_each_call) {
    program = program_from_source("#include <heddle/kernel.h>\nHD_KERNEL void tell(int *out) { *out = "
                                  "(int)hd_shared_dynamic_size(); }");
    fail_each_call(run_kernel, UNKNOWN_ERROR);
}

TEST(a_refused_module_shows_the_drivers_log) {
    restart_test_driver("cards=1");
    hd_program *refused = program_from_source(
        "#include <heddle/kernel.h>\nHD_KERNEL void odd(void) { __asm__ volatile(\"frobnicate;\"); }");
    assert_fails(hd_kernel_load(open_device("cuda"), refused, "odd", &(hd_kernel *){NULL}), HD_ERR_COMPILE,
                 "'odd'", "INVALID_PTX", "frobnicate");
}

TEST(a_full_card_recovers) {
    restart_test_driver("memory=1048576");
    hd_device *card = open_device("cuda");
    hd_view view, other;
    uint64_t free_bytes = 0;
    assert_ok(hd_alloc(card, HD_TYPE(char), HD_DIM(768 << 10), &view));
    assert_ok(hd_device_free_memory(card, &free_bytes));
    assert_int_equal(free_bytes, 256 << 10);
    assert_fails(hd_alloc(card, HD_TYPE(char), HD_DIM(768 << 10), &other), HD_ERR_MEMORY, "786432 bytes",
                 "cuda:0");
    /* What only queued work holds is waited for. */
    for (int i = 0; i < 5; i++) {
        assert_ok(hd_fill(hd_device_stream(card), view, &(char){1}));
        HD_RELEASE(view.buffer);
        assert_ok(hd_alloc(card, HD_TYPE(char), HD_DIM(768 << 10), &view));
    }
    HD_RELEASE(view.buffer);
}

static void count_release(void *count) {
    ++*(int *)count;
}

#define assert_lost(call) assert_fails(call, HD_ERR_DEVICE_LOST, "cuda:0 is lost", "ILLEGAL_ADDRESS")

TEST(after_a_sticky_error_every_call_fails_and_releases_work) {
    static int host[2];
    int releases = 0;
    restart_test_driver("cards=1");
    hd_device *card = open_device("cuda"), *twin = open_device("cuda");
    hd_stream *own = hd_device_stream(card), *side = new_stream(card);
    hd_kernel *increment = load_on(card, "basics.c", "increment");
    const hd_view values = zeros_on(card, HD_TYPE(int), HD_DIM(2)), on_cpu = iota(HD_DIM(2));
    const hd_import_desc desc = {.pointer = host,
                                 .type = HD_TYPE(int),
                                 .size = HD_DIM(2),
                                 .memory = HD_MEMORY_PAGE_LOCKED,
                                 .release = count_release,
                                 .user_data = &releases};
    hd_view locked, view;
    assert_ok(hd_import(card, &desc, &locked));
    hd_event *event = record(side);
    assert_ok(hd_copy(side, locked, values));
    assert_ok(HD_LAUNCH(own, increment, HD_RANGE(1), NULL));
    assert_lost(hd_stream_wait(own));

    const uint64_t launches = driver_calls("cuLaunchKernel"), bindings = driver_calls("cuCtxPushCurrent");
    assert_lost(hd_stream_wait(side));
    assert_lost(HD_LAUNCH(own, increment, HD_RANGE(1), values));
    assert_lost(HD_LAUNCH(own, increment, HD_RANGE(0), values));
    assert_lost(hd_kernel_get_usage(increment, HD_RANGE(0), NULL, 0, &(hd_kernel_usage){0}));
    assert_lost(hd_kernel_load(card, program_from_file("groups.c"), "reverse", &(hd_kernel *){NULL}));
    assert_lost(hd_fill(own, values, host));
    assert_lost(hd_download(own, &(int){0}, sizeof(int), hd_slice(values, 0, 0, 1)));
    assert_lost(hd_copy(stream, on_cpu, values));
    assert_lost(hd_alloc(card, HD_TYPE(int), HD_DIM(1), &view));
    assert_lost(hd_stream_create(card, NULL, &(hd_stream *){NULL}));
    assert_lost(hd_event_record(own, &(hd_event *){NULL}));
    assert_lost(hd_event_query(event, &(bool){false}));
    assert_lost(hd_event_wait(event));
    assert_lost(hd_stream_after(own, event));
    assert_lost(hd_stream_after(stream, event));
    assert_lost(hd_device_free_memory(card, &(uint64_t){0}));
    assert_lost(hd_cuda_context_handle(card, &(cu_context){NULL}));
    assert_true(driver_calls("cuLaunchKernel") == launches && driver_calls("cuCtxPushCurrent") == bindings);
    assert_lost(hd_alloc(twin, HD_TYPE(int), HD_DIM(1), &view));

    const char *message = hd_last_error();
    HD_RELEASE(locked.buffer);
    assert_int_equal(releases, 1);
    assert_ptr_equal(hd_last_error(), message);
    assert_string_equal(info_of(card).selector, "cuda:0");
    assert_string_equal(info_of(open_device("best")).kind, "cpu");
    assert_ints(on_cpu, 0, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(transfers_survive_a_failure_of_each_call),
        CASE(kernels_survive_a_failure_of_each_call),
        CASE(a_refused_module_shows_the_drivers_log),
        CASE(a_full_card_recovers),
        CASE(after_a_sticky_error_every_call_fails_and_releases_work),
    };
    return cmocka_run_group_tests(tests, default_to_cpu, NULL);
}
