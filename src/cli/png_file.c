#include "cli/png_file.h"

#include "cli/output.h"

#ifdef CLI_HAS_PNG

#include "base/bytes.h"

#include <errno.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum { SIGNATURE_BYTES = 8 };

/* What libpng warns of, such as a doubtful colour profile, does not change the samples. */
static void ignore_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

/* ---- Reading ---- */

typedef struct png_reader {
    const char *name, *path;
    FILE *stream;
    png_structp png;
    png_infop info;
    cli_pixel_format format;
} png_reader;

static void fail_reading(png_structp png, png_const_charp message) {
    const png_reader *reader = png_get_error_ptr(png);
    cli_say("%s: %s: the PNG is broken: %s", reader->name, reader->path, message);
    png_longjmp(png, 1);
}

static void read_bytes(png_structp png, png_bytep data, size_t size) {
    FILE *stream = png_get_io_ptr(png);
    if (fread(data, 1, size, stream) != size)
        png_error(png, ferror(stream) ? strerror(errno) : "the file is truncated");
}

/* Asks libpng for the format's channels, or for the file's own if it names none. Floats start as 16 bits. */
static void choose_transforms(png_structp png, png_infop info, cli_pixel_format format) {
    png_set_expand(png);
    if (format.sample->kind == HD_TYPE_U8) {
        png_set_scale_16(png);
    } else {
        png_set_expand_16(png);
        png_set_swap(png);
    }
    if (format.channels == 0)
        return;
    if (format.channels >= 3)
        png_set_gray_to_rgb(png);
    else if (png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR)
        png_set_rgb_to_gray_fixed(png, PNG_ERROR_ACTION_NONE, 21260, 71520); /* the weights of BT.709 */
    if (format.channels % 2 == 0)
        png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
    else
        png_set_strip_alpha(png);
}

/* In place, so from the last to the first. */
static void widen_to_floats(const cli_number_type *type, cli_array *array) {
    for (size_t i = cli_array_bytes(array) / type->size; i-- > 0;) {
        uint16_t sample;
        memcpy(&sample, array->data + i * sizeof sample, sizeof sample);
        cli_number_store(type, (cli_number)sample / UINT16_MAX, array->data + i * type->size);
    }
}

static cli_status read_picture(const png_reader *reader, cli_array *array) {
    png_structp png = reader->png;
    png_set_read_fn(png, reader->stream, read_bytes);
    png_set_sig_bytes(png, SIGNATURE_BYTES);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); /* all that do not hold samples */
    png_read_info(png, reader->info);
    const uint32_t width = png_get_image_width(png, reader->info),
                   height = png_get_image_height(png, reader->info);
    if (width > CLI_MOST_PICTURE_EXTENT || height > CLI_MOST_PICTURE_EXTENT)
        return CLI_FAIL("%s: %s: it has %u x %u pixels, and the limit is %d each way", reader->name,
                        reader->path, width, height, CLI_MOST_PICTURE_EXTENT);
    choose_transforms(png, reader->info, reader->format);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, reader->info);

    const uint32_t channels = png_get_channels(png, reader->info);
    if (reader->format.channels == 0 && channels > 1)
        CLI_TRY(cli_array_allocate(reader->name, array, HD_DIM(channels, width, height), 3));
    else
        CLI_TRY(cli_array_allocate(reader->name, array, HD_DIM(width, height), 2));
    const size_t row_bytes = png_get_rowbytes(png, reader->info);
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < height; y++)
            png_read_row(png, array->data + y * row_bytes, NULL);
    png_read_end(png, NULL);
    if (reader->format.sample->is_float)
        widen_to_floats(reader->format.sample, array);
    return CLI_OK;
}

static cli_status read_stream(png_reader *reader, cli_array *array) {
    uint8_t signature[SIGNATURE_BYTES] = {0};
    if (fread(signature, 1, sizeof signature, reader->stream) != sizeof signature ||
        png_sig_cmp(signature, 0, sizeof signature) != 0)
        return CLI_FAIL("%s: %s: %s", reader->name, reader->path,
                        ferror(reader->stream) ? strerror(errno) : "it does not start as a PNG does");
    reader->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, reader, fail_reading, ignore_warning);
    reader->info = png_create_info_struct(reader->png);
    if (!reader->info)
        return CLI_OUT_OF_MEMORY();
    if (setjmp(png_jmpbuf(reader->png)))
        return CLI_FAILED;
    return read_picture(reader, array);
}

cli_status cli_png_read(const hd_parameter_info *parameter, const char *text, cli_array *array) {
    static const char grey[] = "grey:";
    const bool is_grey = strncmp(text, grey, strlen(grey)) == 0 || strncmp(text, "gray:", strlen(grey)) == 0;
    png_reader reader = {.name = parameter->name, .path = is_grey ? text + strlen(grey) : text};
    array->element = parameter->type.kind == HD_TYPE_NONE ? hd_type_scalar(HD_TYPE_U8) : parameter->type;
    CLI_TRY(cli_pixel_format_of(parameter, array->element, &reader.format));
    if (is_grey && reader.format.channels > 1)
        return CLI_REFUSE("%s: grey: gives one sample for each pixel, and %s holds %u", parameter->name,
                          parameter->type_name, reader.format.channels);
    if (is_grey)
        reader.format.channels = 1;
    reader.stream = fopen(reader.path, "rbe");
    if (!reader.stream)
        return CLI_FAIL("%s: %s: %s", reader.name, reader.path, strerror(errno));
    const cli_status status = read_stream(&reader, array);
    png_destroy_read_struct(&reader.png, &reader.info, NULL);
    fclose(reader.stream);
    return status;
}

