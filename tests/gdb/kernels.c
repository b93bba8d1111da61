/* The tests find lines by the names in the comments. */
#include <assert.h>
#include <heddle/kernel.h>
#include <math.h>
#include <stdio.h>

typedef struct pair {
    int low;
    float high;
} pair;

static const int primes[] = {2, 3, 5, 7};

static int twice(int value) {
    const int doubled = 2 * value; // @twice
    return doubled;                // @twice-return
}

static int weigh(int value, int factor) {
    const int weight = twice(value) * factor; // @weigh
    return weight;
}

HD_KERNEL void locals(hd_view_i32 out, int scale) {
    const int i = (int)hd_global_id().x;    // @first
    const pair both = {i, 0.5f * (float)i}; // @second
    int table[4];
    for (int k = 0; k < 4; k++)
        table[k] = primes[k] + i; // @fill
    int sum = table[i % 4];       // @sum
    sum += both.low;              // @add
    if (i % 2 == 1)
        sum = weigh(sum, scale); // @odd
    if (i > 1000)
        sum = -sum;      // @never
    HD_AT(out, i) = sum; // @store
}

HD_KERNEL HD_GROUP_SIZE(4) void reverse(int *data) {
    HD_SHARED int tile[4];
    const int own = (int)hd_local_id().x;
    const int before = data[hd_global_id().x];
    tile[own] = before;              // @share
    hd_barrier();                    // @barrier
    const int after = tile[3 - own]; // @after
    data[hd_global_id().x] = after;  // @write
}

static void fill(int *cell, int value) {
    *cell = 10 * value; // @cell
}

HD_KERNEL void tens(int *out) {
    fill(out + hd_global_id().x, (int)hd_global_id().x); // @tens
}

HD_KERNEL void apart(int *out) {
    const int i = (int)hd_global_id().x;
    int side = 1, rounds = 0, filled;
    if (i % 2 == 1)
        side = 2;
    while (rounds < i)
        rounds++;
    fill(&filled, i);
    out[i] = side + rounds + filled; // @joined
}

HD_KERNEL HD_GROUP_SIZE(4, 2) void builtins(hd_view_f32 out, int *count) {
    const float root = sqrtf(HD_AT(out, hd_global_id().x, hd_global_id().y)); // @math
    const float other = hd_shuffle_xor(root, 1);                              // @shuffle
    hd_atomic_add(count, 1);                                                  // @atomic
    assert(other >= 0);                                                       // @assert
    printf("%s", "");                                                         // @printf
    HD_AT(out, hd_global_id().x, hd_global_id().y) = hd_group_sum(other);     // @collective
} // @end

typedef struct operation {
    int (*function)(int);
} operation;

static int apply(const operation *chosen, int value) {
    return chosen->function(value);
}

HD_KERNEL void through_pointer(int *out) {
    const operation chosen = {twice};
    out[hd_global_id().x] = apply(&chosen, out[hd_global_id().x]); // @applied
}
