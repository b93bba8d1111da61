/* The smallest host program: y += a * x. Run it in the folder that holds saxpy.c. */
#include <heddle/heddle.h>

#include <stdio.h>

int main(void) {
    float xs[] = {1, 2, 3}, ys[] = {4, 5, 6};
    hd_context *context;
    hd_device *device;
    hd_program *program;
    hd_kernel *saxpy;
    hd_view x, y;

    /* NULL asks for the device that $HEDDLE_DEVICE names, or else the best. HD_CHECK exits on an error. */
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, NULL, &device));
    HD_CHECK(hd_program_create(context, &(hd_program_desc){.path = "saxpy.c"}, &program));
    HD_CHECK(hd_kernel_load(device, program, "saxpy", &saxpy));
    HD_CHECK(hd_alloc(device, HD_TYPE(float), HD_DIM(3), &x));
    HD_CHECK(hd_alloc(device, HD_TYPE(float), HD_DIM(3), &y));

    /* A stream runs its work in order, so the download waits for the three threads of the launch. */
    hd_stream *stream = hd_device_stream(device);
    HD_CHECK(hd_upload(stream, x, xs, sizeof xs));
    HD_CHECK(hd_upload(stream, y, ys, sizeof ys));
    HD_CHECK(HD_LAUNCH(stream, saxpy, HD_RANGE(3), y, x, 2.0f));
    HD_CHECK(hd_download(stream, ys, sizeof ys, y));
    printf("%g %g %g\n", ys[0], ys[1], ys[2]);

    HD_RELEASE(x.buffer, y.buffer, saxpy, program, device, context);
    return ys[0] == 6 && ys[1] == 9 && ys[2] == 12 ? EXIT_SUCCESS : EXIT_FAILURE;
}
