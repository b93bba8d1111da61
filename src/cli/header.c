#include "cli/header.h"

#include "cli/output.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { BYTES_PER_LINE = 24 };

bool cli_is_identifier(const char *text) {
    for (const char *next = text; *next; next++)
        if (*next != '_' && !isalnum((unsigned char)*next))
            return false;
    return *text && !isdigit((unsigned char)*text);
}

const char *cli_symbol_for(const char *path, hd_arena *arena) {
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path, *dot = strrchr(file, '.');
    char *symbol = hd_arena_print(arena, "%s%.*s_bundle", isalpha((unsigned char)*file) ? "" : "kernels_",
                                  (int)(dot ? (size_t)(dot - file) : strlen(file)), file);
    for (char *next = symbol; next && *next; next++)
        if (!isalnum((unsigned char)*next))
            *next = '_';
    return symbol;
}

typedef struct header {
    const char *symbol;
    const hd_blob *bundle;
} header;

static void write_header(const void *contents, FILE *stream) {
    const header *own = contents;
    const char *symbol = own->symbol;
    const unsigned char *bytes = (const unsigned char *)hd_blob_data(own->bundle);
    const size_t size = hd_blob_size(own->bundle);
    fprintf(stream,
            "/* A Heddle bundle, made by `heddle compile`. Give it to hd_program_create as\n"
            " * {.bundle = %s, .bundle_size = sizeof %s}. */\n"
            "#ifndef HEDDLE_BUNDLE_%s\n#define HEDDLE_BUNDLE_%s\n\nstatic const unsigned char %s[%zu] = {",
            symbol, symbol, symbol, symbol, symbol, size);
    for (size_t i = 0; i < size; i++)
        fprintf(stream, "%s%u,", i % BYTES_PER_LINE == 0 ? "\n    " : "", bytes[i]);
    fputs("\n};\n\n#endif\n", stream);
}

cli_status cli_write_header(const char *path, const char *symbol, const hd_blob *bundle) {
    return cli_write_output(path, write_header, &(header){symbol, bundle});
}
