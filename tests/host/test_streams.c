/* Order, events, assertions and printing. */
#include "support.h"

#include <time.h>

static bool has_reached(hd_event *event) {
    bool reached = false;
    assert_ok(hd_event_query(event, &reached));
    return reached;
}

TEST(work_on_a_stream_runs_in_order) {
    const int64_t count = scaled(300000);
    const hd_view values = zeros(HD_TYPE(int), HD_DIM(count)), copy = zeros(HD_TYPE(int), HD_DIM(count));
    hd_kernel *append = load("basics.c", "append_digit");
    assert_ok(hd_fill(stream, values, &(int){1}));
    assert_ok(HD_LAUNCH(stream, append, HD_RANGE(count), values, 2));
    assert_ok(HD_LAUNCH(stream, append, HD_RANGE(1), hd_slice(values, 0, count - 1, 1), 3));
    assert_ok(hd_copy(stream, copy, hd_step(values, 0, -1)));
    assert_ok(HD_LAUNCH(stream, append, HD_RANGE(count), copy, 4));
    assert_ints(hd_step(copy, 0, count - 1), 1234, 124);
}

TEST(more_work_than_a_queue_holds_all_runs) {
    const int count = scaled(100000), rounds = is_interpreted() ? 900 : 30000;
    const hd_view values = zeros(HD_TYPE(int), HD_DIM(count));
    hd_kernel *increment = load("basics.c", "increment");
    static const uint8_t element[32768];
    const hd_view bytes = zeros(HD_TYPE(uint8_t), HD_DIM(sizeof element));
    for (int i = 0; i < rounds; i++) {
        assert_ok(HD_LAUNCH(stream, increment, HD_RANGE(i % 3 == 0 ? count : 1), values));
        /* A fill's element travels in the queue, so these make commands of every length. */
        const int64_t size = 1 + random_below(sizeof element);
        if (random_below(20) == 0)
            assert_ok(hd_fill(stream, hd_cast(hd_slice(bytes, 0, 0, size), hd_type_struct((size_t)size, 1)),
                              element));
    }
    assert_ints(hd_step(values, 0, count - 1), rounds, rounds / 3);
}

/* Each worker stays in its first chunk until the flag is set. */
TEST(progress_is_known_while_a_launch_runs) {
    double fraction = 1;
    assert_ok(hd_stream_get_progress(stream, &fraction));
    assert_true(fraction == 0);
    if (has_gpu_driver() || is_interpreted() || info_of(device).compute_units < 2)
        skip_because("it needs a cpu with workers");
    static _Atomic int flag;
    hd_view view;
    assert_ok(hd_wrap(device, (void *)&flag, HD_TYPE(int), HD_DIM(1), &view));
    keep(view.buffer);
    assert_ok(HD_LAUNCH(stream, load("basics.c", "await_flag"), HD_RANGE(1 << 24), view));
    for (const time_t start = time(NULL); fraction == 0 && time(NULL) < start + 60;)
        assert_ok(hd_stream_get_progress(stream, &fraction));
    atomic_store(&flag, 1);
    assert_true(fraction > 0 && fraction < 0.5);
    assert_ok(hd_stream_wait(stream));
    assert_ok(hd_stream_get_progress(stream, &fraction));
    assert_true(fraction == 0);
}

TEST(an_event_is_reached_after_the_work_before_it) {
    hd_event *before = record(stream);
    shut_gate(stream);
    hd_event *after = record(stream);
    assert_ok(hd_event_wait(before));
    assert_true(has_reached(before));
    assert_false(has_reached(after));
    open_gate();
    assert_ok(hd_event_wait(after));
    assert_true(has_reached(after));
}

TEST(work_runs_although_no_one_waits) {
    const hd_view values = zeros(HD_TYPE(int), HD_DIM(1 << 20));
    assert_ok(HD_LAUNCH(stream, load("basics.c", "increment"), HD_RANGE(1 << 20), values));
    for (hd_event *event = record(stream); !has_reached(event);) {
    }
    assert_ints(hd_step(values, 0, (1 << 20) - 1), 1, 1);
}

