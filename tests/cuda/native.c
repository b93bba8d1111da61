#include "native.h"

#include <dlfcn.h>
#include <stdio.h>

static void *driver_function(const char *name) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    return library ? dlsym(library, name) : NULL;
}

int start_driver(void **state) {
    (void)state;
    hd_bytes reason = {0};
    const bool has_started = hd_cuda_start(&reason) != 0;
    if (!has_started)
        print_error("%s\n", hd_bytes_text(&reason));
    hd_bytes_free(&reason);
    return has_started ? 0 : -1;
}

cu_context current_context(void) {
    cu_context current = NULL;
    assert_driver((__extension__(cu_result(*)(cu_context *)) driver_function("cuCtxGetCurrent"))(&current));
    return current;
}

cu_context context_of(hd_device *owner) {
    cu_context handle = NULL;
    assert_ok(hd_cuda_context_handle(owner, &handle));
    return handle;
}

cu_address address_of(hd_view view) {
    void *pointer = NULL;
    assert_ok(hd_cuda_view_pointer(view, &pointer));
    return (uintptr_t)pointer;
}

int default_to_cpu(void **state) {
    (void)state;
    return setenv("HEDDLE_DEVICE", "cpu", 1);
}

uint64_t driver_calls(const char *function) {
    void *counter = driver_function("heddle_test_cuda_calls");
    if (!counter)
        skip_because("it needs the test driver");
    return counter ? (__extension__(unsigned long long (*)(const char *)) counter)(function) : 0;
}

void restart_test_driver(const char *settings, ...) {
    static int restarts;
    driver_calls("*");
    /* It starts afresh only if the text differs from the last. */
    hd_bytes text = {0};
    hd_bytes_print(&text, "watchdog=%d,", 1000000000 + restarts++);
    va_list values;
    va_start(values, settings);
    hd_bytes_vprint(&text, settings, values);
    va_end(values);
    assert_int_equal(setenv("HEDDLE_TEST_CUDA", hd_bytes_text(&text), 1), 0);
    hd_bytes_free(&text);
}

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
