#include "compiler/targets/sim/sim.h"

#include "compiler/ir/llvm_version.h"
#include "compiler/ir/source.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

/* DWARF 5, sections 7.7.1 and 7.8. */
enum { OPERATION_DEREFERENCE = 0x06, ENCODING_SIGNED = 0x05 };

typedef struct field {
    const char *name;
    size_t offset;
    LLVMMetadataRef type;
} field;

static LLVMMetadataRef struct_type(compile_job *job, LLVMDIBuilderRef builder, const char *name,
                                   const field *fields, unsigned count) {
    LLVMMetadataRef *members = NEW(job, LLVMMetadataRef, count);
    uint64_t end = 0;
    for (unsigned i = 0; i < count; i++) {
        const uint64_t bits = LLVMDITypeGetSizeInBits(fields[i].type);
        members[i] =
            LLVMDIBuilderCreateMemberType(builder, NULL, fields[i].name, strlen(fields[i].name), NULL, 0,
                                          bits, 0, 8 * fields[i].offset, LLVMDIFlagZero, fields[i].type);
        end = 8 * fields[i].offset + bits;
    }
    return LLVMDIBuilderCreateStructType(builder, NULL, name, strlen(name), NULL, 0, end, 0, LLVMDIFlagZero,
                                         NULL, members, count, 0, NULL, "", 0);
}

static LLVMMetadataRef thread_type(compile_job *job, LLVMDIBuilderRef builder) {
    LLVMMetadataRef wide =
        LLVMDIBuilderCreateBasicType(builder, "long", strlen("long"), 64, ENCODING_SIGNED, LLVMDIFlagZero);
    LLVMMetadataRef narrow =
        LLVMDIBuilderCreateBasicType(builder, "int", strlen("int"), 32, ENCODING_SIGNED, LLVMDIFlagZero);
    const field axes[] = {
        {"x", offsetof(hd_dim, x), wide}, {"y", offsetof(hd_dim, y), wide}, {"z", offsetof(hd_dim, z), wide}};
    LLVMMetadataRef dim = struct_type(job, builder, "hd_position", axes, COUNT_OF(axes));
#define FIELD(name, type) {#name, offsetof(hd_sim_thread, name), type}
    const field fields[] = {FIELD(global_id, dim),   FIELD(local_id, dim),   FIELD(group_id, dim),
                            FIELD(global_size, dim), FIELD(local_size, dim), FIELD(group_count, dim),
                            FIELD(lane_id, narrow),  FIELD(warp_id, narrow), FIELD(warp_size, narrow)};
    return struct_type(job, builder, "hd_thread_position", fields, COUNT_OF(fields));
}

/* Shows what the pointer in `holder` points to as a variable of the function. */
static void show(sim_function *f, LLVMDIBuilderRef builder, const char *name, LLVMMetadataRef type,
                 LLVMValueRef holder) {
    LLVMMetadataRef scope = LLVMGetSubprogram(f->function);
    const unsigned line = LLVMDISubprogramGetLine(scope);
    LLVMMetadataRef variable = LLVMDIBuilderCreateAutoVariable(
        builder, scope, name, strlen(name), LLVMDIScopeGetFile(scope), line, type, false, LLVMDIFlagZero, 0);
    LLVMDIBuilderInsertDeclareRecordBefore(
        builder, holder, variable,
        LLVMDIBuilderCreateExpression(builder, (uint64_t[]){OPERATION_DEREFERENCE}, 1),
        LLVMDIBuilderCreateDebugLocation(f->job->context, line, 0, scope, NULL), f->prologue);
}

/* Each group has its shared variables elsewhere, so they become variables of the functions that use them. */
void sim_show_variables(sim_function *f) {
    compile_job *job = f->job;
    if (!LLVMGetSubprogram(f->function))
        return;
    /* gdb's `step` knows a prologue by this, and would else stop before the parameters have their values. */
    LLVMAddTargetDependentFunctionAttr(f->function, "frame-pointer", "all");
    LLVMDIBuilderRef builder = source_builder(job);
    show(f, builder, "hd_thread", thread_type(job, builder), ir_address(f->prologue));
    for (uint32_t i = 0; i < f->sim->globals.count; i++) {
        LLVMValueRef address = sim_recall(f, &f->placed, f->sim->globals.items[i]);
        LLVMMetadataRef declaration = address ? source_global_variable(job, f->sim->globals.items[i]) : NULL;
        if (!declaration)
            continue;
        sim_build_in_prologue(f);
        LLVMValueRef holder = ir_variable(job, job->pointer, "shared");
        LLVMBuildStore(f->b, address, holder);
        show(f, builder, f->sim->variables.items[i].name, source_operand(job, declaration, DI_VARIABLE_TYPE),
             holder);
    }
}

void sim_hide_shared_globals(compile_job *job) {
    const sim_state *sim = job->target;
    index_map hidden = {0};
    for (uint32_t i = 0; i < sim->globals.count; i++)
        if (ir_is_shared_variable(sim->globals.items[i]) &&
            source_global_variable(job, sim->globals.items[i]))
            map_add(job, &hidden, source_global_variable(job, sim->globals.items[i]));
    LLVMMetadataRef unit = source_operand(job, LLVMGetSubprogram(job->thread), DI_SUBPROGRAM_UNIT);
    if (!unit || hidden.count == 0)
        return;
    const value_list all = source_operands(job, source_operand(job, unit, DI_UNIT_GLOBALS));
    metadata_list shown = {0};
    for (uint32_t i = 0; i < all.count; i++)
        if (map_get(&hidden, LLVMDIGlobalVariableExpressionGetVariable(LLVMValueAsMetadata(all.items[i]))) ==
            NO_INDEX)
            LIST_PUSH(job, shown, LLVMValueAsMetadata(all.items[i]));
    source_set_operand(job, unit, DI_UNIT_GLOBALS,
                       LLVMMDNodeInContext2(job->context, shown.items, shown.count));
}
