#include "runtime/selector.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

static hd_status add_option(hd_selector *selector, char *text) {
    const char *key = strsep(&text, "=");
    if (*key == '\0' || !text || *text == '\0')
        return HD_FAIL(HD_ERR_ARGUMENT, "the option '%s' is not of the form key=value", key);
    for (size_t i = 0; i < selector->option_count; i++)
        if (strcmp(selector->options[i].key, key) == 0)
            return HD_FAIL(HD_ERR_ARGUMENT, "the option '%s' is given twice", key);
    if (selector->option_count == HD_MAX_OPTIONS)
        return HD_FAIL(HD_ERR_ARGUMENT, "it has more than %d options", HD_MAX_OPTIONS);
    selector->options[selector->option_count++] = (hd_option){key, text};
    return HD_OK;
}

static hd_status take_out_facts(hd_selector *selector) {
    size_t kept = 0;
    for (size_t i = 0; i < selector->option_count; i++) {
        const hd_option option = selector->options[i];
        if (strcmp(option.key, "facts") != 0)
            selector->options[kept++] = option;
        else if (strcmp(option.value, "off") == 0)
            selector->without_facts = true;
        else if (strcmp(option.value, "on") != 0)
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
    return take_out_facts(selector);
}
