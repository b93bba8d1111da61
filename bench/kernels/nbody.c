// bodies holds four planes of n floats (x, y, z, mass); accel holds three.
#include <heddle/kernel.h>
#include <math.h>

#ifndef index_t
#define index_t int
#endif

#define TILE 256

HD_KERNEL void nbody(const float *restrict bodies, float *restrict accel, int n, float softening) {
    HD_SHARED float tx[TILE], ty[TILE], tz[TILE], tm[TILE];
    index_t i = hd_global_id().x, lane = hd_local_id().x;
    float x = bodies[i], y = bodies[n + i], z = bodies[2 * n + i], ax = 0, ay = 0, az = 0;
    for (int base = 0; base < n; base += TILE) {
        tx[lane] = bodies[base + lane];
        ty[lane] = bodies[n + base + lane];
        tz[lane] = bodies[2 * n + base + lane];
        tm[lane] = bodies[3 * n + base + lane];
        hd_barrier();
        for (int j = 0; j < TILE; j++) {
            float dx = tx[j] - x, dy = ty[j] - y, dz = tz[j] - z;
            float inv = rsqrtf(dx * dx + dy * dy + dz * dz + softening);
            float pull = tm[j] * inv * inv * inv;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        hd_barrier();
    }
    accel[i] = ax;
    accel[n + i] = ay;
    accel[2 * n + i] = az;
}
