/* What depends on LLVM's version: numbers that its C API does not name. */
#ifndef HD_COMPILER_LLVM_VERSION_H
#define HD_COMPILER_LLVM_VERSION_H

#include <llvm/Config/llvm-config.h>

#if LLVM_VERSION_MAJOR != 19
#error "heddle-compiler is written for LLVM 19"
#endif

/* Operands of debug information nodes (llvm/IR/DebugInfoMetadata.h). */
enum {
    DI_FILE_DIRECTORY = 1,
    DI_SCOPE_PARENT = 1,
    DI_SUBPROGRAM_NAME = 2,
    DI_SUBPROGRAM_TYPE = 4,
    DI_SUBPROGRAM_UNIT = 5,
    DI_SUBPROGRAM_VARIABLES = 7,
    DI_VARIABLE_NAME = 1,
    DI_TYPE_BASE = 3, /* also a function type's list of types */
    DI_TYPE_ELEMENTS = 4,
};

/* Values of the `memory` attribute: two bits for each kind of memory (llvm/Support/ModRef.h). */
enum { LLVM_MEMORY_NONE = 0, LLVM_MEMORY_INACCESSIBLE = 3 << 2 };

/* The value of the `uwtable` attribute (llvm/Support/CodeGen.h). */
enum { LLVM_UNWIND_AT_ANY_INSTRUCTION = 2 };

/* llvm.masked.* take their alignment as an argument, which targets/cpu/memory.c passes. */

#endif
