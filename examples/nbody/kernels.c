// Gravity between every pair of bodies. One thread has one body.
#include <heddle/kernel.h>

#include "bodies.h"

HD_KERNEL void drift(universe all, float time) {
    int i = hd_global_id().x;
    hd_float3 velocity = all.velocities.data[i];
    all.bodies.data[i].x += velocity.x * time;
    all.bodies.data[i].y += velocity.y * time;
    all.bodies.data[i].z += velocity.z * time;
}

// Every thread needs every body, so the group fetches them together, a tile at a time.
HD_KERNEL HD_GROUP_SIZE(GROUP) void kick(universe all, float time) {
    HD_SHARED body tile[GROUP];
    int i = hd_global_id().x, t = hd_local_id().x;
    body own = all.bodies.data[i];
    hd_float3 pull = {0, 0, 0};
    for (int start = 0; start < all.bodies.count; start += GROUP) {
        tile[t] = all.bodies.data[start + t];
        hd_barrier();
        for (int j = 0; j < GROUP; j++) {
            float nearness = rsqrtf(squared_distance(own, tile[j]));
            float strength = tile[j].mass * nearness * nearness * nearness;
            pull.x += strength * (tile[j].x - own.x);
            pull.y += strength * (tile[j].y - own.y);
            pull.z += strength * (tile[j].z - own.z);
        }
        hd_barrier();
    }
    all.velocities.data[i].x += pull.x * time;
    all.velocities.data[i].y += pull.y * time;
    all.velocities.data[i].z += pull.z * time;
}

// Adds each body's glow to a photograph. Two glows may fall on one pixel at once, so the sums are atomic.
HD_KERNEL void shine(hd_view_f32 light, const body *bodies, float pixels_per_unit) {
    body star = bodies[hd_global_id().x];
    float x = 0.5f * light.size.x + star.x * pixels_per_unit,
          y = 0.5f * light.size.y - star.y * pixels_per_unit;
    for (int row = fmaxf(y - 7, 0); row < fminf(y + 7, light.size.y); row++) {
        for (int column = fmaxf(x - 7, 0); column < fminf(x + 7, light.size.x); column++) {
            float away = (column - x) * (column - x) + (row - y) * (row - y);
            hd_atomic_add(&HD_AT(light, column, row), 0.8f * expf(-away) + 0.04f * expf(-away / 16));
        }
    }
}
