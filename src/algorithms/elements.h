/* What the algorithms know of element types, and of the numbers in descriptors. */
#ifndef HD_ALGORITHMS_ELEMENTS_H
#define HD_ALGORITHMS_ELEMENTS_H

#include "algorithms/kernels/common.h"

#include <heddle/heddle.h>

/* Holds every value of every integer type, and one past the largest. */
__extension__ typedef __int128 hd_wide;

bool hd_is_integer(hd_type type);
bool hd_is_signed(hd_type type); /* of integers alone */
bool hd_is_float(hd_type type);
bool hd_is_number(hd_type type);
bool hd_is_same_type(hd_type a, hd_type b);

typedef struct hd_type_words {
    char text[64];
} hd_type_words;

/* "f32", or "struct (12 bytes, aligned to 4)". */
hd_type_words hd_describe_type(hd_type type);

/* The same elements as kernels take them: signed integers as unsigned ones; any number as an unsigned
 * integer; and, for a flat view of any type, a row of bytes for each. */
hd_view hd_as_numbers(hd_view view);
hd_view hd_as_words(hd_view view);
hd_view hd_as_rows(hd_view view);
/* What goes with such rows. */
int32_t hd_word_of(hd_type type);

/* Whose keys ascend as the numbers do. NaNs get the largest. */
hd_coding_ hd_ascending(hd_type type);

/* The bits of a float or a double, in the low bytes, and the nearest of the type. */
uint64_t hd_float_bits(hd_type type, double value);
double hd_rounded(hd_type type, double value);
/* The next number of the type, up or down from a finite one. nextafter would need libm, which a
 * program cannot link statically beside a shared C library. */
double hd_neighbour(hd_type type, double value, bool is_above);

hd_wide hd_least_integer(hd_type type);
hd_wide hd_integer_end(hd_type type); /* one past the largest */

/* Each leaves `*value` as it is if the descriptor's field is zero. */
hd_status hd_read_integer(const char *name, hd_arg field, hd_wide least, hd_wide most, hd_wide *value);
hd_status hd_read_float(const char *name, hd_arg field, hd_type type, double *value);

/* The fields `lower` and `upper` of a descriptor, as a range that is not empty. An integer one lies in the
 * type. */
hd_status hd_read_integer_range(hd_arg lower, hd_arg upper, hd_type type, hd_wide range[2]);
hd_status hd_read_float_range(hd_arg lower, hd_arg upper, hd_type type, double range[2]);

#endif
