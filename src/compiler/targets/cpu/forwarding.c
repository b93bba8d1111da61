/* Once a group's steps are unrolled, a tree or a scan reads shared memory at constant places, just after it
 * wrote them. The processor cannot forward a store to a load that is shifted or masked, and waits for the
 * cache. So such a load becomes a shuffle of what was stored. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/analysis/distance.h"
#include "compiler/ir/llvm_version.h"

enum { WORD_BYTES = 4, MOST_WORDS = 16 << 10, MOST_SOURCES = 4 };

typedef struct known_word {
    LLVMValueRef value; /* a vector of words, or one word */
    uint32_t lane;
    uint32_t age; /* it counts only if this is the current one */
} known_word;

typedef struct forwarder {
    compile_job *job;
    LLVMValueRef scratch;
    known_word *words;
    uint32_t age;
} forwarder;

typedef struct word_access {
    LLVMValueRef address, stored, mask, otherwise; /* the last three may be NULL */
    LLVMTypeRef type;
    uint32_t count;
    int64_t first;
} word_access;

static uint32_t lanes_in(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 1;
}

/* False unless it moves words between registers and a constant place in the scratch. */
static bool read_access(const forwarder *f, LLVMValueRef at, word_access *a) {
    const bool is_masked_load = ir_calls(at, "llvm.masked.load"),
               is_masked_store = ir_calls(at, "llvm.masked.store");
    if (!is_masked_load && !is_masked_store &&
        !((LLVMIsALoadInst(at) || LLVMIsAStoreInst(at)) && ir_is_plain(at)))
        return false;
    const unsigned stores = is_masked_store || LLVMIsAStoreInst(at),
                   mask = stores + 1 + LLVM_MASKED_ALIGNMENT_IS_ARGUMENT;
    *a = (word_access){.address = LLVMGetOperand(at, stores),
                       .stored = stores ? LLVMGetOperand(at, 0) : NULL,
                       .mask = LLVMIsACallInst(at) ? LLVMGetOperand(at, mask) : NULL,
                       .otherwise = is_masked_load ? LLVMGetOperand(at, mask + 1) : NULL};
    a->type = LLVMTypeOf(stores ? a->stored : at);
    a->count = lanes_in(a->type);
    LLVMTypeRef element =
        LLVMGetTypeKind(a->type) == LLVMVectorTypeKind ? LLVMGetElementType(a->type) : a->type;
    int64_t offset = 0;
    if ((element != f->job->i32 && LLVMGetTypeKind(element) != LLVMFloatTypeKind) || a->count > MOST_LANES ||
        (a->mask && !LLVMIsConstant(a->mask)) || !constant_distance(f->job, f->scratch, a->address, &offset))
        return false;
    a->first = offset / WORD_BYTES;
    return offset >= 0 && offset % WORD_BYTES == 0 && a->first + a->count <= MOST_WORDS;
}

static bool is_on(const word_access *a, uint32_t lane) {
    return !a->mask || !LLVMIsNull(LLVMGetAggregateElement(a->mask, lane));
}

/* `source` with its lanes moved where the load wants them. A lane that is -1 does not matter. */
static LLVMValueRef arrange(const forwarder *f, LLVMValueRef source, const int *lanes,
                            const word_access *load) {
    compile_job *job = f->job;
    LLVMValueRef indices[MOST_LANES];
    for (uint32_t i = 0; i < load->count; i++)
        indices[i] = lanes[i] < 0 ? LLVMGetPoison(job->i32) : ir_int(job->i32, lanes[i]);
    source =
        LLVMBuildBitCast(job->builder, source, LLVMVectorType(job->i32, lanes_in(LLVMTypeOf(source))), "");
    return LLVMBuildShuffleVector(job->builder, source, LLVMGetPoison(LLVMTypeOf(source)),
                                  LLVMConstVector(indices, load->count), "");
}

static void forward(const forwarder *f, LLVMValueRef at, const word_access *load) {
    compile_job *job = f->job;
    known_word words[MOST_LANES];
    LLVMValueRef sources[MOST_SOURCES] = {0};
    for (uint32_t i = 0; i < load->count; i++) {
        words[i] = is_on(load, i) ? f->words[load->first + i] : (known_word){load->otherwise, i, f->age};
        uint32_t s = 0;
        while (s < MOST_SOURCES && sources[s] && sources[s] != words[i].value)
            s++;
        if (words[i].age != f->age || s == MOST_SOURCES)
            return;
        sources[s] = words[i].value;
    }
    ir_build_before(job, at);
    LLVMValueRef result = NULL;
    for (uint32_t s = 0; s < MOST_SOURCES && sources[s]; s++) {
        int lanes[MOST_LANES];
        LLVMValueRef choices[MOST_LANES];
        for (uint32_t i = 0; i < load->count; i++) {
            lanes[i] = words[i].value == sources[s] ? (int)words[i].lane : -1;
            choices[i] = ir_int(job->i32, lanes[i] < 0 ? i : load->count + i);
        }
        LLVMValueRef arranged = arrange(f, sources[s], lanes, load);
        result = result ? LLVMBuildShuffleVector(job->builder, result, arranged,
                                                 LLVMConstVector(choices, load->count), "")
                        : arranged;
    }
    ir_replace(at, LLVMBuildBitCast(job->builder, result, load->type, ""));
}

static bool may_write_scratch(const forwarder *f, LLVMValueRef at) {
    if (LLVMIsAStoreInst(at)) {
        LLVMValueRef root = ir_pointer_root(f->job, ir_address(at));
        return !root || !LLVMIsAAllocaInst(root);
    }
    if (LLVMIsACallInst(at))
        return !LLVMIsAIntrinsicInst(at) ||
               (ir_type_is(at, LLVMVoidTypeKind) && !ir_calls(at, "llvm.prefetch"));
    return ir_address(at) && !LLVMIsALoadInst(at);
}

void cpu_forward_shared(compile_job *job) {
    const cpu_state *cpu = job->target;
    if (cpu->cut.regions.count < 2 || cpu->width == 1)
        return;
    forwarder f = {job, cpu->scratch, NEW(job, known_word, MOST_WORDS), 0};
    const value_list body = ir_instructions(job, cpu->entry);
    LLVMBasicBlockRef block = NULL;
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef at = body.items[i];
        word_access a;
        f.age += LLVMGetInstructionParent(at) != block;
        block = LLVMGetInstructionParent(at);
        if (!read_access(&f, at, &a)) {
            f.age += may_write_scratch(&f, at);
        } else if (a.stored) {
            for (uint32_t lane = 0; lane < a.count; lane++)
                if (is_on(&a, lane))
                    f.words[a.first + lane] = (known_word){a.stored, lane, f.age};
        } else {
            forward(&f, at, &a);
        }
    }
}
