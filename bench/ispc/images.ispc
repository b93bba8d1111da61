// Images.
#include "tasks.isph"

KERNEL(mandelbrot) {
    BUFFER(int, counts, 0); INT(width, 1); INT(height, 2); FLOAT(left, 3); FLOAT(top, 4); FLOAT(dx, 5);
    FLOAT(dy, 6); INT(limit, 7);
    for (uniform int y = taskIndex; y < height; y += taskCount) {
        foreach (x = 0 ... width) {
            const float cr = left + x * dx, ci = top + y * dy;
            float zr = 0, zi = 0;
            int steps = 0;
            for (; steps < limit && zr * zr + zi * zi <= 4; steps++) {
                // Lanes that have left no longer matter, so nothing is blended.
                unmasked {
                    const float next = zr * zr - zi * zi + cr;
                    zi = 2 * zr * zi + ci;
                    zr = next;
                }
            }
            counts[y * width + x] = steps;
        }
    }
}

static const uniform uint16 weights[] = {1, 4, 6, 4, 1};

// A lane takes one channel of a pixel. Only the two pixels at each end of a row need clamping.
KERNEL(blur) {
    BUFFER(uint8, from, 0); BUFFER(uint8, to, 1); INT(width, 2); INT(height, 3);
    SHARE(height, 1);
    const uniform int bytes = 4 * width;
    for (uniform int y = first; y < end; y++) {
        const uniform uint8 *uniform rows[5];
        for (uniform int dy = 0; dy < 5; dy++)
            rows[dy] = from + clamp(y + dy - 2, (uniform int)0, height - 1) * bytes;
        foreach (i = 8 ... bytes - 8) {
            uint16 sum = 0;
#pragma unroll
            for (uniform int dy = 0; dy < 5; dy++)
#pragma unroll
                for (uniform int dx = 0; dx < 5; dx++)
                    sum += weights[dy] * weights[dx] * (uint16)(rows[dy] + 4 * (dx - 2))[i];
            to[y * bytes + i] = (uint8)(sum >> (uint16)8);
        }
        for (uniform int edge = 0; edge < 16; edge++) {
            const uniform int i = edge < 8 ? edge : bytes - 16 + edge;
            uniform int sum = 0;
            for (uniform int dy = 0; dy < 5; dy++)
                for (uniform int dx = 0; dx < 5; dx++)
                    sum += weights[dy] * weights[dx] * rows[dy][4 * clamp(i / 4 + dx - 2, (uniform int)0, width - 1) + i % 4];
            to[y * bytes + i] = (uniform uint8)(sum >> 8);
        }
    }
}

KERNEL(median) {
    BUFFER(uint8, from, 0); BUFFER(uint8, to, 1); INT(width, 2); INT(height, 3);
    SHARE(height, 1);
    for (uniform int y = first; y < end; y++) {
        uniform uint8 *uniform row = from + y * width, *uniform result = to + y * width;
        if (y == 0 || y == height - 1) {
            memcpy(result, row, width);
            continue;
        }
        result[0] = row[0];
        foreach (x = 1 ... width - 1) {
            uint8 window[9];
#pragma unroll
            for (uniform int i = 0; i < 9; i++)
                window[i] = (row + (i / 3 - 1) * width + i % 3 - 1)[x];
#pragma unroll
            for (uniform int i = 0; i < 5; i++) {
#pragma unroll
                for (uniform int j = i + 1; j < 9; j++) {
                    const uint8 a = window[i], b = window[j];
                    window[i] = min(a, b);
                    window[j] = max(a, b);
                }
            }
            result[x] = window[4];
        }
        result[width - 1] = row[width - 1];
    }
}
