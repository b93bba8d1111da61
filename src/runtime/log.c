#include "runtime/log.h"

#include "base/bytes.h"

void hd_log(const hd_logger *logger, hd_log_level level, const char *format, ...) {
    if (!logger->callback)
        return;
    hd_bytes message = {0};
    va_list values;
    va_start(values, format);
    hd_bytes_vprint(&message, format, values);
    va_end(values);
    if (!message.failed)
        logger->callback(level, hd_bytes_text(&message), logger->user_data);
    hd_bytes_free(&message);
}
