#ifndef HEDDLE_STDIO_H
#define HEDDLE_STDIO_H

#include <stddef.h>

/* The text reaches standard output by the next wait on the stream, each call whole. */
__attribute__((format(printf, 1, 2))) int printf(const char *format, ...);

#endif
