/* What the simulator finds that the command line cannot show. tests/conformance/checks has the rest. */
#include "support.h"

#include "kernels/sim.h"

#define assert_faults(launch, ...)                                                                           \
    do {                                                                                                     \
        assert_ok(launch);                                                                                   \
        assert_fails(hd_stream_wait(stream), HD_ERR_KERNEL_FAULT, __VA_ARGS__);                              \
    } while (0)

#define assert_runs(launch)                                                                                  \
    do {                                                                                                     \
        assert_ok(launch);                                                                                   \
        assert_ok(hd_stream_wait(stream));                                                                   \
    } while (0)

/* The one that the helpers below work on. */
static hd_device *simulator;

static void simulate(const char *selector) {
    simulator = open_device(selector);
    stream = hd_device_stream(simulator);
}

static hd_kernel *kernel(const char *name) {
    return load_on(simulator, "sim.c", name);
}

static hd_view ints(hd_dim size) {
    return zeros_on(simulator, HD_TYPE(int), size);
}

static hd_view unwritten_ints(hd_dim size) {
    hd_view view;
    assert_ok(hd_alloc(simulator, HD_TYPE(int), size, &view));
    keep(view.buffer);
    return view;
}

/* ---- Races, against the rule itself ---- */

enum { WARP = 4, GROUP = 8, THREADS = 2 * GROUP, MOST_STEPS = 12 };

static bool are_ordered(const script *first, const script *second) {
    bool is_ordered = first->thread == second->thread;
    for (const script *between = first; between < second; between++) {
        is_ordered |= between->kind == GROUP_BARRIER && first->thread / GROUP == second->thread / GROUP;
        is_ordered |= between->kind == WARP_BARRIER && between->thread / WARP == first->thread / WARP &&
                      between->thread / WARP == second->thread / WARP;
    }
    return is_ordered;
}

static bool conflict(const script *a, const script *b, bool in_shared) {
    if (a->kind >= WARP_BARRIER || b->kind >= WARP_BARRIER || a->offset >= b->offset + b->bytes ||
        b->offset >= a->offset + a->bytes || (in_shared && a->thread / GROUP != b->thread / GROUP))
        return false;
    const bool both_read =
        (a->kind == LOAD || a->kind == ATOMIC_LOAD) && (b->kind == LOAD || b->kind == ATOMIC_LOAD);
    const bool both_are_atomic = a->kind >= ATOMIC_LOAD && b->kind >= ATOMIC_LOAD;
    return !both_read && !both_are_atomic && !(a->kind == STORE && b->kind == STORE && a->value == b->value);
}

static bool races(const script *steps, int count, bool in_shared) {
    for (const script *second = steps; second < steps + count; second++)
        for (const script *first = steps; first < second; first++)
            if (conflict(first, second, in_shared) && !are_ordered(first, second))
                return true;
    return false;
}

static script random_step(int usual_kind, int threads) {
    script step = {.kind = random_below(2) ? usual_kind : (int)random_below(GROUP_BARRIER + 1),
                   .thread = (int)random_below(threads),
                   .bytes = 1 + (unsigned)random_below(8),
                   .value = 1 + (random_below(4) == 0)};
    step.offset = (unsigned)random_below(SCRIPT_BYTES - 7);
    if (step.kind == ATOMIC_LOAD || step.kind == ATOMIC_ADD || random_below(2)) {
        step.bytes = sizeof(int);
        step.offset -= step.offset % step.bytes;
    }
    return step;
}

/* Only a script's last step may race, so that most are long and a race is rarely found by another. */
static int random_script(script steps[MOST_STEPS], bool in_shared) {
    const int usual_kind = (int)random_below(WARP_BARRIER), threads = WARP << random_below(3);
    int count = 0;
    while (count < MOST_STEPS - 1) {
        steps[count] = random_step(usual_kind, threads);
        count += !races(steps, count + 1, in_shared);
    }
    steps[count] = random_step((int)random_below(WARP_BARRIER), threads);
    return count + 1;
}

TEST(a_race_is_reported_exactly_when_the_rule_says_so) {
    const char *const selectors[] = {"sim,shape=tiny,mode=sequential", "sim,shape=tiny,seed=5",
                                     "sim,shape=tiny,multiprocessors=2"};
    for (size_t i = 0; i < COUNT(selectors); i++) {
        simulate(selectors[i]);
        hd_kernel *perform = kernel("perform");
        const hd_view on_device = zeros_on(simulator, HD_TYPE(script), HD_DIM(MOST_STEPS));
        const hd_view buffer = zeros_on(simulator, HD_TYPE(uint8_t), HD_DIM(SCRIPT_BYTES));
        int racing = 0;
        for (int round = 0; round < 1500; round++) {
            script steps[MOST_STEPS];
            const bool in_shared = round % 3 == 0;
            const int count = random_script(steps, in_shared);
            assert_ok(hd_upload(stream, on_device, steps, sizeof steps));
            assert_ok(HD_LAUNCH(stream, perform, HD_GROUPS(HD_DIM(THREADS / GROUP), HD_DIM(GROUP)), on_device,
                                count, buffer, in_shared));
            racing += races(steps, count, in_shared);
            if (races(steps, count, in_shared))
                assert_fails(hd_stream_wait(stream), HD_ERR_KERNEL_FAULT, "data race");
            else
                assert_ok(hd_stream_wait(stream));
        }
        assert_in_range(racing, 300, 1200);
    }
}

