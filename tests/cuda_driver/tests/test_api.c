// Settings, contexts, memory, and the order in which queued work runs.
#include "tests/fixture.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FAILS(call, error) assert_int_equal(call, ERROR_##error)

static uint32_t *page_locked_word(void) {
    void *word = NULL;
    OK(cuMemAllocHost_v2(&word, sizeof(uint32_t)));
    return word;
}

TEST(the_start_can_fail) {
    int number;
    const char *text;
    FAILS(start_driver("cards=0,version=11020"), NO_DEVICE);
    FAILS(cuDeviceGetCount(&number), NOT_INITIALIZED);
    OK(cuDriverGetVersion(&number));
    assert_int_equal(number, 11020);
    FAILS(start_driver("init=34"), STUB_LIBRARY);
    OK(cuGetErrorName(34, &text));
    assert_string_equal(text, "CUDA_ERROR_STUB_LIBRARY");
    FAILS(cuGetErrorString(12345, &text), INVALID_VALUE);
    assert_null(text);
    assert_non_null(dlsym(RTLD_DEFAULT, "cuMemAlloc_v2"));
    assert_null(dlsym(RTLD_DEFAULT, "cuMemAlloc"));
}

TEST(cards_describe_themselves) {
    char name[64], first[16], second[16];
    int value;
    reopen("cards=2,sm=75");
    OK(cuDeviceGetName(name, sizeof name, 1));
    assert_string_equal(name, "Heddle test driver 1 (not a GPU)");
    OK(cuDeviceGetUuid_v2(first, 0));
    OK(cuDeviceGetUuid_v2(second, 1));
    assert_memory_not_equal(first, second, 16);
    OK(cuDeviceGetLuid(first, &(unsigned){0}, 0));
    OK(cuDeviceGetLuid(second, &(unsigned){0}, 1));
    assert_memory_not_equal(first, second, 8);
    OK(cuDeviceGetAttribute(&value, ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 1));
    assert_int_equal(value, 65536);
#define ASK(name, number, fixed) OK(cuDeviceGetAttribute(&value, number, 0));
    DEVICE_ATTRIBUTES(ASK)
    FAILS(cuDeviceGetAttribute(&value, 0, 0), INVALID_VALUE);
    FAILS(cuDeviceGet(&value, 2), INVALID_DEVICE);
}

TEST(a_call_needs_a_current_context) {
    cu_handle found;
    unsigned flags;
    int active;
    OK(cuCtxPopCurrent_v2(&found));
    assert_ptr_equal(found, context);
    FAILS(cuMemAlloc_v2(&(cu_address){0}, 4), INVALID_CONTEXT);
    FAILS(cuCtxPopCurrent_v2(NULL), INVALID_CONTEXT);
    OK(cuCtxSetCurrent(context));
    OK(cuDevicePrimaryCtxRelease_v2(0));
    FAILS(cuCtxSynchronize(), CONTEXT_IS_DESTROYED);
    FAILS(cuDevicePrimaryCtxSetFlags_v2(0, 3), INVALID_VALUE);
    OK(cuDevicePrimaryCtxSetFlags_v2(0, 4));
    OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
    assert_true(flags == 4 && !active);
    OK(cuDevicePrimaryCtxRetain(&found, 0));
    OK(cuCtxSetCacheConfig(2));
    OK(cuCtxGetCacheConfig(&active));
    assert_int_equal(active, 2);
}

TEST(planned_failures_hit_the_nth_call) {
    cu_address address;
    reopen("fail=cuMemAlloc:2:2,fail=cuMemFree_v2:1:999,fail=*:8:719");
    address = allocate(4);
    FAILS(cuMemAlloc_v2(&(cu_address){0}, 4), OUT_OF_MEMORY);
    FAILS(cuMemFree_v2(address), UNKNOWN);
    FAILS(cuMemGetAddressRange_v2(NULL, NULL, address), NOT_FOUND);
    assert_int_equal(heddle_test_cuda_calls("*"), 7);
    assert_int_equal(heddle_test_cuda_calls("cuMemAlloc"), 2);
    FAILS(cuCtxSynchronize(), LAUNCH_FAILED);
    FAILS(cuMemAlloc_v2(&address, 4), LAUNCH_FAILED);
}

TEST(memory_is_junk_and_runs_out) {
    size_t available, pitch;
    cu_address pitched;
    reopen("memory=4096");
    cu_address address = allocate(1000);
    assert_int_equal(address % 512, 256);
    assert_int_equal(read_word(address + 996), JUNK);
    FAILS(cuMemcpyDtoH_v2(&pitch, address + 997, 4), INVALID_VALUE);
    FAILS(cuMemAlloc_v2(&pitched, 0), INVALID_VALUE);
    FAILS(cuMemAllocPitch_v2(&pitched, &pitch, 10, 2, 3), INVALID_VALUE);
    FAILS(cuMemAllocPitch_v2(&pitched, &pitch, 10, 7, 4), OUT_OF_MEMORY);
    OK(cuMemAllocPitch_v2(&pitched, &pitch, 10, 6, 4));
    OK(cuMemFree_v2(address));
    OK(cuMemGetInfo_v2(&available, NULL));
    assert_int_equal(available, 1024);
    OK(cuMemFree_v2(pitched));
}

