#include "algorithms/embedded.h"

#include <string.h>

/* The file's bytes, and then a NUL at its end. */
#define EMBED(symbol, file)                                                                                  \
    __asm__(".pushsection .rodata\n"                                                                         \
            "hd_file_" #symbol ": .incbin \"" file "\"\n"                                                    \
            "hd_end_" #symbol ": .byte 0\n"                                                                  \
            ".popsection");                                                                                  \
    __attribute__((visibility("hidden"))) extern const char hd_file_##symbol[], hd_end_##symbol[];
#include "embedded_files.inc"

// clang-format off
#define BUNDLE(symbol, threads) {hd_file_##symbol, hd_end_##symbol, threads}
#define NO_BUNDLE {NULL, NULL, 0}
#define PROGRAM(name, file_name, source, defines, ...) {name, file_name, hd_file_##source, defines, __VA_ARGS__},
// clang-format on

static const hd_embedded_program programs[] = {
#include "embedded_programs.inc"
};

const char *hd_common_source(void) {
    return hd_file_common_h;
}

const char *hd_operations_source(void) {
    return hd_file_operations_h;
}

const hd_embedded_program *hd_find_embedded(const char *name) {
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++)
        if (strcmp(programs[i].name, name) == 0)
            return &programs[i];
    return NULL;
}
