// One step of particles that fall through air and bounce off the floor.
#include <heddle/kernel.h>
#include <math.h>

#ifndef index_t
#define index_t int
#endif

typedef struct {
    float x, y, z, mass;
    float vx, vy, vz, age;
} particle;

HD_KERNEL void particles(particle *restrict all, float dt, float drag, int n) {
    index_t i = hd_global_id().x;
    if (i >= n)
        return;
    particle p = all[i];
    float speed = sqrtf(p.vx * p.vx + p.vy * p.vy + p.vz * p.vz);
    float kept = 1.0f - drag * speed * dt / p.mass;
    p.vx *= kept;
    p.vy = p.vy * kept - 9.81f * dt;
    p.vz *= kept;
    p.x += p.vx * dt;
    p.y += p.vy * dt;
    p.z += p.vz * dt;
    if (p.y < 0) {
        p.y = -p.y;
        p.vy *= -0.8f;
    }
    p.age += dt;
    all[i] = p;
}
