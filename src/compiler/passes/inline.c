/* LLVM does the inlining. This file first walks the call tree, because LLVM would leave a recursive call
 * in place without a word, and would expand a tree of any size. Each round may make the target of a pointer
 * constant, which gives the next round more to do. */
#include "compiler/passes/inline.h"

#include "compiler/ir/map.h"
#include "compiler/ir/source.h"

enum { MOST_INSTRUCTIONS = 2000000, DEEPEST_CALL = 256, MOST_ROUNDS = 64 };

static const char kept_mark[] = "heddle-kept";

void inline_keep(compile_job *job, LLVMValueRef function) {
    ir_force_inlining(job, function); /* for the attributes that it removes */
    ir_remove_attribute(function, ON_FUNCTION, "alwaysinline");
    ir_add_attributes(job, function, ON_FUNCTION, "noinline");
    LLVMAddAttributeAtIndex(function, ON_FUNCTION,
                            LLVMCreateStringAttribute(job->context, kept_mark, sizeof kept_mark - 1, "", 0));
}

bool inline_is_kept(LLVMValueRef function) {
    return LLVMGetStringAttributeAtIndex(function, ON_FUNCTION, kept_mark, sizeof kept_mark - 1) != NULL;
}

typedef struct call_walk {
    compile_job *job;
    index_map sizes;  /* of the functions that can be inlined, once their own calls are */
    value_list calls; /* from the root to the function being walked */
    const char *refusal;
    bool found_work;
} call_walk;

static void refuse(call_walk *walk, LLVMValueRef instruction, const char *problem) {
    walk->refusal = source_error(walk->job, instruction, problem);
    for (uint32_t i = walk->calls.count; i-- > 0;)
        walk->refusal =
            job_text(walk->job, "%s%s", walk->refusal, source_chain(walk->job, walk->calls.items[i]));
}

static LLVMValueRef caller_of(LLVMValueRef call) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
}

static bool is_recursive(const call_walk *walk, LLVMValueRef call, LLVMValueRef callee) {
    for (uint32_t i = 0; i < walk->calls.count; i++)
        if (caller_of(walk->calls.items[i]) == callee)
            return true;
    /* A cycle through a pointer unrolls once a round. A few frames are left alone, since a function such as
     * `apply` can be passed one that uses it again. */
    return caller_of(call) == callee || source_frames_in(walk->job, call, callee) > 3;
}

static const char *problem_with_call(const call_walk *walk, LLVMValueRef call, LLVMValueRef callee) {
    compile_job *job = walk->job;
    if (is_recursive(walk, call, callee))
        return job_text(job, "recursive call of %s; kernels cannot use recursion", ir_name(callee));
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(callee)))
        return job_text(job, "%s has a variable argument list; in kernels only printf does", ir_name(callee));
    if (LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee))
        return job_text(job, "%s is called with other types than it is defined with", ir_name(callee));
    if (walk->calls.count == DEEPEST_CALL)
        return job_text(job, "calls nest more than %d deep", DEEPEST_CALL);
    return NULL;
}

/* Returns the function's size once everything is inlined, unless it sets the walk's refusal. */
static uint32_t measure(call_walk *walk, LLVMValueRef function) {
    compile_job *job = walk->job;
    uint32_t size = map_get(&walk->sizes, function);
    if (size != NO_INDEX)
        return size;
    const value_list body = ir_instructions(job, function);
    size = body.count;
    for (uint32_t i = 0; i < body.count && !walk->refusal; i++) {
        LLVMValueRef at = body.items[i], callee = ir_callee(at);
        if (ir_opcode(at) == LLVMIndirectBr || ir_opcode(at) == LLVMCallBr)
            refuse(walk, at, "kernels cannot use a computed goto");
        if (!callee || LLVMIsDeclaration(callee))
            continue;
        const char *problem = problem_with_call(walk, at, callee);
        if (problem) {
            refuse(walk, at, problem);
            break;
        }
        walk->found_work |= !inline_is_kept(callee);
        ir_remove_attribute(at, ON_FUNCTION, "noinline");
        LIST_PUSH(job, walk->calls, at);
        size += measure(walk, callee);
        walk->calls.count--;
        if (!walk->refusal && size > MOST_INSTRUCTIONS)
            refuse(walk, at,
                   job_text(job, "with its calls inlined, the kernel passes the limit of %d instructions",
                            MOST_INSTRUCTIONS));
    }
    if (!walk->refusal) {
        if (!inline_is_kept(function))
            ir_force_inlining(job, function);
        map_set(job, &walk->sizes, function, size);
    }
    return size;
}

void inline_keep_only(compile_job *job, const inline_root *roots, uint32_t count) {
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function))
            LLVMSetLinkage(function, LLVMInternalLinkage);
    for (LLVMValueRef global = LLVMGetFirstGlobal(job->module); global; global = LLVMGetNextGlobal(global))
        if (!LLVMIsDeclaration(global))
            LLVMSetLinkage(global, LLVMInternalLinkage);
    for (uint32_t i = 0; i < count; i++)
        if (!roots[i].refusal)
            LLVMSetLinkage(roots[i].function, LLVMExternalLinkage);
}

void inline_everything(compile_job *job, inline_root *roots, uint32_t count) {
    for (int round = 0;; round++) {
        call_walk walk = {.job = job};
        bool found_work = false;
        for (inline_root *root = roots; root < roots + count; root++) {
            if (root->refusal)
                continue;
            walk.found_work = false;
            walk.refusal = NULL;
            measure(&walk, root->function);
            if (!walk.refusal && walk.found_work && round == MOST_ROUNDS)
                walk.refusal = source_error(job, root->function, "the kernel's calls cannot all be inlined");
            root->refusal = walk.refusal;
            found_work |= walk.found_work;
        }
        if (round > 0 && !found_work)
            return;
        inline_keep_only(job, roots, count);
        /* None of these moves code, so what remains still has its own source position. */
        job_run_llvm(job, "globaldce,always-inline,globaldce,"
                          "function(lower-expect,sroa<modify-cfg>,instsimplify,sccp,lower-constant-"
                          "intrinsics,instsimplify)");
    }
}
