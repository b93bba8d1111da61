/* A program that ships its kernels in a generated header. It is C and C++. */
#include "kernels.hdb.h"

#include <heddle/heddle.h>

#include <stdio.h>

int main(void) {
    static hd_program_desc desc;
    desc.bundle = kernels_bundle;
    desc.bundle_size = sizeof kernels_bundle;
    float values[3] = {0, 1, 2};
    const hd_dim offset = {0, 0, 0};
    hd_context *context;
    hd_device *device;
    hd_device_info info;
    hd_program *program;
    hd_kernel *waves;
    hd_view view;
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, NULL, &device));
    HD_CHECK(hd_device_get_info(device, &info));
    HD_CHECK(hd_program_create(context, &desc, &program));
    HD_CHECK(hd_kernel_load(device, program, "waves", &waves));
    HD_CHECK(hd_wrap(device, values, HD_TYPE(float), HD_DIM(3), &view));
    HD_CHECK(HD_LAUNCH(hd_device_stream(device), waves, HD_RANGE(3), view, view, 2, offset));
    HD_CHECK(hd_stream_wait(hd_device_stream(device)));
    printf("%s: %g %g %g\n", info.arch, (double)values[0], (double)values[1], (double)values[2]);
    HD_RELEASE(view.buffer, waves, program, device, context);
    return 0;
}
