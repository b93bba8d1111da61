/* Loads and stores. The shape of the address decides: one place, consecutive places, or any. */
#include "compiler/targets/cpu/emitter.h"

#include "compiler/ir/llvm_version.h"

#include <stdlib.h>

typedef struct access {
    LLVMValueRef instruction;
    bool is_load;
    LLVMTypeRef type;
    int64_t size;
    int64_t stride; /* of the address */
} access;

static LLVMValueRef like_original(const emitter *e, const access *a, LLVMValueRef built) {
    ir_set_metadata(e->job, built, "alias.scope", ir_metadata(e->job, a->instruction, "alias.scope"));
    ir_set_metadata(e->job, built, "noalias", ir_metadata(e->job, a->instruction, "noalias"));
    if (!LLVMIsACallInst(built))
        LLVMSetAlignment(built, LLVMGetAlignment(a->instruction) < a->size ? LLVMGetAlignment(a->instruction)
                                                                           : (unsigned)a->size);
    return built;
}

LLVMValueRef build_masked(const emitter *e, const char *name, LLVMTypeRef wide, LLVMValueRef stored,
                          LLVMValueRef address, LLVMValueRef mask, int64_t alignment) {
    LLVMValueRef arguments[4];
    unsigned count = 0;
    if (stored)
        arguments[count++] = stored;
    arguments[count++] = address;
    if (LLVM_MASKED_ALIGNMENT_IS_ARGUMENT)
        arguments[count++] = int32(e, alignment);
    arguments[count++] = mask;
    if (!stored)
        arguments[count++] = LLVMConstNull(wide);
    LLVMValueRef call = ir_call_llvm(e->job, name, wide, LLVMTypeOf(address), arguments, count);
    if (!LLVM_MASKED_ALIGNMENT_IS_ARGUMENT)
        ir_add_attribute(e->job, call, stored ? 2 : 1, "align", (uint64_t)alignment);
    return call;
}

static LLVMValueRef call_masked(const emitter *e, const access *a, const char *name, LLVMValueRef stored,
                                LLVMValueRef address, LLVMValueRef mask) {
    return build_masked(e, name, wide_type(e, a->type), stored, address, mask,
                        LLVMGetAlignment(a->instruction) < a->size ? 1 : a->size);
}

static LLVMValueRef stored_vector(emitter *e, const access *a) {
    return vector_of(e, LLVMGetOperand(a->instruction, 0));
}

static LLVMValueRef in_memory_order(const emitter *e, const access *a, LLVMValueRef vector) {
    return a->stride < 0 ? pick(e, vector, NULL, e->width, e->width - 1, -1) : vector;
}

static LLVMValueRef access_consecutive(emitter *e, const access *a, LLVMValueRef start) {
    compile_job *job = e->job;
    LLVMTypeRef wide = wide_type(e, a->type);
    if (a->stride < 0)
        start = ir_offset(job, start, int64(e, a->stride * (e->width - 1)));
    LLVMValueRef mask = e->mask ? in_memory_order(e, a, e->mask) : NULL;
    if (a->is_load) {
        LLVMValueRef loaded = mask ? call_masked(e, a, "llvm.masked.load", NULL, start, mask)
                                   : LLVMBuildLoad2(e->b, wide, start, "");
        return in_memory_order(e, a, like_original(e, a, loaded));
    }
    LLVMValueRef value = in_memory_order(e, a, stored_vector(e, a));
    like_original(e, a,
                  mask ? call_masked(e, a, "llvm.masked.store", value, start, mask)
                       : LLVMBuildStore(e->b, value, start));
    return NULL;
}

/* Every second, third or fourth element, as two loads that end where the lanes do, and a shuffle. */
static LLVMValueRef load_spaced(emitter *e, const access *a, LLVMValueRef start) {
    const int64_t step = a->stride / a->size, half = step * e->width / 2, overlap = step - 1;
    LLVMTypeRef type = LLVMVectorType(a->type, (unsigned)half);
    LLVMValueRef low = like_original(e, a, LLVMBuildLoad2(e->b, type, start, ""));
    LLVMValueRef high =
        like_original(e, a, ir_load_at(e->job, type, start, (uint64_t)((half - overlap) * a->size)));
    LLVMValueRef indices[MOST_LANES];
    for (uint32_t lane = 0; lane < e->width; lane++)
        indices[lane] = int32(e, lane * step + (lane < e->width / 2 ? 0 : overlap));
    return LLVMBuildShuffleVector(e->b, low, high, LLVMConstVector(indices, e->width), "");
}

