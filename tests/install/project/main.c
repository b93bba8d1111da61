/* Runs the kernel that is built in, or that of the file which its argument names. */
#include <heddle/heddle.h>

#include "scale.hdb.h"

#include <stdio.h>

/* A program may use the names that the library keeps to itself. */
int hd_error_set, hd_bytes_free;

int main(int count, char **arguments) {
    int values[] = {1, 2, 3};
    hd_context *context;
    hd_device *device;
    hd_program *program;
    hd_kernel *scale;
    hd_view view;
    const hd_program_desc built_in = {.bundle = scale_bundle, .bundle_size = sizeof scale_bundle};
    const hd_program_desc from_file = {.path = arguments[1],
                                       .include_dirs = (const char *[]){"include", NULL},
                                       .defines = (const char *[]){"OFFSET=9", NULL}};

    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, "cpu", &device));
    HD_CHECK(hd_program_create(context, count > 1 ? &from_file : &built_in, &program));
    HD_CHECK(hd_kernel_load(device, program, "scale", &scale));
    HD_CHECK(hd_wrap(device, values, HD_TYPE(int), HD_DIM(3), &view));
    HD_CHECK(HD_LAUNCH(hd_device_stream(device), scale, HD_RANGE(3), view));
    HD_CHECK(hd_stream_wait(hd_device_stream(device)));
    HD_RELEASE(view.buffer, scale, program, device, context);
    printf("%d %d %d\n", values[0], values[1], values[2]);
}
