#include "driver/uuid.h"

#include <stdio.h>

void hd_write_uuid(char text[HD_UUID_TEXT_BYTES], const uint8_t uuid[HD_UUID_BYTES]) {
    for (int i = 0, at = 0; i < HD_UUID_BYTES; i++) {
        const char *lead = i == 0 ? "GPU-" : "";
        at += snprintf(text + at, HD_UUID_TEXT_BYTES - (size_t)at, "%s%02x",
                       i >= 4 && i <= 10 && i % 2 == 0 ? "-" : lead, uuid[i]);
    }
}
