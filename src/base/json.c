#include "base/json.h"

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

void hd_json_escape(hd_bytes *json, const char *text) {
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        const int length = character_length(next);
        if (*next == '"' || *next == '\\')
            hd_bytes_append(json, "\\", 1);
        if (length == 0 || *next < ' ')
            hd_bytes_print(json, "\\u%04x", length == 0 ? 0xfffdU : *next);
        else
            hd_bytes_append(json, next, (size_t)length);
        next += length > 0 ? length : 1;
    }
}
