/* A buffer's contents on the host: made from a word such as iota:4,3 or from a list, and printed. */
#ifndef HD_CLI_ARRAY_H
#define HD_CLI_ARRAY_H

#include "cli/number.h"
#include "cli/report.h"

#include <stdio.h>

/* Dense, with x running fastest. Zero is an array with nothing to free. */
typedef struct cli_array {
    hd_type element;
    hd_dim size;
    int axis_count; /* 0 to 3: how many extents the user gave, which a saved file has too */
    size_t count;
    uint8_t *data;
} cli_array;

/* In each of these, `name` is the parameter's, for messages, and `array->element` is already set. */

/* Gives the array zeroed room for `size` elements. */
cli_status cli_array_allocate(const char *name, cli_array *array, hd_dim size, int axis_count);
/* Fills the array from zeros:SIZE, iota:SIZE, random:SIZE or a list of numbers. */
cli_status cli_array_parse(const char *name, cli_array *array, const char *text);

/* One line per row. The elements must be numbers. */
void cli_array_print(const cli_array *array, FILE *stream);
void cli_array_free(cli_array *array);

static inline size_t cli_array_bytes(const cli_array *array) {
    return array->count * array->element.size;
}

/* cli_number_parse, which also reports a failure. */
cli_status cli_parse_number(const char *name, const cli_number_type *type, const char *text, size_t length,
                            void *element);
/* How many items commas separate. */
size_t cli_list_length(const char *text);
/* Both read X[,Y[,Z]] and fill the rest with 1; extents cannot be negative. `axis_count` may be NULL. */
cli_status cli_parse_dim(const char *name, const char *text, hd_dim *size, int *axis_count);
cli_status cli_parse_extents(const char *name, const char *text, hd_dim *size, int *axis_count);

#endif