static unsigned memory_type_of(cu_address address, unsigned *is_managed) {
    unsigned type = JUNK;
    int attributes[] = {POINTER_ATTRIBUTE_MEMORY_TYPE, POINTER_ATTRIBUTE_IS_MANAGED};
    OK(cuPointerGetAttributes(2, attributes, (void *[]){&type, is_managed}, address));
    return type;
}

TEST(pointers_tell_their_kind) {
    uint32_t words[4] = {0}, *locked = page_locked_word();
    unsigned is_managed;
    cu_address managed, mapped;
    OK(cuMemAllocManaged(&managed, 8, MEM_ATTACH_GLOBAL));
    assert_true(memory_type_of(managed + 7, &is_managed) == MEMORYTYPE_DEVICE && is_managed);
    assert_true(memory_type_of((uintptr_t)locked, &is_managed) == MEMORYTYPE_HOST && !is_managed);
    assert_int_equal(memory_type_of((uintptr_t)words, &is_managed), 0);
    FAILS(cuPointerGetAttribute(&is_managed, POINTER_ATTRIBUTE_MEMORY_TYPE, (uintptr_t)words), INVALID_VALUE);
    FAILS(cuMemHostUnregister(words), HOST_MEMORY_NOT_REGISTERED);
    OK(cuMemHostRegister_v2(words + 1, 8, MEMHOSTREGISTER_DEVICEMAP));
    FAILS(cuMemHostRegister_v2(words, 8, 0), HOST_MEMORY_ALREADY_REGISTERED);
    OK(cuMemHostGetDevicePointer_v2(&mapped, words + 2, 0));

    kernel code = load_kernel("", "", "st.u32 [%out], 7;");
    OK(launch(code, 1, 1, 0, NULL, mapped));
    OK(launch(code, 1, 1, 0, NULL, managed));
    OK(cuCtxSynchronize());
    assert_true(words[2] == 7 && *(uint32_t *)(uintptr_t)managed == 7);
    OK(cuMemFree_v2(managed));
    OK(cuMemFreeHost(locked));
    OK(launch(code, 1, 1, 0, NULL, (uintptr_t)(words + 2)));
    FAILS(cuCtxSynchronize(), ILLEGAL_ADDRESS);
    FAILS(cuModuleUnload(code.module), ILLEGAL_ADDRESS);
}

TEST(boxes_are_copied_and_filled) {
    unsigned char cube[3][3][4], out[2][2][2];
    for (size_t i = 0; i < sizeof cube; i++)
        ((unsigned char *)cube)[i] = (unsigned char)i;
    cu_address device = allocate(64);
    cu_copy_3d up = {
        {.x = 1, .y = 1, .z = 1, .memory_type = MEMORYTYPE_HOST, .host = cube, .pitch = 4, .height = 3},
        {.memory_type = MEMORYTYPE_DEVICE, .device = device, .pitch = 8, .height = 2},
        2,
        2,
        2};
    cu_copy_2d down = {{.memory_type = MEMORYTYPE_UNIFIED, .device = device, .pitch = 8},
                       {.memory_type = MEMORYTYPE_HOST, .host = out, .pitch = 2},
                       2,
                       4};
    OK(cuMemcpy3DAsync_v2(&up, NULL));
    OK(cuMemsetD2D16Async(device + 8, 16, 0xbbaa, 1, 2, NULL));
    OK(cuMemcpy2DAsync_v2(&down, NULL));
    OK(cuCtxSynchronize());
    assert_memory_equal(out, ((unsigned char[]){17, 18, 0xaa, 0xbb, 29, 30, 0xaa, 0xbb}), 8);

    up.to.height = 1;
    FAILS(cuMemcpy3DAsync_v2(&up, NULL), INVALID_VALUE);
    down.to.x = 1;
    FAILS(cuMemcpy2DAsync_v2(&down, NULL), INVALID_VALUE);
    down.to = (cu_side_2d){.memory_type = MEMORYTYPE_HOST, .host = out, .pitch = (size_t)1 << 31};
    FAILS(cuMemcpy2DAsync_v2(&down, NULL), INVALID_VALUE);
    FAILS(cuMemsetD32Async(device + 2, 0, 1, NULL), INVALID_VALUE);
    FAILS(cuMemsetD32Async(device, 0, 17, NULL), INVALID_VALUE);
    FAILS(cuMemsetD2D32Async(device, 6, 0, 1, 2, NULL), INVALID_VALUE);
    FAILS(cuMemsetD8Async((uintptr_t)out, 0, 1, NULL), INVALID_VALUE);
    FAILS(cuMemcpyHtoDAsync_v2(device, (void *)(uintptr_t)(device + 8), 4, NULL), INVALID_VALUE);
    OK(cuMemFree_v2(device));
}

