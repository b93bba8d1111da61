/* Reductions and scans with the built-in operations, and those operations on pairs. */
#include "arrays.h"

#include <math.h>

static bool is_nan(hd_type type, uint64_t bits) {
    return is_float(type) && isnan(value_of(type, bits));
}

/* Whether `b` replaces `a` as the minimum or maximum. */
static bool beats(hd_op op, hd_type type, uint64_t a, uint64_t b) {
    if (is_nan(type, a) || is_nan(type, b))
        return !is_nan(type, b);
    return op == HD_OP_MIN || op == HD_OP_ARGMIN ? compare_numbers(type, b, a) < 0
                                                 : compare_numbers(type, b, a) > 0;
}

static uint64_t join(hd_op op, hd_type type, uint64_t a, uint64_t b) {
    switch (op) {
    case HD_OP_SUM:
        return is_float(type) ? bits_of(type, value_of(type, a) + value_of(type, b)) : a + b;
    case HD_OP_AND:
        return a & b;
    case HD_OP_OR:
        return a | b;
    case HD_OP_XOR:
        return a ^ b;
    default:
        return beats(op, type, a, b) ? b : a;
    }
}

static uint64_t identity(hd_op op, hd_type type) {
    const uint64_t all = UINT64_MAX >> (64 - 8 * type.size), largest = is_signed(type) ? all / 2 : all;
    if (op != HD_OP_MIN && op != HD_OP_MAX)
        return op == HD_OP_AND ? all : 0;
    if (is_float(type))
        return bits_of(type, (long double)(op == HD_OP_MIN ? INFINITY : -INFINITY));
    return op == HD_OP_MIN ? largest : largest ^ all;
}

/* Floats to add are small integers, so that any grouping is exact. Bits change seldom, so that a late one
 * matters. There is one NaN, since any of several may be the result. */
static uint64_t operand(hd_op op, hd_type type, int64_t count) {
    const uint64_t rare =
        random_below(count / 16 + 1) == 0 ? (uint64_t)1 << random_below(8 * (int64_t)type.size) : 0;
    if (op == HD_OP_AND || op == HD_OP_OR)
        return identity(op, type) ^ rare;
    if (op == HD_OP_SUM && is_float(type))
        return bits_of(type, (long double)(random_below(17) - 8));
    const uint64_t bits = rare ? random_number(type) : random_bits() & UINT64_MAX >> (64 - 8 * type.size);
    return is_nan(type, bits) ? bits_of(type, (long double)-NAN) : bits;
}

static array operands(hd_op op, hd_type type, int64_t count, layout how) {
    const array made = new_array(type, count, how);
    for (int64_t i = 0; i < count; i++)
        set_bits(made, i, operand(op, type, count));
    send(made);
    return made;
}

static void check_reduce(hd_op op, array in, const uint64_t *initial) {
    const array out = new_array(in.type, 1, DENSE);
    uint64_t result = initial ? *initial : in.count > 0 ? bits_at(in, 0) : identity(op, in.type);
    for (int64_t i = !initial; i < in.count; i++)
        result = join(op, in.type, result, bits_at(in, i));
    set_bits(out, 0, result);
    assert_ok(hd_reduce(stream, out.view, in.view, &(hd_reduce_desc){.op = op, .initial = initial}));
    finish(out);
}

static void check_position(hd_op op, array in) {
    const array out = new_array(HD_TYPE(int64_t), 1, DENSE);
    int64_t best = in.count > 0 ? 0 : -1;
    for (int64_t i = 1; i < in.count; i++)
        best = beats(op, in.type, bits_at(in, best), bits_at(in, i)) ? i : best;
    set_bits(out, 0, (uint64_t)best);
    assert_ok(hd_reduce(stream, out.view, in.view, &(hd_reduce_desc){.op = op}));
    finish(out);
}

/* `out` may be `in`. */
static void check_scan(hd_scan_desc desc, array out, array in) {
    assert_ok(hd_scan(stream, out.view, in.view, &desc));
    uint64_t result = desc.initial ? *(const uint64_t *)desc.initial : identity(desc.op, in.type);
    for (int64_t i = 0; i < in.count; i++) {
        const uint64_t before = result, own = bits_at(in, i);
        result = i == 0 && !desc.initial && !desc.exclusive ? own : join(desc.op, in.type, result, own);
        set_bits(out, i, desc.exclusive ? before : result);
    }
    finish(out);
}

static void check_all(hd_op op, hd_type type, int64_t count) {
    const array in = operands(op, type, count, next_layout());
    const uint64_t first = operand(op, type, count), *initial = random_below(3) == 0 ? &first : NULL;
    check_reduce(op, in, initial);
    if (op == HD_OP_MIN || op == HD_OP_MAX)
        check_position(op == HD_OP_MIN ? HD_OP_ARGMIN : HD_OP_ARGMAX, in);
    const bool is_exclusive = random_below(2) != 0;
    check_scan((hd_scan_desc){.op = op, .exclusive = is_exclusive, .initial = initial},
               new_array(type, count, next_layout()), in);
    check_scan((hd_scan_desc){.op = op, .exclusive = !is_exclusive, .initial = initial}, in, in);
}

static hd_op last_op(hd_type type) {
    return is_sample() ? HD_OP_MIN : is_float(type) ? HD_OP_MAX : HD_OP_XOR;
}

TEST(every_operation_suits_every_type_and_length) {
    FOR_EACH_NUMBER(type) {
        for (hd_op op = HD_OP_SUM; op <= last_op(type); op++)
            for (const int64_t *length = tile_lengths(); *length >= 0; length++)
                if (!is_interpreted() || op == HD_OP_SUM || *length < 2 || random_below(3) == 0)
                    check_all(op, type, *length);
    }
}

