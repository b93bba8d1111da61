/* Any order of release, and many threads at once. A sanitizer is part of these tests' judgement. */
#include "support.h"

#include <pthread.h>

enum { THREADS = 6, SIZE = 200000 };

static void count_release(void *count) {
    ++*(int *)count;
}

static void shuffle(void **objects, int64_t count) {
    for (int64_t i = count - 1; i > 0; i--) {
        const int64_t other = random_below(i + 1);
        void *kept = objects[i];
        objects[i] = objects[other];
        objects[other] = kept;
    }
}

/* Nothing waits for the work, which crosses two devices in both directions. */
static void queue_work_and_release(void *values, int *releases) {
    hd_context *own = NULL;
    hd_device *first = NULL, *second = NULL;
    hd_program *program = NULL;
    hd_kernel *increment = NULL;
    hd_stream *side = NULL;
    hd_event *ready = NULL, *copied = NULL;
    hd_view near, far, out;
    assert_ok(hd_context_create(NULL, &own));
    assert_ok(hd_device_open(own, NULL, &first));
    assert_ok(hd_device_open(own, NULL, &second));
    assert_ok(hd_program_create(own, &(hd_program_desc){.path = KERNELS "/basics.c"}, &program));
    assert_ok(hd_kernel_load(first, program, "increment", &increment));
    assert_ok(hd_stream_create(first, NULL, &side));
    assert_ok(hd_alloc(first, HD_TYPE(int), HD_DIM(SIZE), &near));
    assert_ok(hd_alloc(second, HD_TYPE(int), HD_DIM(SIZE), &far));
    const hd_import_desc desc = {.pointer = values,
                                 .type = HD_TYPE(int),
                                 .size = HD_DIM(SIZE),
                                 .release = count_release,
                                 .user_data = releases};
    assert_ok(hd_import(first, &desc, &out));

    assert_ok(hd_fill(side, near, &(int){0}));
    for (int i = 0; i < 50; i++)
        assert_ok(HD_LAUNCH(side, increment, HD_RANGE(SIZE), near));
    assert_ok(hd_event_record(side, &ready));
    assert_ok(hd_stream_after(hd_device_stream(second), ready));
    assert_ok(hd_copy(hd_device_stream(second), far, near));
    assert_ok(hd_event_record(hd_device_stream(second), &copied));
    assert_ok(hd_stream_after(hd_device_stream(first), copied));
    assert_ok(hd_copy(hd_device_stream(first), out, far));

    void *objects[] = {own,   first,  second,      program,    increment, side,
                       ready, copied, near.buffer, far.buffer, out.buffer};
    shuffle(objects, COUNT(objects));
    for (size_t i = 0; i < COUNT(objects); i++)
        hd_release(objects[i]);
}

TEST(after_the_last_release_all_work_has_run) {
    skip_unless_host_memory_is_shared();
    static int values[SIZE];
    for (int round = 0; round < (is_interpreted() ? 1 : 16); round++) {
        int releases = 0;
        values[SIZE - 1] = 0;
        queue_work_and_release(values, &releases);
        assert_int_equal(releases, 1);
        assert_int_equal(values[SIZE - 1], 50);
    }
}

TEST(children_keep_their_parents_alive) {
    hd_context *own = NULL;
    hd_device *opened = NULL;
    hd_program *program = NULL;
    hd_kernel *scale = NULL;
    assert_ok(hd_context_create(NULL, &own));
    assert_ok(hd_device_open(own, NULL, &opened));
    assert_ok(hd_program_create(own, &(hd_program_desc){.path = KERNELS "/arguments.c"}, &program));
    assert_ok(hd_kernel_load(opened, program, "scale", &scale));
    hd_stream *borrowed = hd_device_stream(opened);
    HD_RELEASE(own, opened, program);
    const hd_view values = zeros_on(hd_stream_device(borrowed), HD_TYPE(int), HD_DIM(1));
    assert_ok(hd_fill(borrowed, values, &(int){6}));
    assert_ok(HD_LAUNCH(borrowed, scale, HD_RANGE(1), values, 7));
    HD_RELEASE(scale);
    assert_ints(values, 42);
}

TEST(a_reference_to_the_default_stream_keeps_its_device) {
    hd_device *opened = NULL;
    assert_ok(hd_device_open(context, NULL, &opened));
    hd_stream *retained = keep(hd_retain(hd_device_stream(opened)));
    HD_RELEASE(opened);
    assert_ok(hd_event_wait(record(retained)));
}

TEST(releasing_a_busy_stream_does_not_block) {
    const hd_view values = zeros(HD_TYPE(int), HD_DIM(1));
    shut_gate(stream);
    hd_event *gate = record(stream), *filled = NULL;
    hd_stream *side = NULL, *other = NULL;
    assert_ok(hd_stream_create(device, NULL, &side));
    assert_ok(hd_stream_after(side, gate));
    assert_ok(hd_fill(side, values, &(int){9}));
    assert_ok(hd_event_record(side, &filled));
    assert_ok(hd_stream_after(stream, filled));
    HD_RELEASE(side, filled);
    assert_ok(hd_stream_create(device, NULL, &other));
    HD_RELEASE(other);
    open_gate();
    assert_ints(values, 9);
}

