/* Moves the compile options between the public structs and hd_compile_options. */
#ifndef HD_RUNTIME_OPTIONS_H
#define HD_RUNTIME_OPTIONS_H

#include "format/options.h"

/* Each changes the options that the descriptor sets, and refuses a value that its enum lacks. */
hd_status hd_apply_context_options(hd_compile_options *options, const hd_context_desc *desc);
hd_status hd_apply_program_options(hd_compile_options *options, const hd_program_desc *desc);

void hd_show_context_options(hd_compile_options options, hd_context_desc *shown);
void hd_show_program_options(hd_compile_options options, hd_program_info *shown);

extern const hd_compile_options hd_default_options;

/* The name of the first option in which they differ, or NULL. */
const char *hd_differing_option(hd_compile_options first, hd_compile_options second);

/* Changes `*option` unless the value is zero. */
hd_status hd_apply_option(uint32_t *option, uint32_t value, uint32_t last, const char *name,
                          const char *type);

#endif
