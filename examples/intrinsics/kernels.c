/* The kernel of main.c, which supplies crc32c and replaces expf. */
#include <heddle/kernel.h>
#include <math.h>

uint32_t crc32c(uint32_t crc, uint8_t byte);

HD_KERNEL void digest(uint32_t *checksum, float *growth, const uint8_t *text, int length) {
    uint32_t crc = UINT32_MAX;
    for (int i = 0; i < length; i++)
        crc = crc32c(crc, text[i]);
    *checksum = ~crc;
    *growth = expf((float)length);
}
