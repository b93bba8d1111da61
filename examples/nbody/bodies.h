/* What the host and the kernels share. It is plain C, and a struct has the same layout on both sides. */
#ifndef BODIES_H
#define BODIES_H

#include <heddle/types.h>

#include <math.h>

enum { GROUP = 128 };

typedef struct body {
    float x, y, z, mass;
} body;

/* A struct parameter holds device arrays as HD_REF fields. */
typedef struct universe {
    HD_REF(body) bodies;
    HD_REF(hd_float3) velocities;
} universe;

/* Softened, so that a close encounter does not fling two stars away. */
static inline float squared_distance(body a, body b) {
    const float dx = b.x - a.x, dy = b.y - a.y, dz = b.z - a.z;
    return dx * dx + dy * dy + dz * dz + 0.02f;
}

#endif
