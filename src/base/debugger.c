#include "base/debugger.h"

#include "base/io.h"
#include "base/thread.h"

#include <stdio.h>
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

/* Zero if there is none. */
static long find_tracer(void) {
    static const char key[] = "\nTracerPid:";
    hd_bytes status = {0};
    const char *line = hd_read_file("/proc/self/status", MOST_STATUS_BYTES, &status) == 0
                           ? strstr(hd_bytes_text(&status), key)
                           : NULL;
    const long tracer = line ? strtol(line + sizeof key - 1, NULL, 10) : 0;
    hd_bytes_free(&status);
    return tracer;
}

/* strace and sandboxes trace too. What runs under them must be what runs without them. */
bool hd_debugger_is_attached(void) {
    const long tracer = find_tracer();
    char path[64];
    hd_bytes name = {0};
    (void)snprintf(path, sizeof path, "/proc/%ld/comm", tracer);
    const bool is_debugger = tracer != 0 && hd_read_file(path, MOST_STATUS_BYTES, &name) == 0 &&
                             (strstr(hd_bytes_text(&name), "gdb") || strstr(hd_bytes_text(&name), "lldb"));
    hd_bytes_free(&name);
    return is_debugger;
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
