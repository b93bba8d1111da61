#include "runtime/selector.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

enum { UUID_DIGITS = 32, LUID_DIGITS = 16 };

bool hd_selector_has_option(const hd_selector *selector, const char *key) {
    for (size_t i = 0; i < selector->option_count; i++)
        if (strcmp(selector->options[i].key, key) == 0)
            return true;
    return false;
}

static hd_status add_option(hd_selector *selector, char *text) {
    const char *key = strsep(&text, "=");
    if (*key == '\0' || !text || *text == '\0')
        return HD_FAIL(HD_ERR_ARGUMENT, "the option '%s' is not of the form key=value", key);
    if (hd_selector_has_option(selector, key))
        return HD_FAIL(HD_ERR_ARGUMENT, "the option '%s' is given twice", key);
    if (selector->option_count == HD_MAX_OPTIONS)
        return HD_FAIL(HD_ERR_ARGUMENT, "it has more than %d options", HD_MAX_OPTIONS);
    selector->options[selector->option_count++] = (hd_option){key, text};
    return HD_OK;
}

/* The value of the next hex digit, or -1 at the end or at something else. Dashes do not count. */
static int next_digit(const char **text) {
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    *text += strspn(*text, "-");
    const char *digit = **text ? strchr(digits, **text) : NULL;
    *text += digit != NULL;
    return digit ? (int)(digit - digits) % 16 : -1;
}

static const char *without_prefix(const char *identifier) {
    static const char prefix[] = "GPU-";
    return strncmp(identifier, prefix, sizeof prefix - 1) == 0 ? identifier + sizeof prefix - 1 : identifier;
}

static hd_status read_identifier(hd_option option, int digits, const char **identifier) {
    const char *rest = *identifier = without_prefix(option.value);
    int count = 0;
    while (count <= digits && next_digit(&rest) >= 0)
        count++;
    if (count != digits || *rest != '\0')
        return HD_FAIL(HD_ERR_ARGUMENT, "%s is '%s', not %d hex digits", option.key, option.value, digits);
    return HD_OK;
}

static hd_status take_out_common_options(hd_selector *selector) {
    size_t kept = 0;
    for (size_t i = 0; i < selector->option_count; i++) {
        const hd_option option = selector->options[i];
        if (strcmp(option.key, "uuid") == 0)
            HD_TRY(read_identifier(option, UUID_DIGITS, &selector->uuid));
        else if (strcmp(option.key, "luid") == 0)
            HD_TRY(read_identifier(option, LUID_DIGITS, &selector->luid));
        else if (strcmp(option.key, "facts") != 0)
            selector->options[kept++] = option;
        else if (strcmp(option.value, "off") == 0)
            selector->facts = HD_OFF;
        else if (strcmp(option.value, "on") == 0)
            selector->facts = HD_ON;
        else
            return HD_FAIL(HD_ERR_ARGUMENT, "facts is '%s', not on or off", option.value);
    }
    selector->option_count = kept;
    return HD_OK;
}

hd_status hd_parse_selector(const char *text, hd_arena *arena, hd_selector *selector) {
    char *rest = hd_arena_print(arena, "%s", text);
    if (!rest)
        return HD_FAIL_MEMORY("the selector");
    char *index = strsep(&rest, ",");
    const char *kind = strsep(&index, ":");
    *selector = (hd_selector){.kind = kind, .has_index = index != NULL};
    if (*kind == '\0' || strchr(kind, '='))
        return HD_FAIL(HD_ERR_ARGUMENT, "it is not of the form KIND[:INDEX][,key=value...]");
    if (index && !hd_parse_count(index, UINT32_MAX, &selector->index))
        return HD_FAIL(HD_ERR_ARGUMENT, "the index '%s' is not a number from 0 on", index);
    while (rest)
        HD_TRY(add_option(selector, strsep(&rest, ",")));
    return take_out_common_options(selector);
}

static bool has_identifier(const char *own, const char *wanted) {
    if (!wanted || !own)
        return !wanted;
    own = without_prefix(own);
    for (int digit = 0; digit >= 0;) {
        digit = next_digit(&own);
        if (digit != next_digit(&wanted))
            return false;
    }
    return true;
}

bool hd_selector_admits(const hd_selector *selector, const hd_device_info *info) {
    return (!selector->has_index || selector->index == info->index) &&
           has_identifier(info->uuid, selector->uuid) && has_identifier(info->luid, selector->luid);
}
