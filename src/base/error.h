/* The calling thread's last error message. */
#ifndef HD_BASE_ERROR_H
#define HD_BASE_ERROR_H

#include <heddle/heddle.h>

/* Replaces the message. The arguments may point into the old one. */
__attribute__((cold, format(printf, 1, 2))) void hd_error_set(const char *format, ...);
/* Puts "SUBJECT: " before the message. */
__attribute__((cold, format(printf, 1, 2))) void hd_error_prefix(const char *format, ...);
const char *hd_error_text(void);

/* Each gives its status, so a failure is one return statement. As macros, they let analyzers see that. */
#define HD_FAIL(status, ...) (hd_error_set(__VA_ARGS__), (hd_status)(status))
#define HD_BLAME(status, ...) (hd_error_prefix(__VA_ARGS__), (hd_status)(status))
#define HD_FAIL_MEMORY(what) HD_FAIL(HD_ERR_MEMORY, "out of memory for %s", what)
#define HD_FAIL_SYSTEM(error, action)                                                                        \
    HD_FAIL(hd_is_shortage(error) ? HD_ERR_MEMORY : HD_ERR_SYSTEM, "cannot %s: %s", action,                  \
            hd_errno_text(error))

/* Returns from the calling function if `call` fails. */
#define HD_TRY(call)                                                                                         \
    do {                                                                                                     \
        const hd_status tried_ = (call);                                                                     \
        if (tried_ != HD_OK)                                                                                 \
            return tried_;                                                                                   \
    } while (0)

/* What an errno value means, in English, and whether it is a lack of memory. */
const char *hd_errno_text(int error);
bool hd_is_shortage(int error);

#endif