static void store_record(emitter *e, const access *a, const record_stores *record) {
    LLVMTypeRef bits = wide_type(e, LLVMIntTypeInContext(e->job->context, (unsigned)(8 * a->size)));
    LLVMValueRef fields[MOST_FIELDS] = {0}, indices[MOST_FIELDS * MOST_LANES];
    for (uint32_t i = 0; i < record->count; i++) {
        LLVMValueRef value = LLVMGetOperand(record->fields[i], 0);
        fields[i] = LLVMBuildCast(e->b, ir_type_is(value, LLVMPointerTypeKind) ? LLVMPtrToInt : LLVMBitCast,
                                  vector_of(e, value), bits, "");
        for (uint32_t lane = 0; lane < e->width; lane++)
            indices[lane * record->count + i] = int32(e, (int64_t)i * e->width + lane);
    }
    LLVMValueRef low = pick(e, fields[0], fields[1], 2 * e->width, 0, 1);
    LLVMValueRef high =
        fields[2] ? pick(e, fields[2], fields[3], 2 * e->width, 0, 1) : LLVMGetPoison(LLVMTypeOf(low));
    LLVMValueRef all =
        LLVMBuildShuffleVector(e->b, low, high, LLVMConstVector(indices, record->count * e->width), "");
    like_original(e, a, LLVMBuildStore(e->b, all, base_of(e, ir_address(record->fields[0]), 0)));
}

static LLVMValueRef access_one_place(emitter *e, const access *a, LLVMValueRef place) {
    if (a->is_load)
        return splat(e, build_copy(e, a->instruction, &place));
    /* Lanes that store different values here race, and any of them may win. */
    build_copy(e, a->instruction,
               (LLVMValueRef[]){base_as(e, LLVMGetOperand(a->instruction, 0), SHAPE_OF_UNIFORM), place});
    return NULL;
}

typedef LLVMValueRef line_access(emitter *e, const access *a, LLVMValueRef start);

bool cpu_has_vector_access(const compile_job *job, LLVMValueRef instruction) {
    return (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) && ir_is_plain(instruction) &&
           ir_packs_like_an_array(job, ir_access_type(instruction));
}

static bool is_maskable(const emitter *e, const access *a) {
    const uint32_t smallest = e->cpu->family->smallest_masked_bytes;
    /* Masked moves exist for integers, floats and doubles. */
    return llabs(a->stride) == a->size && smallest > 0 && a->size >= smallest &&
           !(ir_is_float(a->type) && a->size == 2);
}

/* A way to make use of the stride, or NULL. A load's may be one that has no masked form. */
static line_access *way_for(const emitter *e, const access *a) {
    if (a->stride == 0)
        return access_one_place;
    if (!cpu_has_vector_access(e->job, a->instruction))
        return NULL;
    if (a->stride == a->size || a->stride == -a->size)
        return a->is_load || !e->mask || is_maskable(e, a) ? access_consecutive : NULL;
    const bool is_spaced = cpu_fields_in_stride(e->job, e->shapes, a->instruction) > 0;
    return a->is_load && is_spaced ? load_spaced : NULL;
}

static LLVMValueRef access_anywhere(emitter *e, const access *a, bool on_a_line) {
    const cpu_family *family = e->cpu->family;
    const bool exists = (a->is_load ? family->has_gather : family->has_scatter) &&
                        cpu_has_vector_access(e->job, a->instruction) && a->size >= 4;
    if (cpu_has_window(e->job, e->shapes, a->instruction))
        return access_windows(e, a->instruction);
    if (!exists || (!e->mask && (!family->gathers_fast || on_a_line)))
        return unroll_over_lanes(e, a->instruction, build_copy);
    LLVMValueRef places = vector_of(e, ir_address(a->instruction));
    if (a->is_load)
        return like_original(e, a, call_masked(e, a, "llvm.masked.gather", NULL, places, current_mask(e)));
    LLVMValueRef value = stored_vector(e, a);
    like_original(e, a, call_masked(e, a, "llvm.masked.scatter", value, places, current_mask(e)));
    return NULL;
}

