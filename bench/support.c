#include "support.h"

#include "base/io.h"
#include "base/process.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void bench_fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fflush(stdout);
    fputs("heddle-bench: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    exit(EXIT_FAILURE);
}

void *bench_allocate(size_t count, size_t size) {
    void *memory;
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || posix_memalign(&memory, 256, bytes) != 0)
        bench_fail("out of memory for %zu items of %zu bytes", count, size);
    return memset(memory, 0, bytes);
}

char *bench_format(const char *format, ...) {
    char *text;
    va_list values;
    va_start(values, format);
    const int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        bench_fail("out of memory");
    return text;
}

void bench_set_variable(const char *name, const char *value) {
    if (setenv(name, value, 1) != 0)
        bench_fail("out of memory");
}

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double bench_seconds(void) {
    return read_clock(CLOCK_MONOTONIC);
}

double bench_processor_seconds(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

static int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

void bench_wait_until_idle(void) {
    /* Longer than a scheduler tick, which is when a running thread's time is added to the process's. */
    const struct timespec pause = {.tv_nsec = 12000000};
    for (int attempt = 0; attempt < 200; attempt++) {
        const double before = bench_processor_seconds();
        nanosleep(&pause, NULL);
        if (bench_processor_seconds() - before < 0.5e-3)
            return;
    }
    bench_fail("some threads never stop spinning, which would spoil the times; is OMP_WAIT_POLICY set?");
}

char *bench_proc_field(const char *path, const char *key) {
    FILE *file = fopen(path, "re");
    if (!file)
        bench_fail("%s: %s", path, strerror(errno));
    char line[512], *value = NULL;
    while (!value && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        const char *rest = line + strlen(key);
        rest += strspn(rest, ": \t");
        value = bench_format("%.*s", (int)strcspn(rest, "\n"), rest);
    }
    fclose(file);
    if (!value)
        bench_fail("%s has no '%s'", path, key);
    return value;
}

int64_t bench_own_kibibytes(const char *field) {
    char *text = bench_proc_field("/proc/self/status", field);
    const int64_t value = strtoll(text, NULL, 10);
    free(text);
    return value;
}

void bench_run_child(const char *const *arguments, int output) {
    fflush(stdout);
    pid_t child;
    const int error = hd_process_start(arguments, (const int[]){-1, output, STDERR_FILENO}, 3, false, &child);
    if (error)
        bench_fail("cannot start %s: %s", arguments[0], strerror(error));
    if (hd_process_wait(child) != 0)
        bench_fail("the process for %s failed", arguments[1]);
}

void bench_read_child(const char *const *arguments, void *report, size_t size) {
    int output;
    hd_bytes bytes = {0};
    if (hd_memory_file("report", (hd_span){0}, &output) != 0)
        bench_fail("cannot make a file in memory");
    bench_run_child(arguments, output);
    if (hd_read_memory_file(output, size, &bytes) != 0 || bytes.size != size)
        bench_fail("the process for %s gave no figures", arguments[1]);
    memcpy(report, bytes.data, size);
    hd_bytes_free(&bytes);
    close(output);
}

void bench_print_target(bool is_met, const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("Target: ", stdout);
    vprintf(format, values);
    puts(is_met ? ": met" : ": MISSED");
    va_end(values);
}
