/* The front end has validated the kernel with its calls inlined and its constants folded. Here neither
 * happens, so the code still holds what that proved dead: calls of undefined functions, inline PTX. */
#include "compiler/targets/sim/sim.h"

#include "compiler/ir/intrinsics.h"
#include "compiler/ir/source.h"
#include "compiler/passes/inline.h"
#include "compiler/passes/passes.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static value_list definitions(compile_job *job) {
    value_list all = {0};
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function))
            LIST_PUSH(job, all, function);
    return all;
}

/* The source's names must not meet those of the functions that an image imports. */
static void make_own(compile_job *job, LLVMValueRef global) {
    const char *name = job_text(job, "%s.own", ir_name(global));
    LLVMSetValueName2(global, name, strlen(name));
}

/* Inline PTX is refused as on any target, if it is still there once a copy is flattened. */
static void refuse_live_ptx(compile_job *job) {
    const value_list functions = definitions(job);
    bool has_ptx = false;
    for (uint32_t i = 0; i < functions.count; i++) {
        const value_list body = ir_instructions(job, functions.items[i]);
        for (uint32_t at = 0; at < body.count; at++)
            has_ptx |= ir_is_ptx(body.items[at]);
    }
    if (!has_ptx)
        return;
    /* The context owns both modules, and frees them if the job fails. */
    LLVMModuleRef original = job->module;
    LLVMValueRef kernel = job->thread;
    job->module = LLVMCloneModule(original);
    job->thread = LLVMGetNamedFunction(job->module, ir_name(kernel));
    pass_flatten(job);
    pass_choose_target(job, HD_TARGET_SIM, 0);
    LLVMDisposeModule(job->module);
    job->module = original;
    job->thread = kernel;
}

void sim_isolate_kernel(compile_job *job) {
    pass_retarget(job);
    inline_keep_only(job, &(inline_root){.function = job->thread}, 1);
    job_run_llvm(job, "globaldce");
    refuse_live_ptx(job);
}

/* ---- The headers' helpers ---- */

static void mark_view_elements(compile_job *job) {
    LLVMValueRef helper = LLVMGetNamedFunction(job->module, "hd_element_");
    const value_list calls = helper ? ir_users(job, helper) : (value_list){0};
    for (uint32_t i = 0; i < calls.count; i++) {
        LLVMValueRef call = calls.items[i];
        if (ir_callee(call) != helper)
            continue;
        ir_build_before(job, LLVMGetNextInstruction(call));
        LLVMSetCurrentDebugLocation2(job->builder, LLVMInstructionGetDebugLoc(call));
        LLVMValueRef mark = ir_call_named(
            job, SIM_ELEMENT_MARK, "nounwind", job->pointer,
            VALUES(call, LLVMGetOperand(call, 3), LLVMGetOperand(call, 2), LLVMGetOperand(call, 4)));
        LLVMReplaceAllUsesWith(call, mark);
        LLVMSetOperand(mark, 0, call);
    }
}

/* A function stays one if a debugger or a report can name it. */
static void choose_what_to_inline(compile_job *job) {
    const value_list functions = definitions(job);
    for (uint32_t i = 0; i < functions.count; i++) {
        LLVMValueRef function = functions.items[i];
        ir_force_inlining(job, function);
        if (LLVMGetSubprogram(function) || function == job->thread)
            ir_remove_attribute(function, ON_FUNCTION, "alwaysinline");
    }
}

/* A use that mem2reg does not understand keeps the source's variables in memory. */
static value_list pin_variables(compile_job *job) {
    sim_state *sim = job->target;
    const declaration_list variables = source_declarations(job);
    value_list pins = {0};
    for (uint32_t i = 0; i < variables.count; i++) {
        LLVMValueRef address = variables.items[i].storage;
        map_set(job, &sim->declared, address, sim->declared_names.count);
        LIST_PUSH(job, sim->declared_names,
                  source_operand_text(job, variables.items[i].variable, DI_VARIABLE_NAME));
        if (!LLVMIsAAllocaInst(address))
            continue;
        ir_build_before(job, LLVMGetBasicBlockTerminator(LLVMGetInstructionParent(address)));
        LIST_PUSH(job, pins, LLVMBuildPtrToInt(job->builder, address, job->i64, ""));
    }
    return pins;
}

