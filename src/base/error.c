#include "base/error.h"

#include "base/bytes.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

/* Stands in for a message that there was no room for. */
static const char no_room[] = "out of memory";

/* A key rather than _Thread_local, whose first use in a library loaded by dlopen can abort. */
static pthread_key_t key;
static bool has_key;

static void discard(void *message) {
    if (message != no_room)
        free(message);
}

static void create_key(void) {
    has_key = pthread_key_create(&key, discard) == 0;
}

static bool key_is_ready(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return pthread_once(&once, create_key) == 0 && has_key;
}

static void replace_message(void *message) {
    void *old = key_is_ready() ? pthread_getspecific(key) : NULL;
    discard(has_key && pthread_setspecific(key, message) == 0 ? old : message);
}

void hd_error_set(const char *format, ...) {
    hd_bytes text = {0};
    va_list values;
    va_start(values, format);
    hd_bytes_vprint(&text, format, values);
    va_end(values);
    replace_message(text.failed ? (void *)no_room : text.data);
}

void hd_error_prefix(const char *format, ...) {
    hd_bytes text = {0};
    va_list values;
    va_start(values, format);
    hd_bytes_vprint(&text, format, values);
    va_end(values);
    hd_bytes_print(&text, ": %s", hd_error_text());
    if (text.failed)
        hd_bytes_free(&text);
    else
        replace_message(text.data);
}

const char *hd_error_text(void) {
    if (!key_is_ready())
        return "no message: the process has used up its thread-specific keys";
    const char *message = pthread_getspecific(key);
    return message ? message : "";
}

const char *hd_errno_text(int error) {
    const char *text = strerrordesc_np(error);
    return text ? text : "unknown error";
}

bool hd_is_shortage(int error) {
    return error == ENOMEM;
}
