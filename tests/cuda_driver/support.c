#include "support.h"

#include "api/exports.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

__attribute__((format(printf, 2, 0))) static void say(const char *label, const char *format,
                                                      va_list arguments) {
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    fprintf(stderr, "test CUDA driver: %s%s\n", label, text);
}

void explain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("", format, arguments);
    va_end(arguments);
}

void fail_process(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say("BUG: ", format, arguments);
    va_end(arguments);
    fflush(stdout);
    _exit(TEST_CUDA_BUG_STATUS);
}

void *must_allocate(size_t size) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        fail_process("the host is out of memory");
    return memory;
}

void *must_reserve(void *items, size_t *capacity, size_t count, size_t item_size) {
    if (items && count <= *capacity)
        return items;
    *capacity = count + count / 2 + 4;
    void *grown = reallocarray(items, *capacity, item_size);
    if (!grown)
        fail_process("the host is out of memory");
    return grown;
}

uint64_t nanoseconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
