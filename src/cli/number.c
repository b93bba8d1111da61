#include "cli/number.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "cli_number must hold any 64-bit integer");

static const cli_number_type number_types[] = {
    {HD_TYPE_BOOL, "bool", 1, false, 1, false, 'b'},     {HD_TYPE_I8, "int8_t", 1, false, 7, true, 'i'},
    {HD_TYPE_U8, "uint8_t", 1, false, 8, false, 'u'},    {HD_TYPE_I16, "int16_t", 2, false, 15, true, 'i'},
    {HD_TYPE_U16, "uint16_t", 2, false, 16, false, 'u'}, {HD_TYPE_I32, "int32_t", 4, false, 31, true, 'i'},
    {HD_TYPE_U32, "uint32_t", 4, false, 32, false, 'u'}, {HD_TYPE_I64, "int64_t", 8, false, 63, true, 'i'},
    {HD_TYPE_U64, "uint64_t", 8, false, 64, false, 'u'}, {HD_TYPE_F16, "hd_f16", 2, true, 11, true, 'f'},
    {HD_TYPE_BF16, "hd_bf16", 2, true, 8, true, 0},      {HD_TYPE_F32, "float", 4, true, 24, true, 'f'},
    {HD_TYPE_F64, "double", 8, true, 53, true, 'f'},
};

enum { NUMBER_TYPE_COUNT = sizeof number_types / sizeof *number_types };

const cli_number_type *cli_number_type_of(uint32_t kind) {
    for (size_t i = 0; i < NUMBER_TYPE_COUNT; i++)
        if (number_types[i].kind == kind)
            return &number_types[i];
    return NULL;
}

const cli_number_type *cli_number_type_for_numpy(char code, uint32_t size) {
    for (size_t i = 0; code && i < NUMBER_TYPE_COUNT; i++)
        if (number_types[i].numpy_code == code && number_types[i].size == size)
            return &number_types[i];
    return NULL;
}

/* ---- In memory ---- */

typedef union element_bits {
    int8_t i8;
    uint8_t u8;
    int16_t i16;
    uint16_t u16;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    hd_f16 f16;
    hd_bf16 bf16;
    float f32;
    double f64;
} element_bits;

cli_number cli_number_load(const cli_number_type *type, const void *element) {
    element_bits bits = {.u64 = 0};
    memcpy(&bits, element, type->size);
    switch (type->kind) {
    case HD_TYPE_BOOL:
        return bits.u8 != 0;
    case HD_TYPE_I8:
        return bits.i8;
    case HD_TYPE_U8:
        return bits.u8;
    case HD_TYPE_I16:
        return bits.i16;
    case HD_TYPE_U16:
        return bits.u16;
    case HD_TYPE_I32:
        return bits.i32;
    case HD_TYPE_U32:
        return bits.u32;
    case HD_TYPE_I64:
        return bits.i64;
    case HD_TYPE_U64:
        return bits.u64;
    case HD_TYPE_F16:
        return hd_f16_to_f32(bits.f16);
    case HD_TYPE_BF16:
        return hd_bf16_to_f32(bits.bf16);
    case HD_TYPE_F32:
        return bits.f32;
    default:
        return bits.f64;
    }
}

/* Of the two floats around an inexact value, takes the odd one. Rounding that to 16 bits gives what rounding
 * the value itself would, whereas the nearest float might land on a tie. */
static float round_to_odd(cli_number value) {
    const float nearest = (float)value;
    const element_bits bits = {.f32 = nearest};
    if (!isfinite(nearest) || nearest == value || (bits.u32 & 1))
        return nearest;
    return nextafterf(nearest, value > nearest ? INFINITY : -INFINITY);
}

static bool store_float(const cli_number_type *type, cli_number value, void *element) {
    element_bits bits;
    if (type->kind == HD_TYPE_F16)
        bits.f16 = hd_f32_to_f16(round_to_odd(value));
    else if (type->kind == HD_TYPE_BF16)
        bits.bf16 = hd_f32_to_bf16(round_to_odd(value));
    else if (type->kind == HD_TYPE_F32)
        bits.f32 = (float)value;
    else
        bits.f64 = (double)value;
    memcpy(element, &bits, type->size);
    return !isfinite(value) || isfinite(cli_number_load(type, element));
}

static bool store_integer(const cli_number_type *type, cli_number value, void *element) {
    const cli_number largest = (cli_number)(UINT64_MAX >> (64 - type->precision));
    if (!(value <= largest && value >= (type->is_signed ? -largest - 1 : 0)))
        return false;
    const uint64_t wide = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    const element_bits bits = type->size == 1   ? (element_bits){.u8 = (uint8_t)wide}
                              : type->size == 2 ? (element_bits){.u16 = (uint16_t)wide}
                              : type->size == 4 ? (element_bits){.u32 = (uint32_t)wide}
                                                : (element_bits){.u64 = wide};
    memcpy(element, &bits, type->size);
    return cli_number_load(type, element) == value;
}

bool cli_number_store(const cli_number_type *type, cli_number value, void *element) {
    return type->is_float ? store_float(type, value, element) : store_integer(type, value, element);
}

/* ---- From text ---- */

static bool spells(const char *text, size_t length, const char *word) {
    return length == strlen(word) && memcmp(text, word, length) == 0;
}

static cli_parse_result parse_float(const cli_number_type *type, const char *text, size_t length,
                                    void *element) {
    char *end;
    errno = 0;
    /* Going through a wider type would round twice. */
    const cli_number value = type->kind == HD_TYPE_F32   ? strtof(text, &end)
                             : type->kind == HD_TYPE_F64 ? strtod(text, &end)
                                                         : strtold(text, &end);
    if (end != text + length)
        return CLI_NOT_A_NUMBER;
    const bool overflowed = errno == ERANGE && isinf(value);
    return !overflowed && store_float(type, value, element) ? CLI_PARSED : CLI_TOO_LARGE;
}

