/* What depends on LLVM's version: numbers that its C API does not name, and calls that differ. */
#ifndef HD_COMPILER_LLVM_VERSION_H
#define HD_COMPILER_LLVM_VERSION_H

#include <llvm-c/DebugInfo.h>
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
    DI_UNIT_GLOBALS = 6,
    DI_VARIABLE_NAME = 1,
    DI_VARIABLE_TYPE = 3,
    DI_TYPE_BASE = 3, /* also a function type's list of types */
    DI_TYPE_ELEMENTS = 4,
};

/* Values of the `memory` attribute: two bits for each kind of memory (llvm/Support/ModRef.h). */
enum { LLVM_MEMORY_NONE = 0, LLVM_MEMORY_INACCESSIBLE = 3 << 2 };

/* The value of the `uwtable` attribute (llvm/Support/CodeGen.h). */
enum { LLVM_UNWIND_AT_ANY_INSTRUCTION = 2 };

/* Where Clang keeps a local variable or a parameter. */
typedef struct llvm_declaration {
    LLVMValueRef storage;
    LLVMMetadataRef variable, location;
    LLVMValueRef before; /* the instruction that the declaration precedes */
} llvm_declaration;

typedef void llvm_declaration_visitor(void *state, const llvm_declaration *declaration);

/* The visitor must not change the module. Declarations can be read only in their old form, as calls. */
static inline void llvm_visit_declarations(LLVMModuleRef module, llvm_declaration_visitor *visit,
                                           void *state) {
    LLVMSetIsNewDbgInfoFormat(module, false);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function)) {
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block)) {
            for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
                if (!LLVMIsADbgDeclareInst(at) || !LLVMIsAValueAsMetadata(LLVMGetOperand(at, 0)))
                    continue;
                llvm_declaration found = {LLVMGetOperand(LLVMGetOperand(at, 0), 0),
                                          LLVMValueAsMetadata(LLVMGetOperand(at, 1)),
                                          LLVMInstructionGetDebugLoc(at), at};
                while (LLVMIsADbgInfoIntrinsic(found.before))
                    found.before = LLVMGetNextInstruction(found.before);
                visit(state, &found);
            }
        }
    }
    LLVMSetIsNewDbgInfoFormat(module, true);
}

/* llvm.masked.* take their alignment as an argument, which targets/cpu/memory.c passes. */

#endif
