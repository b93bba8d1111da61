// An index that wraps, clamps or restarts between neighbouring threads still names the right element.
// run: look_up --range 1000 in=iota:1000 n=1000 width=37 wrong=zeros:1 --print wrong
// out: 0
// run: look_up --range 1000 -O0 in=iota:1000 n=1000 width=3 wrong=zeros:1 --print wrong
// out: 0
// run: previous in=iota:40 out=zeros:40 --print out
// out: 0 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38
// run: spaced --range 250 in=iota:1000 bytes=iota:250 wrong=zeros:1 --print wrong
// out: 0
#include <heddle/kernel.h>

HD_KERNEL void look_up(const int *in, int n, int width, int *wrong) {
    int i = hd_global_id().x;
    uint8_t byte = (uint8_t)(i + 250);
    int8_t small = (int8_t)(i + 5);
    unsigned shifted = (unsigned)i + 0xfffffff9U;
    int clamped = i - 3 < 0 ? 0 : i - 3;
    int errors = in[byte] != (i + 250) % 256;
    errors += (in + 128)[small] != (i + 133) % 256;
    errors += i >= 7 && in[shifted] != i - 7;
    errors += in[clamped] != clamped;
    errors += in[(i + 11) % n] != (i + 11 < n ? i + 11 : i + 11 - n);
    errors += in[i / width] * width + in[i % width] != i;
    errors += in[(i + 9) & 511] != (i + 9) % 512;
    errors += in[n - 1 - i] != 999 - i;
    hd_atomic_add(wrong, errors);
}

HD_KERNEL void previous(const int *in, int *out) {
    unsigned i = hd_global_id().x;
    if (i > 0)
        out[i] = in[i - 1];
}

HD_KERNEL void spaced(const int *in, const uint8_t *bytes, int *wrong) {
    int64_t i = hd_global_id().x;
    int errors = in[2 * i + 1] != 2 * i + 1 || in[3 * i] != 3 * i || in[4 * i + 3] != 4 * i + 3;
    errors += i < 80 && bytes[3 * i + 2] != 3 * i + 2;
    hd_atomic_add(wrong, errors);
}
