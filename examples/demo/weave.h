/* A ray-marched piece of cloth, lit by a low sun. The kernel and the host's plain loop both include this.
 *
 * Warp threads run along z and weft threads along x, one unit apart, each going over one and under the
 * next. A ray steps forward by its distance from the nearest thread until it touches one, so neighbouring
 * pixels loop different numbers of times. */
#ifndef WEAVE_H
#define WEAVE_H

#include <heddle/types.h>

#include <math.h>

#define THREAD_RADIUS 0.3f
#define CRIMP 0.27f      /* how far a thread rises to cross another */
#define FOLD_HEIGHT 1.9f /* how far the whole cloth rises */
#define FARTHEST 90.0f

typedef hd_float3 vec3;

static inline vec3 scale(vec3 a, float factor) {
    return (vec3){a.x * factor, a.y * factor, a.z * factor};
}

/* a + b * factor */
static inline vec3 along(vec3 a, vec3 b, float factor) {
    return (vec3){a.x + b.x * factor, a.y + b.y * factor, a.z + b.z * factor};
}

static inline float dot(vec3 a, vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3 unit(vec3 a) {
    return scale(a, 1 / sqrtf(dot(a, a)));
}

static inline float least(float a, float b) {
    return a < b ? a : b;
}

static inline float saturate(float value) {
    return value > 0 ? least(value, 1) : 0;
}

/* Close to cos(pi t), and much cheaper. */
static inline float wave(float t) {
    const float s = fabsf(t - 2 * floorf(0.5f * t + 0.5f));
    return 1 - s * s * (6 - 4 * s);
}

/* The height above the cloth's middle. */
static inline float height_at(vec3 p) {
    return p.y - FOLD_HEIGHT * (0.65f * wave(0.085f * p.x + 0.045f * p.z) +
                                0.35f * wave(0.03f * p.x - 0.1f * p.z + 0.6f));
}

/* The distance to the nearest of the threads that lie side by side in `across` and run in `length`. */
static inline float thread_distance(float across, float length, float height) {
    const float number = floorf(across + 0.5f);
    const float side = 0.68f * (across - number), up = height - CRIMP * wave(length + number);
    return sqrtf(side * side + up * up) - THREAD_RADIUS;
}

/* Too small rather than too large, since the folds stretch space. */
static inline float cloth_distance(vec3 p) {
    const float height = height_at(p);
    return 0.8f * least(thread_distance(p.x, p.z, height), thread_distance(p.z, p.x, -height));
}

/* How far a ray goes before it touches the cloth; FARTHEST if it slips through or never does. */
static inline float march(vec3 eye, vec3 ray) {
    float travelled = 0;
    for (int step = 0; step < 120 && travelled < FARTHEST; step++) {
        const vec3 p = along(eye, ray, travelled);
        const float distance = cloth_distance(p);
        if (distance < 0.0006f * travelled)
            return travelled;
        if (height_at(p) < -1)
            break;
        travelled += distance;
    }
    return FARTHEST;
}

/* From 0 in shadow to 1 in full sun. A ray that passes close to a thread is in its penumbra. */
static inline float sunlight(vec3 p, vec3 sun) {
    float light = 1, travelled = 0.08f;
    for (int step = 0; step < 20 && light > 0.01f && travelled < 14; step++) {
        const float distance = cloth_distance(along(p, sun, travelled));
        light = least(light, 9 * distance / travelled);
        travelled += 0.06f + 1.4f * fabsf(distance);
    }
    return saturate(light);
}

static inline vec3 normal_at(vec3 p) {
    const float here = cloth_distance(p), nudge = 0.01f;
    return unit((vec3){cloth_distance((vec3){p.x + nudge, p.y, p.z}) - here,
                       cloth_distance((vec3){p.x, p.y + nudge, p.z}) - here,
                       cloth_distance((vec3){p.x, p.y, p.z + nudge}) - here});
}

/* Warp and weft repeat the same stripes, which makes a tartan. */
static inline vec3 dye(float across) {
    static const vec3 dyes[] = {{0.01f, 0.04f, 0.20f},
                                {0.00f, 0.24f, 0.30f},
                                {0.85f, 0.72f, 0.52f},
                                {0.90f, 0.36f, 0.02f},
                                {0.52f, 0.02f, 0.04f}};
    static const uint8_t stripes[16] = {0, 0, 0, 1, 1, 1, 2, 3, 4, 4, 4, 3, 0, 0, 1, 0};
    return dyes[stripes[(unsigned)(int)floorf(across + 0.5f) % 16]];
}

static inline vec3 shade(vec3 p, vec3 ray) {
    const vec3 sun = unit((vec3){-0.75f, 0.5f, 0.3f}), normal = normal_at(p);
    const float height = height_at(p);
    const bool is_warp = thread_distance(p.x, p.z, height) < thread_distance(p.z, p.x, -height);
    const float across = is_warp ? p.x : p.z, length = is_warp ? p.z : p.x;

    const float twist = 0.5f + 0.5f * wave(22 * across + 7 * length);
    const float openness = saturate(0.25f + 1.35f * height), lit = sunlight(along(p, normal, 0.03f), sun);
    const float direct = 2.7f * lit * saturate(dot(normal, sun)), sky = openness * (0.55f + 0.45f * normal.y);
    const float gleam = powf(saturate(dot(normal, unit(along(sun, ray, -1)))), 28) * lit * twist;

    const vec3 colour = scale(dye(across), 0.7f + 0.3f * twist);
    const vec3 light = along(scale((vec3){1, 0.82f, 0.6f}, direct), (vec3){0.3f, 0.42f, 0.65f}, sky);
    return along((vec3){colour.x * light.x, colour.y * light.y, colour.z * light.z}, (vec3){1, 0.85f, 0.65f},
                 0.5f * gleam);
}

/* The light that reaches the point (u, v) of the film, whose height is 1. */
static inline vec3 trace(float u, float v) {
    const vec3 eye = {0, 12.5f, 0}, forward = {0.44f, -0.66f, 0.61f};
    const vec3 right = {0.811f, 0, -0.585f}, up = {0.386f, 0.752f, 0.535f};
    const vec3 ray = unit(along(along(scale(forward, 1.35f), right, u), up, v));
    const float distance = march(eye, ray);
    if (distance >= FARTHEST)
        return (vec3){0, 0, 0};
    const float vignette = saturate(1.1f - 0.6f * (u * u + v * v));
    return scale(shade(along(eye, ray, distance), ray), vignette * expf(-0.0005f * distance * distance));
}

/* Compresses the highlights, and encodes with a gamma of 2. */
static inline uint8_t develop(float light) {
    return (uint8_t)(255 * sqrtf(1 - expf(-1.5f * light)) + 0.5f);
}

/* Averages four rays, on a rotated grid. */
static inline hd_uchar4 weave_pixel(int x, int y, int width, int height) {
    vec3 sum = {0, 0, 0};
    for (int sample = 0; sample < 4; sample++) {
        const float across = (float)x + 0.125f + 0.25f * (float)sample;
        const float down = (float)y + 0.125f + 0.25f * (float)(0x8d >> 2 * sample & 3);
        sum = along(sum, trace((across - 0.5f * (float)width) / (float)height, 0.5f - down / (float)height),
                    0.25f);
    }
    return (hd_uchar4){develop(sum.x), develop(sum.y), develop(sum.z), 255};
}

#endif