/* A math function may be passed by its address. Its calls are then lowered like any others. */
static void wrap_declaration(compile_job *job, LLVMValueRef declaration) {
    const value_list users = ir_users(job, declaration);
    value_list calls = {0};
    for (uint32_t i = 0; i < users.count; i++)
        if (ir_callee(users.items[i]) == declaration)
            LIST_PUSH(job, calls, users.items[i]);
    if (calls.count == users.count)
        return;
    LLVMTypeRef type = LLVMGlobalGetValueType(declaration);
    LLVMValueRef wrapper =
        LLVMAddFunction(job->module, job_text(job, "%s.pointer", ir_name(declaration)), type);
    LLVMSetLinkage(wrapper, LLVMInternalLinkage);
    LLVMReplaceAllUsesWith(declaration, wrapper);
    for (uint32_t i = 0; i < calls.count; i++)
        LLVMSetOperand(calls.items[i], ir_operand_count(calls.items[i]) - 1, declaration);
    LLVMValueRef *arguments = NEW(job, LLVMValueRef, LLVMCountParams(wrapper));
    LLVMGetParams(wrapper, arguments);
    ir_build_in(job, ir_new_block(job, wrapper, ""));
    LLVMValueRef result = ir_call(job, declaration, arguments, LLVMCountParams(wrapper));
    LLVMBuildRet(job->builder, LLVMGetReturnType(type) == job->void_type ? NULL : result);
}

void sim_inline_headers(compile_job *job) {
    mark_view_elements(job);
    choose_what_to_inline(job);
    job_run_llvm(job, "always-inline,globaldce,function(lower-expect,lower-constant-intrinsics)");
    const value_list pins = pin_variables(job);
    job_run_llvm(job, "function(mem2reg)");
    for (uint32_t i = 0; i < pins.count; i++)
        LLVMInstructionEraseFromParent(pins.items[i]);
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function))
        if (LLVMIsDeclaration(function))
            wrap_declaration(job, function);
}

/* ---- Code that cannot run here ---- */

static bool is_foreign(LLVMValueRef instruction) {
    LLVMValueRef callee = ir_callee(instruction);
    if (ir_is_ptx(instruction) || ir_is_x86(instruction) || ir_opcode(instruction) == LLVMVAArg ||
        ir_type_is(instruction, LLVMFP128TypeKind))
        return !LLVMIsAPHINode(instruction);
    for (unsigned i = 0; i < ir_operand_count(instruction) && !LLVMIsATerminatorInst(instruction); i++)
        if (ir_type_is(LLVMGetOperand(instruction, i), LLVMFP128TypeKind))
            return true;
    return callee && LLVMIsDeclaration(callee) && LLVMGetIntrinsicID(callee) == 0 &&
           !ir_calls(instruction, SIM_ELEMENT_MARK) && intrinsic_of(instruction) == INTRINSIC_NONE &&
           !math_function_of(instruction);
}

static bool is_a_hint(LLVMValueRef instruction) {
    return ir_calls(instruction, "llvm.lifetime") || ir_calls(instruction, "llvm.assume") ||
           ir_calls(instruction, "llvm.prefetch") || ir_calls(instruction, "llvm.experimental.noalias");
}

void sim_remove_foreign_code(compile_job *job) {
    LLVMValueRef kernel = job->thread;
    const value_list functions = definitions(job);
    for (uint32_t i = 0; i < functions.count; i++) {
        const value_list body = ir_instructions(job, functions.items[i]);
        for (uint32_t at = 0; at < body.count; at++) {
            LLVMValueRef instruction = body.items[at];
            if (is_a_hint(instruction)) {
                LLVMInstructionEraseFromParent(instruction);
            } else if (is_foreign(instruction)) {
                ir_build_before(job, instruction);
                ir_call_llvm(job, "llvm.trap", NULL, NULL, NULL, 0);
                ir_replace(instruction,
                           LLVMGetFirstUse(instruction) ? LLVMGetPoison(LLVMTypeOf(instruction)) : NULL);
            }
        }
        job->thread = functions.items[i];
        pass_complete_libm(job);
        make_own(job, functions.items[i]);
        LLVMSetSection(functions.items[i], "");
    }
    job->thread = kernel;
    for (LLVMValueRef global = LLVMGetFirstGlobal(job->module); global; global = LLVMGetNextGlobal(global))
        make_own(job, global);
}
