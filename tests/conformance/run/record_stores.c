// Threads that each store a small record fill exactly their own, in any order of fields, and read their own
// stores back. A field that is left out keeps its value.
// run: check --range 70 --group 70 back=1 wrong=zeros:1 --print wrong
// out: 0
// run: check --range 70 --group 70 back=0 wrong=zeros:1 --print wrong
// out: 0
#include <heddle/kernel.h>

typedef struct {
    int id;
    float weight;
} pair;

HD_KERNEL void check(int back, int *wrong) {
    HD_SHARED pair pairs[71];
    HD_SHARED uint8_t pixels[3 * 71];
    HD_SHARED int64_t quads[4 * 70];
    HD_SHARED int16_t gaps[4 * 70];
    int t = hd_local_id().x;
    gaps[4 * t + 2] = -7;
    pairs[70] = (pair){-1, -1};
    pixels[210] = 99;
    hd_barrier();
    pairs[t] = (pair){t, (float)t / 2};
    pixels[3 * t + 2] = (uint8_t)(t + 2);
    pixels[3 * t] = (uint8_t)t;
    pixels[3 * t + 1] = (uint8_t)(t + 1);
    quads[4 * t + 1] = 10 * t;
    quads[4 * t] = 20 * t;
    quads[4 * t + 2] = quads[4 * t + back] + 1;
    quads[4 * t + 3] = t;
    gaps[4 * t] = gaps[4 * t + 1] = gaps[4 * t + 3] = (int16_t)t;
    hd_barrier();
    int u = 69 - t, errors = pairs[u].id != u || pairs[u].weight != (float)u / 2 || pairs[70].id != -1;
    for (int k = 0; k < 3; k++)
        errors += pixels[3 * u + k] != u + k;
    errors += pixels[210] != 99 || quads[4 * u + 2] != (back ? 10 : 20) * u + 1 || quads[4 * u + 3] != u;
    errors += gaps[4 * u + 2] != -7 || gaps[4 * u + 3] != u;
    hd_atomic_add(wrong, errors);
}
