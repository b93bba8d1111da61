// Ordinary C works: constant function pointers, tables of strings, unions, bit-fields, wide and complex
// numbers, vector types, and the string functions.
// run: pointers out=zeros:4 --print out
// out: 304 406 510 416
// run: numbers --range 19 wrong=zeros:1 --print wrong
// out: 0
// run: numbers --range 19 -O0 wrong=zeros:1 --print wrong
// out: 0
// run: strings --range 19 wrong=zeros:1 --print wrong
// out: 0
#include <heddle/kernel.h>
#include <stdlib.h>
#include <string.h>

static int twice(int x) {
    return 2 * x;
}

static int square(int x) {
    return x * x;
}

static int apply(int (*function)(int), int x) {
    return function(x);
}

static const struct {
    const char *name;
    int (*function)(int);
} table[] = {{"one", twice}, {"four", square}, {"three", twice}, {"five", square}};

HD_KERNEL void pointers(int *out) {
    int i = hd_global_id().x;
    out[i] = 100 * (int)strlen(table[i].name) + apply(square, i) + table[0].function(2) + i;
}

typedef float quad __attribute__((ext_vector_type(4)));

HD_KERNEL void numbers(int *wrong) {
    int i = hd_global_id().x, sum;
    union {
        struct {
            unsigned low : 3;
            signed high : 5;
        } fields;
        uint8_t byte;
    } packed = {.byte = (uint8_t)(0xf8 + i % 8)};
    unsigned __int128 wide = ((unsigned __int128)(i + 1) << 100) / (unsigned)(i + 1);
    _Complex float z = __builtin_complex((float)i, 1.0f);
    quad q = (quad){1, 2, 3, 4} * (float)i;
    int errors = packed.fields.low != (unsigned)i % 8 || packed.fields.high != -1;
    errors += (uint64_t)(wide >> 64) != UINT64_C(1) << 36;
    errors += __real__(z * z) != (float)(i * i - 1) || __imag__(z * z) != (float)(2 * i);
    errors += q.wzyx[i % 4] != (float)((4 - i % 4) * i);
    errors += __builtin_add_overflow(i, INT32_MAX - 9, &sum) != (i > 9);
    errors += __builtin_popcount((1U << i) - 1) != i || __builtin_clzll(UINT64_C(1) << i) != 63 - i;
    errors += abs(i - 9) != (i > 9 ? i - 9 : 9 - i) || div(i, 4).rem != i % 4;
    hd_atomic_add(wrong, errors);
}

HD_KERNEL void strings(int *wrong) {
    int i = hd_global_id().x, skip = i % 5;
    char text[16];
    memset(text, '-', sizeof text);
    strncpy(text, &"warp and weft"[skip], 15);
    int errors = strlen(text) != (size_t)(13 - skip) || strstr(text, "and") != text + 5 - skip;
    errors += strchr(text, 'x') != NULL || strrchr(text, 'w') != text + 9 - skip;
    memmove(text + 1, text, (size_t)(14 - skip));
    errors += strcmp(text + 10 - skip, "weft") != 0 || memcmp(text, "q", 1) == 0;
    hd_atomic_add(wrong, errors);
}
