#include "runtime/options.h"

#include "base/error.h"

#define USUAL(name, type, usual, last) .name = (usual),
#define APPLY(name, type, usual, last)                                                                       \
    HD_TRY(hd_apply_option(&options->name, desc->name, last, #name, #type));
#define SHOW(name, type, usual, last) shown->name = (type)options.name;
#define COMPARE(name, type, usual, last)                                                                     \
    if (first.name != second.name)                                                                           \
        return #name;

const hd_compile_options hd_default_options = {HD_COMPILE_OPTIONS(USUAL)};

hd_status hd_apply_option(uint32_t *option, uint32_t value, uint32_t last, const char *name,
                          const char *type) {
    if (value > last)
        return HD_FAIL(HD_ERR_ARGUMENT, "%s is %d, which is no %s", name, (int)value, type);
    if (value != 0)
        *option = value;
    return HD_OK;
}

hd_status hd_apply_context_options(hd_compile_options *options, const hd_context_desc *desc) {
    HD_COMPILE_OPTIONS(APPLY)
    return HD_OK;
}

hd_status hd_apply_program_options(hd_compile_options *options, const hd_program_desc *desc) {
    HD_COMPILE_OPTIONS(APPLY)
    return HD_OK;
}

void hd_show_context_options(hd_compile_options options, hd_context_desc *shown) {
    HD_COMPILE_OPTIONS(SHOW)
}

void hd_show_program_options(hd_compile_options options, hd_program_info *shown) {
    HD_COMPILE_OPTIONS(SHOW)
}

const char *hd_differing_option(hd_compile_options first, hd_compile_options second) {
    HD_COMPILE_OPTIONS(COMPARE)
    return NULL;
}