/* ---- Arguments ---- */

TEST(an_overrun_is_stopped_before_it_writes_and_the_stream_goes_on) {
    simulate("sim");
    int cells[6] = {7, 7, 7, 7, 7, 7};
    hd_view all;
    assert_ok(hd_wrap(simulator, cells, HD_TYPE(int), HD_DIM(6), &all));
    keep(all.buffer);
    const hd_view middle = hd_slice(all, 0, 1, 4), from = ints(HD_DIM(4));
    assert_faults(HD_LAUNCH(stream, kernel("copy"), HD_RANGE(4), middle, from, 1), "write of to[4]");
    assert_faults(HD_LAUNCH(stream, kernel("copy"), HD_RANGE(4), middle, from, -1), "write of to[-1]");
    assert_faults(HD_LAUNCH(stream, kernel("copy"), HD_RANGE(1), NULL, from, 2), "to[2]; it is NULL");
    assert_runs(HD_LAUNCH(stream, kernel("copy"), HD_RANGE(4), middle, from, 0));
    assert_memory_equal(cells, ((int[]){7, 0, 0, 0, 0, 7}), sizeof cells);
}

TEST(arguments_that_overlap_are_one_memory) {
    simulate("sim");
    const hd_view cells = ints(HD_DIM(9)), square = ints(HD_DIM(3, 3));
    assert_runs(HD_LAUNCH(stream, kernel("copy"), HD_RANGE(9), cells, cells, 0));
    assert_faults(HD_LAUNCH(stream, kernel("copy"), HD_RANGE(8), hd_slice(cells, 0, 1, 8), cells, 0),
                  "data race");
    assert_runs(HD_LAUNCH(stream, kernel("copy_view"), HD_RANGE(3, 3), square, square));
    assert_runs(HD_LAUNCH(stream, kernel("copy_view"), HD_RANGE(1, 3), hd_slice(square, 0, 0, 1),
                          hd_slice(square, 0, 1, 1)));
    assert_faults(HD_LAUNCH(stream, kernel("copy_view"), HD_RANGE(2, 3), hd_slice(square, 0, 0, 2),
                            hd_slice(square, 0, 1, 2)),
                  "data race");
    assert_faults(HD_LAUNCH(stream, kernel("copy_view"), HD_RANGE(1, 3), square, hd_slice(square, 0, 1, 0)),
                  "read of from at (0, ", "its size along x is 0");
}

TEST(a_ref_is_named_by_its_path) {
    simulate("sim");
    layers given = {0};
    HD_REF_SET(given.layer[0].weights, ints(HD_DIM(8)));
    HD_REF_SET(given.layer[1].weights, ints(HD_DIM(3)));
    assert_runs(HD_LAUNCH(stream, kernel("through_ref"), HD_RANGE(1), HD_ARG_STRUCT(given), 2));
    assert_faults(HD_LAUNCH(stream, kernel("through_ref"), HD_RANGE(1), HD_ARG_STRUCT(given), 3),
                  "given.layer[1].weights[3]; it has 3 elements");
}

TEST(unwritten_bytes_are_followed_through_transfers_and_launches) {
    simulate("sim,unwritten=on,mode=sequential");
    hd_kernel *copy = kernel("copy"), *copy_view = kernel("copy_view");
    const hd_view first = unwritten_ints(HD_DIM(4)), second = unwritten_ints(HD_DIM(4)),
                  out = ints(HD_DIM(4));
    assert_faults(HD_LAUNCH(stream, copy, HD_RANGE(4), out, first, 0), "unwritten read of from[0]");
    assert_ok(hd_upload(stream, hd_slice(first, 0, 0, 2), (int[]){1, 2}, 2 * sizeof(int)));
    assert_ok(hd_copy(stream, second, first));
    assert_faults(HD_LAUNCH(stream, copy, HD_RANGE(4), out, second, 0), "unwritten read of from[2]");
    assert_runs(HD_LAUNCH(stream, copy, HD_RANGE(2), second, first, 2));
    assert_runs(HD_LAUNCH(stream, copy, HD_RANGE(4), out, second, 0));
    assert_ok(hd_copy(stream, out, first));
    assert_faults(HD_LAUNCH(stream, copy, HD_RANGE(4), second, out, 0), "unwritten read of from[2]");

    const hd_view square = unwritten_ints(HD_DIM(3, 3));
    assert_ok(hd_fill(stream, hd_slice(square, 0, 0, 2), &(int){1}));
    assert_ok(hd_copy(stream, hd_slice(hd_slice(square, 0, 2, 1), 1, 0, 1), zeros(HD_TYPE(int), HD_DIM(1))));
    assert_faults(HD_LAUNCH(stream, copy_view, HD_RANGE(3, 3), ints(HD_DIM(3, 3)), square), "from at (2, 1)");

    simulate("sim");
    assert_runs(
        HD_LAUNCH(stream, kernel("copy"), HD_RANGE(4), ints(HD_DIM(4)), unwritten_ints(HD_DIM(4)), 0));
}

