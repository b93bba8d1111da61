/* An overrun may land in another object, so an address cannot tell which object it was meant for. Each
 * pointer therefore has an origin beside it, through arithmetic, pointer variables, calls and returns. Only
 * a pointer that comes out of other memory is looked up by its value. Origins are built when first asked for.
 */
#include "compiler/targets/sim/sim.h"

#include <string.h>

static bool is_pointer(LLVMValueRef value) {
    return ir_type_is(value, LLVMPointerTypeKind);
}

LLVMTypeRef sim_by_value_type(LLVMValueRef function_or_call, unsigned index) {
    const unsigned kind = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    LLVMAttributeRef attribute = LLVMIsAFunction(function_or_call)
                                     ? LLVMGetEnumAttributeAtIndex(function_or_call, index + 1, kind)
                                     : LLVMGetCallSiteEnumAttribute(function_or_call, index + 1, kind);
    return attribute ? LLVMGetTypeAttributeValue(attribute) : NULL;
}

static unsigned parameter_index(LLVMValueRef parameter) {
    unsigned index = 0;
    while (LLVMGetParam(LLVMGetParamParent(parameter), index) != parameter)
        index++;
    return index;
}

/* The type of a private variable of a fixed size; else NULL. */
static LLVMTypeRef variable_type(LLVMValueRef value) {
    int64_t count = 0;
    if (LLVMIsAArgument(value))
        return sim_by_value_type(LLVMGetParamParent(value), parameter_index(value));
    const bool is_one =
        LLVMIsAAllocaInst(value) && ir_is_constant(LLVMGetOperand(value, 0), &count) && count == 1;
    return is_one ? LLVMGetAllocatedType(value) : NULL;
}

/* Whether an array's element is being chosen, as in a[i], and not just an offset added, as in p[i]. */
static bool is_subscript(LLVMValueRef offset) {
    return ir_operand_count(offset) == 3 && LLVMIsNull(LLVMGetOperand(offset, 1)) &&
           LLVMGetTypeKind(LLVMGetGEPSourceElementType(offset)) == LLVMArrayTypeKind;
}

static bool is_known_subscript(LLVMValueRef offset) {
    int64_t index = 0;
    return ir_is_constant(LLVMGetOperand(offset, 2), &index) &&
           (uint64_t)index < LLVMGetArrayLength2(LLVMGetGEPSourceElementType(offset));
}

/* Adds a getelementptr's offset, if it is a small constant. */
static bool add_offset(const compile_job *job, LLVMValueRef offset, int64_t *sum) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(offset);
    for (unsigned i = 1; i < ir_operand_count(offset); i++) {
        int64_t index = 0;
        if (!ir_is_constant(LLVMGetOperand(offset, i), &index) || index < 0 || index > INT32_MAX)
            return false;
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            *sum += (int64_t)LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, (unsigned)index);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)index);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        if (ir_size_of(job, type) > INT32_MAX || *sum > INT32_MAX)
            return false;
        *sum += index * (int64_t)ir_size_of(job, type);
    }
    return !is_subscript(offset) || is_known_subscript(offset);
}

bool sim_is_safe(const sim_function *f, LLVMValueRef address, uint64_t bytes, uint32_t alignment) {
    int64_t offset = 0;
    for (; LLVMIsAGetElementPtrInst(address); address = LLVMGetOperand(address, 0))
        if (!add_offset(f->job, address, &offset))
            return false;
    LLVMTypeRef type = variable_type(address);
    return type && bytes <= ir_size_of(f->job, type) &&
           (uint64_t)offset <= ir_size_of(f->job, type) - bytes &&
           offset % (alignment > 0 ? alignment : 1) == 0;
}

void sim_find_pointer_variables(sim_function *f, value_list body) {
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef variable = body.items[i];
        bool is_plain = LLVMIsAAllocaInst(variable) && variable_type(variable) == f->job->pointer;
        for (LLVMUseRef use = is_plain ? LLVMGetFirstUse(variable) : NULL; use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            is_plain &=
                (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != variable)) &&
                ir_access_type(user) == f->job->pointer;
        }
        if (is_plain)
            map_add(f->job, &f->pointer_variables, variable);
    }
}

