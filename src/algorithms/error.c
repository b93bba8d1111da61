/* What base/error.h declares, here on top of libheddle's message, so that both libraries have the same one.
 */
#include "base/error.h"

#include "base/bytes.h"

static void replace_message(hd_bytes *text) {
    hd_set_last_error(text->failed ? "out of memory" : hd_bytes_text(text));
    hd_bytes_free(text);
}

void hd_error_set(const char *format, ...) {
    hd_bytes text = {0};
    va_list values;
    va_start(values, format);
    hd_bytes_vprint(&text, format, values);
    va_end(values);
    replace_message(&text);
}

void hd_error_prefix(const char *format, ...) {
    hd_bytes text = {0};
    va_list values;
    va_start(values, format);
    hd_bytes_vprint(&text, format, values);
    va_end(values);
    hd_bytes_print(&text, ": %s", hd_last_error());
    replace_message(&text);
}
