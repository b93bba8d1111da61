#include "compiler/targets/sim/sim.h"

#include "compiler/passes/passes.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

enum {
    LEAST_ALIGNMENT = 16,
    UNSET_BYTE = 0xff, /* what private variables start with: -1, or a NaN */
    /* Unoptimized code may give each value a stack slot or two of its own. */
    SPILL_FACTOR = 2,
    FIXED_FRAME_BYTES = 256,
    /* Only through pointers can a function be on the stack twice, and validation allows no more than this. */
    MOST_FRAMES_OF_ONE_FUNCTION = 5,
};

static bool is_in_frame(LLVMValueRef variable) {
    int64_t count = 0;
    return ir_is_constant(LLVMGetOperand(variable, 0), &count) && count == 1;
}

static uint64_t add_saturating(uint64_t a, uint64_t b) {
    return a > UINT64_MAX / 4 || b > UINT64_MAX / 4 ? UINT64_MAX / 2 : a + b;
}

/* Aligns and fills a variable, so that a kernel that misuses it behaves the same on every run. */
static void prepare_variable(sim_function *f, LLVMValueRef variable) {
    compile_job *job = f->job;
    LLVMTypeRef type = LLVMGetAllocatedType(variable);
    LLVMValueRef bytes = ir_int(job->i64, (int64_t)ir_size_of(job, type));
    if (!ir_is_scalar(type) && LLVMGetAlignment(variable) < LEAST_ALIGNMENT)
        LLVMSetAlignment(variable, LEAST_ALIGNMENT);
    if (is_in_frame(variable)) {
        sim_build_in_prologue(f);
    } else {
        ir_build_before(job, variable);
        bytes = LLVMBuildMul(f->b, bytes,
                             LLVMBuildZExtOrBitCast(f->b, LLVMGetOperand(variable, 0), job->i64, ""), "");
        sim_hook(f, "grow", NULL, VALUES(sim_site(f, variable, (hd_sim_site){0}), bytes));
        sim_build_after(f, variable);
    }
    if (ir_is_scalar(type) && is_in_frame(variable))
        LLVMBuildStore(
            f->b, LLVMConstAllOnes(LLVMIntTypeInContext(job->context, 8 * (unsigned)ir_size_of(job, type))),
            variable);
    else
        LLVMBuildMemSet(f->b, variable, ir_int(job->i8, UNSET_BYTE), bytes, 1);
}

static LLVMValueRef number_of_callee(sim_function *f, LLVMValueRef call) {
    const sim_state *sim = f->sim;
    LLVMTypeRef i32 = f->job->i32;
    if (ir_callee(call))
        return ir_int(i32, map_get(&sim->function_indices, ir_callee(call)));
    LLVMValueRef number = ir_int(i32, HD_SIM_NONE);
    for (uint32_t i = 0; i < sim->pointer_targets.count; i++) {
        LLVMValueRef target = sim->pointer_targets.items[i];
        number = LLVMBuildSelect(f->b, LLVMBuildICmp(f->b, LLVMIntEQ, LLVMGetCalledValue(call), target, ""),
                                 ir_int(i32, map_get(&sim->function_indices, target)), number, "");
    }
    return number;
}

static void watch_call(sim_function *f, LLVMValueRef call) {
    compile_job *job = f->job;
    LLVMValueRef site = sim_site(f, call, (hd_sim_site){0}), rounds = sim_rounds(f, call);
    if (!f->frame)
        f->frame = ir_variable(job, LLVMArrayType2(job->i64, HD_SIM_FRAME_BYTES / sizeof(uint64_t)), "frame");
    sim_hook(f, "call", NULL, VALUES(site, f->frame, number_of_callee(f, call), rounds));
    sim_build_after(f, call);
    sim_hook(f, "leave", NULL, NULL, 0);
}

/* Gathers the frame's variables at the start, and ends the prologue after them. */
static sim_function begin_function(compile_job *job, LLVMValueRef function, value_list body) {
    sim_function f = {.job = job, .sim = job->target, .b = job->builder, .function = function};
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function));
    while (LLVMIsAAllocaInst(first) && is_in_frame(first))
        first = LLVMGetNextInstruction(first);
    LLVMPositionBuilderBefore(f.b, first);
    LLVMSetCurrentDebugLocation2(f.b, NULL);
    bool is_past_first = false;
    for (uint32_t i = 0; i < body.count; i++) {
        is_past_first |= body.items[i] == first;
        if (is_past_first && LLVMIsAAllocaInst(body.items[i]) && is_in_frame(body.items[i])) {
            LLVMInstructionRemoveFromParent(body.items[i]);
            LLVMInsertIntoBuilder(f.b, body.items[i]);
        }
    }
    f.self = ir_call_named(job, "hd_sim_enter", "nounwind", job->pointer, NULL, 0);
    f.prologue = LLVMBuildStore(f.b, f.self, ir_variable(job, job->pointer, "hd_thread"));
    return f;
}

