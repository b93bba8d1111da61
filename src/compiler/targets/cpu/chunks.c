/* Four words for each lane, from anywhere: one 16-byte access a lane, and a transposition within 128 bits,
 * which every x86 does at full speed. */
#include "compiler/targets/cpu/emitter.h"

bool cpu_is_chunk_access(const compile_job *job, LLVMValueRef access) {
    return (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) && ir_is_plain(access) &&
           ir_access_type(access) == LLVMVectorType(job->i32, CHUNK_WORDS);
}

/* Takes the same four places of each 128 bits; from 4 on they are `b`'s. */
static LLVMValueRef shuffle_quads(const emitter *e, LLVMValueRef a, LLVMValueRef b,
                                  const uint32_t pattern[CHUNK_WORDS]) {
    LLVMValueRef indices[MOST_LANES];
    for (uint32_t i = 0; i < e->width; i++) {
        const uint32_t from = pattern[i % CHUNK_WORDS];
        indices[i] = int32(e, i - i % CHUNK_WORDS + from % CHUNK_WORDS + (from < CHUNK_WORDS ? 0 : e->width));
    }
    return LLVMBuildShuffleVector(e->b, a, b, LLVMConstVector(indices, e->width), "");
}

static void transpose(const emitter *e, LLVMValueRef rows[CHUNK_WORDS]) {
    static const uint32_t words[2][CHUNK_WORDS] = {{0, 4, 1, 5}, {2, 6, 3, 7}},
                          pairs[2][CHUNK_WORDS] = {{0, 1, 4, 5}, {2, 3, 6, 7}};
    LLVMValueRef mixed[2][2];
    for (size_t half = 0; half < 2; half++)
        for (size_t pair = 0; pair < 2; pair++)
            mixed[half][pair] = shuffle_quads(e, rows[2 * pair], rows[2 * pair + 1], words[half]);
    for (size_t i = 0; i < CHUNK_WORDS; i++)
        rows[i] = shuffle_quads(e, mixed[i / 2][0], mixed[i / 2][1], pairs[i % 2]);
}

/* Lanes that are off use the scratch's margin. */
static const LLVMValueRef *addresses_of(emitter *e, LLVMValueRef access) {
    if (!e->mask)
        return each_lane(e, ir_address(access));
    LLVMValueRef all = blend(e, e->mask, vector_of(e, ir_address(access)), splat(e, e->scratch));
    LLVMValueRef *addresses = NEW(e->job, LLVMValueRef, e->width);
    for (uint32_t lane = 0; lane < e->width; lane++)
        addresses[lane] = LLVMBuildExtractElement(e->b, all, int32(e, lane), "");
    return addresses;
}

/* Of every fourth lane from `first` on. */
static LLVMValueRef load_row(emitter *e, LLVMValueRef load, const LLVMValueRef *first,
                             uint32_t lanes_covered) {
    if (lanes_covered == CHUNK_WORDS)
        return build_copy(e, load, first);
    LLVMValueRef low = load_row(e, load, first, lanes_covered / 2);
    return pick(e, low, load_row(e, load, first + lanes_covered / 2, lanes_covered / 2), lanes_covered, 0, 1);
}

LLVMValueRef access_chunks(emitter *e, LLVMValueRef access) {
    const LLVMValueRef *addresses = addresses_of(e, access);
    const bool is_load = LLVMIsALoadInst(access) != NULL;
    LLVMValueRef rows[CHUNK_WORDS];
    LLVMValueRef all =
        is_load ? LLVMGetPoison(wide_type(e, LLVMTypeOf(access))) : vector_of(e, LLVMGetOperand(access, 0));
    for (unsigned i = 0; i < CHUNK_WORDS; i++)
        rows[i] =
            is_load ? load_row(e, access, addresses + i, e->width) : LLVMBuildExtractValue(e->b, all, i, "");
    transpose(e, rows);
    for (unsigned i = 0; i < CHUNK_WORDS && is_load; i++)
        all = LLVMBuildInsertValue(e->b, all, rows[i], i, "");
    for (uint32_t lane = 0; lane < e->width && !is_load; lane++)
        build_copy(e, access,
                   (LLVMValueRef[]){
                       pick(e, rows[lane % CHUNK_WORDS], NULL, CHUNK_WORDS, lane - lane % CHUNK_WORDS, 1),
                       addresses[lane]});
    return is_load ? all : NULL;
}
