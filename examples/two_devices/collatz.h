#ifndef COLLATZ_H
#define COLLATZ_H

#include <stdint.h>

/* Halve an even number; triple an odd one and add 1. How many steps lead to 1? */
static inline int32_t steps_to_one(uint64_t number) {
    int32_t steps = 0;
    for (; number != 1; steps++)
        number = number % 2 ? 3 * number + 1 : number / 2;
    return steps;
}

#endif
