/* Takes the noise out of the right half of a picture, and writes filter.png.
 *
 *     heddle-example-filter [IN.png]
 *
 * Shows: three-byte pixels in pitched rows, slices, and a specialized parameter. */
#include "../picture.h"

#include <heddle/heddle.h>

#include <math.h>
#include <string.h>

enum { RADIUS = 4, TOLERANCE = 60 };

static uint8_t with_noise(double level) {
    return (uint8_t)(level + random_between(-25, 25));
}

/* Three overlapping discs of light. */
static picture noisy_picture(void) {
    const picture image = new_picture(701, 500);
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            image.pixels[y * image.width + x] =
                (hd_uchar3){with_noise(hypot(x - 350, y - 175) < 150 ? 225 : 40),
                            with_noise(hypot(x - 270, y - 315) < 150 ? 205 : 45),
                            with_noise(hypot(x - 430, y - 315) < 150 ? 225 : 70)};
    return image;
}

/* For the check: whether `found` is the filter's result at (x, y), in the part from column `left` on. */
static bool is_filtered(hd_uchar3 found, picture image, int left, int x, int y) {
    const hd_uchar3 own = image.pixels[(int64_t)y * image.width + x];
    double red = 0, green = 0, blue = 0, total = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            const int64_t row = (int64_t)fmin(fmax(y + dy, 0), image.height - 1);
            const int64_t column = (int64_t)fmin(fmax(x + dx, left), image.width - 1);
            const hd_uchar3 other = image.pixels[row * image.width + column];
            const double unlike = pow(other.x - own.x, 2) + pow(other.y - own.y, 2) + pow(other.z - own.z, 2);
            const double weight = exp(-(dx * dx + dy * dy) / pow(RADIUS, 2) - unlike / pow(TOLERANCE, 2));
            red += weight * (other.x - found.x);
            green += weight * (other.y - found.y);
            blue += weight * (other.z - found.z);
            total += weight;
        }
    }
    return fmax(fabs(red), fmax(fabs(green), fabs(blue))) / total < 0.51;
}

int main(int argc, char **argv) {
    const picture before = argc > 1 ? read_png(argv[1]) : noisy_picture();
    const picture after = new_picture(before.width, before.height);
    hd_context *context;
    hd_device *device;
    hd_program *program;
    hd_kernel *denoise;
    HD_CHECK(hd_context_create(NULL, &context));
    HD_CHECK(hd_device_open(context, NULL, &device));
    HD_CHECK(hd_program_create(context, &(hd_program_desc){.path = KERNEL_FILE}, &program));
    HD_CHECK(hd_kernel_load(device, program, "denoise", &denoise));
    hd_stream *stream = hd_device_stream(device);

    /* Each row is padded to start where the device likes it. Strides count bytes, so the pitch need not be a
     * whole number of pixels. Transfers add and drop the padding. */
    hd_view in, out;
    HD_CHECK(hd_alloc_pitched(device, HD_TYPE(hd_uchar3), HD_DIM(before.width, before.height), &in));
    HD_CHECK(hd_alloc_pitched(device, HD_TYPE(hd_uchar3), in.size, &out));
    HD_CHECK(hd_upload(stream, in, before.pixels, hd_view_bytes(in)));
    printf("Rows of %d bytes lie %d bytes apart.\n", 3 * before.width, (int)in.stride.y);

    /* A slice is a view of the same memory. The left halves are copied, and the right ones filtered. */
    const int left = before.width / 2, right = before.width - left;
    HD_CHECK(hd_copy(stream, hd_slice(out, 0, 0, left), hd_slice(in, 0, 0, left)));
    HD_CHECK(HD_LAUNCH(stream, denoise, HD_RANGE(right, before.height), hd_slice(out, 0, left, right),
                       hd_slice(in, 0, left, right), RADIUS, TOLERANCE));
    HD_CHECK(hd_download(stream, after.pixels, hd_view_bytes(out), out));
    HD_RELEASE(in.buffer, out.buffer, denoise, program, device, context);
    write_png("filter.png", after);

    bool is_right = true;
    for (int y = 0; y < before.height; y++) {
        const int64_t row = (int64_t)y * before.width;
        is_right &= memcmp(&after.pixels[row], &before.pixels[row], (size_t)left * sizeof(hd_uchar3)) == 0;
        for (int x = left; x < before.width; x++)
            is_right &= is_filtered(after.pixels[row + x], before, left, x, y);
    }
    free(before.pixels);
    free(after.pixels);
    return verdict(is_right);
}
