/* With full debug information, every variable of the source has a place in the step's private memory, where a
 * debugger finds an element for each lane. Masks and barriers treat that memory like any other, so it is
 * right wherever the step stops.
 *
 * A variable that is indexed at run time, or whose address is taken, lives there. Any other gets a mirror
 * that is written after it and never read. The kernel then computes as it would without, and uniform values
 * stay uniform. A mirror that all lanes would fill alike is shown as one value. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/analysis/distance.h"
#include "compiler/ir/intrinsics.h"
#include "compiler/ir/source.h"

#include <string.h>

enum { MOST_MIRRORED_BYTES = 128 };
enum { ADDRESS, VARIABLE, OFFSET }; /* the operands of INTRINSIC_VARIABLE */

static LLVMAttributeRef by_value(LLVMValueRef function_or_call, unsigned parameter) {
    const unsigned kind = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    return LLVMIsAFunction(function_or_call)
               ? LLVMGetEnumAttributeAtIndex(function_or_call, parameter + 1, kind)
               : LLVMGetCallSiteEnumAttribute(function_or_call, parameter + 1, kind);
}

/* NULL unless it is an alloca, or a struct that is passed by value. */
static LLVMTypeRef type_kept_in(LLVMValueRef home) {
    if (LLVMIsAAllocaInst(home))
        return LLVMGetAllocatedType(home);
    LLVMValueRef function = LLVMIsAArgument(home) ? LLVMGetParamParent(home) : NULL;
    for (unsigned i = 0; function && i < LLVMCountParams(function); i++)
        if (LLVMGetParam(function, i) == home && by_value(function, i))
            return LLVMGetTypeAttributeValue(by_value(function, i));
    return NULL;
}

static bool is_only_copied_by(LLVMValueRef call, LLVMValueRef pointer) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (LLVMGetOperand(call, i) == pointer && !by_value(call, i))
            return false;
    return true;
}

/* Lists what writes through `pointer`. False if that may not be all, or if an offset is not constant. */
static bool find_writers(compile_job *job, LLVMValueRef home, LLVMValueRef pointer, value_list *writers) {
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        int64_t offset = 0;
        if (LLVMIsAGetElementPtrInst(user)) {
            if (!constant_distance(job, home, user, &offset) || !find_writers(job, home, user, writers))
                return false;
        } else if (LLVMIsAStoreInst(user) ? LLVMGetOperand(user, 0) != pointer
                                          : LLVMIsAMemIntrinsic(user) && LLVMGetOperand(user, 0) == pointer) {
            LIST_PUSH(job, *writers, user);
        } else if (!LLVMIsALoadInst(user) && !LLVMIsAMemIntrinsic(user) && !ir_calls(user, "llvm.lifetime") &&
                   !(LLVMIsACallInst(user) && is_only_copied_by(user, pointer))) {
            return false;
        }
    }
    return true;
}

/* Volatile, so that one store does not make the one before it dead. */
static void write_mirror(compile_job *job, LLVMValueRef mirror, uint64_t offset, LLVMValueRef value) {
    LLVMValueRef place = ir_offset(job, mirror, ir_int(job->i64, (int64_t)offset)),
                 store = LLVMBuildStore(job->builder, value, place);
    LLVMSetAlignment(store, 1);
    LLVMSetVolatile(store, true);
}

/* A field at a time, because a volatile memcpy would keep the variable itself in memory. */
static void copy_to_mirror(compile_job *job, LLVMValueRef home, LLVMValueRef mirror, LLVMTypeRef type,
                           uint64_t offset) {
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind) {
        for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++)
            copy_to_mirror(job, home, mirror, LLVMStructGetTypeAtIndex(type, i),
                           offset + LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, i));
    } else if (LLVMGetTypeKind(type) == LLVMArrayTypeKind) {
        LLVMTypeRef element = LLVMGetElementType(type);
        for (uint64_t at = 0; at < ir_size_of(job, type); at += ir_size_of(job, element))
            copy_to_mirror(job, home, mirror, element, offset + at);
    } else {
        LLVMValueRef field = ir_load_at(job, type, home, offset);
        LLVMSetAlignment(field, 1);
        write_mirror(job, mirror, offset, field);
    }
}

