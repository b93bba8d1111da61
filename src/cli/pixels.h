/* Which element types are pixels, and how. docs/cli.md has the table. */
#ifndef HD_CLI_PIXELS_H
#define HD_CLI_PIXELS_H

#include "cli/array.h"

typedef struct cli_pixel_format {
    const cli_number_type *sample; /* uint8_t, uint16_t, or a float that runs from 0 to 1 */
    uint32_t channels;             /* grey, grey and alpha, RGB or RGBA; zero if an element is one sample */
} cli_pixel_format;

/* An array seen as a picture. Its rows and their samples follow each other with no gap. */
typedef struct cli_picture {
    cli_pixel_format format; /* with the channels settled */
    uint32_t width, height;
    uint8_t *data;
} cli_picture;

enum { CLI_MOST_PICTURE_EXTENT = 1000000 };

bool cli_names_png(const char *path);

/* Each reports why it cannot. `element` is the parameter's, or for `void *` the array's. */
cli_status cli_pixel_format_of(const hd_parameter_info *parameter, hd_type element, cli_pixel_format *format);
cli_status cli_picture_of(const hd_parameter_info *parameter, const cli_array *array, cli_picture *picture);

#endif
