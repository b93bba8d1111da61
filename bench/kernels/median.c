// A 3 x 3 median filter of a grey image; the border is copied.
#include <heddle/kernel.h>

#ifndef index_t
#define index_t int
#endif

HD_KERNEL void median(const uint8_t *restrict in, uint8_t *restrict out, int width, int height) {
    index_t x = hd_global_id().x, y = hd_global_id().y;
    if (x == 0 || y == 0 || x == width - 1 || y == height - 1) {
        out[y * width + x] = in[y * width + x];
        return;
    }
    uint8_t window[9];
    for (int dy = 0; dy < 3; dy++)
        for (int dx = 0; dx < 3; dx++)
            window[dy * 3 + dx] = in[(y + dy - 1) * width + x + dx - 1];
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            if (window[j] < window[i]) {
                uint8_t larger = window[i];
                window[i] = window[j];
                window[j] = larger;
            }
        }
    }
    out[y * width + x] = window[4];
}