TEST(pageable_copies_promise_the_least) {
    cu_handle stream = new_stream(STREAM_NON_BLOCKING);
    cu_address device = allocate(4);
    uint32_t source = 1, copy = 0;
    OK(cuMemcpyHtoDAsync_v2(device, &source, 4, stream));
    OK(cuMemcpyDtoHAsync_v2(&copy, device, 4, stream));
    source = 2;
    assert_int_equal(copy, 0);
    OK(cuStreamSynchronize(stream));
    assert_int_equal(copy, 2);

    source = 3;
    OK(cuMemcpyHtoD_v2(device, &source, 4));
    source = 4;
    OK(cuMemcpyDtoHAsync_v2(&copy, device, 4, stream));
    OK(cuStreamSynchronize(stream));
    assert_int_equal(copy, 2);
    assert_int_equal(read_word(device), 3);
    OK(cuMemcpyAsync((uintptr_t)&copy, (uintptr_t)&source, 4, stream));
    assert_int_equal(copy, 4);
    OK(cuMemFree_v2(device));
    OK(cuStreamDestroy_v2(stream));
}

// Whether a wait on the second stream also runs earlier work of the first
static bool follows(cu_handle first, cu_handle second, cu_handle event) {
    uint32_t *word = page_locked_word();
    OK(cuMemsetD32Async((uintptr_t)word, 1, 1, first));
    if (event) {
        OK(cuEventRecord(event, first));
        OK(cuStreamWaitEvent(second, event, 0));
    }
    OK(cuMemsetD8Async((uintptr_t)word + 3, 0, 1, second));
    OK(cuStreamSynchronize(second));
    bool has_run = *word == 1;
    OK(cuMemFreeHost(word));
    return has_run;
}

TEST(streams_are_ordered_only_as_promised) {
    cu_handle blocking = new_stream(0), other = new_stream(0), apart = new_stream(STREAM_NON_BLOCKING), event;
    OK(cuEventCreate(&event, 0));
    assert_true(follows(apart, apart, NULL));
    assert_true(follows(blocking, NULL, NULL));
    assert_true(follows(NULL, blocking, NULL));
    assert_true(follows(apart, blocking, event));
    assert_false(follows(blocking, other, NULL));
    assert_false(follows(apart, NULL, NULL));
    assert_false(follows(NULL, apart, NULL));
    OK(cuStreamDestroy_v2(blocking));
    OK(cuStreamDestroy_v2(other));
    OK(cuStreamDestroy_v2(apart));
    OK(cuEventDestroy_v2(event));
}

TEST(events_and_queries_finish_in_the_end) {
    cu_handle start, end, untimed, stream = new_stream(0);
    float milliseconds = -1;
    OK(cuEventCreate(&start, 0));
    OK(cuEventCreate(&end, 0));
    OK(cuEventCreate(&untimed, EVENT_DISABLE_TIMING));
    OK(cuEventQuery(end));
    FAILS(cuEventElapsedTime(&milliseconds, start, end), INVALID_HANDLE);
    OK(cuEventRecord(start, stream));
    OK(cuEventRecord(end, stream));
    OK(cuEventRecord(untimed, stream));
    FAILS(cuEventElapsedTime(&milliseconds, start, end), NOT_READY);
    FAILS(cuEventQuery(end), NOT_READY);
    FAILS(cuEventQuery(end), NOT_READY);
    OK(cuEventQuery(end));
    FAILS(cuStreamQuery(NULL), NOT_READY);
    OK(cuStreamDestroy_v2(stream));
    OK(cuEventSynchronize(untimed));
    FAILS(cuEventElapsedTime(&milliseconds, start, untimed), INVALID_HANDLE);
    OK(cuEventElapsedTime(&milliseconds, start, end));
    assert_true(milliseconds >= 0);
    OK(cuEventDestroy_v2(start));
    OK(cuEventDestroy_v2(end));
    OK(cuEventDestroy_v2(untimed));
}