static uint64_t stack_bound(compile_job *job, LLVMValueRef function) {
    const value_list body = ir_instructions(job, function);
    uint64_t bytes = FIXED_FRAME_BYTES + (uint64_t)LLVMCountParams(function) * LEAST_ALIGNMENT;
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        if (LLVMIsAAllocaInst(at))
            bytes = add_saturating(bytes, ir_size_of(job, LLVMGetAllocatedType(at)) +
                                              2 * (uint64_t)LLVMGetAlignment(at));
        else if (LLVMTypeIsSized(LLVMTypeOf(at)))
            bytes = add_saturating(bytes, SPILL_FACTOR *
                                              ir_round_up(ir_size_of(job, LLVMTypeOf(at)), sizeof(uint64_t)));
        for (unsigned p = 0; LLVMIsACallInst(at) && p < LLVMGetNumArgOperands(at); p++)
            if (sim_by_value_type(at, p) || p >= 6)
                bytes = add_saturating(bytes, LEAST_ALIGNMENT +
                                                  ir_size_of(job, sim_by_value_type(at, p)
                                                                      ? sim_by_value_type(at, p)
                                                                      : LLVMTypeOf(LLVMGetOperand(at, p))));
    }
    return bytes;
}

static hd_sim_function instrument(compile_job *job, LLVMValueRef function) {
    const value_list body = ir_instructions(job, function);
    sim_function f = begin_function(job, function, body);
    hd_sim_function facts = {.first_site = f.sim->sites.count};
    sim_find_pointer_variables(&f, body);
    sim_watch_loops(&f);
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        sim_place_shared(&f, at);
        if (LLVMIsAAllocaInst(at)) {
            prepare_variable(&f, at);
            /* Temporaries are left out: an optimizer would keep them in registers. */
            if (map_get(&f.sim->declared, at) != NO_INDEX && !ir_is_scalar(LLVMGetAllocatedType(at)))
                facts.private_bytes =
                    add_saturating(facts.private_bytes, ir_size_of(job, LLVMGetAllocatedType(at)));
        }
    }

    /* Instructions are replaced last, since the function's tables are keyed by their addresses. */
    LLVMValueRef *replacements = NEW(job, LLVMValueRef, body.count);
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        sim_follow_pointers(&f, at);
        replacements[i] = sim_check_access(&f, at) ? sim_lower_builtin(&f, at) : NULL;
        if (LLVMIsACallInst(at) && (!ir_callee(at) || !LLVMIsDeclaration(ir_callee(at))))
            watch_call(&f, at);
    }
    if (job->request->debug == HD_DEBUG_LEVEL_FULL)
        sim_show_variables(&f);
    for (uint32_t i = 0; i < body.count; i++)
        if (replacements[i] != body.items[i])
            ir_replace(body.items[i], replacements[i]);

    facts.site_count = f.sim->sites.count - facts.first_site;
    facts.stack_bytes = stack_bound(job, function);
    return facts;
}

