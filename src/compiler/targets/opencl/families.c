#include "compiler/targets/opencl/families.h"

#include "compiler/analysis/distance.h"

/* What defines a value, or declares it, outweighs what a few users would like. */
enum { CERTAIN = 8 };

static int leaning_of_operation(LLVMValueRef instruction) {
    switch (ir_opcode(instruction)) {
    case LLVMAdd:
    case LLVMSub:
    case LLVMMul:
        return LLVMIsAInstruction(instruction) && LLVMGetNSW(instruction) ? 1 : -1;
    case LLVMICmp:
        return LLVMGetICmpPredicate(instruction) >= LLVMIntSGT   ? 1
               : LLVMGetICmpPredicate(instruction) >= LLVMIntUGT ? -1
                                                                 : 0;
    case LLVMSDiv:
    case LLVMSRem:
    case LLVMAShr:
    case LLVMSExt:
    case LLVMSIToFP:
    case LLVMFPToSI:
        return 1;
    case LLVMUDiv:
    case LLVMURem:
    case LLVMLShr:
    case LLVMShl:
    case LLVMZExt:
    case LLVMUIToFP:
    case LLVMFPToUI:
        return -1;
    default:
        return 0;
    }
}

int leaning_of(LLVMValueRef value) {
    if (!LLVMIsAInstruction(value))
        return 0;
    int leaning =
        LLVMIsAZExtInst(value) || LLVMIsAICmpInst(value) ? 0 : CERTAIN * leaning_of_operation(value);
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        leaning += leaning_of_operation(LLVMGetUser(use));
    return leaning;
}

int leaning_of_type(hd_type type) {
    if (type.kind < HD_TYPE_I8 || type.kind > HD_TYPE_U64)
        return 0;
    return (type.kind - HD_TYPE_I8) % 2 == 0 ? CERTAIN * CERTAIN : -CERTAIN * CERTAIN;
}

static uint32_t root_of(const family_set *set, uint32_t id) {
    while (set->parents[id] != id)
        id = set->parents[id] = set->parents[set->parents[id]];
    return id;
}

static const void *key_of(const compile_job *job, LLVMValueRef pointer) {
    const named_object *object = opencl_object_of(job, pointer);
    return object ? (const void *)object : pointer;
}

static family *family_by(const family_set *set, const void *key) {
    const uint32_t id = map_get(&set->ids, key);
    return id == NO_INDEX ? NULL : &set->families[root_of(set, id)];
}

family *family_of(const compile_job *job, const family_set *set, LLVMValueRef pointer) {
    return family_by(set, key_of(job, pointer));
}

family *family_of_object(const family_set *set, const named_object *object) {
    return family_by(set, object);
}

bool family_changes(const family_set *set, const family *f) {
    return f && f->is_buffer && (set->are_apart ? f->is_written : set->writes_buffers);
}

static void join(compile_job *job, family_set *set, value_list body) {
    for (uint32_t i = 0; i < body.count; i++)
        if (LLVMTypeOf(body.items[i]) == job->pointer)
            map_add(job, &set->ids, key_of(job, body.items[i]));
    set->parents = NEW(job, uint32_t, set->ids.count);
    set->families = NEW(job, family, set->ids.count);
    for (uint32_t id = 0; id < set->ids.count; id++) {
        set->parents[id] = id;
        set->families[id] = (family){.element = job->i8, .is_typed = true};
    }
    for (uint32_t i = 0; i < body.count; i++) {
        const uint32_t own = map_get(&set->ids, body.items[i]);
        for (unsigned o = 0; own != NO_INDEX && o < ir_operand_count(body.items[i]); o++) {
            const uint32_t other = map_get(&set->ids, key_of(job, LLVMGetOperand(body.items[i], o)));
            if (other != NO_INDEX)
                set->parents[root_of(set, other)] = root_of(set, own);
        }
    }
}

