/* RGB pictures in host memory, and their PNG files. Both functions exit if they fail. */
#ifndef PICTURE_H
#define PICTURE_H

#include "example.h"

#include <heddle/types.h>

#include <png.h>

typedef struct picture {
    int width, height;
    hd_uchar3 *pixels; /* row after row, for free() */
} picture;

static inline picture new_picture(int width, int height) {
    return (picture){width, height, new_array((int64_t)width * height, sizeof(hd_uchar3))};
}

static inline picture read_png(const char *path) {
    png_image file = {.version = PNG_IMAGE_VERSION};
    if (png_image_begin_read_from_file(&file, path)) {
        const picture result = new_picture((int)file.width, (int)file.height);
        file.format = PNG_FORMAT_RGB;
        if (png_image_finish_read(&file, NULL, result.pixels, 0, NULL))
            return result;
        free(result.pixels);
    }
    fprintf(stderr, "cannot read %s: %s\n", path, file.message);
    exit(EXIT_FAILURE);
}

static inline void write_png(const char *path, picture image) {
    png_image file = {.version = PNG_IMAGE_VERSION,
                      .width = (png_uint_32)image.width,
                      .height = (png_uint_32)image.height,
                      .format = PNG_FORMAT_RGB};
    if (!png_image_write_to_file(&file, path, 0, image.pixels, 0, NULL)) {
        fprintf(stderr, "cannot write %s: %s\n", path, file.message);
        exit(EXIT_FAILURE);
    }
    printf("Wrote %s, %d x %d.\n", path, image.width, image.height);
}

#endif
