/* The debug information of the vectorized function. Each copy of the kernel's code that the vectorizer emits
 * is described as one more inlined call of the kernel, because gdb sets a line's breakpoint only once in
 * each. The loops around the copies are the function's own code. */
#include "compiler/targets/cpu/emitter.h"

#include "compiler/ir/llvm_version.h"
#include "compiler/ir/source.h"

#include <string.h>

enum { DWARF_DEREF = 0x06, DWARF_PLUS_CONSTANT = 0x23, DWARF_UNSIGNED = 0x08 };

typedef LIST(LLVMMetadataRef) node_list;

typedef struct shared_variable {
    LLVMValueRef global;
    LLVMMetadataRef node;
} shared_variable;

/* One function of the source, and the variables that it is given here. */
typedef struct function_extras {
    LLVMMetadataRef active;
    LLVMMetadataRef *shared; /* by shared variable; NULL for those that it cannot see */
} function_extras;

struct debug_state {
    LLVMMetadataRef glue; /* the position of the function's own code */
    uint32_t calls;       /* made so far; their columns keep them apart */

    /* The rest is only for variables. First, stack slots that hold where they are. */
    LLVMValueRef step_memory, scratch, active;
    LLVMMetadataRef active_type;
    LIST(shared_variable) shared;
    index_map function_indices;
    LIST(function_extras) functions;
    index_map first_place; /* by call_key */
    uint32_t *next_place;  /* of the same call */
};

struct code_copy {
    index_map indices; /* by call_key */
    node_list calls;
};

/* Stands for the inlined call that a position is in. */
static const void *call_key(const emitter *e, LLVMMetadataRef location) {
    LLVMMetadataRef call = LLVMDILocationGetInlinedAt(location);
    return call ? call : e->job->source_function;
}

static LLVMMetadataRef locate(const emitter *e, LLVMMetadataRef model, unsigned column,
                              LLVMMetadataRef call) {
    return LLVMDIBuilderCreateDebugLocation(e->job->context, LLVMDILocationGetLine(model), column,
                                            LLVMDILocationGetScope(model), call);
}

/* ---- Variables ---- */

static LLVMMetadataRef array_of_lanes(const emitter *e, LLVMMetadataRef type, uint64_t bytes) {
    LLVMDIBuilderRef builder = source_builder(e->job);
    LLVMMetadataRef range = LLVMDIBuilderGetOrCreateSubrange(builder, 0, e->width);
    return LLVMDIBuilderCreateArrayType(builder, 8 * bytes * e->width, 0, type, &range, 1);
}

static LLVMMetadataRef new_variable(const emitter *e, LLVMMetadataRef function, const char *name,
                                    LLVMMetadataRef type) {
    return LLVMDIBuilderCreateAutoVariable(source_builder(e->job), function, name, strlen(name),
                                           LLVMDIScopeGetFile(function), LLVMDISubprogramGetLine(function),
                                           type, false, LLVMDIFlagZero, 0);
}

/* Shared variables have no fixed address, so they become local variables of the functions that can see them.
 */
static void take_shared_variables(const emitter *e, LLVMMetadataRef unit) {
    compile_job *job = e->job;
    index_map taken = {0};
    for (LLVMValueRef global = LLVMGetFirstGlobal(job->module); global; global = LLVMGetNextGlobal(global)) {
        LLVMMetadataRef node = ir_is_shared_variable(global) ? source_global_variable(job, global) : NULL;
        if (node && map_add(job, &taken, node))
            LIST_PUSH(job, e->debug->shared, (shared_variable){global, node});
    }
    const value_list all = source_operands(job, source_operand(job, unit, DI_UNIT_GLOBALS));
    node_list others = {0};
    for (uint32_t i = 0; i < all.count; i++)
        if (map_get(&taken, LLVMDIGlobalVariableExpressionGetVariable(LLVMValueAsMetadata(all.items[i]))) ==
            NO_INDEX)
            LIST_PUSH(job, others, LLVMValueAsMetadata(all.items[i]));
    source_set_operand(job, unit, DI_UNIT_GLOBALS,
                       LLVMMDNodeInContext2(job->context, others.items, others.count));
}

static function_extras extras_of(const emitter *e, LLVMMetadataRef function) {
    compile_job *job = e->job;
    debug_state *debug = e->debug;
    const uint32_t index = map_get(&debug->function_indices, function);
    if (index < debug->functions.count)
        return debug->functions.items[index];
    const function_extras extras = {new_variable(e, function, "hd_active", debug->active_type),
                                    NEW(job, LLVMMetadataRef, debug->shared.count)};
    for (uint32_t i = 0; i < debug->shared.count; i++) {
        LLVMMetadataRef node = debug->shared.items[i].node,
                        owner = source_function_around(job, LLVMDIVariableGetScope(node));
        if (!owner || owner == function)
            extras.shared[i] = new_variable(e, function, source_operand_text(job, node, DI_VARIABLE_NAME),
                                            source_operand(job, node, DI_VARIABLE_TYPE));
    }
    map_add(job, &debug->function_indices, function);
    LIST_PUSH(job, debug->functions, extras);
    return extras;
}