/* ---- Writing ---- */

/* A picture is encoded in memory first, so that a failure of libpng never replaces a file. */
typedef struct png_writer {
    const char *path;
    png_structp png;
    png_infop info;
    uint8_t *row; /* for floats, as bytes */
    hd_bytes encoded;
} png_writer;

static void fail_writing(png_structp png, png_const_charp message) {
    const png_writer *writer = png_get_error_ptr(png);
    cli_say("cannot write %s: %s", writer->path, message);
    png_longjmp(png, 1);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the type is libpng's
static void append_bytes(png_structp png, png_bytep data, size_t size) {
    hd_bytes *encoded = png_get_io_ptr(png);
    hd_bytes_append(encoded, data, size);
    if (encoded->failed)
        png_error(png, "out of memory");
}

static void flush_nothing(png_structp png) {
    (void)png;
}

/* NaN becomes 0. */
static void narrow_to_bytes(const cli_number_type *type, const uint8_t *floats, size_t count,
                            uint8_t *bytes) {
    for (size_t i = 0; i < count; i++) {
        const double value = (double)cli_number_load(type, floats + i * type->size);
        bytes[i] = (uint8_t)lround((value > 1 ? 1 : value > 0 ? value : 0) * UINT8_MAX);
    }
}

static void write_picture(png_writer *writer, const cli_picture *picture) {
    static const int colour_types[] = {[1] = PNG_COLOR_TYPE_GRAY,
                                       [2] = PNG_COLOR_TYPE_GRAY_ALPHA,
                                       [3] = PNG_COLOR_TYPE_RGB,
                                       [4] = PNG_COLOR_TYPE_RGBA};
    const cli_number_type *sample = picture->format.sample;
    png_set_write_fn(writer->png, &writer->encoded, append_bytes, flush_nothing);
    png_set_IHDR(writer->png, writer->info, picture->width, picture->height,
                 sample->kind == HD_TYPE_U16 ? 16 : 8, colour_types[picture->format.channels],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(writer->png, writer->info);
    png_set_swap(writer->png);
    const size_t row_samples = (size_t)picture->width * picture->format.channels;
    for (size_t y = 0; y < picture->height; y++) {
        const uint8_t *row = picture->data + y * row_samples * sample->size;
        if (sample->is_float)
            narrow_to_bytes(sample, row, row_samples, writer->row);
        png_write_row(writer->png, sample->is_float ? writer->row : row);
    }
    png_write_end(writer->png, NULL);
}

static cli_status encode(png_writer *writer, const cli_picture *picture) {
    writer->png = png_create_write_struct(PNG_LIBPNG_VER_STRING, writer, fail_writing, ignore_warning);
    writer->info = png_create_info_struct(writer->png);
    writer->row = malloc((size_t)picture->width * picture->format.channels);
    if (!writer->info || !writer->row)
        return CLI_OUT_OF_MEMORY();
    if (setjmp(png_jmpbuf(writer->png)))
        return CLI_FAILED;
    write_picture(writer, picture);
    return CLI_OK;
}

static void write_encoded(const void *contents, FILE *stream) {
    const hd_bytes *encoded = contents;
    fwrite(encoded->data, 1, encoded->size, stream);
}

cli_status cli_png_check(const hd_parameter_info *parameter, const cli_array *array) {
    return cli_picture_of(parameter, array, &(cli_picture){0});
}

cli_status cli_png_save(const hd_parameter_info *parameter, const cli_array *array, const char *path) {
    cli_picture picture;
    CLI_TRY(cli_picture_of(parameter, array, &picture));
    png_writer writer = {.path = path};
    cli_status status = encode(&writer, &picture);
    if (status == CLI_OK)
        status = cli_write_output(path, write_encoded, &writer.encoded);
    png_destroy_write_struct(&writer.png, &writer.info);
    free(writer.row);
    hd_bytes_free(&writer.encoded);
    return status;
}

#else

cli_status cli_png_check(const hd_parameter_info *parameter, const cli_array *array) {
    (void)array;
    return CLI_FAIL("%s: this heddle was built without libpng, so it cannot read or save a PNG",
                    parameter->name);
}

cli_status cli_png_read(const hd_parameter_info *parameter, const char *text, cli_array *array) {
    (void)text;
    return cli_png_check(parameter, array);
}

cli_status cli_png_save(const hd_parameter_info *parameter, const cli_array *array, const char *path) {
    (void)path;
    return cli_png_check(parameter, array);
}

#endif
