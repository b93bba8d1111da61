/* What emit.c compiles, on its way to emit_text.c or emit_bundle.c. */
#ifndef HD_RUNTIME_EMIT_H
#define HD_RUNTIME_EMIT_H

#include "runtime/program.h"

typedef struct hd_emit_task {
    const hd_signature *kernel;
    const char *arch;
    hd_facts facts;
    const char *values; /* the specialized ones, as ", radius=3" */
    hd_answer answer;   /* a refusal only in a bundle for the default architectures */
} hd_emit_task;

/* Its tasks go by kernel, then by architecture, then from the most facts to the fewest. */
typedef struct hd_emission {
    const hd_program *program;
    const hd_emit_desc *desc;
    hd_arena arena;
    const hd_signature *kernels;
    const char **archs;
    uint32_t kernel_count, arch_count;
    bool keeps_bitcode;
    hd_emit_task *tasks;
    size_t task_count;
} hd_emission;

hd_status hd_assemble_text(const hd_emission *emission, hd_bytes *output);
hd_status hd_assemble_bundle(hd_emission *emission, hd_bytes *output);

#endif
