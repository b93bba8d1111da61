/* Conservative inlining: which helpers stay functions.
 *
 * One that stays is compiled without its caller's constants. So it must need nothing of its kernel, and hold
 * nothing that the front end allowed only because inlining showed it to be dead. */
#include "compiler/targets/ptx/ptx.h"

#include "compiler/ir/map.h"
#include "compiler/passes/inline.h"

/* A smaller helper costs less inlined than its call does. */
enum { FEWEST_INSTRUCTIONS = 40, MOST_COUNTED = 1 << 20, NEEDS_KERNEL = MOST_COUNTED + 1 };

typedef struct survey {
    compile_job *job;
    index_map sizes; /* what a function adds to its caller, or NEEDS_KERNEL */
} survey;

static bool is_sound_constant(compile_job *job, index_map *seen, LLVMValueRef constant) {
    if (ir_is_shared_variable(constant) || !map_add(job, seen, constant))
        return true;
    if (LLVMIsAFunction(constant) || LLVMIsABlockAddress(constant) ||
        (LLVMIsAGlobalVariable(constant) && (LLVMIsDeclaration(constant) || !LLVMIsGlobalConstant(constant))))
        return false;
    for (unsigned i = 0; i < ir_operand_count(constant); i++)
        if (!is_sound_constant(job, seen, LLVMGetOperand(constant, i)))
            return false;
    return true;
}

/* Whether a call of something with no body means the same in any function. */
static bool is_portable_call(LLVMValueRef call) {
    const intrinsic id = intrinsic_of(call);
    if (!ir_callee(call) || ir_is_ptx(call) || ir_is_x86(call) || ir_calls(call, "llvm.trap") ||
        ir_calls(call, "llvm.debugtrap"))
        return false;
    return id == INTRINSIC_TARGET_KIND || id == INTRINSIC_TARGET_VERSION || LLVMIsAIntrinsicInst(call) ||
           math_function_of(call);
}

static bool has_sound_operands(compile_job *job, index_map *seen, LLVMValueRef at) {
    const unsigned count = LLVMIsACallInst(at) ? LLVMGetNumArgOperands(at) : ir_operand_count(at);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef operand = LLVMGetOperand(at, i);
        if (ir_type_is(operand, LLVMFP128TypeKind) ||
            (LLVMIsAConstant(operand) ? !is_sound_constant(job, seen, operand)
                                      : LLVMIsAAllocaInst(at) != NULL))
            return false;
    }
    return !ir_type_is(at, LLVMFP128TypeKind);
}

static bool is_only_called(compile_job *job, LLVMValueRef function) {
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsACallInst(user) || use != LLVMGetOperandUse(user, ir_operand_count(user) - 1))
            return false;
    }
    return function != job->thread;
}

/* The front end has bounded the depth of calls. */
static uint32_t decide(survey *s, LLVMValueRef function) {
    compile_job *job = s->job;
    if (!map_add(job, &s->sizes, function))
        return map_get(&s->sizes, function);
    map_set(job, &s->sizes, function, NEEDS_KERNEL);
    const value_list body = ir_instructions(job, function);
    index_map seen = {0};
    uint64_t size = body.count;
    bool stands_alone = true;
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        const uint32_t added = ir_calls_helper(at)                            ? decide(s, ir_callee(at))
                               : !LLVMIsACallInst(at) || is_portable_call(at) ? 0
                                                                              : NEEDS_KERNEL;
        stands_alone = stands_alone && added != NEEDS_KERNEL && has_sound_operands(job, &seen, at);
        size += added;
    }
    if (!stands_alone)
        return NEEDS_KERNEL;
    const bool is_worth_a_call = ir_has_attribute(function, "noinline") ||
                                 (size >= FEWEST_INSTRUCTIONS && !ir_has_attribute(function, "alwaysinline"));
    if (is_worth_a_call && is_only_called(job, function)) {
        inline_keep(job, function);
        size = 0;
    }
    map_set(job, &s->sizes, function, size < MOST_COUNTED ? (uint32_t)size : MOST_COUNTED);
    return map_get(&s->sizes, function);
}

void ptx_keep_helpers(compile_job *job) {
    if (!job->request->keeps_calls)
        return;
    job_run_llvm(job, "function(sroa<modify-cfg>,instsimplify)");
    decide(&(survey){.job = job}, job->thread);
}

void ptx_run_everywhere(compile_job *job, void (*run)(compile_job *job)) {
    LLVMValueRef kernel = job->thread;
    for (job->thread = LLVMGetFirstFunction(job->module); job->thread;
         job->thread = LLVMGetNextFunction(job->thread))
        if (job->thread == kernel || inline_is_kept(job->thread))
            run(job);
    job->thread = kernel;
}
