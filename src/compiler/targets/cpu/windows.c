/* Where a register's lanes lie within two registers' worth of memory, a load is two loads and a permutation.
 * A store needs the permutation's inverse, which is slow to find; but a kernel has few patterns, so a small
 * table keeps them. */
#include "compiler/targets/cpu/emitter.h"

#include "compiler/analysis/nearby.h"

enum { MOST_PARTS = 4, PATTERNS = 32 };

/* A pattern is each lane's place in its window, and then for each place a bit for each lane that has it. */
enum { PATTERN_WORDS = 3 * MOST_LANES + 16, UNSET_PLACE = -1 };

typedef struct windows {
    emitter *e;
    LLVMValueRef access;
    LLVMTypeRef word, register_type; /* integers of the element's size */
    uint32_t lanes, parts;           /* of a register; the registers of a step */
    LLVMValueRef starts[MOST_PARTS], places[MOST_PARTS];
    LLVMValueRef fits;
    bool is_shared; /* its indices are small, and the scratch has margins */
} windows;

bool cpu_has_window(const compile_job *job, const shape_analysis *step, LLVMValueRef access) {
    const cpu_family *family = ((const cpu_state *)job->target)->family;
    if (job->request->level < 2 || !cpu_has_vector_access(job, access))
        return false;
    const uint64_t size = ir_size_of(job, ir_access_type(access)), bytes = size * step->width;
    return LLVMGetTypeKind(ir_access_type(access)) != LLVMPointerTypeKind && size >= sizeof(uint32_t) &&
           size <= family->largest_permuted_bytes && bytes >= family->vector_bytes &&
           bytes <= (uint64_t)MOST_PARTS * family->vector_bytes && find_nearby_index(job, step, access).index;
}

static LLVMValueRef spread(const windows *w, LLVMValueRef scalar) {
    LLVMValueRef one = LLVMBuildInsertElement(
        w->e->b, LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), w->lanes)), scalar, int32(w->e, 0), "");
    return pick(w->e, one, NULL, w->lanes, 0, 0);
}

static LLVMValueRef part_of(const windows *w, LLVMValueRef vector, uint32_t part) {
    return pick(w->e, vector, NULL, w->lanes, (int64_t)part * w->lanes, 1);
}

static LLVMValueRef bits_of(const windows *w, LLVMValueRef mask) {
    return LLVMBuildBitCast(
        w->e->b, mask, LLVMIntTypeInContext(w->e->job->context, LLVMGetVectorSize(LLVMTypeOf(mask))), "");
}

/* As bits, since LLVM takes a mask apart lane by lane where there are no mask registers. */
static LLVMValueRef lanes_on_in(const windows *w, uint32_t part) {
    const emitter *e = w->e;
    LLVMValueRef all =
        LLVMBuildZExt(e->b, LLVMBuildFreeze(e->b, mask_bits(e, current_mask(e)), ""), e->job->i32, "");
    return LLVMBuildAnd(e->b, LLVMBuildLShr(e->b, all, int32(e, (int64_t)part * w->lanes), ""),
                        int32(e, (1 << w->lanes) - 1), "");
}

static LLVMValueRef join(const emitter *e, const LLVMValueRef *parts, uint32_t count) {
    if (count == 1)
        return parts[0];
    LLVMValueRef low = join(e, parts, count / 2), high = join(e, parts + count / 2, count / 2);
    return pick(e, low, high, 2 * LLVMGetVectorSize(LLVMTypeOf(low)), 0, 1);
}

/* The address as it would be for this index. */
static LLVMValueRef address_at(emitter *e, LLVMValueRef gep, const nearby_index *near, LLVMValueRef index) {
    const unsigned count = ir_operand_count(gep);
    LLVMValueRef *operands = NEW(e->job, LLVMValueRef, count);
    for (unsigned i = 0; i < count; i++) {
        if (gep == near->gep && i == count - 1)
            operands[i] = LLVMBuildIntCast2(e->b, index, e->job->i64, near->is_signed, "");
        else
            operands[i] = gep != near->gep && i == 0 ? address_at(e, LLVMGetOperand(gep, 0), near, index)
                                                     : scalar_of(e, LLVMGetOperand(gep, i));
    }
    return LLVMBuildGEP2(e->b, LLVMGetGEPSourceElementType(gep), operands[0], operands + 1, count - 1, "");
}

