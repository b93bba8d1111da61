/* Simulation and finance. */
#include "loops.h"

#include <math.h>
#include <string.h>

static inline float normal_cdf(float d) {
    const float k = 1 / (1 + 0.2316419F * fabsf(d));
    const float poly =
        k * (0.31938153F + k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
    const float tail = 0.39894228F * expf(-0.5F * d * d) * poly;
    return d > 0 ? 1 - tail : tail;
}

void bench_loop_blackscholes(const bench_value *args) {
    const float *spot = args[0].buffer, *strike = args[1].buffer, *years = args[2].buffer;
    float *call = args[3].buffer, *put = args[4].buffer;
    const float rate = args[5].f, vol = args[6].f;
    const int32_t n = args[7].i;
#pragma omp parallel for simd
    for (int32_t i = 0; i < n; i++) {
        const float s = spot[i], k = strike[i], t = years[i], spread = vol * sqrtf(t);
        const float d1 = (logf(s / k) + (rate + 0.5F * vol * vol) * t) / spread;
        const float discounted = k * expf(-rate * t);
        const float price = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
        call[i] = price;
        put[i] = price - s + discounted;
    }
}

void bench_loop_nbody(const bench_value *args) {
    const ptrdiff_t n = args[2].i;
    const float *x = args[0].buffer, *y = x + n, *z = y + n, *mass = z + n, softening = args[3].f;
    float *accel = args[1].buffer;
#pragma omp parallel for
    for (ptrdiff_t i = 0; i < n; i++) {
        float ax = 0, ay = 0, az = 0;
#pragma omp simd reduction(+ : ax, ay, az)
        for (ptrdiff_t j = 0; j < n; j++) {
            const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            const float inverse = 1 / sqrtf(dx * dx + dy * dy + dz * dz + softening);
            const float pull = mass[j] * inverse * inverse * inverse;
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        accel[i] = ax;
        accel[n + i] = ay;
        accel[2 * n + i] = az;
    }
}

void bench_loop_stencil(const bench_value *args) {
    const ptrdiff_t width = args[2].i, height = args[3].i;
#pragma omp parallel for
    for (ptrdiff_t y = 0; y < height; y++) {
        const float *in = (const float *)args[0].buffer + y * width;
        float *out = (float *)args[1].buffer + y * width;
        if (y == 0 || y == height - 1) {
            memcpy(out, in, (size_t)width * sizeof *out);
            continue;
        }
        out[0] = in[0];
#pragma omp simd
        for (ptrdiff_t x = 1; x < width - 1; x++)
            out[x] = 0.5F * in[x] + 0.125F * (in[x - 1] + in[x + 1] + in[x - width] + in[x + width]);
        out[width - 1] = in[width - 1];
    }
}

void bench_loop_heat(const bench_value *args) {
    const ptrdiff_t n = args[2].i, plane = n * n;
#pragma omp parallel for
    for (ptrdiff_t z = 1; z < n - 1; z++) {
        for (ptrdiff_t y = 1; y < n - 1; y++) {
            const double *in = (const double *)args[0].buffer + z * plane + y * n;
            double *out = (double *)args[1].buffer + z * plane + y * n;
#pragma omp simd
            for (ptrdiff_t x = 1; x < n - 1; x++)
                out[x] = in[x] + 0.1 * (in[x - 1] + in[x + 1] + in[x - n] + in[x + n] + in[x - plane] +
                                        in[x + plane] - 6 * in[x]);
        }
    }
}

void bench_loop_particles(const bench_value *args) {
    struct particle {
        float x, y, z, mass, vx, vy, vz, age;
    } *all = args[0].buffer;
    const float dt = args[1].f, drag = args[2].f;
    const ptrdiff_t n = args[3].i;
#pragma omp parallel for
    for (ptrdiff_t i = 0; i < n; i++) {
        struct particle *p = &all[i];
        const float kept = 1 - drag * sqrtf(p->vx * p->vx + p->vy * p->vy + p->vz * p->vz) * dt / p->mass;
        const float vy = p->vy * kept - 9.81F * dt, y = p->y + vy * dt;
        p->vx *= kept;
        p->vy = vy * (y < 0 ? -0.8F : 1);
        p->vz *= kept;
        p->x += p->vx * dt;
        p->y = fabsf(y);
        p->z += p->vz * dt;
        p->age += dt;
    }
}