/* The variable is `offset` bytes after the address that `slot` holds, or without an offset in the slot. */
static void declare(const emitter *e, LLVMMetadataRef variable, LLVMMetadataRef call, LLVMValueRef slot,
                    const uint64_t *offset) {
    LLVMDIBuilderRef builder = source_builder(e->job);
    uint64_t steps[] = {DWARF_DEREF, DWARF_PLUS_CONSTANT, offset ? *offset : 0};
    LLVMDIBuilderInsertDeclareRecordBefore(
        builder, slot, variable, LLVMDIBuilderCreateExpression(builder, steps, offset ? COUNT_OF(steps) : 0),
        LLVMDIBuilderCreateDebugLocation(e->job->context, 0, 0, LLVMDIVariableGetScope(variable), call),
        LLVMGetNextInstruction(slot));
}

/* For the call that `location` is in, which this copy knows as `call`. */
static void declare_variables(const emitter *e, LLVMMetadataRef location, LLVMMetadataRef call) {
    const debug_state *debug = e->debug;
    for (uint32_t i = map_get(&debug->first_place, call_key(e, location)); i != NO_INDEX;
         i = debug->next_place[i])
        declare(e, e->cpu->places.items[i].node, call, debug->step_memory, &e->cpu->places.items[i].offset);
    const function_extras extras =
        extras_of(e, source_function_around(e->job, LLVMDILocationGetScope(location)));
    for (uint32_t i = 0; i < debug->shared.count; i++)
        if (extras.shared[i])
            declare(e, extras.shared[i], call, debug->scratch,
                    &(uint64_t){map_get(&e->shared_offsets, debug->shared.items[i].global)});
    declare(e, extras.active, call, debug->active, NULL);
}

static void set_slot(const emitter *e, LLVMValueRef slot, LLVMValueRef value) {
    LLVMSetVolatile(LLVMBuildStore(e->b, value, slot), true);
}

static void prepare_variables(const emitter *e, LLVMMetadataRef unit) {
    compile_job *job = e->job;
    debug_state *debug = e->debug;
    const cpu_state *cpu = e->cpu;
    debug->step_memory = ir_variable(job, job->pointer, "step.memory");
    debug->scratch = ir_variable(job, job->pointer, "scratch");
    debug->active = ir_variable(job, LLVMVectorType(job->i32, e->width), "active");
    set_slot(e, debug->scratch, e->scratch);
    debug->active_type = array_of_lanes(e,
                                        LLVMDIBuilderCreateBasicType(source_builder(job), "unsigned int",
                                                                     strlen("unsigned int"), 32,
                                                                     DWARF_UNSIGNED, LLVMDIFlagZero),
                                        sizeof(uint32_t));
    take_shared_variables(e, unit);
    for (uint32_t i = 0; i < cpu->variables.count; i++) {
        const source_variable *variable = &cpu->variables.items[i];
        if (variable->varies)
            source_set_operand(
                job, variable->node, DI_VARIABLE_TYPE,
                array_of_lanes(e, source_operand(job, variable->node, DI_VARIABLE_TYPE), variable->bytes));
    }
    debug->next_place = NEW(job, uint32_t, cpu->places.count);
    for (uint32_t i = cpu->places.count; i-- > 0;) {
        const void *key = call_key(e, cpu->places.items[i].location);
        debug->next_place[i] = map_get(&debug->first_place, key);
        map_set(job, &debug->first_place, key, i);
    }
}

void debug_stop_here(const emitter *e) {
    /* Even without optimizing, LLVM mixes the lines of one block. The store changes nothing. */
    LLVMBasicBlockRef line = new_block(e, "line");
    LLVMBuildBr(e->b, line);
    ir_build_in(e->job, line);
    set_slot(e, e->debug->scratch, e->scratch);
}

void debug_note_lanes(const emitter *e) {
    if (!cpu_shows_variables(e->job))
        return;
    set_slot(e, e->debug->step_memory, private_address(e));
    set_slot(e, e->debug->active,
             LLVMBuildZExt(e->b, current_mask(e), LLVMGetAllocatedType(e->debug->active), ""));
}

/* ---- Positions ---- */