/* A window that holds an address that the kernel touches, and lies in one page, can be read. */
static void find_window(windows *w, const nearby_index *near, LLVMValueRef all_indices, uint32_t part) {
    emitter *e = w->e;
    LLVMBuilderRef b = e->b;
    LLVMTypeRef type = LLVMGetElementType(LLVMTypeOf(all_indices));
    LLVMValueRef indices = part_of(w, all_indices, part), reach = ir_int(type, 2 * (int64_t)w->lanes);
    LLVMValueRef ends[] = {LLVMBuildExtractElement(b, indices, int32(e, 0), ""),
                           LLVMBuildExtractElement(b, indices, int32(e, w->lanes - 1), "")};
    LLVMValueRef first = LLVMBuildAnd(b, ir_call_llvm(e->job, "llvm.smin", type, NULL, ends, 2),
                                      ir_int(type, -(int64_t)w->lanes), "");
    LLVMValueRef places = LLVMBuildSub(b, indices, spread(w, first), "");
    LLVMValueRef outside = LLVMBuildICmp(b, LLVMIntUGE, places, spread(w, reach), "");
    LLVMValueRef start = LLVMBuildFreeze(b, address_at(e, ir_address(w->access), near, first), "");
    LLVMValueRef on = lanes_on_in(w, part), strays = LLVMBuildZExt(b, bits_of(w, outside), e->job->i32, "");
    if (e->mask) {
        places =
            ir_call_llvm(e->job, "llvm.umin", LLVMTypeOf(places), NULL, VALUES(places, spread(w, reach)));
        start = LLVMBuildSelect(b, LLVMBuildIsNotNull(b, on, ""), start, e->scratch, "");
    }
    const LLVMValueRef tests[] = {LLVMBuildIsNull(b, LLVMBuildAnd(b, strays, on, ""), ""),
                                  lies_in_one_page(e, start, 2 * (int64_t)e->cpu->family->vector_bytes),
                                  LLVMBuildICmp(b, near->is_signed ? LLVMIntSLT : LLVMIntULT, first,
                                                LLVMBuildAdd(b, first, reach, ""), "")};
    for (size_t i = 0; i < (w->is_shared ? 1 : COUNT_OF(tests)); i++)
        w->fits = LLVMBuildAnd(b, tests[i], w->fits, "");
    w->starts[part] = start;
    w->places[part] = LLVMBuildIntCast2(b, places, w->register_type, false, "");
}

static LLVMValueRef call_x86(const windows *w, const char *name, LLVMValueRef *arguments, unsigned count) {
    return ir_call_llvm(w->e->job, job_text(w->e->job, "llvm.x86.%s", name), NULL, NULL, arguments, count);
}

/* Only the low bits of an index count. */
static LLVMValueRef permute(const windows *w, LLVMValueRef words, LLVMValueRef indices) {
    const char *name = w->word == w->e->job->i32 ? "avx512.permvar.si.512" : "avx512.permvar.di.512";
    return call_x86(w, w->e->cpu->family->has_mask_registers ? name : "avx2.permd", VALUES(words, indices));
}

static LLVMValueRef half_at(const windows *w, uint32_t part, uint32_t half) {
    return ir_offset(w->e->job, w->starts[part],
                     int64(w->e, (int64_t)half * w->e->cpu->family->vector_bytes));
}

static LLVMValueRef load_half(const windows *w, uint32_t part, uint32_t half) {
    LLVMValueRef words = LLVMBuildLoad2(w->e->b, w->register_type, half_at(w, part, half), "");
    LLVMSetAlignment(words, 1);
    return words;
}

/* A high half that is not needed is often the next step's, whose loads would wait for a store to it. */
static LLVMValueRef needs_high_halves(const windows *w) {
    LLVMValueRef all = w->places[0];
    for (uint32_t part = 1; part < w->parts; part++)
        all = LLVMBuildOr(w->e->b, all, w->places[part], "");
    all = LLVMBuildAnd(w->e->b, all, spread(w, ir_int(w->word, w->lanes)), "");
    return LLVMBuildIsNotNull(w->e->b, bits_of(w, LLVMBuildIsNotNull(w->e->b, all, "")), "");
}

static LLVMValueRef load_windows(const windows *w) {
    emitter *e = w->e;
    LLVMValueRef parts[MOST_PARTS];
    for (uint32_t part = 0; part < w->parts; part++) {
        LLVMValueRef low = load_half(w, part, 0), high = load_half(w, part, 1), places = w->places[part];
        if (e->cpu->family->has_mask_registers) {
            parts[part] =
                call_x86(w, w->word == e->job->i32 ? "avx512.vpermi2var.d.512" : "avx512.vpermi2var.q.512",
                         VALUES(low, places, high));
        } else {
            LLVMValueRef is_high =
                LLVMBuildICmp(e->b, LLVMIntSGE, places, spread(w, ir_int(w->word, w->lanes)), "");
            high = permute(w, high, places);
            parts[part] = LLVMBuildSelect(e->b, is_high, high, permute(w, low, places), "");
        }
    }
    return LLVMBuildBitCast(e->b, join(e, parts, w->parts), wide_type(e, LLVMTypeOf(w->access)), "");
}

