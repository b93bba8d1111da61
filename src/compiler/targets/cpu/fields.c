/* A thread that touches neighbouring fields, such as a pixel's channels or a particle's position, can move
 * them as one integer, or as a chunk of four words. Between lanes that is one access in place of several
 * gathers. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/analysis/distance.h"

#include <stdlib.h>

enum { FARTHEST_INSTRUCTION = 400, FARTHEST_FIELD = 16, PLACES = 2 * FARTHEST_FIELD + 1 };

/* Accesses of one size and direction that can all move to one point. The first found is in the middle. */
typedef struct neighbourhood {
    compile_job *job;
    bool is_load;
    int64_t size;
    const index_map *is_spent; /* those that have been joined */
    LLVMValueRef at[PLACES];
    /* For a gap between stores: a load of it, whose value it still holds. */
    LLVMValueRef unchanged[PLACES];
} neighbourhood;

static int64_t size_of(const compile_job *job, LLVMValueRef access) {
    return (int64_t)ir_size_of(job, ir_access_type(access));
}

/* Lanes that are consecutive already, or that records.c can shuffle, are best left alone. */
static bool is_candidate(const compile_job *job, const shape_analysis *step, LLVMValueRef access) {
    if (!cpu_has_vector_access(job, access) || size_of(job, access) > (int64_t)sizeof(uint32_t))
        return false;
    const shape along = shape_of(step, ir_address(access));
    const int64_t size = size_of(job, access), stride = llabs(along.stride);
    if (along.kind == SHAPE_VARYING)
        return !cpu_has_window(job, step, access);
    return size == sizeof(uint32_t) ? stride > size && cpu_fields_in_stride(job, step, access) == 0
                                    : stride > size && stride != 3 * size;
}

/* PLACES if it is none. */
static int64_t place_of(const neighbourhood *n, LLVMValueRef access) {
    int64_t distance = 0;
    if (size_of(n->job, access) != n->size ||
        !constant_distance(n->job, ir_address(n->at[FARTHEST_FIELD]), ir_address(access), &distance) ||
        distance % n->size != 0 || distance < -FARTHEST_FIELD * n->size ||
        distance > FARTHEST_FIELD * n->size)
        return PLACES;
    return FARTHEST_FIELD + distance / n->size;
}

static bool may_write(LLVMValueRef instruction) {
    return !LLVMIsALoadInst(instruction) || !ir_is_plain(instruction);
}

/* Loads move up to the first, so the search goes forward; stores move down to the last, and it goes back. */
static void search(neighbourhood *n, const shape_analysis *step, LLVMValueRef *values, uint32_t count,
                   uint32_t start) {
    LLVMValueRef first = n->at[FARTHEST_FIELD];
    bool is_blocked[PLACES] = {0}, is_written[PLACES] = {0};
    for (uint32_t apart = 1;
         apart < FARTHEST_INSTRUCTION && (n->is_load ? start + apart < count : apart <= start); apart++) {
        LLVMValueRef other = values[n->is_load ? start + apart : start - apart];
        /* It has moved, and so the places around it are in doubt. */
        if (!n->is_load && map_get(n->is_spent, other) != NO_INDEX &&
            cpu_may_reach(n->job, first, other, FARTHEST_FIELD * n->size))
            return;
        const bool is_like = cpu_has_vector_access(n->job, other);
        const int64_t place = is_like ? place_of(n, other) : PLACES;
        if (place == PLACES) {
            if ((may_write(other) || !n->is_load) &&
                cpu_may_reach(n->job, first, other, FARTHEST_FIELD * n->size))
                return;
            continue;
        }
        if ((LLVMIsALoadInst(other) != NULL) == n->is_load && !n->at[place] && !is_blocked[place] &&
            is_candidate(n->job, step, other) && map_get(n->is_spent, other) == NO_INDEX)
            n->at[place] = other;
        else if (!n->is_load && LLVMIsALoadInst(other) && !n->at[place] && !is_written[place])
            n->unchanged[place] = other;
        is_blocked[place] |= !n->is_load || may_write(other);
        is_written[place] |= may_write(other);
    }
}

static LLVMTypeRef joined_type(const neighbourhood *n, int64_t count) {
    return count * n->size == CHUNK_BYTES
               ? LLVMVectorType(n->job->i32, CHUNK_WORDS)
               : LLVMIntTypeInContext(n->job->context, (unsigned)(8 * count * n->size));
}

static LLVMValueRef like(const neighbourhood *n, LLVMValueRef model, LLVMValueRef joined) {
    ir_set_metadata(n->job, joined, "alias.scope", ir_metadata(n->job, model, "alias.scope"));
    ir_set_metadata(n->job, joined, "noalias", ir_metadata(n->job, model, "noalias"));
    LLVMSetAlignment(joined, 1);
    return joined;
}

static LLVMValueRef address_of(const neighbourhood *n, int64_t place) {
    return ir_offset(n->job, ir_address(n->at[FARTHEST_FIELD]),
                     ir_int(n->job->i64, (place - FARTHEST_FIELD) * n->size));
}

