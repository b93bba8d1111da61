// Philox4x32-10 gives the known answers that its authors publish. A thread's state walks the same blocks.
// run: known_answers --range 3 out=zeros:4,3 --print out
// out: 1713891541 3781805453 3159862348 2600524760
// out: 1083123565 1103641358 2718681030 1834242557
// out: 3513581065 2499661035 1342301216 605187745
// run: draws --range 77 seed=2026 wrong=zeros:1 ran=zeros:1 --print wrong --print ran
// out: 0
// out: 77
#include <heddle/kernel.h>
#include <heddle/random.h>

HD_KERNEL void known_answers(hd_view_u32 out) {
    static const hd_uint4 counters[] = {
        {0, 0, 0, 0}, {~0U, ~0U, ~0U, ~0U}, {0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}};
    static const hd_uint2 keys[] = {{0, 0}, {~0U, ~0U}, {0xa4093822, 0x299f31d0}};
    int64_t i = hd_global_id().x;
    hd_uint4 words = hd_philox(counters[i], keys[i]);
    HD_AT(out, 0, i) = words.x;
    HD_AT(out, 1, i) = words.y;
    HD_AT(out, 2, i) = words.z;
    HD_AT(out, 3, i) = words.w;
}

HD_KERNEL void draws(uint64_t seed, int *wrong, int *ran) {
    uint64_t i = hd_global_id().x;
    hd_uint4 first = hd_random_block(seed, i, i), second = hd_random_block(seed, i, i + 1);
    hd_random_state state = hd_random_start(seed, i);
    state.position = 4 * i + 1;
    int errors = hd_random_u32(&state) != first.y;
    errors += hd_random_uniform_f32(&state) != (float)(first.z >> 8) / 0x1p24F;
    errors += hd_random_u64(&state) != ((uint64_t)second.x << 32 | first.w);
    errors += hd_random_below_u32(&state, 1024) != second.y >> 22;
    hd_float2 pair = hd_random_normals_f32(&state);
    errors += !(fabsf(expf(-(pair.x * pair.x + pair.y * pair.y) / 2) - (float)second.z / 0x1p32F) < 1e-5F);
    errors += state.position != 4 * i + 8;
    hd_atomic_add(wrong, errors);
    hd_atomic_add(ran, 1);
}