LLVMValueRef lies_in_one_page(const emitter *e, LLVMValueRef start, int64_t bytes) {
    enum { PAGE_BYTES = 4096 };
    LLVMValueRef offset =
        LLVMBuildAnd(e->b, LLVMBuildPtrToInt(e->b, start, e->job->i64, ""), int64(e, PAGE_BYTES - 1), "");
    return LLVMBuildICmp(e->b, LLVMIntSLE, offset, int64(e, PAGE_BYTES - bytes), "");
}

/* Some lane is on. So where all lie in one page, a load can do without its mask. */
static LLVMValueRef access_on_line(emitter *e, const access *a, line_access *way) {
    LLVMValueRef address = ir_address(a->instruction), mask = e->mask;
    LLVMValueRef start = base_of(e, address, 0), holds = holds_of(e, address);
    const bool drops_mask = mask && a->stride != 0 && !is_maskable(e, a);
    if (drops_mask) {
        const int64_t span = a->stride * (e->width - 1);
        LLVMValueRef is_safe = lies_in_one_page(e, ir_offset(e->job, start, int64(e, span < 0 ? span : 0)),
                                                llabs(span) + a->size);
        holds = holds ? LLVMBuildAnd(e->b, holds, is_safe, "") : is_safe;
    }
    if (!holds)
        return way(e, a, start);
    two_ways ways = begin_likely_way(e, holds);
    e->mask = drops_mask ? NULL : mask;
    begin_other_way(e, &ways, way(e, a, start));
    e->mask = mask;
    return join_ways(e, &ways,
                     cpu_has_window(e->job, e->shapes, a->instruction)
                         ? access_windows(e, a->instruction)
                         : loop_over_lanes(e, a->instruction, build_copy));
}

static void note_access(const emitter *e, const access *a, shape along, line_access *way) {
    note_kind kind = a->is_load ? NOTE_GATHER : NOTE_SCATTER;
    if (way == load_spaced || (!way && cpu_has_window(e->job, e->shapes, a->instruction)))
        kind = NOTE_SHUFFLED;
    else if (way)
        kind = NOTE_TESTED;
    else if (along.kind != SHAPE_VARYING && llabs(a->stride) == a->size && e->mask)
        kind = NOTE_UNMASKABLE;
    if (kind != NOTE_TESTED || along.kind == SHAPE_LIKELY)
        cpu_note_line(e->job, a->instruction, kind);
}

void emit_access(emitter *e, LLVMValueRef load_or_store) {
    LLVMValueRef address = ir_address(load_or_store);
    const shape along = shape_of(e->shapes, address);
    LLVMTypeRef type = ir_access_type(load_or_store);
    const access a = {load_or_store, LLVMIsALoadInst(load_or_store) != NULL, type,
                      (int64_t)ir_size_of(e->job, type), along.stride};
    if (a.is_load && is_uniform(e, load_or_store)) {
        *lanes_of(e, load_or_store) = (lanes){.base = build_once(e, load_or_store, build_copy)};
        return;
    }
    if (cpu_is_chunk_access(e->job, load_or_store) && e->width >= CHUNK_WORDS) {
        cpu_note_line(e->job, load_or_store, NOTE_CHUNKS);
        define_vector(e, load_or_store, access_chunks(e, load_or_store));
        return;
    }
    const record_stores *record = e->mask ? NULL : e->records[shapes_id(e->shapes, load_or_store)];
    if (record) {
        if (record->last == load_or_store)
            store_record(e, &a, record);
        return;
    }
    line_access *way = along.kind == SHAPE_VARYING ? NULL : way_for(e, &a);
    note_access(e, &a, along, way);
    define_vector(e, load_or_store,
                  way ? access_on_line(e, &a, way) : access_anywhere(e, &a, along.kind == SHAPE_LINEAR));
}
