/* A program to ship: one file, which holds Heddle and its kernel's finished code for every kind of device.
 * It runs where there is no Clang, no LLVM and no source. CMakeLists.txt, beside this file, builds it.
 *
 * Shows: heddle_add_kernels, a program from a bundle in memory, and the static library. */
#include "../example.h"
#include "mandelbrot.h"

#include <heddle/heddle.h>

#include "kernels.hdb.h" /* made by the build: heddle compile kernels.c --emit header */

int main(void) {
    uint8_t lines[ROWS][COLUMNS];
    hd_context *context;
    hd_device *device;
    hd_program *program;
    hd_kernel *draw;
    hd_view text;
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, NULL, &device));

    /* This is all that differs from compiling at run time. */
    const hd_program_desc bundle = {.bundle = kernels_bundle, .bundle_size = sizeof kernels_bundle};
    HD_CHECK(hd_program_create(context, &bundle, &program));

    HD_CHECK(hd_kernel_load(device, program, "draw", &draw));
    HD_CHECK(hd_alloc(device, HD_TYPE(uint8_t), HD_DIM(COLUMNS, ROWS), &text));
    HD_CHECK(HD_LAUNCH(hd_device_stream(device), draw, HD_RANGE(COLUMNS, ROWS), text));
    HD_CHECK(hd_download(hd_device_stream(device), lines, sizeof lines, text));
    HD_RELEASE(text.buffer, draw, program, device, context);

    bool is_right = true;
    for (int row = 0; row < ROWS; row++) {
        printf("%.*s\n", COLUMNS, (const char *)lines[row]);
        for (int column = 0; column < COLUMNS; column++)
            is_right &= lines[row][column] == mandelbrot(column, row);
    }
    return verdict(is_right);
}
