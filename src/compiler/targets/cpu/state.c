/* The worker's scratch holds, in this order: private memory, shared variables, what regions hand on if that
 * is too much for the stack, and the launch's dynamic shared memory. */
#include "compiler/targets/cpu/emitter.h"

enum { LINE_BYTES = 64, MOST_BYTES_ON_STACK = 64 << 10 };
/* At both ends: a window may reach past a variable, and a masked load that reaches into a guard page takes
 * hundreds of cycles. */
enum { MARGIN_BYTES = MOST_LANES * sizeof(uint64_t) };

static LLVMTypeRef stored_type(const emitter *e, const kept_slot *slot) {
    return slot->storage == EVERY_LANE ? wide_type(e, slot->type) : base_type(e, slot->type, slot->shape);
}

static uint64_t reserve(emitter *e, uint64_t bytes, uint64_t alignment) {
    uint64_t *end = &e->cpu->image.scratch_bytes;
    const uint64_t offset = ir_round_up(*end, alignment > LINE_BYTES ? alignment : LINE_BYTES);
    /* Arrays of a power of two would otherwise compete for the same sets of the cache. */
    *end = offset + bytes + (bytes % 1024 == 0 && bytes > 0 ? LINE_BYTES : 0);
    return offset;
}

static void lay_out_shared(emitter *e, bool dynamic) {
    for (LLVMValueRef global = LLVMGetFirstGlobal(e->job->module); global;
         global = LLVMGetNextGlobal(global)) {
        if (!ir_is_shared_variable(global))
            continue;
        const uint64_t size = ir_size_of(e->job, LLVMGlobalGetValueType(global)),
                       alignment = LLVMGetAlignment(global);
        if ((size == 0) != dynamic)
            continue;
        const uint64_t offset = reserve(e, size, alignment);
        if (offset + size >= NO_INDEX || alignment > HD_CPU_SCRATCH_ALIGNMENT)
            job_fail(e->job, HD_MESSAGE_COMPILE_ERROR,
                     "kernel %s: shared variable '%s' is too large or too strictly aligned",
                     e->job->request->kernel.name, ir_name(global));
        map_set(e->job, &e->shared_offsets, global, (uint32_t)offset);
    }
}

void lay_out_scratch(emitter *e, uint64_t steps) {
    const region_set *cut = &e->cpu->cut;
    const bool keeps_threads = cut->regions.count > 1;
    reserve(e, MARGIN_BYTES, 1);
    e->private_offset = reserve(e, e->cpu->private_bytes * e->width * (keeps_threads ? steps : MOST_ROWS), 1);
    lay_out_shared(e, false);
    e->alive_offset = reserve(e, keeps_threads ? steps * sizeof(uint32_t) : 0, 1);
    e->slots = NEW(e->job, LLVMValueRef, cut->slots.count);
    uint64_t on_stack = 0;
    for (uint32_t i = 0; i < cut->slots.count; i++) {
        const kept_slot *slot = &cut->slots.items[i];
        const uint64_t bytes = steps * ir_size_of(e->job, stored_type(e, slot));
        if (slot->storage == ONCE_PER_GROUP) {
            e->slots[i] = ir_variable(e->job, slot->type, "kept");
        } else if (on_stack + bytes <= MOST_BYTES_ON_STACK) {
            /* LLVM can then keep it in registers, or see that a store to it is dead. */
            e->slots[i] = ir_variable(e->job, LLVMArrayType2(stored_type(e, slot), steps), "kept");
            LLVMSetAlignment(e->slots[i], LINE_BYTES);
            on_stack += bytes;
        } else {
            e->slots[i] = ir_offset(e->job, e->scratch, int64(e, (int64_t)reserve(e, bytes, 1)));
        }
    }
    lay_out_shared(e, true);
    e->cpu->image.scratch_bytes += MARGIN_BYTES;
}

LLVMValueRef shared_address(const emitter *e, LLVMValueRef variable) {
    return ir_offset(e->job, e->scratch, int64(e, map_get(&e->shared_offsets, variable)));
}

static LLVMValueRef entry_address(const emitter *e, uint64_t offset, LLVMValueRef index, uint64_t size) {
    LLVMValueRef array = ir_offset(e->job, e->scratch, int64(e, (int64_t)offset));
    return ir_offset(e->job, array, LLVMBuildMul(e->b, index, int64(e, (int64_t)size), ""));
}

