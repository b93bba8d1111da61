/* One draw of each kind, which the host and a kernel both make. */
#ifndef HD_TESTS_KERNELS_RANDOM_H
#define HD_TESTS_KERNELS_RANDOM_H

#include <heddle/random.h>

/* Three quarters of the range: a plain remainder would favour the first third, and a quarter draw again. */
#define BOUND_32 0xc0000000U
#define BOUND_64 0xc000000000000000U

typedef struct draws {
    uint64_t u64, below_u64;
    double uniform_f64, normal_f64[2];
    uint32_t u32, below_u32;
    float uniform_f32, normal_f32[2];
} draws;

static inline draws draw_each_kind(hd_random_state *state) {
    draws drawn;
    drawn.u32 = hd_random_u32(state);
    drawn.u64 = hd_random_u64(state);
    drawn.below_u32 = hd_random_below_u32(state, BOUND_32);
    drawn.below_u64 = hd_random_below_u64(state, BOUND_64);
    drawn.uniform_f32 = hd_random_uniform_f32(state);
    drawn.uniform_f64 = hd_random_uniform_f64(state);
    const hd_float2 floats = hd_random_normals_f32(state);
    const hd_double2 doubles = hd_random_normals_f64(state);
    drawn.normal_f32[0] = floats.x, drawn.normal_f32[1] = floats.y;
    drawn.normal_f64[0] = doubles.x, drawn.normal_f64[1] = doubles.y;
    return drawn;
}

#endif