/* `void run(const void *arguments)`: calls the kernel, and gives each pointer its parameter as its origin. */
static LLVMValueRef build_run(compile_job *job) {
    const hd_signature *signature = &job->request->kernel;
    LLVMValueRef kernel = job->thread;
    LLVMValueRef run = LLVMAddFunction(job->module, "hd_run_thread",
                                       LLVMFunctionType(job->void_type, &job->pointer, 1, false));
    LLVMSetLinkage(run, LLVMInternalLinkage);
    ir_build_in(job, ir_new_block(job, run, ""));
    LLVMValueRef self = ir_call_named(job, "hd_sim_enter", "nounwind", job->pointer, NULL, 0);
    LLVMValueRef *arguments = NEW(job, LLVMValueRef, signature->slot_count);
    for (uint32_t i = 0; i < signature->slot_count; i++) {
        arguments[i] = read_argument(job, LLVMGetParam(run, 0), kernel, i);
        if (signature->slots[i].kind == HD_SLOT_POINTER)
            LLVMBuildStore(job->builder, ir_int(job->i32, hd_sim_origin_of_slot(signature, i)),
                           ir_offset(job, self,
                                     ir_int(job->i64, (int64_t)(offsetof(hd_sim_thread, passed) +
                                                                i * sizeof(hd_sim_origin)))));
    }
    LLVMValueRef call = ir_call(job, kernel, arguments, signature->slot_count);
    for (unsigned i = 1; i <= signature->slot_count; i++) {
        const unsigned count = LLVMGetAttributeCountAtIndex(kernel, i);
        LLVMAttributeRef *attributes = NEW(job, LLVMAttributeRef, count);
        LLVMGetAttributesAtIndex(kernel, i, attributes);
        for (unsigned a = 0; a < count; a++)
            LLVMAddCallSiteAttribute(call, i, attributes[a]);
    }
    LLVMBuildRetVoid(job->builder);
    return run;
}

static LLVMValueRef build_entry(compile_job *job, LLVMValueRef run) {
    const sim_state *sim = job->target;
    value_list fields = {0};
    LIST_PUSH(job, fields, run);
    for (uint32_t i = 0; i < sim->globals.count; i++)
        LIST_PUSH(job, fields,
                  sim->variables.items[i].storage == HD_SIM_CONSTANT ? sim->globals.items[i]
                                                                     : LLVMConstNull(job->pointer));
    LLVMValueRef contents = LLVMConstArray2(job->pointer, fields.items, fields.count);
    LLVMValueRef exports = LLVMAddGlobal(job->module, LLVMTypeOf(contents), "heddle.exports");
    LLVMSetInitializer(exports, contents);
    LLVMSetGlobalConstant(exports, true);
    LLVMSetLinkage(exports, LLVMInternalLinkage);
    LLVMValueRef entry =
        LLVMAddFunction(job->module, "heddle.entry", LLVMFunctionType(job->pointer, NULL, 0, false));
    ir_build_in(job, ir_new_block(job, entry, ""));
    LLVMBuildRet(job->builder, exports);
    return entry;
}

static void list_function(compile_job *job, LLVMValueRef function) {
    sim_state *sim = job->target;
    map_set(job, &sim->function_indices, function, sim->functions.count);
    LIST_PUSH(job, sim->functions, function);
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!LLVMIsACallInst(user) || LLVMGetOperandUse(user, ir_operand_count(user) - 1) != use) {
            LIST_PUSH(job, sim->pointer_targets, function);
            break;
        }
    }
}

void sim_instrument(compile_job *job) {
    sim_state *sim = job->target;
    hd_sim_image *image = &sim->image;
    list_function(job, job->thread);
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function))
        if (!LLVMIsDeclaration(function) && function != job->thread)
            list_function(job, function);

    /* The kernel's own site, for when its frame is too large. */
    sim_site(&(sim_function){.job = job, .sim = sim},
             LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(job->thread)), (hd_sim_site){0});
    image->function_count = sim->functions.count;
    image->functions = NEW(job, hd_sim_function, sim->functions.count);
    uint64_t private_bytes = 0, other_bytes = 0;
    for (uint32_t i = 0; i < sim->functions.count; i++) {
        const hd_sim_function *facts = &image->functions[i];
        image->functions[i] = instrument(job, sim->functions.items[i]);
        private_bytes = add_saturating(private_bytes, facts->private_bytes);
        other_bytes = add_saturating(other_bytes, facts->stack_bytes - facts->private_bytes);
    }
    LLVMValueRef run = build_run(job);
    sim->entry = build_entry(job, run);
    sim_hide_shared_globals(job);

    /* A stack is only address space until it is used, so there is room for every function at once. */
    const uint64_t most_other_bytes = 64 << 20;
    other_bytes = other_bytes < most_other_bytes ? other_bytes : most_other_bytes;
    const bool is_known =
        sim->pointer_targets.count == 0 && !LLVMGetNamedFunction(job->module, "hd_sim_grow");
    image->stack_bytes =
        stack_bound(job, run) +
        other_bytes * (sim->pointer_targets.count > 0 ? MOST_FRAMES_OF_ONE_FUNCTION : 1) +
        (is_known && private_bytes < HD_SIM_MAX_PRIVATE_BYTES ? private_bytes : HD_SIM_MAX_PRIVATE_BYTES);
}
