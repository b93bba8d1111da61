// Tokens and literals.
#include "ptx/loader.h"
#include "ptx/real.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void refuse(loader *load, const char *format, ...) {
    int used = snprintf(load->log, PTX_LOG_SIZE, "line %u: ", load->previous_line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(load->log + used, PTX_LOG_SIZE - (size_t)used, format, arguments);
    va_end(arguments);
    longjmp(load->on_error, 1);
}

static void skip_space(loader *load) {
    for (const char *at = load->rest;; load->rest = at) {
        if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            if (!end)
                refuse(load, "a comment does not end");
            for (; at < end + 2; at++)
                load->line += *at == '\n';
        } else if (isspace((unsigned char)*at)) {
            load->line += *at++ == '\n';
        } else {
            return;
        }
    }
}

static bool is_name_character(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

static const char *end_of_word(const char *at) {
    while (is_name_character(*at) || *at == '.' || (at[0] == ':' && at[1] == ':'))
        at += *at == ':' ? 2 : 1;
    return at;
}

token take(loader *load) {
    token taken = load->next;
    load->previous_line = taken.line;
    skip_space(load);
    const char *start = load->rest, *end = start + 1;
    token_kind kind = TOKEN_MARK;
    if (!*start) {
        kind = TOKEN_END;
        end = start;
    } else if (*start == '.') {
        kind = TOKEN_DIRECTIVE;
        while (is_name_character(*end))
            end++;
    } else if (isdigit((unsigned char)*start)) {
        kind = TOKEN_NUMBER;
        end = end_of_word(end);
        if (tolower(end[-1]) == 'e' && (*end == '-' || *end == '+') &&
            start + strspn(start, "0123456789.") == end - 1)
            end = end_of_word(end + 1);
    } else if (is_name_character(*start) || *start == '%') {
        kind = TOKEN_WORD;
        end = end_of_word(end);
    } else if (*start == '"') {
        kind = TOKEN_STRING;
        end += strcspn(end, "\"\n");
        if (*end++ != '"')
            refuse(load, "a string does not end");
    }
    load->next = (token){kind, start, (size_t)(end - start), load->line};
    load->rest = end;
    return taken;
}

bool spells(token word, const char *text) {
    return *word.text == *text && strncmp(word.text, text, word.length) == 0 && !text[word.length];
}

bool accept(loader *load, const char *text) {
    bool matches = spells(load->next, text);
    if (matches)
        take(load);
    return matches;
}

void expect(loader *load, const char *text) {
    token found = take(load);
    if (!spells(found, text))
        refuse(load, "expected '%s', not '%.*s'", text, SPELL(found));
}

token expect_kind(loader *load, token_kind kind) {
    static const char *const names[] = {"the end", "a name", "a directive", "a number", "a string", "a mark"};
    token found = take(load);
    if (found.kind != kind)
        refuse(load, "expected %s, not '%.*s'", names[kind], SPELL(found));
    return found;
}

void skip_line(loader *load) {
    for (uint32_t line = load->previous_line; load->next.line == line && load->next.kind != TOKEN_END;)
        take(load);
}

static uint64_t read_digits(loader *load, token number, size_t prefix, int base) {
    char *end;
    errno = 0;
    uint64_t value = strtoull(number.text + prefix, &end, base);
    if (errno || end + (*end == 'U') != number.text + number.length)
        refuse(load, "bad number '%.*s'", SPELL(number));
    return value;
}

uint64_t expect_integer(loader *load) {
    bool is_negative = accept(load, "-");
    token number = expect_kind(load, TOKEN_NUMBER);
    bool is_binary = number.text[0] == '0' && tolower(number.text[1]) == 'b';
    uint64_t value = read_digits(load, number, is_binary ? 2 : 0, is_binary ? 2 : 0);
    return is_negative ? -value : value;
}

uint64_t expect_literal(loader *load, ptx_type type) {
    bool is_negative = accept(load, "-");
    token number = load->next;
    int base_letter = *number.text == '0' ? tolower(number.text[1]) : 0;
    bool is_hex_float =
        (base_letter == 'f' && number.length == 10) || (base_letter == 'd' && number.length == 18);
    bool is_decimal_float = base_letter != 'x' && strcspn(number.text, ".eE") < number.length;
    if (number.kind != TOKEN_NUMBER || (!is_hex_float && !is_decimal_float)) {
        uint64_t value = expect_integer(load);
        if (type.kind == KIND_FLOAT)
            refuse(load, "the integer '%.*s' stands where a float belongs", SPELL(number));
        return is_negative ? -value : value;
    }
    take(load);
    if (type.bits < 32 || type.kind == KIND_SIGNED || type.kind == KIND_UNSIGNED)
        refuse(load, "the float '%.*s' does not suit the type", SPELL(number));
    ptx_type written = base_letter == 'f' ? TYPE_F32 : TYPE_F64;
    uint64_t bits =
        is_hex_float ? read_digits(load, number, 2, 16) : bits_of_double(strtod(number.text, NULL));
    bits ^= (uint64_t)is_negative << (written.bits - 1);
    if (written.bits == type.bits)
        return bits;
    return narrow(widen(bits, written), type.bits == 32 ? TYPE_F32 : TYPE_F64, ROUND_NEAREST);
}

uint64_t accept_offset(loader *load) {
    return accept(load, "+") || spells(load->next, "-") ? expect_integer(load) : 0;
}

bool find_type(token word, ptx_type *type) {
    static const struct {
        const char *name;
        ptx_type type;
    } types[] = {
        {"b8", {KIND_BITS, 8, 1, 0}},         {"b16", {KIND_BITS, 16, 1, 0}},
        {"b32", {KIND_BITS, 32, 1, 0}},       {"b64", {KIND_BITS, 64, 1, 0}},
        {"u8", {KIND_UNSIGNED, 8, 1, 0}},     {"u16", {KIND_UNSIGNED, 16, 1, 0}},
        {"u32", {KIND_UNSIGNED, 32, 1, 0}},   {"u64", {KIND_UNSIGNED, 64, 1, 0}},
        {"s8", {KIND_SIGNED, 8, 1, 0}},       {"s16", {KIND_SIGNED, 16, 1, 0}},
        {"s32", {KIND_SIGNED, 32, 1, 0}},     {"s64", {KIND_SIGNED, 64, 1, 0}},
        {"f16", {KIND_FLOAT, 16, 1, 10}},     {"bf16", {KIND_FLOAT, 16, 1, 7}},
        {"f32", {KIND_FLOAT, 32, 1, 23}},     {"f64", {KIND_FLOAT, 64, 1, 52}},
        {"f16x2", {KIND_FLOAT, 16, 2, 10}},   {"bf16x2", {KIND_FLOAT, 16, 2, 7}},
        {"u16x2", {KIND_UNSIGNED, 16, 2, 0}}, {"s16x2", {KIND_SIGNED, 16, 2, 0}},
        {"pred", {KIND_PREDICATE, 1, 1, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (spells(word, types[i].name)) {
            *type = types[i].type;
            return true;
        }
    }
    return false;
}
