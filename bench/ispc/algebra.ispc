// Linear algebra.
#include "tasks.isph"

KERNEL(saxpy) {
    BUFFER(float, x, 0); BUFFER(float, y, 1); FLOAT(a, 2); INT(n, 3);
    SHARE(n, programCount);
    foreach (i = first ... end)
        y[i] += a * x[i];
}

KERNEL(dotprod) {
    BUFFER(float, x, 0); BUFFER(float, y, 1); BUFFER(int, total, 2); INT(n, 3);
    SHARE(n, programCount);
    float sums = 0;
    foreach (i = first ... end)
        sums += x[i] * y[i];
    const uniform float sum = reduce_add(sums);
    uniform int seen = *total, expected;
    do {
        expected = seen;
        seen = atomic_compare_exchange_global(total, expected, (uniform int)intbits(floatbits(expected) + sum));
    } while (seen != expected);
}

// Four rows of the result take four rows of b at a time. n is a multiple of the gang.
KERNEL(sgemm) {
    BUFFER(float, a, 0); BUFFER(float, b, 1); BUFFER(float, c, 2); INT(n, 3);
    SHARE(n, 4);
    for (uniform int row = first; row < end; row += 4) {
        foreach (i = row * n ... (row + 4) * n)
            c[i] = 0;
        for (uniform int k = 0; k < n; k += 4) {
            uniform float factors[4][4];
            for (uniform int r = 0; r < 4; r++)
                for (uniform int j = 0; j < 4; j++)
                    factors[r][j] = a[(row + r) * n + k + j];
            for (uniform int column = 0; column < n; column += programCount) {
                const uniform float *uniform from = b + k * n + column;
                const float b0 = from[programIndex], b1 = (from + n)[programIndex];
                const float b2 = (from + 2 * n)[programIndex], b3 = (from + 3 * n)[programIndex];
                for (uniform int r = 0; r < 4; r++) {
                    uniform float *uniform to = c + (row + r) * n + column;
                    to[programIndex] = to[programIndex] + factors[r][0] * b0 + factors[r][1] * b1 +
                                       factors[r][2] * b2 + factors[r][3] * b3;
                }
            }
        }
    }
}

#define TILE 32

// Rows a power of two apart share cache sets, so each is touched once, through a tile.
KERNEL(transpose) {
    BUFFER(float, from, 0); BUFFER(float, to, 1); INT(n, 2);
    SHARE(n, TILE);
    uniform float tile[TILE * TILE];
    for (uniform int top = first; top < end; top += TILE) {
        for (uniform int left = 0; left < n; left += TILE) {
            for (uniform int y = 0; y < TILE; y++)
                foreach (x = 0 ... TILE)
                    tile[y * TILE + x] = from[(left + y) * n + top + x];
            for (uniform int y = 0; y < TILE; y++)
                foreach (x = 0 ... TILE)
                    to[(top + y) * n + left + x] = tile[x * TILE + y];
        }
    }
}

KERNEL(spmv) {
    BUFFER(int, start, 0); BUFFER(int, column, 1); BUFFER(float, value, 2); BUFFER(float, x, 3);
    BUFFER(float, y, 4); INT(rows, 5);
    SHARE(rows, 1);
    for (uniform int row = first; row < end; row++) {
        float sum = 0;
        foreach (j = start[row] ... start[row + 1])
            sum += value[j] * x[column[j]];
        y[row] = reduce_add(sum);
    }
}
