/* Two galaxies pass each other and pull out tails of stars. Writes nbody.png.
 *
 *     heddle-example-nbody [STARS [STEPS]]
 *
 * Shows: a header that host and kernels share, a struct of device arrays, many launches with no wait between
 * them, and atomics. */
#include "../picture.h"
#include "bodies.h"

#include <heddle/heddle.h>

enum { WIDTH = 960, HEIGHT = 640 };
static const float time_step = 0.025f, pixels_per_unit = 72, disc_mass = 0.05f;

/* A heavy core, and a tilted disc of stars on circles around it. */
static void make_galaxy(body *bodies, hd_float3 *velocities, int count, body core, hd_float3 speed,
                        float tilt) {
    bodies[0] = core;
    velocities[0] = speed;
    for (int i = 1; i < count; i++) {
        const float radius = (float)random_between(0.03, 1.5), angle = (float)random_between(0, 2 * M_PI);
        const float c = cosf(angle), s = sinf(angle);
        bodies[i] = (body){core.x + radius * c, core.y + radius * s * cosf(tilt), radius * s * sinf(tilt),
                           disc_mass / (float)count};
        const float orbit = radius * sqrtf(core.mass / powf(squared_distance(core, bodies[i]), 1.5f));
        velocities[i] =
            (hd_float3){speed.x - orbit * s, speed.y + orbit * c * cosf(tilt), orbit * c * sinf(tilt)};
    }
}

typedef struct energy {
    double kinetic, potential;
} energy;

static energy energy_of(const body *bodies, const hd_float3 *velocities, int count) {
    energy sum = {0, 0};
    for (int i = 0; i < count; i++) {
        const hd_float3 v = velocities[i];
        sum.kinetic += 0.5 * bodies[i].mass * (v.x * v.x + v.y * v.y + v.z * v.z);
        for (int j = 0; j < i; j++)
            sum.potential -= bodies[i].mass * bodies[j].mass / sqrtf(squared_distance(bodies[i], bodies[j]));
    }
    return sum;
}

static uint8_t exposed(float light) {
    return (uint8_t)(255 * (1 - expf(-light)));
}

/* Each galaxy shines on a plane of its own, and gets its own colour. */
static float planes[2][HEIGHT][WIDTH];

static void photograph(hd_stream *stream, hd_kernel *shine, hd_view bodies) {
    const int64_t half = bodies.size.x / 2;
    hd_view light;
    HD_CHECK(hd_alloc(hd_stream_device(stream), HD_TYPE(float), HD_DIM(WIDTH, HEIGHT, 2), &light));
    HD_CHECK(hd_fill(stream, light, &(float){0}));
    for (int galaxy = 0; galaxy < 2; galaxy++)
        HD_CHECK(HD_LAUNCH(stream, shine, HD_RANGE(half), hd_slice(light, 2, galaxy, 1),
                           hd_slice(bodies, 0, galaxy * half, half), pixels_per_unit));
    HD_CHECK(hd_download(stream, planes, sizeof planes, light));
    HD_RELEASE(light.buffer);

    const picture image = new_picture(WIDTH, HEIGHT);
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const float gold = planes[0][i / WIDTH][i % WIDTH], blue = planes[1][i / WIDTH][i % WIDTH];
        image.pixels[i] = (hd_uchar3){exposed(2 * gold + 0.5f * blue), exposed(1.1f * gold + blue),
                                      exposed(0.4f * gold + 2.2f * blue + 0.05f)};
    }
    write_png("nbody.png", image);
    free(image.pixels);
}

static bool shows_every_star(const body *stars, int count) {
    for (int i = 0; i < count; i++) {
        const long x = lroundf(0.5f * WIDTH + stars[i].x * pixels_per_unit);
        const long y = lroundf(0.5f * HEIGHT - stars[i].y * pixels_per_unit);
        if (x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT && planes[i >= count / 2][y][x] < 0.5f)
            return false;
    }
    return true;
}

int main(int argc, char **argv) {
    const int count = (number_argument(argc, argv, 1, "STARS", 3072, 1 << 20) + GROUP - 1) / GROUP * GROUP;
    const int steps = number_argument(argc, argv, 2, "STEPS", 440, 1 << 20), half = count / 2;
    body *stars = new_array(count, sizeof *stars);
    hd_float3 *speeds = new_array(count, sizeof *speeds);
    make_galaxy(stars, speeds, half, (body){-2.5f, -1, 0, 1}, (hd_float3){0.35f, -0.13f, 0}, 0.2f);
    make_galaxy(stars + half, speeds + half, half, (body){2.5f, 1, 0, 1}, (hd_float3){-0.35f, 0.13f, 0},
                0.7f);
    const energy before = energy_of(stars, speeds, count);

    hd_context *context;
    hd_device *device;
    hd_program *program;
    hd_kernel *drift, *kick, *shine;
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, NULL, &device));
    HD_CHECK(hd_program_create(context, &(hd_program_desc){.path = KERNEL_FILE}, &program));
    HD_CHECK(hd_kernel_load(device, program, "drift", &drift));
    HD_CHECK(hd_kernel_load(device, program, "kick", &kick));
    HD_CHECK(hd_kernel_load(device, program, "shine", &shine));
    hd_stream *stream = hd_device_stream(device);

    hd_view bodies, velocities;
    universe all;
    HD_CHECK(hd_alloc(device, HD_TYPE(body), HD_DIM(count), &bodies));
    HD_CHECK(hd_alloc(device, HD_TYPE(hd_float3), HD_DIM(count), &velocities));
    HD_CHECK(hd_upload(stream, bodies, stars, hd_view_bytes(bodies)));
    HD_CHECK(hd_upload(stream, velocities, speeds, hd_view_bytes(velocities)));
    HD_CHECK(HD_REF_SET(all.bodies, bodies));
    HD_CHECK(HD_REF_SET(all.velocities, velocities));

    /* The leapfrog method. Each launch starts when the one before it has ended; the host only queues them. */
    for (int step = 0; step < steps; step++) {
        HD_CHECK(HD_LAUNCH(stream, drift, HD_RANGE(count), HD_ARG_STRUCT(all), time_step / 2));
        HD_CHECK(HD_LAUNCH(stream, kick, HD_RANGE(count), HD_ARG_STRUCT(all), time_step));
        HD_CHECK(HD_LAUNCH(stream, drift, HD_RANGE(count), HD_ARG_STRUCT(all), time_step / 2));
    }
    photograph(stream, shine, bodies);
    HD_CHECK(hd_download(stream, stars, hd_view_bytes(bodies), bodies));
    HD_CHECK(hd_download(stream, speeds, hd_view_bytes(velocities), velocities));
    HD_RELEASE(bodies.buffer, velocities.buffer, drift, kick, shine, program, device, context);

    /* Energy changes its form, but its sum must stay, apart from a small error in each step. */
    const energy after = energy_of(stars, speeds, count);
    const double kinetic = after.kinetic - before.kinetic, potential = after.potential - before.potential;
    printf("%d stars, %d steps: kinetic energy changed by %+.6f, and potential energy by %+.6f.\n", count,
           steps, kinetic, potential);
    const bool keeps_energy = kinetic != 0 && fabs(kinetic + potential) < 1e-4 * sqrt(steps) * before.kinetic;
    const bool is_right = keeps_energy && shows_every_star(stars, count);
    free(stars), free(speeds);
    return verdict(is_right);
}
