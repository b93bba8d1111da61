/* <heddle/random.h>: its distributions, and that a kernel draws what the host does. */
#include "kernels/random.h"
#include "support.h"

static void assert_same_draws(const draws *found, const draws *expected) {
    assert_int_equal(found->u32, expected->u32);
    assert_int_equal(found->u64, expected->u64);
    assert_int_equal(found->below_u32, expected->below_u32);
    assert_int_equal(found->below_u64, expected->below_u64);
    assert_true(found->uniform_f32 == expected->uniform_f32);
    assert_true(found->uniform_f64 == expected->uniform_f64);
    for (int i = 0; i < 2; i++) {
        assert_true(fabsf(found->normal_f32[i] - expected->normal_f32[i]) < 1e-5F);
        assert_true(fabs(found->normal_f64[i] - expected->normal_f64[i]) < 1e-13);
    }
}

TEST(a_kernel_goes_on_where_the_host_stopped) {
    enum { THREADS = 301 };
    static hd_random_state states[THREADS], advanced[THREADS];
    static draws found[THREADS];
    for (uint64_t i = 0; i < THREADS; i++) {
        states[i] = hd_random_start(0xfedcba9876543210U, i << 31);
        /* Some cross from block 2^32 - 1 to the next. */
        states[i].position = (UINT64_C(1) << 34) - 40 + i;
        hd_random_u32(&states[i]);
    }
    const hd_view out = zeros(HD_TYPE(draws), HD_DIM(THREADS)),
                  kept = zeros(HD_TYPE(hd_random_state), HD_DIM(THREADS));
    assert_ok(hd_upload(stream, kept, states, sizeof states));
    assert_ok(HD_LAUNCH(stream, load("random.c", "draw"), HD_RANGE(THREADS), out, kept));
    assert_ok(hd_download(stream, found, sizeof found, out));
    assert_ok(hd_download(stream, advanced, sizeof advanced, kept));
    for (int i = 0; i < THREADS; i++) {
        const draws expected = draw_each_kind(&states[i]);
        assert_same_draws(&found[i], &expected);
    }
    assert_memory_equal(advanced, states, sizeof states);
}

static double normal_share_below(double x) {
    return erfc(-x * M_SQRT1_2) / 2;
}

/* Each draw is mapped to where it lies in its distribution, which should be uniform in [0, 1). */
TEST(draws_follow_their_distributions) {
    enum { SAMPLES = 50000, BINS = 48, KINDS = 10 };
    int counts[KINDS][BINS] = {0};
    for (uint64_t i = 0; i < SAMPLES; i++) {
        hd_random_state random = hd_random_start(7, i);
        const draws d = draw_each_kind(&random);
        assert_true(d.below_u32 < BOUND_32 && d.below_u64 < BOUND_64);
        const double shares[KINDS] = {
            d.uniform_f32,
            d.uniform_f64,
            (double)d.below_u32 / BOUND_32,
            (double)d.below_u64 / (double)BOUND_64,
            /* Without its second draws, the method would give multiples of 3 twice as often. */
            (d.below_u32 % BINS + 0.5) / BINS,
            ((double)(d.below_u64 % BINS) + 0.5) / BINS,
            normal_share_below(d.normal_f32[0]),
            normal_share_below(d.normal_f64[0]),
            normal_share_below((d.normal_f32[0] + d.normal_f32[1]) * M_SQRT1_2),
            normal_share_below((d.normal_f64[0] + d.normal_f64[1]) * M_SQRT1_2),
        };
        for (int kind = 0; kind < KINDS; kind++) {
            assert_true(shares[kind] >= 0 && shares[kind] < 1);
            counts[kind][(int)(shares[kind] * BINS)]++;
        }
    }
    for (int kind = 0; kind < KINDS; kind++) {
        const double expected = (double)SAMPLES / BINS;
        double chi_square = 0;
        for (int bin = 0; bin < BINS; bin++)
            chi_square += pow(counts[kind][bin] - expected, 2) / expected;
        /* Its mean is 47, and its deviation about 10. */
        assert_in_range((uint64_t)chi_square, 16, 100);
    }
}

TEST(the_most_extreme_words_stay_in_range) {
    assert_true(hd_uniform_from_u32(0) == 0 && hd_uniform_from_u32(UINT32_MAX) == 1 - 0x1p-24F);
    assert_true(hd_uniform_from_u64(0) == 0 && hd_uniform_from_u64(UINT64_MAX) == 1 - 0x1p-53);
    assert_true(fabsf(hd_normals_from_u32(0, 0).x - 6.765F) < 0.005F);
    assert_true(fabs(hd_normals_from_u64(0, 0).x + 8.575) < 0.005);
    assert_true(hd_normals_from_u32(UINT32_MAX, 0).x == 0 && hd_normals_from_u64(UINT64_MAX, 0).x == 0);
    hd_random_state random = hd_random_start(1, 2);
    assert_int_equal(hd_random_below_u32(&random, 0), 0);
    assert_int_equal(hd_random_below_u64(&random, 0), 0);
    assert_int_equal(hd_random_below_u32(&random, 1), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_kernel_goes_on_where_the_host_stopped),
        CASE(draws_follow_their_distributions),
        CASE(the_most_extreme_words_stay_in_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
