#ifndef MANDELBROT_H
#define MANDELBROT_H

#include <stdint.h>

enum { COLUMNS = 72, ROWS = 25 };

/* One character of the Mandelbrot set. The numbers are fixed-point, so every device draws the same. */
static inline uint8_t mandelbrot(int column, int row) {
    enum { ONE = 4096, ROUNDS = 36 };
    const int32_t real = column * 3 * ONE / COLUMNS - 9 * ONE / 4, imaginary = (row - ROWS / 2) * ONE / 11;
    int32_t x = 0, y = 0, round = 0;
    for (; round < ROUNDS && x * x + y * y <= 4 * ONE * ONE; round++) {
        const int32_t next_x = (x * x - y * y) / ONE + real;
        y = 2 * x * y / ONE + imaginary;
        x = next_x;
    }
    return (uint8_t)" .:-=+*#%@"[round / 4];
}

#endif
