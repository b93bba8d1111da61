/* Threads must meet in the same round of every enclosing loop, and a loop that never ends must be stopped. */
#include "compiler/targets/sim/sim.h"

typedef struct block_facts {
    LLVMBasicBlockRef block;
    uint32_t end;       /* its descendants in the depth-first tree have the numbers up to this one */
    uint32_t innermost; /* the header of the innermost loop that it lies in, or NO_INDEX */
    uint32_t outer;     /* for a header, that of the loop around */
    uint32_t seen_from;
    LIST(uint32_t) predecessors;
    LLVMValueRef round; /* a header's phi, once it is needed */
} block_facts;

/* Blocks are numbered as a depth-first walk enters them. */
typedef struct loop_nest {
    LIST(block_facts) blocks;
    index_map numbers;
    uint32_t reachable; /* the others come last */
} loop_nest;

typedef LIST(uint32_t) number_list;

static void number_blocks(compile_job *job, loop_nest *nest, LLVMValueRef function) {
    typedef struct visit {
        uint32_t number, next_successor;
    } visit;
    LIST(visit) path = {0};
    for (LLVMBasicBlockRef entered = LLVMGetEntryBasicBlock(function); entered || path.count > 0;) {
        if (entered) {
            map_set(job, &nest->numbers, entered, nest->blocks.count);
            LIST_PUSH(job, path, (visit){nest->blocks.count, 0});
            LIST_PUSH(job, nest->blocks,
                      (block_facts){.block = entered, .innermost = NO_INDEX, .seen_from = NO_INDEX});
        }
        visit *top = &path.items[path.count - 1];
        LLVMValueRef jump = LLVMGetBasicBlockTerminator(nest->blocks.items[top->number].block);
        entered = NULL;
        if (top->next_successor == LLVMGetNumSuccessors(jump)) {
            nest->blocks.items[top->number].end = nest->blocks.count;
            path.count--;
        } else if (map_get(&nest->numbers, LLVMGetSuccessor(jump, top->next_successor++)) == NO_INDEX) {
            entered = LLVMGetSuccessor(jump, top->next_successor - 1);
        }
    }

    nest->reachable = nest->blocks.count;
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block)) {
        if (map_get(&nest->numbers, block) != NO_INDEX)
            continue;
        map_set(job, &nest->numbers, block, nest->blocks.count);
        LIST_PUSH(job, nest->blocks, (block_facts){.block = block, .innermost = NO_INDEX});
    }
    for (uint32_t from = 0; from < nest->blocks.count; from++) {
        LLVMValueRef jump = LLVMGetBasicBlockTerminator(nest->blocks.items[from].block);
        for (unsigned i = 0; i < LLVMGetNumSuccessors(jump); i++) {
            block_facts *to = &nest->blocks.items[map_get(&nest->numbers, LLVMGetSuccessor(jump, i))];
            LIST_PUSH(job, to->predecessors, from);
        }
    }
}

static bool descends_from(const loop_nest *nest, uint32_t block, uint32_t ancestor) {
    return block >= ancestor && block < nest->blocks.items[ancestor].end;
}

/* Walks back from the jumps to `header`, and returns whether there are any. A cycle that can be entered
 * elsewhere, by a goto, has no rounds to speak of, and gets no blocks. */
static bool find_loop(compile_job *job, loop_nest *nest, uint32_t header) {
    block_facts *blocks = nest->blocks.items;
    number_list body = {0};
    bool is_header = false;
    for (uint32_t i = 0; i < blocks[header].predecessors.count; i++)
        is_header |= descends_from(nest, blocks[header].predecessors.items[i], header);
    if (!is_header)
        return false;
    LIST_PUSH(job, body, header);
    blocks[header].seen_from = header;
    for (uint32_t next = 0; next < body.count; next++) {
        const block_facts *block = &blocks[body.items[next]];
        for (uint32_t i = 0; i < block->predecessors.count; i++) {
            const uint32_t from = block->predecessors.items[i];
            if (!descends_from(nest, from, header) && next > 0 && from < nest->reachable)
                return true;
            if (descends_from(nest, from, header) && blocks[from].seen_from != header) {
                blocks[from].seen_from = header;
                LIST_PUSH(job, body, from);
            }
        }
    }
    blocks[header].outer = blocks[header].innermost;
    for (uint32_t i = 0; i < body.count; i++)
        blocks[body.items[i]].innermost = header;
    return true;
}

static LLVMValueRef first_after_phis(LLVMBasicBlockRef block) {
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(first))
        first = LLVMGetNextInstruction(first);
    return first;
}

void sim_watch_loops(sim_function *f) {
    loop_nest *nest = f->loops = NEW(f->job, loop_nest, 1);
    number_blocks(f->job, nest, f->function);
    for (uint32_t header = 0; header < nest->reachable; header++) {
        if (!find_loop(f->job, nest, header))
            continue;
        LLVMValueRef first = first_after_phis(nest->blocks.items[header].block);
        ir_build_before(f->job, first);
        sim_hook(f, "round", NULL, VALUES(sim_site(f, first, (hd_sim_site){0})));
    }
}

static LLVMValueRef round_of(sim_function *f, uint32_t number) {
    const loop_nest *nest = f->loops;
    block_facts *header = &nest->blocks.items[number];
    if (header->round)
        return header->round;
    header->round = ir_phi(f->job, header->block, f->job->i32, "round");
    ir_build_before(f->job, first_after_phis(header->block));
    LLVMValueRef first = ir_int(f->job->i32, 1), next = LLVMBuildAdd(f->b, header->round, first, "");
    for (uint32_t i = 0; i < header->predecessors.count; i++) {
        const uint32_t from = header->predecessors.items[i];
        LLVMAddIncoming(header->round, descends_from(nest, from, number) ? &next : &first,
                        &nest->blocks.items[from].block, 1);
    }
    return header->round;
}

LLVMValueRef sim_rounds(sim_function *f, LLVMValueRef instruction) {
    compile_job *job = f->job;
    const block_facts *blocks = f->loops->blocks.items;
    value_list rounds = {0};
    if (job->request->kernel.group_reason)
        for (uint32_t header =
                 blocks[map_get(&f->loops->numbers, LLVMGetInstructionParent(instruction))].innermost;
             header != NO_INDEX; header = blocks[header].outer)
            LIST_PUSH(job, rounds, round_of(f, header));
    ir_build_before(job, instruction);
    LLVMValueRef all = ir_int(job->i64, 0);
    for (uint32_t i = rounds.count; i-- > 0;) {
        const int64_t odd_high_half = (int64_t)(UINT64_C(0x9e3779b1) << 32);
        LLVMValueRef folded = LLVMBuildAdd(f->b, all, LLVMBuildLShr(f->b, all, ir_int(job->i64, 32), ""), "");
        all = LLVMBuildOr(f->b, LLVMBuildMul(f->b, folded, ir_int(job->i64, odd_high_half), ""),
                          LLVMBuildZExt(f->b, rounds.items[i], job->i64, ""), "");
    }
    return all;
}
