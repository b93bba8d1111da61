/* What the parts of the accuracy test share. */
#ifndef HD_TESTS_MATH_ACCURACY_H
#define HD_TESTS_MATH_ACCURACY_H

#include <float.h>
#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct precision {
    const char *name;
    int digits, least_exponent, exponent_end; /* as in <float.h> */
} precision;

static inline bool is_float(const precision *real) {
    return real->digits == FLT_MANT_DIG;
}

static inline double rounded(const precision *real, long double value) {
    return is_float(real) ? (float)value : (double)value;
}

typedef enum argument_kind {
    ANY,
    ANGLE,     /* many lie near multiples of pi/2 */
    FITS_LONG, /* C leaves the others unspecified */
    ANY_TWO,
    COMPARED, /* no two zeros of different signs, between which C does not choose */
    POWER,    /* many give a result near the ends of the range */
    ANY_AND_INTEGER,
    ANY_THREE, /* many nearly cancel in x * y + z */
} argument_kind;

typedef struct sample {
    double x, y, z;
} sample;

/* ---- arguments.c ---- */

/* The samples before this index hold all pairs of the special values. */
enum { SPECIAL_PAIRS = 31 * 31 };

/* The same in every run. */
sample sample_at(const precision *real, argument_kind kind, size_t index);

/* ---- references.c ---- */

typedef struct function {
    const char *name;
    argument_kind arguments;
    double ulps;
} function;

extern const function functions[];
extern const size_t function_count;

/* The true value, rounded to odd, so that rounding it to a float or a double is correct. It is zero or
 * infinite only if it truly is. */
long double true_value(const precision *real, size_t function_index, sample at);

#endif