/* Where the origin of a pointer variable's value is kept; or NULL. */
static LLVMValueRef companion_of(sim_function *f, LLVMValueRef variable) {
    LLVMValueRef companion = sim_recall(f, &f->companions, variable);
    if (companion || map_get(&f->pointer_variables, variable) == NO_INDEX)
        return companion;
    sim_build_in_prologue(f);
    companion = ir_variable(f->job, f->job->i32, "origin");
    LLVMBuildStore(f->b, ir_int(f->job->i32, 0), companion);
    return sim_remember(f, &f->companions, variable, companion);
}

static LLVMValueRef passed(sim_function *f, unsigned index) {
    return sim_field(f, offsetof(hd_sim_thread, passed) + index * sizeof(hd_sim_origin));
}

static LLVMValueRef declare(sim_function *f, LLVMValueRef variable) {
    compile_job *job = f->job;
    sim_state *sim = f->sim;
    const uint32_t named = map_get(&sim->declared, variable);
    LLVMTypeRef type = variable_type(variable);
    hd_sim_variable description =
        sim_describe_variable(job, named == NO_INDEX ? NULL : sim->declared_names.items[named],
                              type ? type : LLVMGetAllocatedType(variable));
    LLVMValueRef bytes = ir_int(job->i64, (int64_t)description.bytes);
    if (type) {
        sim_build_in_prologue(f);
    } else {
        sim_build_after(f, variable);
        bytes = LLVMBuildMul(f->b, bytes,
                             LLVMBuildZExtOrBitCast(f->b, LLVMGetOperand(variable, 0), job->i64, ""), "");
        description.rank = 1;
    }
    LIST_PUSH(job, sim->variables, description);
    return sim_hook(f, "declare", job->i32,
                    VALUES(ir_int(job->i32, sim->variables.count - 1), variable, bytes));
}

static LLVMValueRef origin_of_offset(sim_function *f, LLVMValueRef offset) {
    compile_job *job = f->job;
    LLVMValueRef origin = sim_origin(f, LLVMGetOperand(offset, 0));
    if (!is_subscript(offset) || is_known_subscript(offset))
        return origin;
    /* An array of no element or of one, at the end of a struct, stands for a longer one. */
    LLVMTypeRef array = LLVMGetGEPSourceElementType(offset);
    if (LLVMGetArrayLength2(array) <= 1)
        return origin;
    LLVMValueRef site =
        sim_site(f, offset, (hd_sim_site){.bytes = ir_size_of(job, LLVMGetElementType(array))});
    sim_build_after(f, offset);
    LLVMValueRef index = LLVMBuildIntCast2(f->b, LLVMGetOperand(offset, 2), job->i64, true, "");
    return sim_hook(
        f, "index", job->i32,
        VALUES(site, origin, offset, index, ir_int(job->i64, (int64_t)LLVMGetArrayLength2(array))));
}

static LLVMValueRef origin_of_element(sim_function *f, LLVMValueRef mark) {
    LLVMValueRef address = LLVMGetOperand(mark, 0), origin = sim_origin(f, address);
    LLVMValueRef site =
        sim_site(f, mark, (hd_sim_site){.bytes = LLVMConstIntGetZExtValue(LLVMGetOperand(mark, 3))});
    sim_build_after(f, mark);
    return sim_hook(f, "element", f->job->i32,
                    VALUES(site, origin, address, LLVMGetOperand(mark, 1), LLVMGetOperand(mark, 2)));
}

static LLVMValueRef origin_of_phi(sim_function *f, LLVMValueRef phi) {
    ir_build_before(f->job, phi);
    LLVMValueRef merged = sim_remember(f, &f->origins, phi, LLVMBuildPhi(f->b, f->job->i32, ""));
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
        LLVMValueRef origin = sim_origin(f, LLVMGetIncomingValue(phi, i));
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        LLVMAddIncoming(merged, &origin, &from, 1);
    }
    return merged;
}

static bool calls_own_function(LLVMValueRef value) {
    return LLVMIsACallInst(value) && (!ir_callee(value) || !LLVMIsDeclaration(ir_callee(value)));
}