/* ---- Reports ---- */

TEST(a_report_quotes_text_that_is_in_no_file) {
    simulate("sim");
    hd_kernel *loaded = NULL;
    assert_ok(hd_kernel_load(simulator,
                             program_from_source("\xef\xbb\xbf#include <heddle/kernel.h>\r\n"
                                                 "HD_KERNEL void k(int *out) {\r\n"
                                                 "\tout[1] = 100 % 7; /* %s */\r\n"
                                                 "}"),
                             "k", &loaded));
    assert_faults(HD_LAUNCH(stream, keep(loaded), HD_RANGE(1), ints(HD_DIM(1))),
                  "\n    | out[1] = 100 % 7; /* %s */\n    in k, at <source>:3");
}

/* ---- Modes ---- */

enum { TICKETS = 96 };

static void take_tickets(const char *selector, int tickets[TICKETS]) {
    simulate(selector);
    const hd_view taken = ints(HD_DIM(TICKETS));
    assert_ok(HD_LAUNCH(stream, kernel("take_tickets"), HD_GROUPS(HD_DIM(12), HD_DIM(TICKETS / 12)), taken,
                        ints(HD_DIM(1))));
    assert_ok(hd_download(stream, tickets, TICKETS * sizeof *tickets, taken));
}

TEST(a_seed_gives_another_order_and_the_same_one_each_time) {
    int plain[TICKETS], first[TICKETS], again[TICKETS], other[TICKETS], seen[TICKETS] = {0};
    take_tickets("sim,mode=sequential", plain);
    take_tickets("sim,seed=1", first);
    take_tickets("sim,seed=1", again);
    take_tickets("sim,seed=2", other);
    int in_order = 0;
    for (int i = 0; i < TICKETS; i++) {
        assert_int_equal(plain[i], i);
        assert_int_equal(seen[first[i]]++, 0);
        in_order += i > 0 && first[i] == first[i - 1] + 1;
    }
    assert_in_range(in_order, 0, TICKETS / 2);
    assert_memory_equal(first, again, sizeof first);
    assert_memory_not_equal(first, other, sizeof first);
}

TEST(multiprocessors_run_at_once_only_in_parallel) {
    simulate("sim,mode=parallel,multiprocessors=3,priority=low,steps=0");
    assert_runs(HD_LAUNCH(stream, kernel("count_and_stay"), HD_RANGE(3), ints(HD_DIM(1)), 3));
    simulate("sim,mode=sequential,multiprocessors=3,steps=50000");
    assert_faults(HD_LAUNCH(stream, kernel("count_and_stay"), HD_RANGE(3), ints(HD_DIM(1)), 3), "deadlock");
}

TEST(a_shape_shows_in_the_info) {
    const hd_device_info info = info_of(open_device("sim,shape=amd-legacy,multiprocessors=7"));
    assert_string_equal(info.name, "Simulator (amd-legacy)");
    assert_int_equal(info.warp_size, 64);
    assert_int_equal(info.max_group_threads, 256);
    assert_int_equal(info.compute_units, 7);
    assert_false(info.is_gpu);
    hd_device *refused = NULL;
    assert_refused(hd_device_open(context, "sim,mode=fast", &refused), "sequential, parallel or auto");
    assert_refused(hd_device_open(context, "sim,threads=2", &refused), "no option 'threads'");
    assert_refused(hd_device_open(context, "sim,unwritten=1", &refused), "on or off");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_race_is_reported_exactly_when_the_rule_says_so),
        CASE(an_overrun_is_stopped_before_it_writes_and_the_stream_goes_on),
        CASE(arguments_that_overlap_are_one_memory),
        CASE(a_ref_is_named_by_its_path),
        CASE(unwritten_bytes_are_followed_through_transfers_and_launches),
        CASE(a_report_quotes_text_that_is_in_no_file),
        CASE(a_seed_gives_another_order_and_the_same_one_each_time),
        CASE(multiprocessors_run_at_once_only_in_parallel),
        CASE(a_shape_shows_in_the_info),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
