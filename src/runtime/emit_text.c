/* Compiler output for reading: each text under a heading. */
#include "runtime/emit.h"

#include "format/arch.h"

#include <stdlib.h>
#include <string.h>

/* For one architecture, the PTX of all kernels is one module. */
static bool is_one_module(const hd_emission *emission) {
    return emission->desc->format != HD_EMIT_LLVM && emission->arch_count == 1 &&
           hd_arch_is_ptx(emission->archs[0]);
}

static const char *after_ptx_header(const char *text) {
    static const char last_line[] = ".address_size 64\n";
    const char *found = strstr(text, last_line);
    return found ? found + strlen(last_line) : text;
}

/* Each text numbers its source files from 1. `files` counts those of the module so far. */
static void append_ptx(hd_bytes *output, const char *text, unsigned long *files) {
    const unsigned long earlier = *files;
    for (const char *line = text, *next; *line; line = next) {
        next = line + strcspn(line, "\n");
        next += *next != '\0';
        const bool is_file = strncmp(line, "\t.file\t", strlen("\t.file\t")) == 0;
        if (is_file || strncmp(line, "\t.loc\t", strlen("\t.loc\t")) == 0) {
            const char *number = strchr(line + 1, '\t') + 1;
            char *rest;
            hd_bytes_print(output, "%.*s%lu", (int)(number - line), line,
                           earlier + strtoul(number, &rest, 10));
            line = rest;
        }
        *files += is_file;
        hd_bytes_append(output, line, (size_t)(next - line));
    }
}

static const char *comment_mark(hd_emit_format format, const char *arch) {
    return format == HD_EMIT_LLVM ? ";" : hd_arch_runs_grids(arch) ? "//" : "#";
}

hd_status hd_assemble_text(const hd_emission *emission, hd_bytes *output) {
    unsigned long files = 0;
    for (size_t i = 0; i < emission->task_count; i++) {
        const hd_emit_task *task = &emission->tasks[i];
        const char *text = hd_bytes_text(&task->answer.bytes);
        hd_bytes_print(output, "%s%s %s for %s%s\n", i > 0 ? "\n" : "",
                       comment_mark(emission->desc->format, task->arch), task->kernel->name, task->arch,
                       task->values);
        if (is_one_module(emission))
            append_ptx(output, task->kernel == emission->kernels ? text : after_ptx_header(text), &files);
        else
            hd_bytes_print(output, "%s", text);
    }
    return output->failed ? HD_FAIL_MEMORY("the output") : HD_OK;
}
