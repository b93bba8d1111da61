/* Sequences, random draws and conversions. */
#include <heddle/random.h>

#include "arrays.h"

#include <math.h>

static const int64_t lengths[] = {0, 1, 2, 3, 4, 5, 258, 1027};

TEST(a_sequence_counts_from_any_start) {
    FOR_EACH_NUMBER(type) {
        for (size_t i = 0; i < COUNT(lengths); i++) {
            const array out = new_array(type, lengths[i], next_layout());
            const double start = i % 2 ? 0 : is_float(type) ? 0.25 : 100, step = i % 2 ? 1 : -3;
            for (int64_t at = 0; at < out.count; at++)
                set_bits(out, at, bits_of(type, (long double)(start + (double)at * step)));
            assert_ok(
                hd_sequence(stream, out.view, i % 2 ? NULL : &(hd_sequence_desc){HD_ARG(start), HD_ARG(-3)}));
            finish(out);
        }
    }
}

static uint64_t next_draw(hd_type type, hd_random_state *state) {
    if (is_float(type))
        return bits_of(type, type.size == 4 ? (long double)hd_random_uniform_f32(state)
                                            : (long double)hd_random_uniform_f64(state));
    return type.size == 4 ? hd_random_u32(state) : hd_random_u64(state);
}

TEST(uniform_draws_are_those_of_the_host) {
    FOR_EACH_NUMBER(type) {
        for (size_t i = 0; i < COUNT(lengths); i++) {
            const array out = new_array(type, lengths[i], next_layout());
            const hd_random_desc desc = {.seed = i ? random_bits() : 0, .stream = i ? random_bits() : 0};
            hd_random_state host = hd_random_start(desc.seed, desc.stream);
            for (int64_t at = 0; at < out.count; at++)
                set_bits(out, at, next_draw(type, &host));
            assert_ok(hd_fill_random(stream, out.view, &desc));
            finish(out);
        }
    }
}

TEST(bounded_draws_fill_their_range_and_no_more) {
    FOR_EACH_NUMBER(type) {
        /* So far out, floats are 1 apart, and half of the last step would round up to the bound. */
        const int64_t lower = is_float(type)    ? (int64_t)1 << (type.size == 4 ? 23 : 52)
                              : is_signed(type) ? -2
                                                : 3;
        const array out = new_array(type, 601, next_layout());
        int64_t counts[6] = {0};
        assert_ok(hd_fill_random(stream, out.view,
                                 &(hd_random_desc){.lower = HD_ARG(lower), .upper = HD_ARG(lower + 6)}));
        receive(out);
        for (int64_t i = 0; i < out.count; i++) {
            const int64_t side = (int64_t)value_of(type, bits_at(out, i)) - lower;
            assert_in_range(side, 0, 5);
            counts[side]++;
        }
        for (int side = 1; side < 5; side++)
            assert_in_range(counts[side], 65, 135);
        assert_true(counts[0] > 0 && counts[5] > 0);
        finish(out);
    }
}

TEST(normal_draws_are_those_of_the_host_but_for_rounding) {
    for (hd_type_kind kind = HD_TYPE_F32; kind <= (is_sample() ? HD_TYPE_F32 : HD_TYPE_F64); kind++) {
        const array out = new_array(hd_type_scalar(kind), 503, next_layout());
        const hd_random_desc desc = {
            .seed = 9, .distribution = HD_DISTRIBUTION_NORMAL, .mean = HD_ARG(10), .deviation = HD_ARG(0.5)};
        hd_random_state host = hd_random_start(9, 0);
        assert_ok(hd_fill_random(stream, out.view, &desc));
        receive(out);
        hd_double2 pair = {0, 0};
        for (int64_t i = 0; i < out.count; i++) {
            if (i % 2 == 0 && kind == HD_TYPE_F32) {
                const hd_float2 singles = hd_random_normals_f32(&host);
                pair = (hd_double2){(double)singles.x, (double)singles.y};
            } else if (i % 2 == 0) {
                pair = hd_random_normals_f64(&host);
            }
            const double error =
                (double)value_of(out.type, bits_at(out, i)) - (10 + 0.5 * (i % 2 ? pair.y : pair.x));
            assert_true(fabs(error) < (kind == HD_TYPE_F32 ? 1e-5 : 1e-13));
        }
        finish(out);
    }
}

static uint64_t converted(hd_type to, hd_type from, uint64_t bits) {
    const long double value = value_of(from, bits), all = ldexpl(1, 8 * (int)to.size);
    if (is_float(to) || !is_float(from))
        return bits_of(to, value);
    const long double least = is_signed(to) ? -all / 2 : 0;
    return isnan(value) ? 0 : bits_of(to, truncl(fminl(fmaxl(value, least), least + all - 1)));
}

/* Near a power of two, where an integer's range ends. A NaN's bits are not kept between floats. */
static uint64_t hard_number(hd_type type, hd_type to) {
    const int powers[] = {0, 24, 31, 32, 53, 63, 64};
    const long double power = ldexpl(random_below(2) ? 1 : -1, powers[random_below(COUNT(powers))]);
    const uint64_t bits = is_float(type) && random_below(2)
                              ? bits_of(type, power) + (uint64_t)random_below(3) - 1
                              : random_number(type);
    return is_float(to) && isnan(value_of(type, bits)) ? 0 : bits;
}

TEST(numbers_convert_as_in_c_and_saturate) {
    FOR_EACH_NUMBER(to) {
        for (hd_type_kind kind = HD_TYPE_I32; kind <= HD_TYPE_F64; kind += kind == HD_TYPE_U64 ? 3 : 1) {
            const array in = new_array(hd_type_scalar(kind), 300, next_layout());
            const array out = new_array(to, in.count, next_layout());
            for (int64_t i = 0; i < in.count; i++) {
                set_bits(in, i, hard_number(in.type, to));
                set_bits(out, i, converted(to, in.type, bits_at(in, i)));
            }
            send(in);
            assert_ok(hd_transform(stream, out.view, in.view, NULL));
            if (to.size == in.type.size) {
                assert_ok(hd_transform(stream, hd_cast(in.view, to), in.view, NULL));
                memcpy(in.host, out.host, hd_view_bytes(in.view));
            }
            finish(out);
            finish(in);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_sequence_counts_from_any_start),
        CASE(uniform_draws_are_those_of_the_host),
        CASE(bounded_draws_fill_their_range_and_no_more),
        CASE(normal_draws_are_those_of_the_host_but_for_rounding),
        CASE(numbers_convert_as_in_c_and_saturate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