static LLVMValueRef make_mirror(compile_job *job, LLVMValueRef home, LLVMTypeRef type, value_list writers) {
    LLVMValueRef mirror = ir_variable(job, type, ir_name(home));
    if (LLVMIsAArgument(home)) {
        LLVMSetCurrentDebugLocation2(job->builder, NULL); /* as for other parameters, before the first line */
        copy_to_mirror(job, home, mirror, type, 0);
    }
    for (uint32_t i = 0; i < writers.count; i++) {
        LLVMValueRef writer = writers.items[i];
        ir_build_before(job, LLVMGetNextInstruction(writer));
        LLVMSetCurrentDebugLocation2(job->builder, LLVMInstructionGetDebugLoc(writer));
        int64_t offset = 0;
        if (LLVMIsAStoreInst(writer) && constant_distance(job, home, ir_address(writer), &offset))
            write_mirror(job, mirror, (uint64_t)offset, LLVMGetOperand(writer, 0));
        else
            copy_to_mirror(job, home, mirror, type, 0);
    }
    return mirror;
}

static void keep_variable(compile_job *job, const llvm_declaration *declared) {
    cpu_state *cpu = job->target;
    LLVMValueRef home = declared->storage;
    LLVMTypeRef type = type_kept_in(home);
    if (!type)
        return;
    value_list writers = {0};
    const bool is_mirrored =
        ir_size_of(job, type) <= MOST_MIRRORED_BYTES && find_writers(job, home, home, &writers);
    /* Lanes would lie further apart than the elements of an array. */
    if (!is_mirrored && LLVMIsAAllocaInst(home) && ir_size_of(job, type) % LLVMGetAlignment(home) != 0)
        return;
    ir_build_before(job, declared->before);
    LLVMValueRef place = is_mirrored ? make_mirror(job, home, type, writers) : home;
    ir_build_before(job, declared->before);
    LLVMSetCurrentDebugLocation2(job->builder, declared->location);
    intrinsic_call(job, INTRINSIC_VARIABLE, job->void_type,
                   VALUES(place, ir_int(job->i32, cpu->variables.count), ir_int(job->i64, -1)));
    LIST_PUSH(job, cpu->variables,
              (source_variable){
                  .node = declared->variable, .bytes = ir_size_of(job, type), .varies = !is_mirrored});
}

/* The kernel's own return gets no mark, so that a thread on its way there still has nothing left to do. */
static void mark_lines(compile_job *job, LLVMBasicBlockRef block) {
    unsigned line = 0;
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
        LLVMMetadataRef location = LLVMInstructionGetDebugLoc(at);
        if (!location || LLVMDILocationGetLine(location) == 0 || LLVMDILocationGetLine(location) == line ||
            LLVMIsAPHINode(at) || ir_calls(at, "llvm.lifetime") || intrinsic_of(at) == INTRINSIC_VARIABLE ||
            (LLVMIsAReturnInst(at) && LLVMGetBasicBlockParent(block) == job->thread))
            continue;
        line = LLVMDILocationGetLine(location);
        ir_build_before(job, at);
        intrinsic_call(job, INTRINSIC_LINE, job->void_type, NULL, 0);
    }
}

void cpu_keep_variables(compile_job *job) {
    if (!cpu_shows_variables(job))
        return;
    const declaration_list declarations = source_declarations(job);
    for (uint32_t i = 0; i < declarations.count; i++)
        keep_variable(job, &declarations.items[i]);
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function))
        for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
             block = LLVMGetNextBasicBlock(block))
            mark_lines(job, block);
}

void cpu_note_variable_offset(compile_job *job, LLVMValueRef home, uint64_t offset) {
    const value_list users = ir_users(job, home);
    for (uint32_t i = 0; i < users.count; i++)
        if (intrinsic_of(users.items[i]) == INTRINSIC_VARIABLE)
            LLVMSetOperand(users.items[i], OFFSET, ir_int(job->i64, (int64_t)offset));
}

/* ---- Once the width is known ---- */

