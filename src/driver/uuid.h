/* A device's UUID, as hd_device_info has it and nvidia-smi prints it. */
#ifndef HD_DRIVER_UUID_H
#define HD_DRIVER_UUID_H

#include <stdint.h>

enum { HD_UUID_BYTES = 16, HD_UUID_TEXT_BYTES = 48 };

void hd_write_uuid(char text[HD_UUID_TEXT_BYTES], const uint8_t uuid[HD_UUID_BYTES]);

#endif
