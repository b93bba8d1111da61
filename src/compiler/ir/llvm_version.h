/* What depends on LLVM's version: numbers that its C API does not name, and calls that differ. */
#ifndef HD_COMPILER_LLVM_VERSION_H
#define HD_COMPILER_LLVM_VERSION_H

#include <llvm-c/DebugInfo.h>
#include <llvm/Config/llvm-config.h>

#if LLVM_VERSION_MAJOR != 19 && LLVM_VERSION_MAJOR != 22
#error "heddle-compiler is written for LLVM 19 and 22"
#endif

/* Operands of debug information nodes (llvm/IR/DebugInfoMetadata.h). */
enum {
    DI_FILE_DIRECTORY = 1,
    DI_GLOBAL_EXPRESSION = 1,
    DI_SCOPE_PARENT = 1,
    DI_SCOPE_NAME = 2, /* of a namespace or a type */
    DI_SUBPROGRAM_NAME = 2,
    DI_SUBPROGRAM_TYPE = 4,
    DI_SUBPROGRAM_UNIT = 5,
    DI_SUBPROGRAM_VARIABLES = 7,
    DI_UNIT_GLOBALS = 6,
    DI_VARIABLE_NAME = 1,
    DI_VARIABLE_TYPE = 3,
    DI_TYPE_BASE = LLVM_VERSION_MAJOR == 19 ? 3 : 5, /* also a function type's list of types */
    DI_TYPE_ELEMENTS = DI_TYPE_BASE + 1,
    DI_TYPE_IDENTIFIER = DI_TYPE_BASE + 4,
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

#if LLVM_VERSION_MAJOR == 19
/* Declarations can be read only in their old form, as calls. */
static inline void llvm_show_declarations(LLVMModuleRef module, bool shown) {
    LLVMSetIsNewDbgInfoFormat(module, !shown);
}

static inline void llvm_visit_declarations_at(LLVMValueRef at, llvm_declaration_visitor *visit, void *state) {
    if (!LLVMIsADbgDeclareInst(at) || !LLVMIsAValueAsMetadata(LLVMGetOperand(at, 0)))
        return;
    llvm_declaration found = {LLVMGetOperand(LLVMGetOperand(at, 0), 0),
                              LLVMValueAsMetadata(LLVMGetOperand(at, 1)), LLVMInstructionGetDebugLoc(at), at};
    while (LLVMIsADbgInfoIntrinsic(found.before))
        found.before = LLVMGetNextInstruction(found.before);
    visit(state, &found);
}
#else
static inline void llvm_show_declarations(LLVMModuleRef module, bool shown) {
    (void)module, (void)shown;
}

static inline void llvm_visit_declarations_at(LLVMValueRef at, llvm_declaration_visitor *visit, void *state) {
    for (LLVMDbgRecordRef record = LLVMGetFirstDbgRecord(at); record; record = LLVMGetNextDbgRecord(record)) {
        LLVMValueRef home = LLVMDbgRecordGetKind(record) == LLVMDbgRecordDeclare
                                ? LLVMDbgVariableRecordGetValue(record, 0)
                                : NULL;
        if (home)
            visit(state, &(llvm_declaration){home, LLVMDbgVariableRecordGetVariable(record),
                                             LLVMDbgRecordGetDebugLoc(record), at});
    }
}
#endif

/* The visitor must not change the module. */
static inline void llvm_visit_declarations(LLVMModuleRef module, llvm_declaration_visitor *visit,
                                           void *state) {
    llvm_show_declarations(module, true);
    for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
                llvm_visit_declarations_at(at, visit, state);
    llvm_show_declarations(module, false);
}

/* The value for which a switch goes to this successor. Successor 0 is the default. */
static inline LLVMValueRef llvm_case_value(LLVMValueRef choice, unsigned successor) {
#if LLVM_VERSION_MAJOR == 19
    return LLVMGetOperand(choice, 2 * successor);
#else
    return LLVMGetSwitchCaseValue(choice, successor);
#endif
}

/* Whether llvm.masked.* take their alignment as an argument after the address, or as an attribute of it. */
enum { LLVM_MASKED_ALIGNMENT_IS_ARGUMENT = LLVM_VERSION_MAJOR == 19 };

#endif
