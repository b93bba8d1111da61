#include "base/debugger.h"

#include "base/io.h"
#include "base/thread.h"

#include <stdlib.h>
#include <string.h>

enum { REGISTER = 1, UNREGISTER };
enum { MOST_STATUS_BYTES = 1 << 20 };

/* The debugger fixes these two names. It looks for them in each library, so being static they do not clash
 * with another compiler's. */
// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((used)) static struct {
    uint32_t version, action;
    hd_announcement *subject, *first;
} __jit_debug_descriptor = {.version = 1};

__attribute__((used, noinline)) static void __jit_debug_register_code(void) {
    __asm__ volatile("" : : : "memory");
}
// NOLINTEND(bugprone-reserved-identifier)

static hd_mutex lock = PTHREAD_MUTEX_INITIALIZER;

bool hd_debugger_is_attached(void) {
    static const char key[] = "\nTracerPid:";
    hd_bytes status = {0};
    const char *line = hd_read_file("/proc/self/status", MOST_STATUS_BYTES, &status) == 0
                           ? strstr(hd_bytes_text(&status), key)
                           : NULL;
    const bool traced = line && strtol(line + sizeof key - 1, NULL, 10) != 0;
    hd_bytes_free(&status);
    return traced;
}

static void notify(uint32_t action, hd_announcement *subject) {
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.subject = subject;
    __jit_debug_register_code();
}

void hd_debugger_announce(hd_announcement *announcement, hd_span file) {
    hd_lock(&lock);
    *announcement = (hd_announcement){__jit_debug_descriptor.first, NULL, file.data, file.size};
    if (announcement->next)
        announcement->next->previous = announcement;
    __jit_debug_descriptor.first = announcement;
    notify(REGISTER, announcement);
    hd_unlock(&lock);
}

void hd_debugger_withdraw(hd_announcement *announcement) {
    if (!announcement->file)
        return;
    hd_lock(&lock);
    if (announcement->next)
        announcement->next->previous = announcement->previous;
    if (announcement->previous)
        announcement->previous->next = announcement->next;
    else
        __jit_debug_descriptor.first = announcement->next;
    notify(UNREGISTER, announcement);
    hd_unlock(&lock);
    *announcement = (hd_announcement){0};
}
