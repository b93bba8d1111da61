#include "cli/depfile.h"

#include "cli/output.h"

#include <string.h>

typedef struct rule {
    const char *target;
    const char *const *sources;
} rule;

/* As C compilers write it. */
static void write_name(const char *name, FILE *stream) {
    for (; *name; name++) {
        if (strchr(" \t#$", *name))
            fputc(*name == '$' ? '$' : '\\', stream);
        fputc(*name, stream);
    }
}

/* Each header is also a target with nothing to do, so that Make goes on when one is removed. */
static void write_rule(const void *contents, FILE *stream) {
    const rule *own = contents;
    write_name(own->target, stream);
    fputc(':', stream);
    for (size_t i = 0; own->sources[i]; i++) {
        fputs(i > 0 ? " \\\n  " : " ", stream);
        write_name(own->sources[i], stream);
    }
    fputc('\n', stream);
    for (size_t i = 1; own->sources[0] && own->sources[i]; i++) {
        write_name(own->sources[i], stream);
        fputs(":\n", stream);
    }
}

cli_status cli_write_depfile(const char *path, const char *target, const char *const *sources) {
    if (strchr(target, '\n'))
        return CLI_REFUSE("--depfile: a rule cannot name a file with a line break");
    return cli_write_output(path, write_rule, &(rule){target, sources});
}
