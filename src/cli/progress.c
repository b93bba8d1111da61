#include "cli/progress.h"

#include "base/environment.h"
#include "base/thread.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { SECOND = 1000000000, QUIET_TIME = SECOND, INTERVAL = SECOND / 4, LINE_BYTES = 160 };

#define ERASE_LINE "\r\033[K"

/* A standard stream that leads to a terminal. A kernel's printf writes there from any thread. */
typedef struct outlet {
    FILE **variable, *original;
} outlet;

static struct {
    bool is_on;
    hd_thread painter;
    outlet outlets[2];
    atomic_bool is_drawn;

    hd_mutex lock; /* of the rest, and of the terminal */
    hd_condition stopped;
    bool is_stopping;
    bool is_mid_line; /* other output has not ended its line yet */
    const char *activity;
    int64_t stage_start;
    hd_stream *stream; /* NULL unless the stage is of runs */
    uint32_t runs, runs_done;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

static void put(const char *text) {
    const ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written;
}

void cli_progress_erase(void) {
    if (atomic_exchange(&progress.is_drawn, false))
        put(ERASE_LINE);
}

/* ---- The line ---- */

static void describe(char line[LINE_BYTES]) {
    const double seconds = (double)(hd_nanoseconds() - progress.stage_start) / SECOND;
    size_t length = (size_t)snprintf(line, LINE_BYTES, "heddle: %s, %d s", progress.activity, (int)seconds);
    double of_launch = 0;
    if (!progress.stream || progress.runs_done == progress.runs ||
        hd_stream_get_progress(progress.stream, &of_launch) != HD_OK)
        return;
    if (progress.runs > 1)
        length += (size_t)snprintf(line + length, LINE_BYTES - length, ", run %" PRIu32 " of %" PRIu32,
                                   progress.runs_done + 1, progress.runs);
    const double done = (progress.runs_done + of_launch) / progress.runs;
    if (done > 0 && done < 1)
        snprintf(line + length, LINE_BYTES - length, ", %d%% done, about %.0f s left", (int)(done * 100),
                 ceil(seconds / done - seconds));
}

static bool is_in_background(void) {
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void draw(void) {
    if (!progress.activity || progress.is_mid_line || is_in_background())
        return;
    char line[LINE_BYTES], text[LINE_BYTES + sizeof ERASE_LINE];
    describe(line);
    /* A line that wrapped could not be erased. */
    struct winsize size = {0};
    const int width =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : LINE_BYTES;
    snprintf(text, sizeof text, ERASE_LINE "%.*s", width, line);
    atomic_store(&progress.is_drawn, true);
    put(text);
}

static void *paint(void *unused) {
    hd_lock(&progress.lock);
    for (int64_t due = hd_nanoseconds() + QUIET_TIME; !progress.is_stopping;) {
        pthread_cond_clockwait(&progress.stopped, &progress.lock, CLOCK_MONOTONIC,
                               &(struct timespec){due / SECOND, due % SECOND});
        if (!progress.is_stopping && hd_nanoseconds() >= due) {
            draw();
            due = hd_nanoseconds() + INTERVAL;
        }
    }
    hd_unlock(&progress.lock);
    return unused;
}

static void begin_stage(const char *activity, hd_stream *stream, uint32_t runs) {
    hd_lock(&progress.lock);
    progress.activity = activity;
    progress.stage_start = hd_nanoseconds();
    progress.stream = stream;
    progress.runs = runs;
    progress.runs_done = 0;
    hd_unlock(&progress.lock);
}

void cli_progress_stage(const char *activity) {
    begin_stage(activity, NULL, 0);
}

void cli_progress_runs(hd_stream *stream, uint32_t runs) {
    begin_stage("running", stream, runs);
}

void cli_progress_count_run(void) {
    hd_lock(&progress.lock);
    progress.runs_done++;
    hd_unlock(&progress.lock);
}

/* ---- Other output ---- */

static ssize_t write_through(void *original, const char *data, size_t size) {
    hd_lock(&progress.lock);
    cli_progress_erase();
    const size_t written = fwrite(data, 1, size, original);
    const bool is_out = fflush(original) == 0;
    if (size > 0)
        progress.is_mid_line = data[size - 1] != '\n';
    hd_unlock(&progress.lock);
    return is_out ? (ssize_t)written : 0;
}

static outlet divert(FILE **variable, int buffering) {
    FILE *original = *variable;
    FILE *diverted = isatty(fileno(original))
                         ? fopencookie(original, "w", (cookie_io_functions_t){.write = write_through})
                         : NULL;
    if (!diverted)
        return (outlet){0};
    setvbuf(diverted, NULL, buffering, 0);
    *variable = diverted;
    return (outlet){variable, original};
}

/* The diverted stream stays open, since a driver may have kept it. */
static void restore(outlet diverted) {
    if (!diverted.variable)
        return;
    fflush(*diverted.variable);
    *diverted.variable = diverted.original;
}

void cli_progress_start(void) {
    const char *terminal = hd_environment_variable("TERM");
    progress.is_on = isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0 &&
                     hd_thread_start(&progress.painter, paint, NULL) == 0;
    if (!progress.is_on)
        return;
    progress.outlets[0] = divert(&stdout, _IOLBF);
    progress.outlets[1] = divert(&stderr, _IONBF);
}

void cli_progress_stop(void) {
    if (!progress.is_on)
        return;
    progress.is_on = false;
    hd_lock(&progress.lock);
    progress.is_stopping = true;
    hd_condition_wake_all(&progress.stopped);
    hd_unlock(&progress.lock);
    hd_thread_join(progress.painter);
    cli_progress_erase();
    restore(progress.outlets[0]);
    restore(progress.outlets[1]);
}
