#include "compiler/targets/sim/sim.h"

#include "compiler/ir/llvm_version.h"
#include "compiler/ir/source.h"

#include <llvm-c/DebugInfo.h>

/* Every variable starts on a multiple of this, so that whether an access is aligned is no matter of luck. */
enum { LEAST_ALIGNMENT = 16 };

hd_sim_variable sim_describe_variable(compile_job *job, const char *name, LLVMTypeRef type) {
    hd_sim_variable variable = {.name = name ? name : "", .bytes = ir_size_of(job, type)};
    for (; LLVMGetTypeKind(type) == LLVMArrayTypeKind && variable.rank < HD_SIM_MAX_RANK;
         type = LLVMGetElementType(type))
        variable.lengths[variable.rank++] = LLVMGetArrayLength2(type);
    variable.element_bytes = ir_size_of(job, type);
    return variable;
}

static void list_global(compile_job *job, LLVMValueRef global) {
    sim_state *sim = job->target;
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    if (!LLVMTypeIsSized(type))
        type = job->i8;
    hd_sim_variable variable = sim_describe_variable(
        job, source_operand_text(job, source_global_variable(job, global), DI_VARIABLE_NAME), type);
    if (LLVMGetAlignment(global) < LEAST_ALIGNMENT)
        LLVMSetAlignment(global, LEAST_ALIGNMENT);
    if (!ir_is_shared_variable(global)) {
        /* One that is mutable or undefined is used only by code that never runs. */
        variable.storage = HD_SIM_CONSTANT;
        if (LLVMIsDeclaration(global) && LLVMTypeIsSized(LLVMGlobalGetValueType(global)))
            LLVMSetInitializer(global, LLVMConstNull(type));
        LLVMSetGlobalConstant(global, true);
        LLVMSetThreadLocal(global, false);
        LLVMSetUnnamedAddress(global, LLVMNoUnnamedAddr);
        LLVMSetLinkage(global, LLVMInternalLinkage);
        LLVMSetSection(global, "");
    } else if (LLVMIsDeclaration(global)) {
        variable.storage = HD_SIM_DYNAMIC;
    } else {
        /* The gap keeps a pointer just past one variable from pointing into the next. */
        variable.storage = HD_SIM_SHARED;
        variable.offset = ir_round_up(sim->image.shared_bytes, LLVMGetAlignment(global));
        sim->image.shared_bytes = ir_round_up(variable.offset + variable.bytes + 1, LEAST_ALIGNMENT);
    }
    map_set(job, &sim->global_indices, global, sim->globals.count);
    LIST_PUSH(job, sim->globals, global);
    LIST_PUSH(job, sim->variables, variable);
}

void sim_list_globals(compile_job *job) {
    sim_state *sim = job->target;
    for (LLVMValueRef global = LLVMGetFirstGlobal(job->module); global; global = LLVMGetNextGlobal(global))
        list_global(job, global);
    sim->image.global_count = sim->globals.count;
    for (uint32_t i = 0; i < sim->globals.count; i++)
        if (sim->variables.items[i].storage == HD_SIM_DYNAMIC)
            sim->variables.items[i].offset = sim->image.shared_bytes;
}

hd_sim_origin sim_origin_of_global(const sim_function *f, LLVMValueRef global) {
    const hd_signature *signature = &f->job->request->kernel;
    const uint32_t index = map_get(&f->sim->global_indices, global);
    return index == NO_INDEX ? 0 : hd_sim_origin_of_slot(signature, signature->slot_count) + index;
}

static LLVMValueRef shared_address(compile_job *job, void *function, LLVMValueRef variable) {
    sim_function *f = function;
    LLVMValueRef address = sim_recall(f, &f->placed, variable);
    if (address)
        return address;
    const uint64_t offset = f->sim->variables.items[map_get(&f->sim->global_indices, variable)].offset;
    address = ir_offset(job, ir_load_at(job, job->pointer, f->self, offsetof(hd_sim_thread, shared)),
                        ir_int(job->i64, (int64_t)offset));
    sim_remember(f, &f->origins, address, ir_int(job->i32, sim_origin_of_global(f, variable)));
    return sim_remember(f, &f->placed, variable, address);
}

void sim_place_shared(sim_function *f, LLVMValueRef instruction) {
    for (unsigned i = 0; i < ir_operand_count(instruction); i++) {
        if (!ir_mentions_shared(LLVMGetOperand(instruction, i)))
            continue;
        sim_build_in_prologue(f);
        LLVMSetOperand(instruction, i,
                       ir_place_shared(f->job, LLVMGetOperand(instruction, i), shared_address, f));
    }
}
