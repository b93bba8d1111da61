/* A growing run of bytes or text. A failed allocation is remembered, so callers check once, at the end. */
#ifndef HD_BASE_BYTES_H
#define HD_BASE_BYTES_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Borrowed bytes. */
typedef struct hd_span {
    const uint8_t *data;
    size_t size;
} hd_span;

/* Zero is empty. Once anything has been appended, a NUL follows the contents. */
typedef struct hd_bytes {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} hd_bytes;

/* Appends `size` zero bytes and returns them, or NULL when memory runs out. */
uint8_t *hd_bytes_extend(hd_bytes *bytes, size_t size);
void hd_bytes_append(hd_bytes *bytes, const void *data, size_t size);
__attribute__((format(printf, 2, 3))) void hd_bytes_print(hd_bytes *bytes, const char *format, ...);
__attribute__((format(printf, 2, 0))) void hd_bytes_vprint(hd_bytes *bytes, const char *format,
                                                           va_list values);
void hd_bytes_free(hd_bytes *bytes);

static inline hd_span hd_bytes_span(const hd_bytes *bytes) {
    return (hd_span){bytes->data, bytes->size};
}

static inline const char *hd_bytes_text(const hd_bytes *bytes) {
    return bytes->data ? (const char *)bytes->data : "";
}

#endif
