/* PNG files, through libpng. Samples are taken as they are stored, with no gamma or colour profile. */
#ifndef HD_CLI_PNG_FILE_H
#define HD_CLI_PNG_FILE_H

#include "cli/pixels.h"

/* `text` is FILE or grey:FILE. The caller frees the array, also after a failure. */
cli_status cli_png_read(const hd_parameter_info *parameter, const char *text, cli_array *array);

/* Refuses an array that is no picture, so that a long run is not wasted on it. */
cli_status cli_png_check(const hd_parameter_info *parameter, const cli_array *array);
cli_status cli_png_save(const hd_parameter_info *parameter, const cli_array *array, const char *path);

#endif
