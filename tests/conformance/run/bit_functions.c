// The bit functions against loops over single bits, for zero, all ones, each single bit, and mixtures.
// run: bits --range 67,6 wrong=zeros:1 ran=zeros:1 --print wrong --print ran
// out: 0
// out: 402
// run: products --range 1 a=-9223372036854775808 b=-3 out=zeros:4 --print out
// out: 0 0 9223372036854775806 1
#include <heddle/kernel.h>

static int count_wrong(uint64_t value, int width, int ones, int leading, int trailing, uint64_t reversed) {
    int lowest = width, highest = -1;
    for (int i = 0; i < width; i++) {
        uint64_t bit = value >> i & 1;
        ones -= (int)bit;
        lowest = bit && lowest == width ? i : lowest;
        highest = bit ? i : highest;
        reversed ^= bit << (width - 1 - i);
    }
    return (ones != 0) + (leading != width - 1 - highest) + (trailing != lowest) + (reversed != 0);
}

HD_KERNEL void bits(int *wrong, int *ran) {
    uint64_t x = hd_global_id().x, y = hd_global_id().y, one = x < 64 ? (uint64_t)1 << x : 0;
    uint64_t mixed = (x + 67 * y) * 0x9e3779b97f4a7c15U;
    uint64_t a = y == 0 ? one : y == 1 ? one - 1 : y == 2 ? -one : y == 3 ? mixed * one : mixed >> x % 64;
    uint64_t b = y % 2 ? ~a + x : mixed;
    uint32_t low = (uint32_t)a, other = (uint32_t)b;
    int errors = count_wrong(a, 64, hd_popcount_u64(a), hd_leading_zeros_u64(a), hd_trailing_zeros_u64(a),
                             hd_reverse_bits_u64(a));
    errors += count_wrong(low, 32, hd_popcount_u32(low), hd_leading_zeros_u32(low),
                          hd_trailing_zeros_u32(low), hd_reverse_bits_u32(low));
    errors += hd_multiply_high_u32(low, other) != (uint64_t)low * other >> 32;
    errors += hd_multiply_high_i32((int)low, (int)other) != (int64_t)(int)low * (int)other >> 32;
    errors += hd_multiply_high_u64(a, b) != (unsigned __int128)a * b >> 64;
    errors += hd_multiply_high_i64((int64_t)a, (int64_t)b) != (__int128)(int64_t)a * (int64_t)b >> 64;
    hd_atomic_add(wrong, errors);
    hd_atomic_add(ran, 1);
}

HD_KERNEL void products(int64_t a, int64_t b, int64_t *out) {
    out[0] = hd_multiply_high_u32((uint32_t)a, (uint32_t)b);
    out[1] = hd_multiply_high_i32((int32_t)b, (int32_t)b);
    out[2] = (int64_t)hd_multiply_high_u64((uint64_t)a, (uint64_t)b);
    out[3] = hd_multiply_high_i64(a, b);
}