TEST(elapsed_time_has_a_direction) {
    const hd_view values = zeros(HD_TYPE(int), HD_DIM(1 << 20));
    hd_event *start = record(stream);
    assert_ok(hd_fill(stream, values, &(int){1}));
    hd_event *end = record(stream);
    double forwards = 0, backwards = 0, none = 1;
    assert_ok(hd_event_elapsed(start, end, &forwards));
    assert_ok(hd_event_elapsed(end, start, &backwards));
    assert_ok(hd_event_elapsed(end, end, &none));
    assert_true(forwards > 0 && backwards == -forwards && none == 0);
    assert_refused(hd_event_elapsed(start, record(hd_device_stream(open_device(NULL))), &none),
                   "two devices");
}

TEST(a_busy_stream_does_not_hold_up_another) {
    const hd_view values = zeros(HD_TYPE(int), HD_DIM(1 << 20));
    shut_gate(new_stream(device));
    assert_ok(hd_fill(stream, values, &(int){3}));
    assert_ints(hd_slice(values, 0, 77777, 1), 3);
}

static void check_order_after(hd_stream *first) {
    hd_device *owner = hd_stream_device(first);
    const hd_view source = zeros_on(owner, HD_TYPE(int), HD_DIM(2)), target = zeros(HD_TYPE(int), HD_DIM(2));
    shut_gate(first);
    assert_ok(hd_fill(first, source, &(int){4}));
    assert_ok(hd_stream_after(stream, record(first)));
    assert_ok(hd_copy(stream, target, source));
    hd_event *copied = record(stream);
    assert_false(has_reached(copied));
    open_gate();
    assert_ints(target, 4, 4);
}

TEST(a_stream_waits_for_anothers_event) {
    check_order_after(new_stream(device));
}

TEST(a_stream_waits_for_another_devices_event) {
    check_order_after(hd_device_stream(open_device(NULL)));
}

TEST(work_passes_round_many_streams) {
    hd_device *other = open_device(NULL), *single = open_device("cpu,threads=1");
    hd_stream *streams[] = {stream,
                            new_stream(device),
                            new_stream(device),
                            hd_device_stream(other),
                            new_stream(other),
                            hd_device_stream(single)};
    hd_kernel *kernels[COUNT(streams)];
    hd_view views[COUNT(streams)];
    const int count = scaled(50000), rounds = is_interpreted() ? 200 : 2000;
    for (size_t i = 0; i < COUNT(streams); i++) {
        kernels[i] = load_on(hd_stream_device(streams[i]), "basics.c", "increment");
        views[i] = zeros_on(hd_stream_device(streams[i]), HD_TYPE(int), HD_DIM(count));
    }
    int64_t last = 0;
    for (int round = 0; round < rounds; round++) {
        const int64_t next = (last + 1 + random_below(COUNT(streams) - 1)) % (int64_t)COUNT(streams);
        hd_event *event = NULL;
        assert_ok(hd_event_record(streams[last], &event));
        assert_ok(hd_stream_after(streams[next], event));
        HD_RELEASE(event);
        assert_ok(hd_copy(streams[next], views[next], views[last]));
        assert_ok(HD_LAUNCH(streams[next], kernels[next], HD_RANGE(count), views[next]));
        last = next;
    }
    assert_ok(hd_stream_wait(streams[last]));
    assert_ints(hd_step(views[last], 0, count - 1), rounds, rounds);
}

TEST(a_failed_assertion_ends_its_thread_and_is_reported_once) {
    const hd_view marks = zeros(HD_TYPE(int), HD_DIM(4));
    assert_ok(HD_LAUNCH(stream, load("basics.c", "mark_unless"), HD_RANGE(4), marks, 2));
    assert_ok(HD_LAUNCH(stream, load("basics.c", "increment"), HD_RANGE(4), marks));
    assert_fails(hd_stream_wait(stream), HD_ERR_KERNEL_FAULT, "basics.c:", "i != forbidden", "(2, 0, 0)",
                 "mark_unless");
    assert_ok(hd_stream_wait(stream));
    assert_ints(marks, 2, 2, 1, 2);
}

