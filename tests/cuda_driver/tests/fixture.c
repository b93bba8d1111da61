#include "tests/fixture.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

cu_handle context;

cu_result start_driver(const char *settings) {
    // Only a change of text makes a new driver, and commas at the end change nothing else.
    static bool alternate;
    char text[512];
    alternate = !alternate;
    snprintf(text, sizeof text, "%s%s", settings, alternate ? "," : ",,");
    assert_int_equal(setenv("HEDDLE_TEST_CUDA", text, 1), 0);
    return cuInit(0);
}

static void open_context(const char *settings) {
    OK(start_driver(settings));
    OK(cuDevicePrimaryCtxRetain(&context, 0));
    OK(cuCtxPushCurrent_v2(context));
}

int open_default(void **state) {
    (void)state;
    open_context("");
    return 0;
}

int close_default(void **state) {
    (void)state;
    OK(cuCtxPopCurrent_v2(NULL));
    OK(cuDevicePrimaryCtxRelease_v2(0));
    return 0;
}

void reopen(const char *settings) {
    close_default(NULL);
    open_context(settings);
}

cu_address allocate(size_t size) {
    cu_address address = 0;
    OK(cuMemAlloc_v2(&address, size));
    return address;
}

cu_handle new_stream(unsigned flags) {
    cu_handle stream = NULL;
    OK(cuStreamCreate(&stream, flags));
    return stream;
}

uint32_t read_word(cu_address address) {
    uint32_t word = 0;
    OK(cuMemcpyDtoH_v2(&word, address, sizeof word));
    return word;
}

kernel load_kernel(const char *globals, const char *directives, const char *body) {
    char text[8192], log[512] = "";
    int length = snprintf(
        text, sizeof text,
        PTX_HEADER
        "%s\n.visible .entry k(.param .u64 out) %s {\n"
        ".reg .pred %%p<8>; .reg .b16 %%h<8>; .reg .b32 %%r<8>, %%t; .reg .b64 %%d<8>, %%out, %%own;\n"
        "ld.param.u64 %%out, [out]; mov.u32 %%t, %%tid.x; mad.wide.u32 %%own, %%t, 4, %%out;\n"
        "%s\nret;\n}\n",
        globals, directives, body);
    assert_in_range(length, 1, sizeof text - 1);
    kernel code;
    int options[] = {JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    if (cuModuleLoadDataEx(&code.module, text, 2, options, (void *[]){log, (void *)sizeof log}))
        fail_msg("%s\n%s", log, text);
    OK(cuModuleGetFunction(&code.function, code.module, "k"));
    return code;
}

cu_result launch(kernel code, unsigned grid_x, unsigned block_x, unsigned shared, cu_handle stream,
                 cu_address out) {
    return cuLaunchKernel(code.function, grid_x, 1, 1, block_x, 1, 1, shared, stream, (void *[]){&out}, NULL);
}

cu_result run(const char *globals, const char *body, unsigned threads, uint32_t *words, size_t count) {
    kernel code = load_kernel(globals, "", body);
    cu_address out = allocate(count * sizeof *words);
    OK(cuMemcpyHtoD_v2(out, words, count * sizeof *words));
    OK(launch(code, 1, threads, 0, NULL, out));
    cu_result result = cuMemcpyDtoH_v2(words, out, count * sizeof *words);
    assert_int_equal(cuMemFree_v2(out), result);
    assert_int_equal(cuModuleUnload(code.module), result);
    return result;
}

ending run_in_child(void (*function)(const void *argument), const void *argument) {
    ending end = {0};
    int output = memfd_create("output", 0);
    assert_int_not_equal(output, -1);
    fflush(NULL);
    pid_t child = fork();
    assert_int_not_equal(child, -1);
    if (child == 0) {
        // A failure here must end the child, and not carry on with the next case.
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        signal(SIGSEGV, SIG_DFL);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        reopen("");
        function(argument);
        close_default(NULL);
        exit(0);
    }
    assert_int_equal(waitpid(child, &end.status, 0), child);
    assert_true(pread(output, end.output, sizeof end.output - 1, 0) >= 0);
    close(output);
    return end;
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("'%s' is not in: %s", part, text);
}

void assert_bug(void (*function)(const void *argument), const void *argument, const char *message) {
    ending end = run_in_child(function, argument);
    assert_contains(end.output, message);
    assert_true(WIFEXITED(end.status));
    assert_int_equal(WEXITSTATUS(end.status), TEST_CUDA_BUG_STATUS);
}