/* The current copy's own version of the call that `location` is in. */
static LLVMMetadataRef call_around(const emitter *e, LLVMMetadataRef location) {
    enum { MOST_COLUMNS = UINT16_MAX };
    code_copy *copy = e->copy;
    const uint32_t index = map_get(&copy->indices, call_key(e, location));
    if (index < copy->calls.count)
        return copy->calls.items[index];
    LLVMMetadataRef original = LLVMDILocationGetInlinedAt(location),
                    outer = original ? call_around(e, original) : NULL;
    LLVMMetadataRef call =
        locate(e, original ? original : e->debug->glue, 1 + e->debug->calls++ % MOST_COLUMNS, outer);
    map_add(e->job, &copy->indices, call_key(e, location));
    LIST_PUSH(e->job, copy->calls, call);
    if (cpu_shows_variables(e->job))
        declare_variables(e, location, call);
    return call;
}

code_mark debug_mark(const emitter *e) {
    LLVMBasicBlockRef block = LLVMGetInsertBlock(e->b);
    return (code_mark){block, LLVMGetLastInstruction(block), LLVMGetLastBasicBlock(e->cpu->entry)};
}

static void set_locations(LLVMValueRef from, LLVMMetadataRef location) {
    for (; from; from = LLVMGetNextInstruction(from))
        LLVMInstructionSetDebugLoc(from, location);
}

void debug_blame(const emitter *e, code_mark since, LLVMValueRef instruction) {
    if (!e->debug)
        return;
    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
    if (location)
        location = locate(e, location, LLVMDILocationGetColumn(location), call_around(e, location));
    set_locations(since.last ? LLVMGetNextInstruction(since.last) : LLVMGetFirstInstruction(since.block),
                  location);
    LLVMBasicBlockRef previous = since.block;
    for (LLVMBasicBlockRef block = LLVMGetNextBasicBlock(since.last_block), next; block; block = next) {
        next = LLVMGetNextBasicBlock(block);
        set_locations(LLVMGetFirstInstruction(block), location);
        /* A line's breakpoint goes to its lowest address, which should be the first to run. */
        if (cpu_shows_variables(e->job))
            LLVMMoveBasicBlockAfter(block, previous);
        previous = block;
    }
}

code_copy *debug_new_copy(const emitter *e) {
    return e->debug ? NEW(e->job, code_copy, 1) : NULL;
}

void debug_end_step(const emitter *e, LLVMBasicBlockRef first, LLVMBasicBlockRef done) {
    if (!cpu_shows_variables(e->job))
        return;
    LLVMMoveBasicBlockAfter(done, LLVMGetLastBasicBlock(e->cpu->entry));
    LLVMMetadataRef latest = NULL;
    for (LLVMBasicBlockRef block = first; block != done; block = LLVMGetNextBasicBlock(block)) {
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at)) {
            if (LLVMInstructionGetDebugLoc(at))
                latest = LLVMInstructionGetDebugLoc(at);
            else if (latest)
                LLVMInstructionSetDebugLoc(at, LLVMDIBuilderCreateDebugLocation(
                                                   e->job->context, 0, 0, LLVMDILocationGetScope(latest),
                                                   LLVMDILocationGetInlinedAt(latest)));
        }
    }
}

/* ---- The function ---- */

void debug_begin(emitter *e) {
    static const char name[] = "hd_run_steps";
    compile_job *job = e->job;
    LLVMMetadataRef kernel = job->source_function;
    if (!kernel)
        return;
    LLVMDIBuilderRef builder = source_builder(job);
    LLVMMetadataRef file = LLVMDIScopeGetFile(kernel), unit = source_operand(job, kernel, DI_SUBPROGRAM_UNIT);
    const unsigned line = LLVMDISubprogramGetLine(kernel);
    LLVMMetadataRef own =
        LLVMDIBuilderCreateFunction(builder, file, name, strlen(name), "", 0, file, line,
                                    LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero),
                                    true, true, line, LLVMDIFlagZero, job->request->level > 0);
    source_set_operand(job, own, DI_SUBPROGRAM_UNIT, unit);
    LLVMSetSubprogram(e->cpu->entry, own);
    e->debug = NEW(job, debug_state, 1);
    e->debug->glue = LLVMDIBuilderCreateDebugLocation(job->context, line, 0, own, NULL);
    if (cpu_shows_variables(job))
        prepare_variables(e, unit);
}

void debug_end(const emitter *e) {
    if (!e->debug)
        return;
    /* With no line between two copies of one line, the second would get no breakpoint. */
    const value_list body = ir_instructions(e->job, e->cpu->entry);
    for (uint32_t i = 0; i < body.count; i++)
        if (!LLVMInstructionGetDebugLoc(body.items[i]) && !LLVMIsAAllocaInst(body.items[i]))
            LLVMInstructionSetDebugLoc(body.items[i], e->debug->glue);
    if (!cpu_shows_variables(e->job))
        return;
    /* LLVM's passes then leave the function as it is, with its lines in order and its mirrors written. */
    job_run_llvm(e->job, "globaldce,function(mem2reg)");
    ir_add_attributes(e->job, e->cpu->entry, ON_FUNCTION, "noinline optnone");
}
