#include "cli/report.h"

#include <stdarg.h>
#include <stdio.h>

void cli_say(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("heddle: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
}
