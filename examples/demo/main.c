/* Draws a picture with a kernel, then with a plain loop over the same function, and compares the two. */
#include "weave.h"

#include <heddle/heddle.h>

#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WIDTH = 1280, HEIGHT = 720, PIXELS = WIDTH * HEIGHT };

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

typedef struct timing {
    double compile, run;
    char device[80];
} timing;

static timing draw_with_heddle(const char *selector, hd_uchar4 *pixels) {
    hd_context *context;
    hd_device *device;
    hd_device_info info;
    hd_view picture;
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, selector, &device));
    HD_CHECK(hd_device_get_info(device, &info));
    HD_CHECK(hd_alloc(device, HD_TYPE(hd_uchar4), HD_DIM(WIDTH, HEIGHT), &picture));
    hd_stream *stream = hd_device_stream(device);

    hd_program *program;
    hd_kernel *weave;
    const double start = milliseconds();
    HD_CHECK(hd_program_create(context, &(hd_program_desc){.path = DEMO_KERNEL_FILE}, &program));
    HD_CHECK(hd_kernel_load(device, program, "weave", &weave));
    HD_CHECK(hd_kernel_prepare(weave, HD_RANGE(WIDTH, HEIGHT), (hd_arg[]){HD_ARG(picture)}, 1));
    const double compiled = milliseconds();
    HD_CHECK(HD_LAUNCH(stream, weave, HD_RANGE(WIDTH, HEIGHT), picture));
    HD_CHECK(hd_download(stream, pixels, PIXELS * sizeof *pixels, picture));

    timing result = {.compile = compiled - start, .run = milliseconds() - compiled};
    snprintf(result.device, sizeof result.device, "Heddle, %s, %u thread%s", info.arch, info.compute_units,
             info.compute_units == 1 ? "" : "s");
    HD_RELEASE(picture.buffer, weave, program, device, context);
    return result;
}

static double draw_with_loop(hd_uchar4 *pixels) {
    const double start = milliseconds();
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            pixels[y * WIDTH + x] = weave_pixel(x, y, WIDTH, HEIGHT);
    return milliseconds() - start;
}

/* The two compilers round differently, so a ray that grazes a thread may touch it in only one picture. */
static bool pictures_agree(const hd_uchar4 *a, const hd_uchar4 *b) {
    int different = 0;
    for (int i = 0; i < PIXELS; i++)
        different += abs(a[i].x - b[i].x) > 2 || abs(a[i].y - b[i].y) > 2 || abs(a[i].z - b[i].z) > 2 ||
                     a[i].w != b[i].w;
    if (different > PIXELS / 1000)
        fprintf(stderr, "heddle-demo: the kernel and the loop differ in %d of %d pixels\n", different,
                PIXELS);
    return different <= PIXELS / 1000;
}

static bool write_png(const char *path, const hd_uchar4 *pixels) {
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = WIDTH, .height = HEIGHT, .format = PNG_FORMAT_RGBA};
    if (png_image_write_to_file(&image, path, 0, pixels, 0, NULL))
        return true;
    fprintf(stderr, "heddle-demo: cannot write %s: %s\n", path, image.message);
    return false;
}

int main(int argc, char **argv) {
    static hd_uchar4 on_all_cores[PIXELS], on_one_core[PIXELS], from_loop[PIXELS];
    const char *path = argc > 1 ? argv[1] : "weave.png";
    if (argc > 2 || path[0] == '-') {
        fputs("usage: heddle-demo [OUT.png]\n", stderr);
        return 2;
    }

    const timing all = draw_with_heddle("cpu", on_all_cores);
    printf("Compiled %s at run time in %.0f ms.\n", strrchr(DEMO_KERNEL_FILE, '/') + 1, all.compile);
    if (!write_png(path, on_all_cores))
        return EXIT_FAILURE;
    printf("Drew %s, %d x %d. Now the same function in a plain C loop...\n\n", path, WIDTH, HEIGHT);
    fflush(stdout);

    const double loop = draw_with_loop(from_loop);
    const timing one = draw_with_heddle("cpu,threads=1", on_one_core);
    if (!pictures_agree(on_all_cores, from_loop) || !pictures_agree(on_one_core, from_loop))
        return EXIT_FAILURE;
    printf("  %-32s %7.0f ms   (%s)\n", "plain C loop, 1 thread", loop, DEMO_LOOP_COMPILER);
    printf("  %-32s %7.0f ms   %.1f times as fast\n", one.device, one.run, loop / one.run);
    printf("  %-32s %7.0f ms   %.1f times as fast\n", all.device, all.run, loop / all.run);
    puts("\nThe pictures agree.");
    return EXIT_SUCCESS;
}