TEST(only_a_wait_that_covers_a_fault_reports_it) {
    const hd_view marks = zeros(HD_TYPE(int), HD_DIM(100000)), some = hd_slice(marks, 0, 0, 1);
    hd_kernel *mark = load("basics.c", "mark_unless");
    hd_stream *side = new_stream(device);
    hd_event *before = record(stream);
    assert_ok(HD_LAUNCH(stream, mark, HD_RANGE(100000), marks, 99998));
    assert_ok(HD_LAUNCH(stream, mark, HD_RANGE(100000), marks, 5));
    hd_event *after = record(stream);
    assert_ok(hd_upload(stream, some, &(int){0}, sizeof(int)));
    assert_ok(hd_event_elapsed(before, after, &(double){0}));
    assert_true(has_reached(after));
    assert_ok(hd_event_wait(before));
    assert_ok(hd_stream_after(side, after));
    assert_ok(hd_stream_wait(side));
    assert_fails(hd_event_wait(after), HD_ERR_KERNEL_FAULT, "(99998, 0, 0)");
    assert_ok(hd_event_wait(after));

    assert_ok(HD_LAUNCH(stream, mark, HD_RANGE(8), marks, 7));
    assert_fails(hd_download(stream, &(int){0}, sizeof(int), some), HD_ERR_KERNEL_FAULT, "(7, 0, 0)");
    assert_ok(hd_stream_wait(stream));
}

TEST(a_fault_outlives_its_kernel) {
    hd_program *program = NULL;
    hd_kernel *mark = NULL;
    assert_ok(hd_program_create(context, &(hd_program_desc){.path = KERNELS "/basics.c"}, &program));
    assert_ok(hd_kernel_load(device, program, "mark_unless", &mark));
    assert_ok(HD_LAUNCH(stream, mark, HD_RANGE(1), zeros(HD_TYPE(int), HD_DIM(1)), 0));
    HD_RELEASE(mark, program);
    for (hd_event *event = record(stream); !has_reached(event);) {
    }
    assert_fails(hd_stream_wait(stream), HD_ERR_KERNEL_FAULT, "i != forbidden");
}

TEST(each_printf_is_written_whole_by_the_next_wait) {
    enum { THREADS = 3000 };
    static const char shape[] = "thread 0000 has 2.50 and a text\n";
    hd_kernel *report = load("basics.c", "report");
    begin_capture();
    assert_ok(HD_LAUNCH(stream, report, HD_RANGE(THREADS), 2.5));
    assert_ok(hd_stream_wait(stream));
    const char *output = end_capture();
    assert_int_equal(strlen(output), THREADS * strlen(shape));
    for (int i = 0; i < THREADS; i++) {
        char line[sizeof shape];
        snprintf(line, sizeof line, "thread %04d has 2.50 and a text\n", i);
        assert_non_null(strstr(output, line));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(work_on_a_stream_runs_in_order),
        CASE(more_work_than_a_queue_holds_all_runs),
        CASE(progress_is_known_while_a_launch_runs),
        CASE(an_event_is_reached_after_the_work_before_it),
        CASE(work_runs_although_no_one_waits),
        CASE(elapsed_time_has_a_direction),
        CASE(a_busy_stream_does_not_hold_up_another),
        CASE(a_stream_waits_for_anothers_event),
        CASE(a_stream_waits_for_another_devices_event),
        CASE(work_passes_round_many_streams),
        CASE(a_failed_assertion_ends_its_thread_and_is_reported_once),
        CASE(only_a_wait_that_covers_a_fault_reports_it),
        CASE(a_fault_outlives_its_kernel),
        CASE(each_printf_is_written_whole_by_the_next_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
