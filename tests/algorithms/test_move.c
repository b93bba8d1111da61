/* Select, unique, gather and scatter. */
#include "arrays.h"

static hd_type any_type(void) {
    const hd_type types[] = {HD_TYPE(int32_t),   HD_TYPE(float),   HD_TYPE(uint64_t),
                             HD_TYPE(double),    HD_TYPE(hd_f16),  HD_TYPE(int8_t),
                             HD_TYPE(hd_uchar3), HD_TYPE(hd_int3), HD_TYPE(hd_double2)};
    return types[random_below(COUNT(types))];
}

static array random_array(hd_type type, int64_t count) {
    const array made = new_array(type, count, next_layout());
    randomize(made);
    send(made);
    return made;
}

/* One in so many: all, some, or hardly any. */
static int64_t any_rarity(void) {
    return (const int64_t[]){1, 2, 2, 1 << 20}[random_below(4)];
}

static void finish_selection(array out, array count, int64_t chosen) {
    set_bits(count, 0, (uint64_t)chosen);
    finish(count);
    finish(out);
}

TEST(flags_of_any_width_select) {
    for (const int64_t *length = tile_lengths(); *length >= 0; length++) {
        const hd_type flag_type = hd_type_scalar((hd_type_kind)(HD_TYPE_BOOL + random_below(HD_TYPE_U64)));
        const array in = random_array(any_type(), *length),
                    flags = new_array(flag_type, *length, next_layout());
        const array out = new_array(in.type, *length, next_layout()),
                    count = new_array(HD_TYPE(int64_t), 1, DENSE);
        const int64_t rarity = any_rarity(), bits = flag_type.kind == HD_TYPE_BOOL ? 1 : 8 * flag_type.size;
        int64_t chosen = 0;
        for (int64_t i = 0; i < *length; i++) {
            set_bits(flags, i, (uint64_t)(random_below(rarity) == 0) << random_below(bits));
            if (bits_at(flags, i) != 0)
                copy_element(out, chosen++, in, i);
        }
        send(flags);
        assert_ok(hd_select(stream, out.view, count.view, in.view, flags.view));
        finish_selection(out, count, chosen);
        finish(flags);
        finish(in);
    }
}

TEST(unique_keeps_the_first_of_each_run) {
    for (const int64_t *length = tile_lengths(); *length >= 0; length++) {
        const array in = new_array(any_type(), *length, next_layout());
        const array out = new_array(in.type, *length, next_layout()),
                    count = new_array(HD_TYPE(int64_t), 1, DENSE);
        const int64_t rarity = any_rarity();
        int64_t chosen = 0;
        for (int64_t i = 0; i < *length; i++) {
            if (i > 0)
                copy_element(in, i, in, i - 1);
            if (i == 0 || random_below(rarity) == 0) {
                in.host[i * in.type.size + random_below(in.type.size)] ^= (uint8_t)(1 << random_below(8));
                copy_element(out, chosen++, in, i);
            }
        }
        send(in);
        assert_ok(hd_unique(stream, out.view, count.view, in.view));
        finish_selection(out, count, chosen);
        finish(in);
    }
}

TEST(indices_gather_and_scatter) {
    for (int trial = 0; trial < 24; trial++) {
        const int64_t count = trial < 4 ? trial / 2 : random_below(700), room = 2 * count + 1;
        const array indices =
            new_array(hd_type_scalar((hd_type_kind)(HD_TYPE_I32 + trial % 4)), count, next_layout());
        const array in = random_array(any_type(), room), gathered = new_array(in.type, count, next_layout());
        const array scattered = new_array(in.type, room, next_layout());
        for (int64_t i = 0; i < count; i++) {
            const int64_t index = (room - 1 + (count - i) * 2) % room;
            set_bits(indices, i, (uint64_t)index);
            copy_element(gathered, i, in, index);
            copy_element(scattered, index, in, index);
        }
        send(indices);
        assert_ok(hd_gather(stream, gathered.view, in.view, indices.view));
        assert_ok(hd_scatter(stream, scattered.view, gathered.view, indices.view));
        finish(gathered);
        finish(scattered);
        finish(indices);
        finish(in);
    }
}

TEST(an_index_out_of_range_is_a_fault_and_moves_nothing) {
    const hd_view in = iota(HD_DIM(3)), out = zeros(HD_TYPE(int), HD_DIM(3));
    const hd_view narrow = zeros(HD_TYPE(int), HD_DIM(3)), wide = zeros(HD_TYPE(int64_t), HD_DIM(3));
    assert_ok(hd_upload(stream, narrow, (int[]){2, -1, 1}, 3 * sizeof(int)));
    assert_ok(hd_gather(stream, out, in, narrow));
    assert_fails(hd_stream_wait(stream), HD_ERR_KERNEL_FAULT, "hd_gather", "out of range", "(1, 0, 0)");
    assert_ints(out, 2, 0, 1);

    const int64_t beyond[] = {3, (int64_t)1 << 32, INT64_MIN};
    for (size_t i = 0; i < COUNT(beyond); i++) {
        assert_ok(hd_upload(stream, wide, (int64_t[]){2, 0, beyond[i]}, 3 * sizeof(int64_t)));
        assert_ok(hd_scatter(stream, out, in, wide));
        assert_fails(hd_stream_wait(stream), HD_ERR_KERNEL_FAULT, "hd_scatter", "out of range", "(2, 0, 0)");
        assert_ints(out, 1, 0, 0);
    }
    assert_ok(hd_gather(stream, out, hd_slice(in, 0, 0, 0), wide));
    assert_fails(hd_stream_wait(stream), HD_ERR_KERNEL_FAULT, "out of range");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(flags_of_any_width_select),
        CASE(unique_keeps_the_first_of_each_run),
        CASE(indices_gather_and_scatter),
        CASE(an_index_out_of_range_is_a_fault_and_moves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
