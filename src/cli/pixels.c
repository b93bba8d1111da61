#include "cli/pixels.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_CHANNELS = 4 };

bool cli_names_png(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".png") == 0;
}

/* A signature gives only a struct's name and size. These are Heddle's tuples and CUDA's. */
static hd_type_kind sample_of_tuple(const char *name, uint32_t size, uint32_t *channels) {
    static const struct {
        const char *stem;
        hd_type_kind kind;
    } tuples[] = {
        {"uchar", HD_TYPE_U8}, {"ushort", HD_TYPE_U16}, {"float", HD_TYPE_F32}, {"double", HD_TYPE_F64}};
    const char *space = strrchr(name, ' '), *word = space ? space + 1 : name;
    if (strncmp(word, "hd_", 3) == 0)
        word += 3;
    for (size_t i = 0; i < sizeof tuples / sizeof *tuples; i++) {
        const size_t length = strlen(tuples[i].stem);
        *channels = size / cli_number_type_of(tuples[i].kind)->size;
        if (strncmp(word, tuples[i].stem, length) == 0 && *channels >= 2 && *channels <= MOST_CHANNELS &&
            word[length] == (char)('0' + *channels) && !word[length + 1])
            return tuples[i].kind;
    }
    return HD_TYPE_NONE;
}

cli_status cli_pixel_format_of(const hd_parameter_info *parameter, hd_type element,
                               cli_pixel_format *format) {
    const cli_number_type *number = cli_number_type_of(element.kind), *byte = cli_number_type_of(HD_TYPE_U8);
    uint32_t channels = 0;
    const hd_type_kind tuple = sample_of_tuple(parameter->type_name, element.size, &channels);
    const bool is_struct = element.kind == HD_TYPE_STRUCT;
    if (element.kind == HD_TYPE_U8 || element.kind == HD_TYPE_U16 || (number && number->is_float))
        *format = (cli_pixel_format){number, 0};
    else if (is_struct && tuple != HD_TYPE_NONE)
        *format = (cli_pixel_format){cli_number_type_of(tuple), channels};
    else if (element.kind == HD_TYPE_U32 || (is_struct && element.size <= MOST_CHANNELS))
        *format = (cli_pixel_format){byte, element.size};
    else
        return CLI_FAIL("%s: %s is no pixel; a PNG needs uint8_t, uint16_t, uint32_t, floats, tuples such as "
                        "hd_uchar4 and hd_float3, or structs of up to 4 bytes",
                        parameter->name, number ? number->name : parameter->type_name);
    return CLI_OK;
}

cli_status cli_picture_of(const hd_parameter_info *parameter, const cli_array *array, cli_picture *picture) {
    cli_pixel_format format;
    CLI_TRY(cli_pixel_format_of(parameter, array->element, &format));
    hd_dim size = array->size;
    if (format.channels == 0 && array->axis_count == 3 && size.x >= 1 && size.x <= MOST_CHANNELS) {
        format.channels = (uint32_t)size.x;
        size = (hd_dim){size.y, size.z, 1};
    }
    if (size.z != 1 || size.x < 1 || size.y < 1 || size.x > CLI_MOST_PICTURE_EXTENT ||
        size.y > CLI_MOST_PICTURE_EXTENT)
        return CLI_FAIL("%s: its size is %" PRId64 ",%" PRId64 ",%" PRId64
                        ", and a PNG needs WIDTH,HEIGHT%s, with 1 to %d pixels each way",
                        parameter->name, array->size.x, array->size.y, array->size.z,
                        cli_number_type_of(array->element.kind) == format.sample ? " or CHANNELS,WIDTH,HEIGHT"
                                                                                 : "",
                        CLI_MOST_PICTURE_EXTENT);
    format.channels += format.channels == 0;
    *picture = (cli_picture){format, (uint32_t)size.x, (uint32_t)size.y, array->data};
    return CLI_OK;
}
