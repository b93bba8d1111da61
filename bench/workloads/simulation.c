/* Simulation and finance. */
#include "describe.h"

#include <math.h>
#include <string.h>

/* ---- blackscholes ---- */

static void describe_blackscholes(bench_job *job, int32_t n) {
    bench_add_random(job, n, 5, 30);
    bench_add_random(job, n, 1, 100);
    bench_add_random(job, n, 0.25F, 10);
    bench_add_output(job, HD_TYPE_F32, n);
    bench_add_output(job, HD_TYPE_F32, n);
    bench_add_float(job, 0.02F);
    bench_add_float(job, 0.3F);
    bench_add_int(job, n);
    bench_set_line(job, n);
    job->operations = 100.0 * n;
}

static double normal_cdf(double d) {
    return erfc(-d * M_SQRT1_2) / 2;
}

static void reference_blackscholes(const bench_value *args) {
    const float *spot = args[0].buffer, *strike = args[1].buffer, *years = args[2].buffer;
    float *call = args[3].buffer, *put = args[4].buffer;
    const double rate = args[5].f, vol = args[6].f;
    for (int32_t i = 0; i < args[7].i; i++) {
        const double s = spot[i], k = strike[i], t = years[i];
        const double spread = vol * sqrt(t), discounted = k * exp(-rate * t);
        const double d1 = (log(s / k) + (rate + vol * vol / 2) * t) / spread;
        call[i] = (float)(s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread));
        put[i] = (float)(discounted * normal_cdf(spread - d1) - s * normal_cdf(-d1));
    }
}

const bench_workload bench_blackscholes_workload = {
    "blackscholes", 2 * MEBI, 16 * MEBI, 4096, describe_blackscholes, reference_blackscholes, 1e-4, 0};

/* ---- nbody ---- */

static void describe_nbody(bench_job *job, int32_t n) {
    float *bodies = bench_add_random(job, 4 * n, 0, 1);
    for (int32_t i = 3 * n; i < 4 * n; i++)
        bodies[i] /= (float)n;
    bench_add_output(job, HD_TYPE_F32, 3 * n);
    bench_add_int(job, n);
    bench_add_float(job, 0.01F);
    bench_set_line(job, n);
    job->operations = 19.0 * n * n;
}

static void reference_nbody(const bench_value *args) {
    const ptrdiff_t n = args[2].i;
    const float *x = args[0].buffer, *y = x + n, *z = y + n, *mass = z + n;
    float *accel = args[1].buffer;
    /* At a card's size, one core would take a minute. Smaller runs start no threads. */
#pragma omp parallel for if (n > MEBI / 64)
    for (ptrdiff_t i = 0; i < n; i++) {
        double ax = 0, ay = 0, az = 0;
        for (ptrdiff_t j = 0; j < n; j++) {
            const double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
            const double squared = dx * dx + dy * dy + dz * dz + args[3].f;
            const double pull = mass[j] / (squared * sqrt(squared));
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        accel[i] = (float)ax;
        accel[n + i] = (float)ay;
        accel[2 * n + i] = (float)az;
    }
}

const bench_workload bench_nbody_workload = {"nbody",         4096, MEBI / 8, 512, describe_nbody,
                                             reference_nbody, 1e-4, 0};

/* ---- stencil ---- */

static void describe_stencil(bench_job *job, int32_t n) {
    bench_add_random(job, n * n, -1, 1);
    bench_add_output(job, HD_TYPE_F32, n * n);
    bench_add_int(job, n);
    bench_add_int(job, n);
    bench_set_tiles(job, n, n);
    job->operations = 6.0 * n * n;
}

static void reference_stencil(const bench_value *args) {
    const float *in = args[0].buffer;
    float *out = args[1].buffer;
    const int32_t width = args[2].i, height = args[3].i;
    memcpy(out, in, (size_t)width * (size_t)height * sizeof *out);
    for (int32_t y = 1; y < height - 1; y++)
        for (int32_t i = y * width + 1; i < (y + 1) * width - 1; i++)
            out[i] = (float)((4.0 * in[i] + in[i - 1] + in[i + 1] + in[i - width] + in[i + width]) / 8);
}

const bench_workload bench_stencil_workload = {"stencil",         4096, 8192, 64, describe_stencil,
                                               reference_stencil, 1e-6, 0};

/* ---- heat ---- */

static void describe_heat(bench_job *job, int32_t n) {
    double *in = bench_add_zeros(job, HD_TYPE_F64, n * n * n);
    uint64_t state = 1;
    for (int32_t i = 0; i < n * n * n; i++)
        in[i] = bench_next_random(&state) * 0x1p-32;
    bench_add_zeros(job, HD_TYPE_F64, n * n * n);
    bench_expect_last(job);
    bench_add_int(job, n);
    job->range = (hd_dim){n, n, n};
    job->group = (hd_dim){32, 4, 2};
    job->operations = 2 * 9.0 * n * n * n; /* a double takes the room of two floats */
}

static void reference_heat(const bench_value *args) {
    const double *in = args[0].buffer;
    double *out = args[1].buffer;
    const int32_t n = args[2].i;
    for (int32_t z = 1; z < n - 1; z++)
        for (int32_t y = 1; y < n - 1; y++)
            for (int32_t i = (z * n + y) * n + 1; i < (z * n + y + 1) * n - 1; i++)
                out[i] = 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] +
                                              in[i + n * n]);
}

const bench_workload bench_heat_workload = {"heat", 192, 320, 32, describe_heat, reference_heat, 1e-14, 0};

/* ---- particles ---- */

enum { X, Y, Z, MASS, VX, VY, VZ, AGE, FIELDS };

static void describe_particles(bench_job *job, int32_t n) {
    float *p = bench_add_random(job, FIELDS * n, -1, 1);
    for (int32_t i = 0; i < n; i++, p += FIELDS) {
        p[Y] += 1;
        p[MASS] += 2;
    }
    bench_update_last(job);
    bench_add_float(job, 0.05F);
    bench_add_float(job, 0.1F);
    bench_add_int(job, n);
    bench_set_line(job, n);
    job->operations = 22.0 * n;
}

static void reference_particles(const bench_value *args) {
    float *p = args[0].buffer;
    const double dt = args[1].f, drag = args[2].f;
    for (int32_t i = 0; i < args[3].i; i++, p += FIELDS) {
        const double vx = p[VX], vy = p[VY], vz = p[VZ];
        const double kept = 1 - drag * sqrt(vx * vx + vy * vy + vz * vz) * dt / p[MASS];
        for (int axis = X; axis <= Z; axis++) {
            const double speed = p[VX + axis] * kept - (axis == Y ? 9.81 * dt : 0),
                         place = p[axis] + speed * dt;
            const bool bounces = axis == Y && place < 0;
            p[axis] = (float)(bounces ? -place : place);
            p[VX + axis] = (float)(bounces ? -0.8 * speed : speed);
        }
        p[AGE] = (float)(p[AGE] + dt);
    }
}

/* At the floor, one rounding decides whether a particle bounces. */
const bench_workload bench_particles_workload = {
    "particles", 2 * MEBI, 8 * MEBI, 1024, describe_particles, reference_particles, 1e-5, 1e-5};