/* The element is chosen by a majority vote in one pass, so `lead` is by how many accesses it is ahead. */
static void note_access(compile_job *job, family_set *set, LLVMValueRef access, uint32_t *leads) {
    family *f = family_of(job, set, opencl_address_of(access));
    LLVMValueRef moved = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access;
    if (!f)
        opencl_refuse(job, access);
    uint32_t *lead = &leads[f - set->families];
    f->element = *lead == 0 ? LLVMTypeOf(moved) : f->element;
    *lead = f->element == LLVMTypeOf(moved) ? *lead + 1 : *lead - 1;
    f->leaning += leaning_of(moved);
    f->is_loaded |= LLVMIsALoadInst(access) != NULL;
    f->is_written |= !LLVMIsALoadInst(access);
    set->synchronizes |= !(LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) || LLVMGetVolatile(access);
}

static bool moves_by_elements(const compile_job *job, LLVMValueRef gep, LLVMTypeRef element) {
    for (unsigned i = 1; i < ir_operand_count(gep); i++) {
        bool is_field = false;
        int64_t factor = 1;
        const uint64_t scale = (uint64_t)gep_scale(job, gep, i, &is_field);
        if (!is_field)
            ir_is_constant(LLVMGetOperand(gep, i), &factor);
        if (scale * (uint64_t)factor % ir_size_of(job, element) != 0)
            return false;
    }
    return true;
}

static void note_object(compile_job *job, family_set *set, const named_object *object) {
    family *f = family_of_object(set, object);
    if (!f)
        return;
    f->space = object->space;
    f->object_count++;
    if (!object->is_parameter || object->parameter.source != HD_OPENCL_BUFFER)
        return;
    f->is_buffer = true;
    f->is_typed &= object->element.alignment >= ir_size_of(job, f->element);
    f->leaning += leaning_of_type(object->element);
    set->are_apart &= object->slot && !(object->slot->is_const && f->is_written);
}

static void note_aliases(family_set *set) {
    LLVMTypeRef element = NULL;
    bool differ = false;
    for (const family *f = set->families; f < set->families + set->ids.count; f++) {
        if (!f->is_buffer)
            continue;
        set->writes_buffers |= f->is_written;
        if (ir_integer_bits(f->element) != 8) {
            differ |= element && element != f->element;
            element = f->element;
        }
    }
    for (family *f = set->families; f < set->families + set->ids.count; f++)
        f->may_alias = f->is_buffer && differ && set->writes_buffers && !set->are_apart;
}

family_set families_find(compile_job *job) {
    const opencl_state *opencl = job->target;
    const value_list body = ir_instructions(job, job->thread);
    family_set set = {.are_apart = job->request->facts.flags & HD_FACT_NO_OVERLAP};
    join(job, &set, body);
    uint32_t *leads = NEW(job, uint32_t, set.ids.count);
    for (uint32_t i = 0; i < body.count; i++)
        if (opencl_address_of(body.items[i]))
            note_access(job, &set, body.items[i], leads);
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        family *f = family_of(job, &set, at);
        if (LLVMIsAGetElementPtrInst(at))
            f->is_typed &= moves_by_elements(job, at, f->element);
        if (opencl_calls(at, OPENCL_ADDRESS)) {
            f->is_buffer = true;
            f->is_typed = set.are_apart = false;
        }
        if (opencl_calls(at, "hd_printf")) {
            family_of(job, &set, LLVMGetOperand(at, 0))->is_written = true;
        }
        /* Whoever has a buffer's address as a number may reach it behind its pointer's back. */
        if (LLVMIsAPtrToIntInst(at))
            set.synchronizes = true;
        set.synchronizes |= intrinsic_of(at) == INTRINSIC_BARRIER || opencl_calls(at, "hd_fence_group") ||
                            opencl_calls(at, "hd_fence_device");
    }
    for (uint32_t i = 0; i < opencl->objects.count; i++)
        note_object(job, &set, opencl->objects.items[i]);
    note_aliases(&set);
    return set;
}
