#include "arrays.h"

#include <math.h>

enum { FILLER = 0xa5 };

/* ---- Arrays ---- */

static int64_t smallest_factor(int64_t count) {
    for (int64_t factor = 2; factor * factor <= count; factor++)
        if (count % factor == 0)
            return factor;
    return 1;
}

array new_array(hd_type type, int64_t count, layout how) {
    array made = {.type = type, .count = count, .host = malloc((size_t)(count + 1) * type.size)};
    assert_non_null(made.host);
    memset(made.host, FILLER, (size_t)(count + 1) * type.size);
    const int64_t rows = how == PADDED_ROWS ? smallest_factor(count) : 1, step = how == STEPPED ? 3 : 1;
    const int64_t width = count / rows * step;
    assert_ok(hd_alloc(device, type, HD_DIM(width + 2, rows), &made.whole));
    assert_ok(hd_fill(stream, hd_cast(made.whole, HD_TYPE(uint8_t)), made.host));
    made.view = hd_step(hd_slice(made.whole, 0, 1, width), 0, how == BACKWARDS ? -1 : step);
    return made;
}

void send(array of) {
    assert_ok(hd_upload(stream, of.view, of.host, hd_view_bytes(of.view)));
}

void receive(array of) {
    assert_ok(hd_download(stream, of.host, hd_view_bytes(of.view), of.view));
}

void check_and_free(array of, const char *file, int line) {
    const size_t size = of.type.size, bytes = hd_view_bytes(of.whole);
    uint8_t *got = malloc(bytes);
    assert_non_null(got);
    check_status(hd_download(stream, got, bytes, of.whole), HD_OK, (const char *[]){NULL}, file, line);
    for (int64_t i = 0; i < of.count; i++) {
        const hd_view *view = &of.view;
        uint8_t *element =
            got + view->offset + i % view->size.x * view->stride.x + i / view->size.x * view->stride.y;
        if (memcmp(element, of.host + (size_t)i * size, size) != 0) {
            uint64_t start = 0;
            memcpy(&start, element, size < sizeof start ? size : sizeof start);
            print_error("element %ld of %ld %s, %ld bytes apart, is %#lx, not %#lx\n", i, of.count,
                        hd_type_name(of.type), view->stride.x, start, bits_at(of, i));
            _fail(file, line);
        }
        memset(element, FILLER, size);
    }
    if (got[0] != FILLER || memcmp(got, got + 1, bytes - 1) != 0) {
        print_error("a byte beside the view of %ld %s has changed\n", of.count, hd_type_name(of.type));
        _fail(file, line);
    }
    free(got);
    free(of.host);
    HD_RELEASE(of.whole.buffer);
}

uint64_t bits_at(array of, int64_t i) {
    uint64_t bits = 0;
    memcpy(&bits, of.host + i * of.type.size, of.type.size < sizeof bits ? of.type.size : sizeof bits);
    return bits;
}

void set_bits(array of, int64_t i, uint64_t bits) {
    memcpy(of.host + i * of.type.size, &bits, of.type.size < sizeof bits ? of.type.size : sizeof bits);
}

void copy_element(array to, int64_t to_index, array from, int64_t from_index) {
    memcpy(to.host + to_index * to.type.size, from.host + from_index * from.type.size, to.type.size);
}

/* ---- Numbers ---- */

bool is_float(hd_type type) {
    return type.kind == HD_TYPE_F32 || type.kind == HD_TYPE_F64;
}

bool is_signed(hd_type type) {
    return hd_type_name(type)[0] == 'i';
}

static uint64_t all_bits(hd_type type) {
    return UINT64_MAX >> (64 - 8 * type.size);
}

static uint64_t sign_bit(hd_type type) {
    return all_bits(type) / 2 + 1;
}

typedef union punned {
    uint64_t bits;
    float single;
    double twice;
} punned;

long double value_of(hd_type type, uint64_t bits) {
    if (is_float(type))
        return type.size == 4 ? (long double)(punned){bits}.single : (long double)(punned){bits}.twice;
    return is_signed(type) && bits & sign_bit(type) ? (long double)(int64_t)(bits | ~all_bits(type))
                                                    : (long double)bits;
}

uint64_t bits_of(hd_type type, long double value) {
    if (is_float(type))
        return (type.size == 4 ? (punned){.single = (float)value} : (punned){.twice = (double)value}).bits &
               all_bits(type);
    return (value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value) & all_bits(type);
}

static int compare_unsigned(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* NaNs come last: the positive ones by rising bits, and then the negative ones by falling bits. */
int compare_numbers(hd_type type, uint64_t a, uint64_t b) {
    const uint64_t sign = sign_bit(type);
    if (!is_float(type))
        return is_signed(type) ? compare_unsigned(a ^ sign, b ^ sign) : compare_unsigned(a, b);
    const uint64_t infinity = type.size == 4 ? 0x7f800000 : 0x7ff0000000000000;
    const bool first_is_nan = (a & ~sign) > infinity, second_is_nan = (b & ~sign) > infinity;
    if (first_is_nan != second_is_nan)
        return first_is_nan - second_is_nan;
    if ((a ^ b) & sign)
        return first_is_nan ? compare_unsigned(a, b) : compare_unsigned(b, a);
    return a & sign ? compare_unsigned(b, a) : compare_unsigned(a, b);
}

uint64_t random_bits(void) {
    const int64_t part = 1 << 22;
    return (uint64_t)random_below(part) << 44 ^ (uint64_t)random_below(part) << 22 ^
           (uint64_t)random_below(part);
}

uint64_t random_number(hd_type type) {
    const uint64_t infinity = is_float(type) ? bits_of(type, (long double)INFINITY) : 2;
    const uint64_t corners[] = {0, 1, sign_bit(type) - 1, infinity, infinity - 1, infinity + 1};
    if (random_below(8) != 0)
        return random_bits() & all_bits(type);
    return corners[random_below(COUNT(corners))] | (random_below(2) ? sign_bit(type) : 0);
}

void randomize(array of) {
    for (int64_t i = 0; i < of.count * of.type.size; i++)
        of.host[i] = (uint8_t)random_below(256);
}

/* ---- What to try ---- */

bool is_sample(void) {
    return getenv("SAMPLE") != NULL;
}

bool is_kind(const char *kind) {
    return strcmp(info_of(device).kind, kind) == 0;
}

const hd_type_kind *number_kinds(void) {
    static const hd_type_kind kinds[] = {HD_TYPE_U32, HD_TYPE_I64, HD_TYPE_U64, HD_TYPE_F32,
                                         HD_TYPE_F64, HD_TYPE_I32, HD_TYPE_NONE};
    return is_sample() ? kinds + COUNT(kinds) - 2 : kinds;
}

int64_t warp_tile(void) {
    return is_kind("cpu") ? 8192 : is_kind("sim") ? 320 : 2048;
}

const int64_t *tile_lengths(void) {
    static int64_t lengths[64];
    const int64_t row = is_kind("cpu") ? 16 : info_of(device).warp_size, tile = warp_tile();
    const int64_t edges[] = {1, row / 2 + 1, row, 4 * row, 5 * row, 8 * row, 9 * row, tile, 2 * tile};
    size_t count = 0;
    for (size_t i = 0; i < COUNT(edges); i++)
        for (int64_t length = edges[i] - 1; length <= edges[i] + 1; length++)
            lengths[count++] = length;
    lengths[count] = -1;
    return lengths;
}

layout next_layout(void) {
    return random_below(2) ? DENSE : (layout)random_below(LAYOUT_COUNT);
}