static LLVMValueRef build_origin(sim_function *f, LLVMValueRef pointer) {
    compile_job *job = f->job;
    if (LLVMIsAConstant(pointer)) {
        while (ir_opcode(pointer) == LLVMGetElementPtr)
            pointer = LLVMGetOperand(pointer, 0);
        return ir_int(job->i32, sim_origin_of_global(f, pointer));
    }
    if (variable_type(pointer) || LLVMIsAAllocaInst(pointer))
        return declare(f, pointer);
    if (LLVMIsAArgument(pointer)) {
        const unsigned index = parameter_index(pointer);
        sim_build_in_prologue(f);
        return index < HD_MAX_PARAMETERS ? LLVMBuildLoad2(f->b, job->i32, passed(f, index), "")
                                         : ir_int(job->i32, 0);
    }
    if (LLVMIsAGetElementPtrInst(pointer))
        return origin_of_offset(f, pointer);
    if (ir_calls(pointer, SIM_ELEMENT_MARK))
        return origin_of_element(f, pointer);
    if (LLVMIsAPHINode(pointer))
        return origin_of_phi(f, pointer);
    if (LLVMIsASelectInst(pointer)) {
        LLVMValueRef first = sim_origin(f, LLVMGetOperand(pointer, 1)),
                     second = sim_origin(f, LLVMGetOperand(pointer, 2));
        sim_build_after(f, pointer);
        return LLVMBuildSelect(f->b, LLVMGetOperand(pointer, 0), first, second, "");
    }
    if (ir_opcode(pointer) == LLVMIntToPtr)
        return ir_int(job->i32, 0);
    LLVMValueRef companion = LLVMIsALoadInst(pointer) ? companion_of(f, LLVMGetOperand(pointer, 0)) : NULL;
    sim_build_after(f, pointer);
    if (companion || calls_own_function(pointer))
        return LLVMBuildLoad2(f->b, job->i32, companion ? companion : passed(f, 0), "");
    return sim_hook(f, "find", job->i32, VALUES(pointer));
}

LLVMValueRef sim_origin(sim_function *f, LLVMValueRef pointer) {
    LLVMValueRef known = sim_recall(f, &f->origins, pointer);
    return known ? known : sim_remember(f, &f->origins, pointer, build_origin(f, pointer));
}

static void pass_along(sim_function *f, LLVMValueRef instruction, LLVMValueRef pointer, unsigned index) {
    LLVMValueRef origin = sim_origin(f, pointer);
    ir_build_before(f->job, instruction);
    if (index < HD_MAX_PARAMETERS)
        LLVMBuildStore(f->b, origin, passed(f, index));
}

static void keep(sim_function *f, LLVMValueRef instruction, LLVMValueRef pointer, LLVMValueRef companion) {
    LLVMValueRef origin = sim_origin(f, pointer);
    ir_build_before(f->job, instruction);
    if (companion)
        LLVMBuildStore(f->b, origin, companion);
    else
        sim_hook(f, "keep", NULL, VALUES(origin, pointer));
}

void sim_follow_pointers(sim_function *f, LLVMValueRef instruction) {
    const LLVMOpcode opcode = ir_opcode(instruction);
    for (unsigned i = 0; i < ir_operand_count(instruction); i++) {
        LLVMValueRef operand = LLVMGetOperand(instruction, i);
        if (!is_pointer(operand))
            continue;
        if (opcode == LLVMRet || (calls_own_function(instruction) && i < LLVMGetNumArgOperands(instruction) &&
                                  !sim_by_value_type(instruction, i)))
            pass_along(f, instruction, operand, i);
        else if (opcode == LLVMStore && i == 0)
            keep(f, instruction, operand, companion_of(f, LLVMGetOperand(instruction, 1)));
        else if (opcode == LLVMInsertValue ||
                 ((opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg) && i > 0))
            keep(f, instruction, operand, NULL);
        else if (opcode == LLVMPtrToInt || (ir_callee(instruction) && ir_calls(instruction, "printf")))
            sim_origin(f, operand); /* so that its variable can be found by its address */
    }
}
