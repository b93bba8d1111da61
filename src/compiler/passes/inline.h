/* Inlining whole call trees. */
#ifndef HD_COMPILER_INLINE_H
#define HD_COMPILER_INLINE_H

#include "compiler/ir/ir.h"

typedef struct inline_root {
    LLVMValueRef function;
    const char *refusal; /* if set, before or by inlining, the function is removed */
} inline_root;

/* Gives internal linkage to all but the roots, so that LLVM may remove what they do not use. */
void inline_keep_only(compile_job *job, const inline_root *roots, uint32_t count);

/* Inlines everything that the roots call, also through pointers that turn out to be constant, promotes
 * their variables, and removes what they do not use. Calls through other pointers remain. */
void inline_everything(compile_job *job, inline_root *roots, uint32_t count);

/* Makes a function the exception: what it calls is inlined into it, and it stays. It must only be called. */
void inline_keep(compile_job *job, LLVMValueRef function);
bool inline_is_kept(LLVMValueRef function);

#endif