static cli_parse_result parse_integer(const cli_number_type *type, const char *text, size_t length,
                                      void *element) {
    const char *digits = text + (*text == '-' || *text == '+');
    const bool is_hex = digits[0] == '0' && tolower((unsigned char)digits[1]) == 'x';
    char *end = NULL;
    errno = 0;
    /* Not base 0, in which a leading zero would silently mean octal. */
    const uint64_t magnitude = isdigit((unsigned char)*digits) ? strtoull(digits, &end, is_hex ? 16 : 10) : 0;
    if (end != text + length) {
        (void)strtod(text, &end);
        return end == text + length ? CLI_NOT_AN_INTEGER : CLI_NOT_A_NUMBER;
    }
    const cli_number value = *text == '-' ? -(cli_number)magnitude : (cli_number)magnitude;
    return errno != ERANGE && store_integer(type, value, element) ? CLI_PARSED : CLI_TOO_LARGE;
}

cli_parse_result cli_number_parse(const cli_number_type *type, const char *text, size_t length,
                                  void *element) {
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    if (length == 0)
        return CLI_NOT_A_NUMBER;
    if (type->kind == HD_TYPE_BOOL && (spells(text, length, "true") || spells(text, length, "false")))
        return parse_integer(type, *text == 't' ? "1" : "0", 1, element);
    return type->is_float ? parse_float(type, text, length, element)
                          : parse_integer(type, text, length, element);
}

/* ---- To text ---- */

/* digits x 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

static decimal nearest_decimal(double magnitude, int digit_count) {
    char text[CLI_NUMBER_TEXT_SIZE];
    snprintf(text, sizeof text, "%.*e", digit_count - 1, magnitude);
    decimal result = {0, 0};
    const char *next = text;
    for (; *next != 'e'; next++)
        if (*next != '.')
            result.digits = result.digits * 10 + (uint64_t)(*next - '0');
    result.exponent = (int)strtol(next + 1, NULL, 10) - (digit_count - 1);
    return result;
}

static bool reads_back(const cli_number_type *type, decimal candidate, double magnitude) {
    char text[CLI_NUMBER_TEXT_SIZE];
    element_bits element;
    const int length = snprintf(text, sizeof text, "%" PRIu64 "e%d", candidate.digits, candidate.exponent);
    return parse_float(type, text, (size_t)length, &element) == CLI_PARSED &&
           cli_number_load(type, &element) == magnitude;
}

/* Finds a decimal of `digit_count` digits that reads back, if there is one. */
static bool find_decimal(const cli_number_type *type, double magnitude, int digit_count, decimal *found) {
    decimal candidate = nearest_decimal(magnitude, digit_count);
    if (!reads_back(type, candidate, magnitude)) {
        /* The gap above a power of two is twice the gap below, so there a farther decimal may still do. */
        int exponent;
        candidate.digits++;
        if (frexp(magnitude, &exponent) != 0.5 || !reads_back(type, candidate, magnitude))
            return false;
    }
    *found = candidate;
    return true;
}

static decimal shortest_decimal(const cli_number_type *type, double magnitude) {
    int too_few = 0, enough = 2 + type->precision * 30103 / 100000; /* log10(2) */
    decimal best = nearest_decimal(magnitude, enough);
    while (enough - too_few > 1) {
        const int middle = (too_few + enough) / 2;
        if (find_decimal(type, magnitude, middle, &best))
            enough = middle;
        else
            too_few = middle;
    }
    for (; best.digits % 10 == 0; best.digits /= 10)
        best.exponent++;
    return best;
}

static void format_decimal(const char *sign, decimal value, char text[CLI_NUMBER_TEXT_SIZE]) {
    static const char zeros[] = "000000000000000";
    char digits[DBL_DECIMAL_DIG + 1];
    const int count = snprintf(digits, sizeof digits, "%" PRIu64, value.digits);
    const int point = count + value.exponent; /* how many digits precede the point */
    if (point < -3 || point > 16)
        snprintf(text, CLI_NUMBER_TEXT_SIZE, "%s%c%s%se%+03d", sign, digits[0], count > 1 ? "." : "",
                 digits + 1, point - 1);
    else if (point <= 0)
        snprintf(text, CLI_NUMBER_TEXT_SIZE, "%s0.%.*s%s", sign, -point, zeros, digits);
    else if (point >= count)
        snprintf(text, CLI_NUMBER_TEXT_SIZE, "%s%s%.*s", sign, digits, point - count, zeros);
    else
        snprintf(text, CLI_NUMBER_TEXT_SIZE, "%s%.*s.%s", sign, point, digits, digits + point);
}

void cli_number_format(const cli_number_type *type, const void *element, char text[CLI_NUMBER_TEXT_SIZE]) {
    const cli_number value = cli_number_load(type, element);
    const char *sign = signbit(value) && !isnan(value) ? "-" : "";
    if (!type->is_float || value == 0)
        snprintf(text, CLI_NUMBER_TEXT_SIZE, "%s%" PRIu64, sign, (uint64_t)fabsl(value));
    else if (!isfinite(value))
        snprintf(text, CLI_NUMBER_TEXT_SIZE, "%s%s", sign, isnan(value) ? "nan" : "inf");
    else
        format_decimal(sign, shortest_decimal(type, fabs((double)value)), text);
}
