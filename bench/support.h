/* Failing, allocating and timing. The benchmark ends at the first thing that goes wrong. */
#ifndef BENCH_SUPPORT_H
#define BENCH_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

__attribute__((format(printf, 1, 2))) _Noreturn void bench_fail(const char *format, ...);

/* Zeroed, aligned as a device's buffers are, and freed with free(). */
void *bench_allocate(size_t count, size_t size);
/* Formats into memory that the caller frees. */
__attribute__((format(printf, 1, 2))) char *bench_format(const char *format, ...);

void bench_set_variable(const char *name, const char *value);

double bench_seconds(void);
/* What all threads of this process have used. */
double bench_processor_seconds(void);
/* Reorders the values. */
double bench_median(double *values, size_t count);
/* Returns once no thread of this process is spinning, so that one peer's workers take no time from the next.
 */
void bench_wait_until_idle(void);

/* The value of a line "KEY: VALUE" in a file under /proc. The caller frees it. */
char *bench_proc_field(const char *path, const char *key);
/* A field of /proc/self/status, such as "VmRSS". */
int64_t bench_own_kibibytes(const char *field);

/* Runs a program to its successful end, with `output` as its standard output. */
void bench_run_child(const char *const *arguments, int output);
/* The same, for a program whose output is a struct of `size` bytes. */
void bench_read_child(const char *const *arguments, void *report, size_t size);

/* Prints one of the project's targets, and whether this run met it. */
__attribute__((format(printf, 2, 3))) void bench_print_target(bool is_met, const char *format, ...);

#endif