LLVMValueRef private_address(const emitter *e) {
    /* Without barriers a step is done before the next starts, and they can all use the same memory. */
    LLVMValueRef index = e->cpu->cut.regions.count > 1 ? e->row->index : int64(e, e->row - e->rows);
    return entry_address(e, e->private_offset, index, e->cpu->private_bytes * e->width);
}

LLVMValueRef load_alive(const emitter *e) {
    LLVMValueRef bits = LLVMBuildLoad2(
        e->b, e->job->i32, entry_address(e, e->alive_offset, e->row->index, sizeof(uint32_t)), "");
    return LLVMBuildBitCast(e->b,
                            LLVMBuildTrunc(e->b, bits, LLVMIntTypeInContext(e->job->context, e->width), ""),
                            e->mask_type, "alive");
}

void store_alive(const emitter *e, LLVMValueRef mask) {
    LLVMValueRef bits = LLVMBuildZExt(e->b, mask_bits(e, mask), e->job->i32, "");
    LLVMBuildStore(e->b, bits, entry_address(e, e->alive_offset, e->row->index, sizeof(uint32_t)));
}

/* Loads the slot, or stores `value` in it. */
static LLVMValueRef access_slot(const emitter *e, uint32_t index, LLVMValueRef value) {
    LLVMTypeRef type = stored_type(e, &e->cpu->cut.slots.items[index]);
    const uint64_t size = ir_size_of(e->job, type);
    LLVMValueRef address =
        ir_offset(e->job, e->slots[index], LLVMBuildMul(e->b, e->row->index, int64(e, (int64_t)size), ""));
    LLVMValueRef access =
        value ? LLVMBuildStore(e->b, value, address) : LLVMBuildLoad2(e->b, type, address, "");
    LLVMSetAlignment(access, size % LINE_BYTES ? (unsigned)(size & -size) : LINE_BYTES);
    return access;
}

static void restore(emitter *e, LLVMValueRef call, uint32_t index) {
    const storage where = e->cpu->cut.slots.items[index].storage;
    if (where == EVERY_LANE) {
        define_vector(e, call, access_slot(e, index, NULL));
    } else if (where == BASE_PER_STEP) {
        *lanes_of(e, call) = (lanes){.base = access_slot(e, index, NULL)};
    } else {
        /* Read before any step has saved the next value. */
        LLVMBasicBlockRef here = LLVMGetInsertBlock(e->b);
        ir_build_before(e->job, e->prologue);
        *lanes_of(e, call) = (lanes){.base = ir_read(e->job, e->slots[index])};
        ir_build_in(e->job, here);
    }
}

/* Lanes that are off here have returned, so their part of a slot is free to be overwritten. */
static void save(emitter *e, LLVMValueRef value, uint32_t index) {
    const kept_slot *slot = &e->cpu->cut.slots.items[index];
    LLVMValueRef stored = slot->storage == EVERY_LANE ? vector_of(e, value) : base_as(e, value, slot->shape);
    if (slot->storage == ONCE_PER_GROUP)
        LLVMBuildStore(e->b, stored, e->slots[index]);
    else
        access_slot(e, index, stored);
}

void emit_region_intrinsic(emitter *e, LLVMValueRef call, intrinsic id) {
    const region_set *cut = &e->cpu->cut;
    if (id == INTRINSIC_RESTORE) {
        restore(e, call, intrinsic_constant(e->job, call, 0, cut->slots.count));
    } else if (id == INTRINSIC_SAVE) {
        save(e, LLVMGetOperand(call, 0), intrinsic_constant(e->job, call, 1, cut->slots.count));
    } else if (id == INTRINSIC_CONTRIBUTE) {
        const uint32_t next = intrinsic_constant(e->job, call, 1, cut->regions.count);
        const hd_reduction_ operation = cut->regions.items[next].reduction;
        LLVMValueRef own = reducible_vector(e, operation, LLVMGetOperand(call, 0));
        LLVMBuildStore(e->b, combine(e, operation, ir_read(e->job, e->accumulators[next]), own),
                       e->accumulators[next]);
    } else if (id == INTRINSIC_YIELD) {
        const uint32_t next = intrinsic_constant(e->job, call, 0, cut->regions.count);
        LLVMBuildStore(e->b, int32(e, next),
                       cut->regions.items[next].resumes_warp ? e->next_warp_region : e->next_region);
        if (!cut->regions.items[next].has_everyone)
            store_alive(e, current_mask(e));
    } else {
        job_fail(e->job, HD_MESSAGE_COMPILE_ERROR, "internal error: %s has reached the vectorizer",
                 ir_name(ir_callee(call)));
    }
}
