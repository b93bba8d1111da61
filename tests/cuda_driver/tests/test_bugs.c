// Each bug in a caller ends its process with a message.
#include "tests/fixture.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MISTAKE(name) static void name(__attribute__((unused)) const void *argument)
// Defines a case from the message that is expected and the body that follows.
#define BUG(name, message)                                                                                   \
    MISTAKE(name##_mistake);                                                                                 \
    TEST(name) {                                                                                             \
        assert_bug(name##_mistake, NULL, message);                                                           \
    }                                                                                                        \
    MISTAKE(name##_mistake)

BUG(stale_stream, "cuStreamQuery: stale stream handle, destroyed by cuStreamDestroy_v2") {
    cu_handle stream = new_stream(0);
    OK(cuStreamDestroy_v2(stream));
    cuStreamQuery(stream);
}

BUG(stale_function, "stale function handle, destroyed by cuModuleUnload") {
    kernel code = load_kernel("", "", "");
    OK(cuModuleUnload(code.module));
    launch(code, 1, 1, 0, NULL, 0);
}

BUG(stale_context, "stale context handle") {
    close_default(NULL);
    cuCtxPushCurrent_v2(context);
}

BUG(stale_pointer, "device memory that was freed") {
    cu_address address = allocate(4);
    OK(cuMemFree_v2(address));
    allocate(4);
    read_word(address);
}

BUG(wrong_kind_of_handle, "kind stream where one of kind event belongs") {
    cuEventQuery(new_stream(0));
}

BUG(no_handle_at_all, "is not a handle from this driver") {
    cuStreamQuery(&context);
}

BUG(double_free, "is freed already") {
    cu_address address = allocate(4);
    OK(cuMemFree_v2(address));
    cuMemFree_v2(address);
}

BUG(wrong_free, "not an allocation that this call frees") {
    cuMemFreeHost((void *)(uintptr_t)allocate(4));
}

BUG(double_release, "released more often than it was retained") {
    close_default(NULL);
    cuDevicePrimaryCtxRelease_v2(0);
}

BUG(leaked_memory, "not freed: 123 bytes of device memory") {
    allocate(123);
}

BUG(leaked_stream, "not destroyed: stream") {
    new_stream(0);
}

BUG(leaked_context, "context still retained") {
    OK(cuDevicePrimaryCtxRetain(&context, 0));
}

BUG(unpopped_at_exit, "the process ends with 1 contexts pushed") {
    OK(cuCtxPushCurrent_v2(context));
}

static void *push_context(void *unused) {
    cuCtxPushCurrent_v2(context);
    return unused;
}

BUG(unpopped_in_thread, "a thread ends with 1 contexts pushed") {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, push_context, NULL), 0);
    pthread_join(thread, NULL);
}

BUG(overlapping_copy, "cuMemcpyDtoD_v2: the source and the destination overlap") {
    cu_address address = allocate(8);
    OK(cuMemcpyDtoD_v2(address + 3, address, 4));
    cuCtxSynchronize();
}

BUG(unloading_a_queued_kernel, "cuModuleUnload: still in use by work that cuLaunchKernel queued") {
    kernel code = load_kernel("", "", "");
    OK(launch(code, 1, 1, 0, NULL, 0));
    cuModuleUnload(code.module);
}

BUG(unregistering_what_a_copy_uses, "cuMemHostUnregister: still in use") {
    static char bytes[8];
    OK(cuMemHostRegister_v2(bytes, sizeof bytes, 0));
    OK(cuMemcpyHtoDAsync_v2(allocate(8), bytes, 8, NULL));
    cuMemHostUnregister(bytes);
}

BUG(freeing_what_another_card_uses,
    "cuMemFree_v2: still in use by work that cuLaunchKernel queued on card 1") {
    cu_handle second;
    reopen("cards=2");
    cu_address address = allocate(8);
    OK(cuDevicePrimaryCtxRetain(&second, 1));
    OK(cuCtxSetCurrent(second));
    OK(launch(load_kernel("", "", ""), 1, 1, 0, NULL, address + 4));
    cuMemFree_v2(address);
}

BUG(using_a_destroyed_import, "external memory that was destroyed") {
    cu_external_memory_desc desc = {
        .type = EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, .handle.fd = memfd_create("shared", 0), .size = 8};
    cu_handle memory;
    cu_address mapped;
    assert_int_equal(ftruncate(desc.handle.fd, 8), 0);
    OK(cuImportExternalMemory(&memory, &desc));
    OK(cuExternalMemoryGetMappedBuffer(&mapped, memory, &(cu_external_buffer_desc){.size = 8}));
    OK(cuDestroyExternalMemory(memory));
    read_word(mapped);
}

MISTAKE(use_settings) {
    reopen(argument);
}

TEST(bad_settings) {
    assert_bug(use_settings, "crads=2", "unknown key 'crads'");
    assert_bug(use_settings, "cards=9", "cards needs a number from 0 to 8");
    assert_bug(use_settings, "memory=1G", "memory needs a number");
    assert_bug(use_settings, "fail=cuInit:1", "CODE needs a number");
    assert_bug(use_settings, "fail=cuMalloc:1:2", "does not export");
}

MISTAKE(read_device_memory) {
    printf("%d", *(const char *)(uintptr_t)allocate(4));
}

TEST(the_host_cannot_read_device_memory) {
    ending end = run_in_child(read_device_memory, NULL);
    assert_true(WIFSIGNALED(end.status));
    assert_int_equal(WTERMSIG(end.status), SIGSEGV);
}

MISTAKE(give_up) {
    allocate(4);
    exit(3);
}

TEST(a_failing_process_keeps_its_status) {
    ending end = run_in_child(give_up, NULL);
    assert_string_equal(end.output, "");
    assert_int_equal(WEXITSTATUS(end.status), 3);
}

TEST(a_clean_process_reports_its_calls) {
    ending end = run_in_child(use_settings, "report=/dev/stdout");
    assert_contains(end.output, "* 5\ncuInit 1\ncuDevicePrimaryCtxRetain 1\n");
    assert_int_equal(end.status, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(stale_stream),
        CASE(stale_function),
        CASE(stale_context),
        CASE(stale_pointer),
        CASE(wrong_kind_of_handle),
        CASE(no_handle_at_all),
        CASE(double_free),
        CASE(wrong_free),
        CASE(double_release),
        CASE(leaked_memory),
        CASE(leaked_stream),
        CASE(leaked_context),
        CASE(unpopped_at_exit),
        CASE(unpopped_in_thread),
        CASE(overlapping_copy),
        CASE(unloading_a_queued_kernel),
        CASE(unregistering_what_a_copy_uses),
        CASE(freeing_what_another_card_uses),
        CASE(using_a_destroyed_import),
        CASE(bad_settings),
        CASE(the_host_cannot_read_device_memory),
        CASE(a_failing_process_keeps_its_status),
        CASE(a_clean_process_reports_its_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
