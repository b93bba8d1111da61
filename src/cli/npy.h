/* NumPy's .npy files. A file's last axis is x. */
#ifndef HD_CLI_NPY_H
#define HD_CLI_NPY_H

#include "cli/array.h"

/* Fills `array` from a file, converting to `array->element`. If that is HD_TYPE_NONE, the array takes the
 * file's type. `name` is the parameter's, for messages. */
cli_status cli_npy_read(const char *name, cli_array *array, const char *path);

/* Writes format 1.0. bfloat16, which NumPy lacks, becomes float32; a struct becomes raw bytes. */
void cli_npy_write(const cli_array *array, FILE *stream);

#endif
