/* Every work-item must reach every barrier, so here a thread that returns stays, and only stops working.
 *
 * A leg is what runs from one stop to the next. If the legs form a chain, each is run under a flag that says
 * whether the thread still lives. Otherwise each thread keeps the number of its next leg, and all go round
 * one loop with the only barriers in it. Once round, each thread has reached a stop or returned. Those that
 * wait for their warp can therefore always go on, and those that wait for the group can when no one waits for
 * a warp.
 *
 * Nothing is copied: a stop becomes a jump out and its successor a jump in. LLVM then rebuilds SSA form. */
#include "compiler/targets/opencl/meetings.h"

#include "compiler/ir/map.h"

typedef struct leg {
    LLVMBasicBlockRef entry;
    LLVMValueRef arrival; /* the jump from its stop; leg i follows stop i - 1 */
    uint32_t next;        /* in a chain; zero after the last */
} leg;

typedef struct schedule {
    const meeting_room *room;
    leg *legs;
    uint32_t count;
    index_map leg_after; /* by arrival */
    index_map owners;    /* by block: the first leg that can run it */
    LIST(LLVMBasicBlockRef) blocks;
    bool is_chain;
} schedule;

static bool only_returns(LLVMBasicBlockRef block) {
    return LLVMIsAReturnInst(LLVMGetFirstInstruction(block));
}

static void explore(schedule *s, uint32_t own) {
    compile_job *job = s->room->job;
    uint32_t next = s->blocks.count;
    LIST_PUSH(job, s->blocks, s->legs[own].entry);
    map_set(job, &s->owners, s->legs[own].entry, own);
    for (; next < s->blocks.count; next++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(s->blocks.items[next]);
        const uint32_t following = map_get(&s->leg_after, branch);
        if (following != NO_INDEX) {
            s->is_chain &= s->legs[own].next == 0;
            s->legs[own].next = following;
            continue;
        }
        for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
            LLVMBasicBlockRef target = LLVMGetSuccessor(branch, i);
            const uint32_t owner = map_get(&s->owners, target);
            s->is_chain &= owner == NO_INDEX || owner == own;
            if (owner != NO_INDEX || only_returns(target))
                continue;
            map_set(job, &s->owners, target, own);
            LIST_PUSH(job, s->blocks, target);
        }
    }
}

/* `exits` has, by leg, where a thread goes instead of returning, or NULL. */
static void redirect_returns(const schedule *s, LLVMBasicBlockRef *exits) {
    for (uint32_t b = 0; b < s->blocks.count; b++) {
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(s->blocks.items[b]);
        LLVMBasicBlockRef exit = exits[map_get(&s->owners, s->blocks.items[b])];
        if (!exit || map_get(&s->leg_after, branch) != NO_INDEX)
            continue;
        const unsigned count = LLVMGetNumSuccessors(branch);
        for (unsigned i = 0; i < count; i++)
            if (map_get(&s->owners, LLVMGetSuccessor(branch, i)) == NO_INDEX)
                LLVMSetSuccessor(branch, i, exit);
        if (count == 0) {
            ir_build_before(s->room->job, branch);
            LLVMBuildBr(s->room->job->builder, exit);
            LLVMInstructionEraseFromParent(branch);
        }
    }
}

static void show_word(const meeting_room *room, LLVMValueRef lives) {
    compile_job *job = room->job;
    meeting_barrier(job);
    LLVMBuildStore(job->builder, ir_read(job, room->word), meeting_cell(room, room->words, room->thread));
    LLVMBuildStore(job->builder, LLVMBuildZExt(job->builder, lives, job->i8, ""),
                   meeting_cell(room, room->present, room->thread));
}

/* A block that sets a variable and jumps on. */
static LLVMBasicBlockRef setting(compile_job *job, LLVMValueRef variable, int64_t value,
                                 LLVMBasicBlockRef then) {
    LLVMBasicBlockRef block = ir_new_block(job, job->thread, "set");
    ir_build_in(job, block);
    LLVMBuildStore(job->builder, ir_int(LLVMGetAllocatedType(variable), value), variable);
    LLVMBuildBr(job->builder, then);
    return block;
}

