/* A parsed source, which no device is tied to. Its parent is its context. It never changes. */
#ifndef HD_RUNTIME_PROGRAM_H
#define HD_RUNTIME_PROGRAM_H

#include "runtime/context.h"

struct hd_program {
    hd_object object;
    hd_context *context;
    const char *name;
    const char *directory; /* that was current when it was made, or NULL */
    hd_compile_options options;
    hd_module module; /* points into the next two */
    hd_bytes reply;
    hd_arena arena;
};

extern const hd_class hd_program_class;

/* Fails if there is no such kernel, or if the compiler refuses it. */
hd_status hd_program_find(const hd_program *program, const char *name, const hd_signature **signature);

/* A request for the kernel with the program's options. The caller sets the facts and the target. */
hd_build_request hd_program_request(const hd_program *program, const hd_signature *signature);

#endif
