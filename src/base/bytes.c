#include "base/bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint8_t *hd_bytes_extend(hd_bytes *bytes, size_t size) {
    bytes->failed |= size > SIZE_MAX / 4 - bytes->size;
    if (bytes->failed)
        return NULL;
    const size_t needed = bytes->size + size + 1;
    if (needed > bytes->capacity) {
        const size_t capacity = needed > 2 * bytes->capacity ? needed + 64 : 2 * bytes->capacity;
        uint8_t *data = realloc(bytes->data, capacity);
        if (!data) {
            bytes->failed = true;
            return NULL;
        }
        bytes->data = data;
        bytes->capacity = capacity;
    }
    uint8_t *added = memset(bytes->data + bytes->size, 0, size + 1);
    bytes->size += size;
    return added;
}

void hd_bytes_append(hd_bytes *bytes, const void *data, size_t size) {
    uint8_t *added = hd_bytes_extend(bytes, size);
    if (added && size > 0)
        memcpy(added, data, size);
}

void hd_bytes_vprint(hd_bytes *bytes, const char *format, va_list values) {
    va_list again;
    va_copy(again, values);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    bytes->failed |= length < 0;
    uint8_t *added = hd_bytes_extend(bytes, (size_t)length);
    if (added)
        (void)vsnprintf((char *)added, (size_t)length + 1, format, values);
}

void hd_bytes_print(hd_bytes *bytes, const char *format, ...) {
    va_list values;
    va_start(values, format);
    hd_bytes_vprint(bytes, format, values);
    va_end(values);
}

void hd_bytes_free(hd_bytes *bytes) {
    free(bytes->data);
    *bytes = (hd_bytes){0};
}
