// Reads HEDDLE_TEST_CUDA. A mistake in it fails the process, lest a test pass without testing anything.
#include "api/driver.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

driver_settings settings;

static const struct {
    const char *name;
    uint64_t *value, initial, least, most;
} numeric_keys[] = {
    {"cards", &settings.cards, 1, 0, MAX_CARDS},
    {"sm", &settings.sm, 90, 30, 999},
    {"version", &settings.version, 12040, 6000, 99990},
    {"memory", &settings.memory, (uint64_t)1 << 30, 0, (uint64_t)1 << 40},
    {"init", &settings.init, 0, 0, 9999},
    {"peer", &settings.peer, 1, 0, 1},
    {"registers", &settings.registers, 32, 1, 255},
    {"watchdog", &settings.watchdog, 2000000000, 1, INT64_MAX},
};

static uint64_t read_number(const char *key, const char *text, uint64_t least, uint64_t most) {
    char *end = NULL;
    errno = 0;
    uint64_t value = text && isdigit((unsigned char)*text) ? strtoull(text, &end, 10) : 0;
    if (!end || *end || errno || value < least || value > most)
        fail_process("HEDDLE_TEST_CUDA: %s needs a number from %lu to %lu", key, least, most);
    return value;
}

static void read_text(const char *key, const char *text, char *out, size_t capacity) {
    if (!text || !*text || (size_t)snprintf(out, capacity, "%s", text) >= capacity)
        fail_process("HEDDLE_TEST_CUDA: %s is empty or too long", key);
}

static void read_failure(char *text) {
    if (settings.failure_count == MAX_FAILURES)
        fail_process("HEDDLE_TEST_CUDA: more than %d fail keys", MAX_FAILURES);
    planned_failure *failure = &settings.failures[settings.failure_count++];
    read_text("fail's FUNCTION", strsep(&text, ":"), failure->function, sizeof failure->function);
    failure->nth = read_number("fail's NTH", strsep(&text, ":"), 1, INT64_MAX);
    failure->code = read_number("fail's CODE", text, 1, 9999);
}

static void read_key(const char *key, char *value) {
    for (size_t i = 0; i < COUNT_OF(numeric_keys); i++) {
        if (strcmp(key, numeric_keys[i].name) == 0) {
            *numeric_keys[i].value = read_number(key, value, numeric_keys[i].least, numeric_keys[i].most);
            return;
        }
    }
    if (strcmp(key, "fail") == 0)
        read_failure(value);
    else if (strcmp(key, "report") == 0)
        read_text(key, value, settings.report, sizeof settings.report);
    else
        fail_process("HEDDLE_TEST_CUDA: unknown key '%s'", key);
}

bool settings_read(void) {
    static char last_read[8192];
    const char *variable = getenv("HEDDLE_TEST_CUDA");
    char text[sizeof last_read];
    // The comma stands for an unset variable, and differs from the nothing that was read before the first
    // call.
    read_text("the variable", variable && *variable ? variable : ",", text, sizeof text);
    if (strcmp(text, last_read) == 0)
        return false;
    memcpy(last_read, text, sizeof text);

    settings = (driver_settings){0};
    for (size_t i = 0; i < COUNT_OF(numeric_keys); i++)
        *numeric_keys[i].value = numeric_keys[i].initial;
    for (char *rest = text; rest;) {
        char *value = strsep(&rest, ",");
        const char *key = strsep(&value, "=");
        if (*key)
            read_key(key, value);
    }
    return true;
}