static void build_chain(const schedule *s) {
    compile_job *job = s->room->job;
    ir_build_before(job, s->legs[0].arrival);
    LLVMValueRef lives = opencl_variable(job, job->i1, "lives");
    LLVMBasicBlockRef *barriers = NEW(job, LLVMBasicBlockRef, s->count),
                      *exits = NEW(job, LLVMBasicBlockRef, s->count);
    for (uint32_t i = 1; i < s->count; i++)
        barriers[i] = ir_new_block(job, job->thread, "meet");
    barriers[0] = ir_new_block(job, job->thread, "end");
    ir_build_in(job, barriers[0]);
    LLVMBuildRetVoid(job->builder);
    for (uint32_t i = 0; i < s->count; i++)
        exits[i] = s->legs[i].next ? setting(job, lives, false, barriers[s->legs[i].next]) : NULL;
    redirect_returns(s, exits);
    for (uint32_t i = 1; i < s->count; i++) {
        LLVMSetSuccessor(s->legs[i].arrival, 0, setting(job, lives, true, barriers[i]));
        ir_build_in(job, barriers[i]);
        if (s->room->stops.items[i - 1].shows_word)
            show_word(s->room, ir_read(job, lives));
        meeting_barrier(job);
        LLVMBuildCondBr(job->builder, ir_read(job, lives), s->legs[i].entry, barriers[s->legs[i].next]);
    }
}

/* ---- The loop ---- */

enum { NO_LEG = -1 };
/* A thread votes by writing the round's number. Odd and even rounds have cells of their own, so that no cell
 * is written while it is still being read, and none needs clearing. */
enum { ANYONE_LIVES = 0, ANYONE_WAITS_FOR_WARP = 2, VOTE_CELLS = 4 };

static LLVMValueRef vote_cell(compile_job *job, const named_object *votes, LLVMValueRef index) {
    index = LLVMBuildZExt(job->builder, index, job->i64, "");
    return LLVMBuildGEP2(job->builder, job->i32, opencl_refer(job, votes), &index, 1, "");
}

static LLVMValueRef ballot_box(compile_job *job, const named_object *votes, int question,
                               LLVMValueRef round) {
    return vote_cell(job, votes, opencl_with(job, LLVMAdd, opencl_with(job, LLVMAnd, round, 1), question));
}

static void cast_vote(compile_job *job, LLVMValueRef yes, LLVMValueRef box, LLVMValueRef round) {
    LLVMBasicBlockRef after = opencl_open_if(job, yes);
    LLVMBuildStore(job->builder, round, box);
    opencl_close_if(job, after);
}

static LLVMValueRef anyone_voted(compile_job *job, LLVMValueRef box, LLVMValueRef round) {
    return LLVMBuildICmp(job->builder, LLVMIntEQ, LLVMBuildLoad2(job->builder, job->i32, box, ""), round, "");
}

static void clear_votes(const meeting_room *room, const named_object *votes) {
    compile_job *job = room->job;
    LLVMBasicBlockRef after = opencl_open_if(job, opencl_compare(job, LLVMIntEQ, room->thread, 0));
    for (uint64_t i = 0; i < votes->size / sizeof(uint32_t); i++)
        LLVMBuildStore(job->builder, ir_int(job->i32, 0),
                       vote_cell(job, votes, ir_int(job->i32, (int64_t)i)));
    opencl_close_if(job, after);
    meeting_barrier(job);
}

/* The legs after stops for the warp have the odd numbers. */
static int64_t number_of(const schedule *s, uint32_t index) {
    return 2 * (int64_t)index + (index > 0 && s->room->stops.items[index - 1].is_for_warp);
}