/* ---- Stores ---- */

/* One table for each size of element, emptied at the start of the function. */
static LLVMValueRef patterns_of(const windows *w) {
    emitter *e = w->e;
    LLVMValueRef *table = &e->patterns[w->word == e->job->i64];
    if (*table)
        return *table;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(e->b);
    LLVMPositionBuilderBefore(e->b, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(e->cpu->entry)));
    *table = ir_variable(e->job, LLVMArrayType2(e->job->i32, (uint64_t)PATTERNS * PATTERN_WORDS), "patterns");
    LLVMSetAlignment(*table, e->cpu->family->vector_bytes);
    for (int64_t i = 0; i < PATTERNS; i++)
        LLVMBuildStore(e->b, sequence(e, e->job->i32, e->width, UNSET_PLACE, 0),
                       ir_offset(e->job, *table, int64(e, i * PATTERN_WORDS * 4)));
    LLVMPositionBuilderAtEnd(e->b, here);
    return *table;
}

static LLVMValueRef word_at(const emitter *e, LLVMValueRef words, LLVMValueRef index) {
    return LLVMBuildGEP2(e->b, e->job->i32, words, &index, 1, "");
}

/* A lane that is off may be outside its window. It then goes to a spare word at the end. */
static void invert(const windows *w, LLVMValueRef pattern, LLVMValueRef places) {
    emitter *e = w->e;
    LLVMBuilderRef b = e->b;
    LLVMValueRef owners = word_at(e, pattern, int32(e, MOST_LANES));
    LLVMBuildStore(b, places, pattern);
    LLVMBuildMemSet(b, owners, ir_int(e->job->i8, 0), int64(e, (2 * MOST_LANES + 1) * sizeof(uint32_t)),
                    sizeof(uint32_t));
    LLVMBasicBlockRef before = LLVMGetInsertBlock(b), loop = new_block(e, "invert"),
                      after = new_block(e, "inverted");
    LLVMBuildBr(b, loop);
    ir_build_in(e->job, loop);
    LLVMValueRef lane = LLVMBuildPhi(b, e->job->i32, "lane"),
                 within = LLVMBuildAnd(b, lane, int32(e, w->lanes - 1), "");
    LLVMValueRef place = LLVMBuildLoad2(b, e->job->i32, word_at(e, pattern, lane), "");
    LLVMValueRef in_step =
        LLVMBuildAdd(b, LLVMBuildShl(b, LLVMBuildSub(b, lane, within, ""), int32(e, 1), ""), place, "");
    LLVMValueRef is_inside = LLVMBuildICmp(b, LLVMIntULT, place, int32(e, 2 * (int64_t)w->lanes), "");
    LLVMValueRef owner =
        word_at(e, owners, LLVMBuildSelect(b, is_inside, in_step, int32(e, 2 * (int64_t)MOST_LANES), ""));
    LLVMBuildStore(b,
                   LLVMBuildOr(b, LLVMBuildLoad2(b, e->job->i32, owner, ""),
                               LLVMBuildShl(b, int32(e, 1), within, ""), ""),
                   owner);
    LLVMValueRef next = LLVMBuildAdd(b, lane, int32(e, 1), "");
    LLVMAddIncoming(lane, (LLVMValueRef[]){int32(e, 0), next}, (LLVMBasicBlockRef[]){before, loop}, 2);
    ir_add_loop_hint(
        e->job, LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntULT, next, int32(e, e->width), ""), loop, after),
        "llvm.loop.unroll.disable", NULL);
    ir_build_in(e->job, after);
}

static LLVMValueRef load_words(const windows *w, LLVMValueRef address, uint32_t count) {
    LLVMValueRef words = LLVMBuildLoad2(w->e->b, LLVMVectorType(w->e->job->i32, count), address, "");
    LLVMSetAlignment(words, sizeof(uint32_t));
    return words;
}

static LLVMValueRef look_up_owners(const windows *w) {
    emitter *e = w->e;
    LLVMValueRef places =
        LLVMBuildTruncOrBitCast(e->b, join(e, w->places, w->parts), wide_type(e, e->job->i32), "");
    LLVMValueRef entry = LLVMBuildAnd(e->b, LLVMBuildExtractElement(e->b, places, int32(e, w->lanes - 1), ""),
                                      int32(e, PATTERNS - 1), "");
    LLVMValueRef pattern = word_at(e, patterns_of(w), LLVMBuildMul(e->b, entry, int32(e, PATTERN_WORDS), ""));
    two_ways ways = begin_likely_way(
        e, all_lanes(e, LLVMBuildICmp(e->b, LLVMIntEQ, load_words(w, pattern, e->width), places, "")));
    begin_other_way(e, &ways, NULL);
    invert(w, pattern, places);
    join_ways(e, &ways, NULL);
    return word_at(e, pattern, int32(e, MOST_LANES));
}