/* A processor's scan takes a slab of 32 tiles for each thread. Elsewhere a third level begins. */
TEST(long_inputs_take_more_levels_or_slabs) {
    const int64_t edge =
        warp_tile() * (is_kind("cpu") ? 32 * (int64_t)info_of(device).compute_units : warp_tile());
    if (is_sample() || (is_interpreted() && !is_kind("sim")))
        skip_because("it takes too long here");
    check_all(HD_OP_SUM, HD_TYPE(int32_t), edge);
    check_all(HD_OP_MAX, HD_TYPE(float), edge + 1);
    if (!is_interpreted())
        check_all(HD_OP_SUM, HD_TYPE(uint64_t), edge - 1);
}

TEST(a_position_is_the_first_of_equals) {
    const int64_t count = 3 * warp_tile() + 7;
    for (int trial = 0; trial < 6; trial++) {
        const array in = new_array(HD_TYPE(int32_t), count, DENSE);
        for (int64_t i = 0; i < count; i++)
            set_bits(in, i,
                     trial == 0                     ? INT32_MAX
                     : trial == 1                   ? 1U << 31
                     : random_below(count / 4) == 0 ? (uint32_t)-trial
                                                    : 0);
        send(in);
        check_position(HD_OP_ARGMIN, in);
        check_position(HD_OP_ARGMAX, in);
        finish(in);
    }
}

TEST(zeros_keep_their_sign_and_a_nan_needs_no_company) {
    if (is_sample())
        skip_because("the sample has no floats");
    const float inputs[][3] = {
        {-0.0F, -0.0F, -0.0F}, {0.0F, -0.0F, 0.0F}, {NAN, NAN, NAN}, {NAN, -INFINITY, NAN}};
    for (size_t i = 0; i < COUNT(inputs); i++) {
        for (hd_op op = isnan(inputs[i][0]) ? HD_OP_MIN : HD_OP_SUM; op <= HD_OP_MAX; op++) {
            const array in = new_array(HD_TYPE(float), 3, DENSE);
            memcpy(in.host, inputs[i], sizeof inputs[i]);
            send(in);
            check_reduce(op, in, NULL);
            check_scan((hd_scan_desc){.op = op}, in, in);
        }
    }
}

TEST(operations_join_pairs) {
    enum { LENGTH = 301 };
    FOR_EACH_NUMBER(type) {
        for (hd_op op = HD_OP_SUM; op <= last_op(type); op++) {
            const int64_t others = random_below(3) ? LENGTH : 1;
            const array in = operands(op, type, LENGTH, next_layout()),
                        other = operands(op, type, others, next_layout());
            const int64_t place = random_below(others > 1 ? 3 : 2);
            const array out = place == 0 ? new_array(type, LENGTH, next_layout()) : place == 1 ? in : other;
            assert_ok(
                hd_transform(stream, out.view, in.view, &(hd_transform_desc){.other = other.view, .op = op}));
            for (int64_t i = 0; i < LENGTH; i++)
                set_bits(out, i, join(op, type, bits_at(in, i), bits_at(other, i % others)));
            if (place == 0)
                finish(out);
            finish(in);
            finish(other);
        }
    }
}

/* Gives the last of the scan, then the reduction, and then a checksum of the scan's bits. */
static void sum_on(const char *selector, const float *values, int64_t count, int64_t step, float results[3]) {
    hd_device *other = open_device(selector);
    hd_stream *queue = hd_device_stream(other);
    const hd_view in = hd_step(zeros_on(other, HD_TYPE(float), HD_DIM(count * step)), 0, step);
    const hd_view sums = zeros_on(other, HD_TYPE(float), HD_DIM(count + 2));
    assert_ok(hd_upload(queue, in, values, hd_view_bytes(in)));
    assert_ok(hd_scan(queue, hd_slice(sums, 0, 0, count), in, NULL));
    assert_ok(hd_reduce(queue, hd_slice(sums, 0, count, 1), in, NULL));
    const hd_view words = hd_cast(sums, HD_TYPE(uint32_t));
    assert_ok(hd_reduce(queue, hd_slice(words, 0, count + 1, 1), hd_slice(words, 0, 0, count), NULL));
    assert_ok(hd_download(queue, results, 3 * sizeof(float), hd_slice(sums, 0, count - 1, 3)));
}

TEST(a_float_sum_is_the_same_with_any_number_of_workers) {
    if (!is_kind("cpu"))
        skip_because("it is about the cpu's workers");
    enum { LENGTH = 1500007 };
    static float values[LENGTH];
    double exact = 0;
    for (int i = 0; i < LENGTH; i++)
        exact += (double)(values[i] = (float)random_below(1 << 24) * 0x1p-20F);
    float first[3], again[3];
    sum_on("cpu,threads=1", values, LENGTH, 1, first);
    assert_true(fabs((double)first[0] / exact - 1) < 1e-6 && fabs((double)first[1] / exact - 1) < 1e-6);
    const char *const selectors[] = {"cpu,threads=2", "cpu,threads=3", "cpu,threads=7,isa=x86-64-v2"};
    for (size_t i = 0; i < COUNT(selectors); i++) {
        sum_on(selectors[i], values, LENGTH, i == 1 ? 2 : 1, again);
        assert_memory_equal(first, again, sizeof first);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_operation_suits_every_type_and_length),
        CASE(long_inputs_take_more_levels_or_slabs),
        CASE(a_position_is_the_first_of_equals),
        CASE(zeros_keep_their_sign_and_a_nan_needs_no_company),
        CASE(operations_join_pairs),
        CASE(a_float_sum_is_the_same_with_any_number_of_workers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
