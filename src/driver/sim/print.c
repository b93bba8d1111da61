/* The C library trusts a format, so a kernel's is checked against its values first. */
#include "driver/sim/machine.h"

#include "base/environment.h"

#include <stdlib.h>
#include <string.h>

typedef struct printing {
    sim_thread *thread;
    uint32_t site;
    const char *kinds; /* of the values that are left */
    va_list values;
} printing;

static void check_text(const printing *self, const char *text, uint64_t most) {
    const uint8_t *start = (const uint8_t *)text;
    if (most == 0)
        return;
    const sim_object *object = hd_sim_resolve(self->thread, self->site, 0, start, 1, "read");
    const uint64_t room = object->bytes - (uint64_t)(start - object->begin);
    if (room < most && !memchr(text, 0, room))
        hd_sim_resolve(self->thread, self->site, object->origin, start + room, 1, "read");
}

static const char *name_of(char kind) {
    if (kind == 'i' || kind == 'f')
        return kind == 'i' ? "an integer" : "a floating-point number";
    if (kind == 'p' || kind == '?')
        return kind == 'p' ? "a pointer" : "a value of another type";
    return "nothing";
}

/* An integer or a pointer is returned. */
static uint64_t take(printing *self, char wanted, const char *start, const char *last) {
    const char given = *self->kinds++;
    if (given != wanted && !(*last == 'p' && given == 'i')) {
        hd_sim_report(self->thread, self->site, "printf's %.*s takes %s, and is given %s",
                      (int)(last + 1 - start), start, name_of(wanted), name_of(given));
        hd_sim_give_up(self->thread);
    }
    if (wanted != 'f')
        return va_arg(self->values, uint64_t);
    (void)va_arg(self->values, double);
    return 0;
}

static char kind_taken(const char *modifiers, char conversion) {
    if (conversion == '\0' || *modifiers == 'L' || (*modifiers == 'l' && strchr("cs", conversion)))
        return '\0';
    if (strchr("diouxXc", conversion))
        return 'i';
    if (strchr("aAeEfFgG", conversion))
        return 'f';
    return strchr("sp", conversion) ? 'p' : '\0';
}

/* Returns its last character. */
static const char *check_conversion(printing *self, const char *start) {
    const char *at = start + 1 + strspn(start + 1, "-+ #0'");
    uint64_t precision = UINT64_MAX;
    if (*at == '*')
        take(self, 'i', start, at++);
    at += strspn(at, "0123456789");
    const bool has_precision = *at == '.';
    at += has_precision;
    if (has_precision && *at == '*') {
        precision = (uint64_t)(int64_t)(int32_t)take(self, 'i', start, at++);
    } else if (has_precision) {
        precision = strtoull(at, NULL, 10);
        at += strspn(at, "0123456789");
    }
    const char *last = at + strspn(at, "hljztL");
    const char kind = kind_taken(at, *last);
    if (!kind) {
        hd_sim_report(self->thread, self->site, "a kernel's printf has no conversion %.*s",
                      (int)(last + 1 - start), start);
        hd_sim_give_up(self->thread);
    }
    const uint64_t value = take(self, kind, start, last);
    const char *text = NULL;
    memcpy((void *)&text, &value, sizeof text);
    if (*last == 's' && text)
        check_text(self, text, precision);
    return last;
}

int hd_sim_print(hd_sim_thread *self, uint32_t site, const char *kinds, const char *format, ...) {
    printing check = {.thread = sim_thread_of(self), .site = site, .kinds = kinds};
    check_text(&check, format, UINT64_MAX);
    va_start(check.values, format);
    for (const char *at = strchr(format, '%'); at; at = strchr(at + 1, '%'))
        at = at[1] == '%' ? at + 1 : check_conversion(&check, at);
    va_end(check.values);
    va_list values;
    va_start(values, format);
    const int length = hd_output_print(format, values);
    va_end(values);
    return length;
}
