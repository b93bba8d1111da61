#include "format/intrinsic.h"

#include "format/arch.h"

#include <string.h>

/* An architecture's name is its family's prefix and a level. */
static const struct family {
    const char *kind, *prefix;
    uint32_t lowest, highest;
} families[] = {{"cpu", "x86-64-v", 2, 4}, {"cuda", "sm_", 70, 999}, {.kind = "opencl"}, {.kind = "sim"}};

const char hd_implementation_targets[] = "cpu, x86-64-v2 to x86-64-v4, cuda, sm_70 and later, opencl and sim";

static bool is_architecture_of(const struct family *family, const char *target) {
    if (!family->prefix || strncmp(target, family->prefix, strlen(family->prefix)) != 0)
        return false;
    const char *digits = target + strlen(family->prefix);
    const uint32_t level = hd_arch_level(target);
    return *digits != '0' && digits[strspn(digits, "0123456789")] == '\0' && level >= family->lowest &&
           level <= family->highest;
}

const char *hd_kind_of_target(const char *target) {
    for (const struct family *at = families; at < families + sizeof families / sizeof *families; at++)
        if (strcmp(target, at->kind) == 0 || is_architecture_of(at, target))
            return at->kind;
    return NULL;
}

void hd_code_implementation(hd_codec *codec, hd_implementation *implementation) {
    hd_code_text(codec, &implementation->name);
    hd_code_text(codec, &implementation->target);
    hd_code_text(codec, &implementation->path);
    hd_code_optional_text(codec, &implementation->source);
    hd_code_require(codec, !implementation->target || !*implementation->target ||
                               hd_kind_of_target(implementation->target));
}
