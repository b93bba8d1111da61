/* The chores that the examples share. Nothing here is Heddle's: each example makes those calls itself. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* CMake gives the whole path, so that its programs run in any folder. */
#ifndef KERNEL_FILE
#define KERNEL_FILE "kernels.c"
#endif

/* The number in argv[index], or `fallback` if there are fewer arguments. Exits unless it is from 1 to `most`.
 */
static inline int number_argument(int argc, char **argv, int index, const char *name, int fallback,
                                  int most) {
    if (index >= argc)
        return fallback;
    char *end;
    const long number = strtol(argv[index], &end, 10);
    if (*end || number < 1 || number > most) {
        fprintf(stderr, "%s: argument %d is %s, from 1 to %d, not '%s'\n", argv[0], index, name, most,
                argv[index]);
        exit(2);
    }
    return (int)number;
}

/* Zeroed host memory, for free(). Exits if there is none. */
static inline void *new_array(int64_t count, size_t element_size) {
    void *array = calloc((size_t)(count > 0 ? count : 1), element_size);
    if (!array) {
        fputs("out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return array;
}

/* Test data: the same numbers in every run. */
static inline double random_between(double low, double high) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(state >> 11) * 0x1p-53;
}

/* Says how an example's check of its result went, and gives the exit status. */
static inline int verdict(bool is_right) {
    puts(is_right ? "The result is right." : "The result is WRONG.");
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
