/* Where in the source an instruction comes from, for messages. */
#ifndef HD_COMPILER_SOURCE_H
#define HD_COMPILER_SOURCE_H

#include "compiler/ir/ir.h"
#include "compiler/ir/llvm_version.h"

typedef LIST(llvm_declaration) declaration_list;

/* Operand `index` of a metadata node, or NULL. */
LLVMMetadataRef source_operand(compile_job *job, LLVMMetadataRef node, unsigned index);
void source_set_operand(compile_job *job, LLVMMetadataRef node, unsigned index, LLVMMetadataRef operand);
/* All of them. An absent one is NULL. */
value_list source_operands(compile_job *job, LLVMMetadataRef node);
/* The text of an operand that is a string, or NULL. */
const char *source_operand_text(compile_job *job, LLVMMetadataRef node, unsigned index);

/* The function that a scope is or lies in, or NULL for a file's scope. */
LLVMMetadataRef source_function_around(compile_job *job, LLVMMetadataRef scope);
/* What is attached to a global variable: its description and an expression. Or NULL. */
LLVMMetadataRef source_global_entry(compile_job *job, LLVMValueRef global);
/* The description of a global variable, or NULL. */
LLVMMetadataRef source_global_variable(compile_job *job, LLVMValueRef global);
/* Of the whole module. */
declaration_list source_declarations(compile_job *job);
/* For adding to the module's debug information. It belongs to the job. */
LLVMDIBuilderRef source_builder(compile_job *job);

/* "file:line" of an instruction or a function. */
const char *source_place(compile_job *job, LLVMValueRef value);
/* A line "    in FUNCTION, at file:line" for the instruction and for each call that it was inlined at. */
const char *source_chain(compile_job *job, LLVMValueRef instruction);
/* How many of those lines are in `function`. */
unsigned source_frames_in(compile_job *job, LLVMValueRef instruction, LLVMValueRef function);
/* "file:line: error: PROBLEM", and for an instruction its chain. */
const char *source_error(compile_job *job, LLVMValueRef value, const char *problem);

#endif
