#include "cli/json.h"

#include <stdio.h>

/* The bytes of the character at `text`, or zero if it is not UTF-8 (The Unicode Standard, table 3-7). */
static int character_length(const unsigned char *text) {
    const unsigned first = text[0];
    const int length = first < 0x80   ? 1
                       : first < 0xc2 ? 0
                       : first < 0xe0 ? 2
                       : first < 0xf0 ? 3
                       : first < 0xf5 ? 4
                                      : 0;
    unsigned low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    for (int i = 1; i < length; i++, low = 0x80, high = 0xbf)
        if (text[i] < low || text[i] > high)
            return 0;
    return length;
}

void cli_print_json_text(const char *text) {
    if (!text) {
        fputs("null", stdout);
        return;
    }
    putchar('"');
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        const int length = character_length(next);
        if (length == 0 || *next < ' ')
            printf("\\u%04x", length == 0 ? 0xfffdU : *next);
        else
            printf("%s%.*s", *next == '"' || *next == '\\' ? "\\" : "", length, (const char *)next);
        next += length > 0 ? length : 1;
    }
    putchar('"');
}
