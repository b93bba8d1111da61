#include "compiler/ir/source.h"

#include <string.h>

value_list source_operands(compile_job *job, LLVMMetadataRef node) {
    if (!node)
        return (value_list){0};
    LLVMValueRef wrapped = LLVMMetadataAsValue(job->context, node);
    const unsigned count = LLVMGetMDNodeNumOperands(wrapped);
    const value_list operands = {NEW(job, LLVMValueRef, count), count, count};
    LLVMGetMDNodeOperands(wrapped, operands.items);
    return operands;
}

LLVMMetadataRef source_operand(compile_job *job, LLVMMetadataRef node, unsigned index) {
    const value_list operands = source_operands(job, node);
    return index < operands.count && operands.items[index] ? LLVMValueAsMetadata(operands.items[index])
                                                           : NULL;
}

void source_set_operand(compile_job *job, LLVMMetadataRef node, unsigned index, LLVMMetadataRef operand) {
    LLVMReplaceMDNodeOperandWith(LLVMMetadataAsValue(job->context, node), index, operand);
}

const char *source_operand_text(compile_job *job, LLVMMetadataRef node, unsigned index) {
    LLVMMetadataRef operand = source_operand(job, node, index);
    unsigned length = 0;
    const char *text = operand ? LLVMGetMDString(LLVMMetadataAsValue(job->context, operand), &length) : NULL;
    return text ? job_text(job, "%.*s", (int)length, text) : NULL;
}

LLVMMetadataRef source_function_around(compile_job *job, LLVMMetadataRef scope) {
    while (scope && (LLVMGetMetadataKind(scope) == LLVMDILexicalBlockMetadataKind ||
                     LLVMGetMetadataKind(scope) == LLVMDILexicalBlockFileMetadataKind))
        scope = source_operand(job, scope, DI_SCOPE_PARENT);
    return scope && LLVMGetMetadataKind(scope) == LLVMDISubprogramMetadataKind ? scope : NULL;
}

LLVMMetadataRef source_global_entry(compile_job *job, LLVMValueRef global) {
    const unsigned kind = LLVMGetMDKindIDInContext(job->context, "dbg", strlen("dbg"));
    size_t count = 0;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(global, &count);
    LLVMMetadataRef entry = NULL;
    for (unsigned i = 0; i < count; i++)
        if (LLVMValueMetadataEntriesGetKind(entries, i) == kind)
            entry = LLVMValueMetadataEntriesGetMetadata(entries, i);
    LLVMDisposeValueMetadataEntries(entries);
    return entry;
}

LLVMMetadataRef source_global_variable(compile_job *job, LLVMValueRef global) {
    LLVMMetadataRef entry = source_global_entry(job, global);
    return entry ? LLVMDIGlobalVariableExpressionGetVariable(entry) : NULL;
}

typedef struct declaration_search {
    compile_job *job;
    declaration_list found;
} declaration_search;

static void list_declaration(void *state, const llvm_declaration *declaration) {
    declaration_search *search = state;
    LIST_PUSH(search->job, search->found, *declaration);
}

declaration_list source_declarations(compile_job *job) {
    declaration_search search = {.job = job};
    llvm_visit_declarations(job->module, list_declaration, &search);
    return search.found;
}

LLVMDIBuilderRef source_builder(compile_job *job) {
    if (!job->debug_builder)
        job->debug_builder = LLVMCreateDIBuilder(job->module);
    return job->debug_builder;
}

static const char *place_in(compile_job *job, LLVMMetadataRef scope, unsigned line) {
    unsigned length = 0;
    LLVMMetadataRef file = LLVMDIScopeGetFile(scope);
    const char *name = file ? LLVMDIFileGetFilename(file, &length) : "";
    return job_text(job, "%.*s:%u", (int)length, name, line);
}

static const char *place_of(compile_job *job, LLVMMetadataRef location) {
    return place_in(job, LLVMDILocationGetScope(location), LLVMDILocationGetLine(location));
}

static LLVMMetadataRef function_of(compile_job *job, LLVMMetadataRef location) {
    return source_function_around(job, LLVMDILocationGetScope(location));
}

/* Phis and allocas have no position, so they borrow that of the next instruction with one. */
static LLVMMetadataRef location_of(LLVMValueRef instruction) {
    for (; instruction; instruction = LLVMGetNextInstruction(instruction)) {
        LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
        if (location && LLVMDILocationGetLine(location) > 0)
            return location;
    }
    return NULL;
}

const char *source_place(compile_job *job, LLVMValueRef value) {
    if (LLVMIsAInstruction(value)) {
        LLVMMetadataRef location = location_of(value);
        if (location)
            return place_of(job, location);
        value = LLVMGetBasicBlockParent(LLVMGetInstructionParent(value));
    }
    LLVMMetadataRef function = LLVMGetSubprogram(value);
    return function ? place_in(job, function, LLVMDISubprogramGetLine(function)) : ir_name(value);
}

const char *source_chain(compile_job *job, LLVMValueRef instruction) {
    const char *chain = "";
    for (LLVMMetadataRef at = location_of(instruction); at; at = LLVMDILocationGetInlinedAt(at))
        chain =
            job_text(job, "%s\n    in %s, at %s", chain,
                     source_operand_text(job, function_of(job, at), DI_SUBPROGRAM_NAME), place_of(job, at));
    return chain;
}

unsigned source_frames_in(compile_job *job, LLVMValueRef instruction, LLVMValueRef function) {
    unsigned count = 0;
    for (LLVMMetadataRef at = location_of(instruction); at; at = LLVMDILocationGetInlinedAt(at))
        count += function_of(job, at) == LLVMGetSubprogram(function);
    return count;
}

const char *source_error(compile_job *job, LLVMValueRef value, const char *problem) {
    return job_text(job, "%s: error: %s%s", source_place(job, value), problem,
                    LLVMIsAInstruction(value) ? source_chain(job, value) : "");
}
