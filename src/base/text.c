#include "base/text.h"

#include <stdio.h>

char *hd_arena_print(hd_arena *arena, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(NULL, 0, format, values);
    va_end(values);
    char *text = length < 0 ? NULL : hd_arena_alloc(arena, (size_t)length + 1, 1);
    if (text) {
        va_start(values, format);
        (void)vsnprintf(text, (size_t)length + 1, format, values);
        va_end(values);
    }
    return text;
}

size_t hd_count_texts(const char *const *texts) {
    size_t count = 0;
    while (texts && texts[count])
        count++;
    return count;
}

const char **hd_arena_copy_texts(hd_arena *arena, const char *const *texts) {
    const size_t count = hd_count_texts(texts);
    const char **copy = (const char **)hd_arena_alloc(arena, count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++)
        if (!(copy[i] = hd_arena_print(arena, "%s", texts[i])))
            return NULL;
    return copy;
}

bool hd_parse_count(const char *text, uint32_t limit, uint32_t *value) {
    uint64_t total = 0;
    const char *digit = text;
    for (; *digit >= '0' && *digit <= '9' && total <= limit; digit++)
        total = total * 10 + (uint64_t)(*digit - '0');
    *value = (uint32_t)total;
    return digit != text && *digit == '\0' && total <= limit;
}
