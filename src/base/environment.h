/* Where the process stands: its variables, its directory, its libraries and its standard output. */
#ifndef HD_BASE_ENVIRONMENT_H
#define HD_BASE_ENVIRONMENT_H

#include "base/bytes.h"

/* NULL if the variable is unset or empty, or if the process runs with privileges that its user lacks. */
const char *hd_environment_variable(const char *name);

int hd_process_number(void);
/* The last part of the path that the program was started by. */
const char *hd_process_name(void);

/* Each appends an absolute path, or nothing and returns false. */
bool hd_append_current_directory(hd_bytes *path);
/* The directory of the library or program that this code is linked into. */
bool hd_append_own_directory(hd_bytes *path);

/* Appends a path that still names the same file after the process has changed its directory. */
void hd_append_absolute_path(hd_bytes *path, const char *given);

bool hd_is_executable(const char *path);

/* The address of a function in a shared library, which is loaded for good; or NULL. */
void *hd_library_function(const char *library, const char *name);

/* Loads a shared library for good; or gives NULL, and appends the reason. */
void *hd_library_open(const char *name, hd_bytes *reason);
/* NULL if the library lacks it. A NULL library stands for all that the process has linked or preloaded. */
void *hd_library_symbol(void *library, const char *name);

/* vprintf in the C locale. What one call writes stays together. */
__attribute__((format(printf, 1, 0))) int hd_output_print(const char *format, va_list values);
void hd_output_flush(void);

#endif
