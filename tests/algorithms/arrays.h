/* What the tests of the algorithms share: arrays in every layout, the lengths that matter, and plain
 * arithmetic. With SAMPLE set in the environment, they take one type, for devices that compile slowly. */
#ifndef HD_TESTS_ALGORITHMS_ARRAYS_H
#define HD_TESTS_ALGORITHMS_ARRAYS_H

#include <heddle/algorithms.h>

#include "support.h"

typedef enum layout { DENSE, STEPPED, BACKWARDS, PADDED_ROWS, LAYOUT_COUNT } layout;

/* A view, the whole buffer around it, and what the host expects it to hold. */
typedef struct array {
    hd_view view, whole;
    hd_type type;
    int64_t count;
    uint8_t *host;
} array;

/* Both sides start with the same filler. */
array new_array(hd_type type, int64_t count, layout how);
/* Copies the host's side to the device. */
void send(array of);
/* Copies the device's side to the host. */
void receive(array of);
/* Checks that both sides agree and that nothing around the view has changed, and frees the array. */
#define finish(...) check_and_free((__VA_ARGS__), __FILE__, __LINE__)
void check_and_free(array of, const char *file, int line);

/* An element of up to 8 bytes on the host's side. */
uint64_t bits_at(array of, int64_t i);
void set_bits(array of, int64_t i, uint64_t bits);
void copy_element(array to, int64_t to_index, array from, int64_t from_index);

/* Exact both ways, for a value that the type holds. An integer wraps. */
long double value_of(hd_type type, uint64_t bits);
uint64_t bits_of(hd_type type, long double value);
bool is_float(hd_type type);
bool is_signed(hd_type type);
/* As strcmp, in the order of an ascending sort. */
int compare_numbers(hd_type type, uint64_t a, uint64_t b);

uint64_t random_bits(void);
/* Any bits, but often the type's extremes, zeros, infinities and NaNs. */
uint64_t random_number(hd_type type);
void randomize(array of);

/* The types of numbers, ended by HD_TYPE_NONE. */
const hd_type_kind *number_kinds(void);
#define FOR_EACH_NUMBER(type)                                                                                \
    for (const hd_type_kind *kind_ = number_kinds(); *kind_; kind_++)                                        \
        for (hd_type type = hd_type_scalar(*kind_); (type).kind; (type).kind = HD_TYPE_NONE)

/* The elements that one warp of the device takes. */
int64_t warp_tile(void);
/* Those around each size at which a reduction, a scan or a selection changes its ways, ended by -1. */
const int64_t *tile_lengths(void);
/* Goes through the layouts in an order that no loop keeps in step with. */
layout next_layout(void);

bool is_sample(void);
bool is_kind(const char *kind);

#endif
