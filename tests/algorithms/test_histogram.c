#include "arrays.h"

#include <math.h>

__extension__ typedef __int128 wide;

static array new_counts(int64_t bins) {
    const array counts =
        new_array(hd_type_scalar((hd_type_kind)(HD_TYPE_I32 + random_below(4))), bins, next_layout());
    memset(counts.host, 0, hd_view_bytes(counts.view));
    return counts;
}

static void tally(array counts, int64_t bin) {
    set_bits(counts, bin, bits_at(counts, bin) + 1);
}

/* 2^64 is no uint64_t. */
static hd_arg argument_of(wide value) {
    return value < 0 ? HD_ARG((int64_t)value) : value > UINT64_MAX ? HD_ARG(0x1p64) : HD_ARG((uint64_t)value);
}

/* Most elements lie next to an edge between bins. A span of 0 leaves out `upper`. */
static void check_integers(hd_type type, int64_t count, int64_t bins, wide lower, wide given_span) {
    const array in = new_array(type, count, next_layout()), counts = new_counts(bins);
    const wide span = given_span != 0 ? given_span : bins;
    for (int64_t i = 0; i < count; i++) {
        const wide near_edge = lower + random_below(bins + 1) * span / bins + random_below(4) - 1;
        set_bits(in, i, random_below(8) == 0 ? random_number(type) : (uint64_t)near_edge);
        const wide distance = (wide)value_of(type, bits_at(in, i)) - lower;
        if (distance >= 0 && distance < span)
            tally(counts, (int64_t)(distance * bins / span));
    }
    send(in);
    hd_histogram_desc desc = {0};
    if (lower != 0)
        desc.lower = argument_of(lower);
    if (given_span != 0)
        desc.upper = argument_of(lower + span);
    assert_ok(hd_histogram(stream, counts.view, in.view, &desc));
    finish(counts);
    finish(in);
}

TEST(integers_fall_into_exact_bins) {
    for (hd_type_kind kind = HD_TYPE_I8; kind <= HD_TYPE_U64; kind++) {
        const hd_type type = hd_type_scalar(kind);
        const wide all = (wide)1 << 8 * type.size, least = is_signed(type) ? -all / 2 : 0;
        if (is_sample() && kind != HD_TYPE_I32)
            continue;
        check_integers(type, 700, 300, 0, 0);
        check_integers(type, 700, 16, least, all);
        check_integers(type, 700, 7, least, all);
        check_integers(type, 700, 1, least + all - 1, 1);
        check_integers(type, 700, 50, least + 5, 9);
        check_integers(type, 40, 100, least + 1, all - 2);
        for (int trial = 0; trial < (is_interpreted() ? 3 : 40); trial++) {
            const wide span = 1 + (wide)(random_bits() >> random_below(64)) % all;
            check_integers(type, 700, 1 + random_below(200), least + (wide)random_bits() % (all - span + 1),
                           span);
        }
    }
}

TEST(lengths_and_bins_around_each_edge_are_counted) {
    const int64_t edges[] = {1, 16, 32, 256, 512, 4096};
    for (size_t i = 0; i < COUNT(edges); i++)
        for (int64_t count = edges[i] - 1; count <= edges[i] + 1; count++)
            check_integers(HD_TYPE(int32_t), count, 1 + count % 7, -3, 100);
    /* The most that shared memory holds, and one more. */
    const int64_t most = (int64_t)info_of(device).max_shared_bytes / 4 - 1;
    for (int64_t bins = most; bins <= most + 1; bins++)
        check_integers(HD_TYPE(int32_t), bins + 5, bins, 0, 0);
}

TEST(a_float_on_an_edge_falls_into_the_bin_above) {
    if (is_sample())
        skip_because("the sample has no floats");
    enum { BINS = 20 };
    for (hd_type_kind kind = HD_TYPE_F32; kind <= HD_TYPE_F64; kind++) {
        for (int64_t width = 1; width < 110; width += is_interpreted() ? 48 : 1) {
            const hd_type type = hd_type_scalar(kind);
            const array in = new_array(type, width % 2 ? 300 : BINS - 1, next_layout()),
                        counts = new_counts(BINS);
            const float strays[] = {NAN, INFINITY, -INFINITY, -1e30F};
            for (int64_t i = 0; i < in.count; i++) {
                const int64_t bin = random_below(BINS + 2) - 1;
                const long double value =
                    (long double)((bin - 3) * width) + (random_below(2) ? 0 : (long double)width - 0.125L);
                set_bits(in, i, bits_of(type, i < 4 ? (long double)strays[i] : value));
                if (i >= 4 && bin >= 0 && bin < BINS)
                    tally(counts, bin);
            }
            send(in);
            hd_histogram_desc desc = {.lower = HD_ARG(-3 * width)};
            if (width > 1)
                desc.upper = HD_ARG((double)((BINS - 3) * width));
            assert_ok(hd_histogram(stream, counts.view, in.view, &desc));
            finish(counts);
            finish(in);
        }
    }
}

TEST(the_last_float_below_the_upper_bound_is_in_the_last_bin) {
    if (is_sample())
        skip_because("the sample has no floats");
    const hd_view in = zeros(HD_TYPE(float), HD_DIM(4)), counts = zeros(HD_TYPE(int), HD_DIM(3));
    assert_ok(hd_upload(stream, in, (float[]){nextafterf(0.7F, 0), 0.7F, -1000, -0.0F}, 4 * sizeof(float)));
    assert_ok(hd_histogram(stream, counts, in, &(hd_histogram_desc){HD_ARG(-1000), HD_ARG(0.7F)}));
    assert_ints(counts, 1, 0, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(integers_fall_into_exact_bins),
        CASE(lengths_and_bins_around_each_edge_are_counted),
        CASE(a_float_on_an_edge_falls_into_the_bin_above),
        CASE(the_last_float_below_the_upper_bound_is_in_the_last_bin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
