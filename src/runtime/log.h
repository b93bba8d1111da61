/* A context's log callback. */
#ifndef HD_RUNTIME_LOG_H
#define HD_RUNTIME_LOG_H

#include <heddle/heddle.h>

typedef struct hd_logger {
    void (*callback)(hd_log_level level, const char *message, void *user_data); /* may be NULL */
    void *user_data;
} hd_logger;

/* It calls the user's code, so no lock may be held. A message that there is no memory for is dropped. */
__attribute__((format(printf, 3, 4))) void hd_log(const hd_logger *logger, hd_log_level level,
                                                  const char *format, ...);

#endif