static uint32_t block_of(const shape_analysis *step, LLVMValueRef instruction) {
    return cfg_index(&step->graph, LLVMGetInstructionParent(instruction));
}

static bool has_same_lanes(const shape_analysis *step, uint32_t block, uint32_t other) {
    const index_set here = waiting_at(&step->plan, block), there = waiting_at(&step->plan, other);
    return waiting_only_to_return(&step->graph, &step->plan, block) ||
           (here.count == there.count &&
            memcmp(here.items, there.items, here.count * sizeof *here.items) == 0);
}

/* Makes a mirror's stores plain, so that they vectorize. Returns whether all lanes that reach `mark` make
 * them together, and store the same. */
static bool settle_mirror(compile_job *job, const shape_analysis *step, LLVMValueRef mark,
                          LLVMValueRef pointer) {
    bool is_uniform = true;
    for (LLVMUseRef use = LLVMGetFirstUse(pointer); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAGetElementPtrInst(user)) {
            is_uniform &= settle_mirror(job, step, mark, user);
        } else if (LLVMIsAStoreInst(user) && block_of(step, user) != NO_INDEX) {
            LLVMSetVolatile(user, false);
            is_uniform &= shape_is_uniform(shape_of(step, LLVMGetOperand(user, 0))) &&
                          has_same_lanes(step, block_of(step, user), block_of(step, mark));
        }
    }
    return is_uniform;
}

/* A variable in memory can hide the constant that resolves a call. The caller then does without variables. */
static void require_resolved(compile_job *job, LLVMValueRef instruction) {
    if (LLVMIsACallInst(instruction) && !LLVMIsAIntrinsicInst(instruction) &&
        !LLVMIsAInlineAsm(LLVMGetCalledValue(instruction)) && intrinsic_of(instruction) == INTRINSIC_NONE &&
        !math_function_of(instruction))
        job_fail(job, HD_MESSAGE_COMPILE_ERROR, "%s",
                 source_error(job, instruction, "the call is not resolved"));
}

static source_variable *variable_of(compile_job *job, LLVMValueRef mark) {
    const cpu_state *cpu = job->target;
    return &cpu->variables.items[intrinsic_constant(job, mark, VARIABLE, cpu->variables.count)];
}

void cpu_settle_variables(compile_job *job) {
    cpu_state *cpu = job->target;
    if (!cpu_shows_variables(job))
        return;
    const shape_analysis step = shapes_analyse(job, job->thread, cpu->width, NULL);
    value_list marks = {0}, mirrors = {0};
    for (uint32_t id = 0; id < step.values.count; id++) {
        LLVMValueRef at = step.values.items[id];
        require_resolved(job, at);
        if (intrinsic_of(at) == INTRINSIC_VARIABLE &&
            LLVMConstIntGetSExtValue(LLVMGetOperand(at, OFFSET)) >= 0) {
            LIST_PUSH(job, marks, at);
            if (!variable_of(job, at)->varies)
                LIST_PUSH(job, mirrors, at);
        }
    }
    /* A helper's variable has one type, wherever the helper is inlined. */
    for (uint32_t i = 0; i < mirrors.count; i++)
        if (!settle_mirror(job, &step, mirrors.items[i], LLVMGetOperand(mirrors.items[i], ADDRESS)))
            variable_of(job, mirrors.items[i])->varies = true;
    for (uint32_t i = 0; i < marks.count; i++) {
        LLVMValueRef mark = marks.items[i];
        const source_variable *variable = variable_of(job, mark);
        /* The address is that of lane 0's element, plus the lane's offset. */
        if (!variable->varies)
            LLVMSetOperand(LLVMGetOperand(mark, ADDRESS), 1, ir_int(job->i64, 0));
        LIST_PUSH(job, cpu->places,
                  (variable_place){variable->node, LLVMInstructionGetDebugLoc(mark),
                                   LLVMConstIntGetZExtValue(LLVMGetOperand(mark, OFFSET)) * cpu->width});
    }
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++)
        if (intrinsic_of(body.items[i]) == INTRINSIC_VARIABLE)
            LLVMInstructionEraseFromParent(body.items[i]);
}