typedef struct task {
    hd_status (*run)(const struct task *own);
    hd_kernel *kernel;
    hd_view view;
    int index;
    int size, rounds;
    char failure[256];
} task;

static void *run_task(void *argument) {
    task *own = argument;
    if (own->run(own) != HD_OK)
        snprintf(own->failure, sizeof own->failure, "failed: %s", hd_last_error());
    return NULL;
}

static void run_on_threads(task common) {
    task tasks[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tasks[i] = common;
        tasks[i].index = i;
        assert_int_equal(pthread_create(&threads[i], NULL, run_task, &tasks[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < THREADS; i++)
        assert_string_equal(tasks[i].failure, "");
}

static hd_status launch_on_shared_stream(const task *own) {
    hd_status status = HD_OK;
    for (int i = 0; i < own->rounds && status == HD_OK; i++) {
        status = HD_LAUNCH(stream, own->kernel, HD_RANGE(i % 10 == 0 ? own->size : 1), own->view);
        if (status == HD_OK && i % (1 + own->index * 100) == 0)
            status = hd_stream_wait(stream);
    }
    return status;
}

TEST(threads_share_a_stream) {
    const int size = scaled(SIZE), rounds = is_interpreted() ? 600 : 3000;
    const hd_view values = zeros(HD_TYPE(int), HD_DIM(size));
    run_on_threads((task){.run = launch_on_shared_stream,
                          .kernel = load("basics.c", "increment"),
                          .view = values,
                          .size = size,
                          .rounds = rounds});
    assert_ints(hd_step(values, 0, size - 1), THREADS * rounds, THREADS * rounds / 10);
}

/* Adds one to the thread's own element, by way of objects that it makes and releases at once. */
static hd_status increment_by_detour(const task *own, int64_t size) {
    const hd_view cell = hd_slice(own->view, 0, own->index, 1);
    hd_stream *side = NULL;
    hd_event *before = NULL, *after = NULL;
    hd_view spare = {0};
    const bool failed =
        hd_stream_create(device, NULL, &side) || hd_alloc(device, HD_TYPE(int), HD_DIM(size), &spare) ||
        hd_fill(side, spare, &(int){0}) || hd_event_record(stream, &before) ||
        hd_stream_after(side, before) || hd_copy(side, hd_slice(spare, 0, size - 1, 1), cell) ||
        HD_LAUNCH(side, own->kernel, HD_RANGE(size), spare) || hd_event_record(side, &after) ||
        hd_stream_after(stream, after) || hd_copy(stream, cell, hd_slice(spare, 0, size - 1, 1)) ||
        (size % 3 == 0 && hd_event_wait(after));
    HD_RELEASE(side, before, after, spare.buffer);
    return failed ? HD_ERR_SYSTEM : HD_OK;
}

static hd_status make_and_release(const task *own) {
    hd_status status = HD_OK;
    for (int i = 0; i < own->rounds && status == HD_OK; i++)
        status = increment_by_detour(own, i % 4 == 0 ? own->size + i : 1 + i);
    return status;
}

TEST(threads_make_and_release_objects_with_work_queued) {
    const hd_view counts = zeros(HD_TYPE(int), HD_DIM(THREADS));
    const int rounds = is_interpreted() ? 100 : 400;
    run_on_threads((task){.run = make_and_release,
                          .kernel = load("basics.c", "increment"),
                          .view = counts,
                          .size = scaled(SIZE),
                          .rounds = rounds});
    assert_ints(counts, rounds, rounds, rounds, rounds, rounds, rounds);
}

static hd_status scale_by_each_factor(const task *own) {
    hd_status status = HD_OK;
    for (int i = 0; i < 3 && status == HD_OK; i++)
        status = HD_LAUNCH(stream, own->kernel, HD_RANGE(1), hd_slice(own->view, 0, own->index, 1),
                           2 + (own->index + i) % 3);
    return status;
}

TEST(threads_that_miss_together_compile_each_variant_once) {
    const hd_view values = iota(HD_DIM(THREADS));
    hd_kernel *scale = load("arguments.c", "scale");
    run_on_threads((task){.run = scale_by_each_factor, .kernel = scale, .view = values});
    assert_ints(values, 0, 24, 48, 72, 96, 120);
    /* A GPU also tells aligned pointers from others. */
    assert_in_range(hd_kernel_variant_count(scale), 1, has_gpu_driver() ? 6 : 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(after_the_last_release_all_work_has_run),
        CASE(children_keep_their_parents_alive),
        CASE(a_reference_to_the_default_stream_keeps_its_device),
        CASE(releasing_a_busy_stream_does_not_block),
        CASE(threads_share_a_stream),
        CASE(threads_make_and_release_objects_with_work_queued),
        CASE(threads_that_miss_together_compile_each_variant_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
