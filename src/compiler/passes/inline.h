/* Inlining whole call trees. */
#ifndef HD_COMPILER_INLINE_H
#define HD_COMPILER_INLINE_H

#include "compiler/ir/ir.h"

typedef struct inline_root {
    LLVMValueRef function;
    const char *refusal; /* if set, before or by inlining, the function is removed */
} inline_root;

/* Inlines everything that the roots call, also through pointers that turn out to be constant, promotes
 * their variables, and removes what they do not use. Calls through other pointers remain. */
void inline_everything(compile_job *job, inline_root *roots, uint32_t count);

#endif