static void join_loads(const neighbourhood *n, int64_t first, int64_t count) {
    compile_job *job = n->job;
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = joined_type(n, count),
                field = LLVMIntTypeInContext(job->context, (unsigned)(8 * n->size));
    LLVMValueRef whole = like(n, n->at[first], LLVMBuildLoad2(b, type, address_of(n, first), ""));
    for (int64_t i = 0; i < count; i++) {
        LLVMValueRef part =
            ir_type_is(whole, LLVMVectorTypeKind)
                ? LLVMBuildExtractElement(b, whole, ir_int(job->i32, i), "")
                : LLVMBuildTrunc(b, LLVMBuildLShr(b, whole, ir_int(type, 8 * n->size * i), ""), field, "");
        LLVMReplaceAllUsesWith(n->at[first + i], LLVMBuildBitCast(b, part, LLVMTypeOf(n->at[first + i]), ""));
    }
}

/* Writing back what the thread has read is harmless: whoever else wrote it would race with that read. */
static void join_stores(const neighbourhood *n, int64_t first, int64_t count) {
    compile_job *job = n->job;
    LLVMBuilderRef b = job->builder;
    LLVMTypeRef type = joined_type(n, count),
                field = LLVMIntTypeInContext(job->context, (unsigned)(8 * n->size));
    LLVMValueRef whole = LLVMConstNull(type);
    for (int64_t i = 0; i < count; i++) {
        LLVMValueRef value = n->at[first + i] ? LLVMGetOperand(n->at[first + i], 0) : n->unchanged[first + i];
        /* One field with no value must not spoil the others. */
        value = LLVMBuildFreeze(b, LLVMBuildBitCast(b, value, field, ""), "");
        whole = ir_type_is(whole, LLVMVectorTypeKind)
                    ? LLVMBuildInsertElement(b, whole, value, ir_int(job->i32, i), "")
                    : LLVMBuildOr(b,
                                  LLVMBuildShl(b, LLVMBuildZExt(b, value, type, ""),
                                               ir_int(type, 8 * n->size * i), ""),
                                  whole, "");
    }
    like(n, n->at[first], LLVMBuildStore(b, whole, address_of(n, first)));
}

/* The most fields from `first` on that make a power of two of bytes, and stay within the lane's own record.
 */
static int64_t run_from(const neighbourhood *n, int64_t first, shape along) {
    int64_t count = 0, real = 0, best = 1;
    while (first + count < PLACES && (n->at[first + count] || (count > 0 && n->unchanged[first + count]))) {
        real += n->at[first + count++] != NULL;
        const int64_t bytes = count * n->size;
        if (bytes > (n->size == sizeof(uint32_t) ? CHUNK_BYTES : (int64_t)sizeof(uint32_t)) ||
            (along.kind != SHAPE_VARYING && bytes > llabs(along.stride)))
            break;
        best = (count & (count - 1)) == 0 && 2 * real > count ? count : best;
    }
    return best;
}

/* The accesses that it joins are added to `spent`. */
static void join_around(compile_job *job, const shape_analysis *step, LLVMValueRef *values, uint32_t count,
                        uint32_t start, value_list *spent, const index_map *is_spent) {
    LLVMValueRef access = values[start];
    neighbourhood n = {.job = job,
                       .is_load = LLVMIsALoadInst(access) != NULL,
                       .size = size_of(job, access),
                       .is_spent = is_spent};
    n.at[FARTHEST_FIELD] = access;
    search(&n, step, values, count, start);
    const shape along = shape_of(step, ir_address(access));
    for (int64_t first = 0, length = 1; first < PLACES; first += length) {
        length = run_from(&n, first, along);
        if (length == 1)
            continue;
        ir_build_before(job, access);
        (n.is_load ? join_loads : join_stores)(&n, first, length);
        for (int64_t i = first; i < first + length; i++)
            if (n.at[i])
                LIST_PUSH(job, *spent, n.at[i]);
    }
}

static value_list instructions_in(compile_job *job, LLVMBasicBlockRef block) {
    value_list all = {0};
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
        LIST_PUSH(job, all, at);
    return all;
}

/* A joined access takes the place of the one that the search began at, which no later search passes. */
static void join_in_block(compile_job *job, const shape_analysis *step, LLVMBasicBlockRef block,
                          bool joins_loads) {
    const value_list body = instructions_in(job, block);
    value_list spent = {0};
    index_map is_spent = {0};
    for (uint32_t turn = 0; turn < body.count; turn++) {
        const uint32_t at = joins_loads ? turn : body.count - 1 - turn;
        LLVMValueRef access = body.items[at];
        if ((LLVMIsALoadInst(access) != NULL) != joins_loads || map_get(&is_spent, access) != NO_INDEX ||
            !is_candidate(job, step, access))
            continue;
        const uint32_t before = spent.count;
        join_around(job, step, body.items, body.count, at, &spent, &is_spent);
        for (uint32_t i = before; i < spent.count; i++)
            map_add(job, &is_spent, spent.items[i]);
    }
    for (uint32_t i = 0; i < spent.count; i++)
        LLVMInstructionEraseFromParent(spent.items[i]);
}

void cpu_join_fields(compile_job *job) {
    /* Stores come first, while the loads that fill their gaps are still as they were. */
    for (int joins_loads = 0; joins_loads < 2; joins_loads++) {
        const shape_analysis step = shapes_analyse(job, job->thread, cpu_likely_width(job), NULL);
        for (uint32_t b = 0; b < step.graph.count; b++)
            join_in_block(job, &step, step.graph.blocks[b].ref, joins_loads);
    }
}
