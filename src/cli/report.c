#include "cli/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void cli_say(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("heddle: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
}

void cli_say_last_error(void) {
    const char *message = hd_last_error();
    /* Editors look for FILE:LINE at the start of a line, so a diagnostic gets no prefix. */
    if (strstr(message, " error: "))
        fprintf(stderr, "%s\n", message);
    else
        cli_say("%s", message);
}