static void build_loop(const schedule *s) {
    const meeting_room *room = s->room;
    compile_job *job = room->job;
    LLVMBuilderRef b = job->builder;
    bool any_word = false, for_warp = false, for_group = false;
    for (const stop *at = room->stops.items; at < room->stops.items + room->stops.count; at++) {
        any_word |= at->shows_word;
        *(at->is_for_warp ? &for_warp : &for_group) = true;
    }
    const bool takes_turns = for_warp && for_group;
    const named_object *votes = opencl_add_array(
        job, "votes", SPACE_LOCAL, (takes_turns ? VOTE_CELLS : ANYONE_WAITS_FOR_WARP) * sizeof(uint32_t),
        sizeof(uint32_t));
    LLVMBasicBlockRef top = ir_new_block(job, job->thread, "dispatch"),
                      gather = ir_new_block(job, job->thread, "gather");

    ir_build_in(job, LLVMGetInstructionParent(s->legs[0].arrival));
    LLVMInstructionEraseFromParent(s->legs[0].arrival);
    LLVMValueRef place = opencl_variable(job, job->i32, "leg"),
                 rounds = opencl_variable(job, job->i32, "turn"),
                 may_go = opencl_variable(job, job->i1, "may_go");
    LLVMBuildStore(b, ir_int(job->i32, 0), place);
    LLVMBuildStore(b, ir_int(job->i32, 0), rounds);
    LLVMBuildStore(b, ir_int(job->i1, true), may_go);
    clear_votes(room, votes);
    opencl_close_if(job, top);

    /* A compiler that sees which leg follows which may split the loop in two, as Intel's does, and the
     * threads would then reach the barrier apart. */
    LLVMValueRef due =
        LLVMBuildSelect(b, ir_read(job, may_go), ir_read(job, place), ir_int(job->i32, NO_LEG), "");
    due = opencl_named(
        job, opencl_call(job, "hd_opaque", BUILTIN_SIGNED | BUILTIN_TOUCHES_MEMORY, job->i32, &due, 1),
        "due");
    for (uint32_t i = 0; i < s->count; i++) {
        LLVMBasicBlockRef other = ir_new_block(job, job->thread, "dispatch");
        LLVMBuildCondBr(b, opencl_compare(job, LLVMIntEQ, due, number_of(s, i)), s->legs[i].entry, other);
        ir_build_in(job, other);
    }
    opencl_close_if(job, gather);

    LLVMValueRef lives = opencl_compare(job, LLVMIntNE, ir_read(job, place), NO_LEG),
                 round = opencl_with(job, LLVMAdd, ir_read(job, rounds), 1), waits_for_warp = NULL;
    LLVMBuildStore(b, round, rounds);
    if (any_word)
        show_word(room, lives);
    cast_vote(job, lives, ballot_box(job, votes, ANYONE_LIVES, round), round);
    if (takes_turns) {
        waits_for_warp =
            opencl_compare(job, LLVMIntEQ, opencl_with(job, LLVMSRem, ir_read(job, place), 2), 1);
        cast_vote(job, opencl_named(job, waits_for_warp, "waits_for_warp"),
                  ballot_box(job, votes, ANYONE_WAITS_FOR_WARP, round), round);
    }
    meeting_barrier(job);
    if (takes_turns) {
        LLVMValueRef held = anyone_voted(job, ballot_box(job, votes, ANYONE_WAITS_FOR_WARP, round), round);
        LLVMBuildStore(b, LLVMBuildOr(b, waits_for_warp, LLVMBuildNot(b, held, ""), ""), may_go);
    }
    LLVMBasicBlockRef end = ir_new_block(job, job->thread, "end");
    LLVMBuildCondBr(b, anyone_voted(job, ballot_box(job, votes, ANYONE_LIVES, round), round), top, end);
    ir_build_in(job, end);
    LLVMBuildRetVoid(b);

    LLVMBasicBlockRef *exits = NEW(job, LLVMBasicBlockRef, s->count);
    for (uint32_t i = 0; i < s->count; i++)
        exits[i] = i == 0 ? setting(job, place, NO_LEG, gather) : exits[0];
    redirect_returns(s, exits);
    for (uint32_t i = 1; i < s->count; i++)
        LLVMSetSuccessor(s->legs[i].arrival, 0, setting(job, place, number_of(s, i), gather));
}

void schedule_stops(const meeting_room *room, LLVMValueRef start) {
    compile_job *job = room->job;
    schedule s = {.room = room, .count = room->stops.count + 1, .is_chain = true};
    s.legs = NEW(job, leg, s.count);
    for (uint32_t i = 0; i < s.count; i++)
        s.legs[i].arrival = ir_split_before(job, i == 0 ? start : room->stops.items[i - 1].marker);
    /* A later split may have moved the start of a leg, so its entry is known only now. */
    for (uint32_t i = 0; i < s.count; i++) {
        s.legs[i].entry = LLVMGetSuccessor(s.legs[i].arrival, 0);
        if (i == 0)
            continue;
        map_set(job, &s.leg_after, s.legs[i].arrival, i);
        LLVMInstructionEraseFromParent(room->stops.items[i - 1].marker);
    }
    for (uint32_t i = 0; i < s.count; i++)
        explore(&s, i);
    if (s.is_chain)
        build_chain(&s);
    else
        build_loop(&s);
    job_run_llvm(job, "function(reg2mem,mem2reg,instsimplify,sccp)");
}
