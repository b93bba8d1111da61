/* Compiler output for reading: each text under a heading. */
#include "runtime/emit.h"

#include "format/arch.h"

#include <string.h>

/* For one architecture, the PTX of all kernels is one module. */
static bool continues_module(const hd_emission *emission, const hd_emit_task *task) {
    return emission->desc->format != HD_EMIT_LLVM && hd_arch_is_ptx(task->arch) &&
           emission->arch_count == 1 && task->kernel != emission->kernels;
}

static const char *after_ptx_header(const char *text) {
    static const char last_line[] = ".address_size 64\n";
    const char *found = strstr(text, last_line);
    return found ? found + strlen(last_line) : text;
}

static const char *comment_mark(hd_emit_format format, const char *arch) {
    return format == HD_EMIT_LLVM ? ";" : hd_arch_runs_grids(arch) ? "//" : "#";
}

hd_status hd_assemble_text(const hd_emission *emission, hd_bytes *output) {
    for (size_t i = 0; i < emission->task_count; i++) {
        const hd_emit_task *task = &emission->tasks[i];
        const char *text = hd_bytes_text(&task->answer.bytes);
        hd_bytes_print(output, "%s%s %s for %s%s\n%s", i > 0 ? "\n" : "",
                       comment_mark(emission->desc->format, task->arch), task->kernel->name, task->arch,
                       task->values, continues_module(emission, task) ? after_ptx_header(text) : text);
    }
    return output->failed ? HD_FAIL_MEMORY("the output") : HD_OK;
}