/* A float's exponent is the number of the highest bit, plus 127. */
static LLVMValueRef highest_lane(const windows *w, LLVMValueRef bits) {
    emitter *e = w->e;
    LLVMValueRef real =
        LLVMBuildSIToFP(e->b, bits, LLVMVectorType(LLVMFloatTypeInContext(e->job->context), w->lanes), "");
    LLVMValueRef exponent =
        LLVMBuildLShr(e->b, LLVMBuildBitCast(e->b, real, LLVMTypeOf(bits), ""), spread(w, int32(e, 23)), "");
    return LLVMBuildZExtOrBitCast(e->b, LLVMBuildAdd(e->b, exponent, spread(w, int32(e, 1)), ""),
                                  w->register_type, "");
}

static void store_halves(const windows *w, LLVMValueRef owners, LLVMValueRef all, uint32_t half) {
    emitter *e = w->e;
    for (uint32_t part = 0; part < w->parts; part++) {
        LLVMValueRef on = spread(w, lanes_on_in(w, part));
        LLVMValueRef sources =
            load_words(w, word_at(e, owners, int32(e, (2 * (int64_t)part + half) * w->lanes)), w->lanes);
        sources = LLVMBuildAnd(e->b, sources, on, "");
        LLVMValueRef words = permute(w, part_of(w, all, part), highest_lane(w, sources));
        LLVMValueRef mask = LLVMBuildIsNotNull(e->b, sources, ""), place = half_at(w, part, half);
        /* No other worker sees this one's shared memory, and AVX2's masked store is slow. */
        if (!e->cpu->family->has_mask_registers && w->is_shared)
            LLVMSetAlignment(
                LLVMBuildStore(e->b, LLVMBuildSelect(e->b, mask, words, load_half(w, part, half), ""), place),
                1);
        else
            build_masked(e, "llvm.masked.store", w->register_type, words, place, mask, 1);
    }
}

static void store_windows(const windows *w) {
    emitter *e = w->e;
    LLVMValueRef owners = look_up_owners(w), value = vector_of(e, LLVMGetOperand(w->access, 0));
    LLVMValueRef all = LLVMBuildFreeze(e->b, LLVMBuildBitCast(e->b, value, wide_type(e, w->word), ""), "");
    store_halves(w, owners, all, 0);
    LLVMBasicBlockRef high = new_block(e, "window.high"), after = new_block(e, "window.done");
    LLVMBuildCondBr(e->b, needs_high_halves(w), high, after);
    ir_build_in(e->job, high);
    store_halves(w, owners, all, 1);
    LLVMBuildBr(e->b, after);
    ir_build_in(e->job, after);
}

LLVMValueRef access_windows(emitter *e, LLVMValueRef access) {
    LLVMValueRef root = ir_pointer_root(e->job, ir_address(access));
    nearby_index near = find_nearby_index(e->job, e->shapes, access);
    const uint32_t size = (uint32_t)ir_size_of(e->job, ir_access_type(access));
    windows w = {.e = e,
                 .access = access,
                 .word = LLVMIntTypeInContext(e->job->context, 8 * size),
                 .lanes = e->cpu->family->vector_bytes / size,
                 .fits = ir_int(e->job->i1, 1)};
    w.register_type = LLVMVectorType(w.word, w.lanes);
    w.is_shared = root && ir_is_shared_variable(root);
    near.is_signed |= w.is_shared;
    w.parts = e->width / w.lanes;
    LLVMValueRef indices = vector_of(e, near.index);
    /* An index from the start of a shared variable is small, and takes half the registers as an int. */
    if (w.is_shared && LLVMGetOperand(near.gep, 0) == root && LLVMTypeOf(near.index) == e->job->i64)
        indices = LLVMBuildTrunc(e->b, indices, wide_type(e, e->job->i32), "");
    indices = LLVMBuildFreeze(e->b, indices, "");
    for (uint32_t part = 0; part < w.parts; part++)
        find_window(&w, &near, indices, part);
    two_ways ways = begin_likely_way(e, w.fits);
    if (LLVMIsAStoreInst(access))
        store_windows(&w);
    begin_other_way(e, &ways, LLVMIsALoadInst(access) ? load_windows(&w) : NULL);
    return join_ways(e, &ways, loop_over_lanes(e, access, build_copy));
}