TEST(cards_keep_apart_without_peer_access) {
    cu_handle second, event;
    reopen("cards=2");
    kernel own = load_kernel("", "", "st.u32 [%out], 7;");
    cu_address near = allocate(4);
    OK(cuDevicePrimaryCtxRetain(&second, 1));
    OK(cuCtxPushCurrent_v2(second));
    cu_address far = allocate(4);
    cu_handle far_stream = new_stream(0);
    FAILS(launch(own, 1, 1, 0, NULL, far), INVALID_HANDLE);
    OK(cuCtxPopCurrent_v2(NULL));
    OK(cuEventCreate(&event, 0));
    FAILS(cuEventRecord(event, far_stream), INVALID_HANDLE);
    FAILS(launch(own, 1, 1, 0, far_stream, near), INVALID_HANDLE);
    FAILS(cuMemsetD8Async(far, 0, 1, NULL), INVALID_VALUE);
    FAILS(cuMemcpyPeerAsync(near, second, far, context, 4, NULL), INVALID_VALUE);

    OK(cuCtxEnablePeerAccess(second, 0));
    FAILS(cuCtxEnablePeerAccess(second, 0), PEER_ACCESS_ALREADY_ENABLED);
    OK(launch(own, 1, 1, 0, NULL, far));
    OK(cuMemcpyPeerAsync(near, context, far, second, 4, NULL));
    assert_int_equal(read_word(near), 7);
    OK(cuCtxDisablePeerAccess(second));
    OK(launch(own, 1, 1, 0, NULL, far));
    FAILS(cuCtxSynchronize(), ILLEGAL_ADDRESS);
    FAILS(cuModuleUnload(own.module), ILLEGAL_ADDRESS);
    OK(cuDevicePrimaryCtxRelease_v2(1));

    reopen("cards=2,peer=0");
    OK(cuDevicePrimaryCtxRetain(&second, 1));
    FAILS(cuCtxEnablePeerAccess(second, 0), PEER_ACCESS_UNSUPPORTED);
    OK(cuDevicePrimaryCtxRelease_v2(1));
}

TEST(an_import_shares_the_file_and_takes_its_descriptor) {
    int file = memfd_create("shared", 0);
    assert_int_equal(pwrite(file, "abcdefgh", 8, 0), 8);
    cu_external_memory_desc desc = {
        .type = EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD, .handle.fd = file, .size = 9};
    cu_handle memory;
    cu_address mapped;
    FAILS(cuImportExternalMemory(&memory, &desc), INVALID_VALUE);
    desc.size = 8;
    OK(cuImportExternalMemory(&memory, &desc));
    assert_int_equal(fcntl(file, F_GETFD), -1);
    FAILS(
        cuExternalMemoryGetMappedBuffer(&mapped, memory, &(cu_external_buffer_desc){.offset = 4, .size = 5}),
        INVALID_VALUE);
    OK(cuExternalMemoryGetMappedBuffer(&mapped, memory, &(cu_external_buffer_desc){.offset = 4, .size = 4}));
    assert_int_equal(read_word(mapped), 0x68676665);
    OK(cuDestroyExternalMemory(memory));
    OK(cuMemFree_v2(mapped));
}

enum { HOST_THREADS = 4, LAUNCHES = 3000 }; // more in all than the queue holds

typedef struct {
    kernel code;
    cu_address counter;
} counting_job;

static void *count_from_thread(void *argument) {
    const counting_job *job = argument;
    unsigned errors = cuCtxSynchronize() != ERROR_INVALID_CONTEXT;
    errors |= cuCtxPushCurrent_v2(context);
    for (int i = 0; i < LAUNCHES; i++)
        errors |= launch(job->code, 1, 1, 0, NULL, job->counter);
    errors |= cuCtxPopCurrent_v2(NULL);
    return (void *)(uintptr_t)errors;
}

TEST(threads_share_the_driver_but_not_the_current_context) {
    counting_job job = {load_kernel("", "", "red.add.u32 [%out], 1;"), allocate(4)};
    pthread_t threads[HOST_THREADS];
    OK(cuMemsetD32_v2(job.counter, 0, 1));
    for (int i = 0; i < HOST_THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_from_thread, &job), 0);
    for (int i = 0; i < HOST_THREADS; i++) {
        void *errors;
        assert_int_equal(pthread_join(threads[i], &errors), 0);
        assert_null(errors);
    }
    assert_int_equal(read_word(job.counter), HOST_THREADS * LAUNCHES);
    OK(cuMemFree_v2(job.counter));
    OK(cuModuleUnload(job.code.module));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_start_can_fail),
        CASE(cards_describe_themselves),
        CASE(a_call_needs_a_current_context),
        CASE(planned_failures_hit_the_nth_call),
        CASE(memory_is_junk_and_runs_out),
        CASE(pointers_tell_their_kind),
        CASE(boxes_are_copied_and_filled),
        CASE(pageable_copies_promise_the_least),
        CASE(streams_are_ordered_only_as_promised),
        CASE(events_and_queries_finish_in_the_end),
        CASE(cards_keep_apart_without_peer_access),
        CASE(an_import_shares_the_file_and_takes_its_descriptor),
        CASE(threads_share_the_driver_but_not_the_current_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
