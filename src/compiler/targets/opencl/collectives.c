/* OpenCL 1.2 has one way for threads to meet: a barrier that the whole group reaches together. A collective
 * is therefore a stop at which each thread shows one word in local memory, and then plain code that reads the
 * words. Where the group provably gets there together, a stop is a barrier. The others are left to
 * schedule.c. */
#include "compiler/targets/opencl/meetings.h"

#include "compiler/analysis/shapes.h"
#include "device/include/heddle/operations.h"

#include <math.h>

typedef struct meeting {
    meeting_room *room;
    LLVMValueRef call;
    bool is_scheduled; /* so threads may be absent */
} meeting;

void meeting_barrier(compile_job *job) {
    intrinsic_call(job, INTRINSIC_BARRIER, job->void_type, NULL, 0);
}

LLVMValueRef meeting_cell(const meeting_room *room, const named_object *array, LLVMValueRef thread) {
    compile_job *job = room->job;
    LLVMValueRef index = LLVMBuildZExt(job->builder, thread, job->i64, "");
    return LLVMBuildGEP2(job->builder, array == room->words ? room->word_type : job->i8,
                         opencl_refer(job, array), &index, 1, "");
}

/* The first barrier lets the readers of the last words finish. */
static void stop_here(const meeting *m, bool is_for_warp, LLVMValueRef shown) {
    meeting_room *room = m->room;
    compile_job *job = room->job;
    LLVMBuilderRef b = job->builder;
    if (shown) {
        shown = LLVMBuildBitCast(b, shown, opencl_integer_like(job, LLVMTypeOf(shown)), "");
        shown = LLVMBuildZExtOrBitCast(b, shown, room->word_type, "");
        if (!m->is_scheduled)
            meeting_barrier(job);
        LLVMBuildStore(b, shown,
                       m->is_scheduled ? room->word : meeting_cell(room, room->words, room->thread));
    }
    meeting_barrier(job);
    if (m->is_scheduled)
        LIST_PUSH(job, room->stops, (stop){LLVMGetPreviousInstruction(m->call), is_for_warp, shown != NULL});
}

static LLVMValueRef word_of(const meeting_room *room, LLVMValueRef thread, LLVMTypeRef type) {
    LLVMBuilderRef b = room->job->builder;
    LLVMValueRef word = LLVMBuildLoad2(b, room->word_type, meeting_cell(room, room->words, thread), "");
    return LLVMBuildBitCast(b, LLVMBuildTruncOrBitCast(b, word, opencl_integer_like(room->job, type), ""),
                            type, "");
}

/* A thread that does not exist gives an unspecified value. */
static LLVMValueRef word_of_any(const meeting_room *room, LLVMValueRef thread, LLVMTypeRef type) {
    LLVMBuilderRef b = room->job->builder;
    LLVMValueRef exists = LLVMBuildICmp(b, LLVMIntULT, thread, room->threads, "");
    return word_of(room, LLVMBuildSelect(b, exists, thread, room->thread, ""), type);
}

static LLVMValueRef identity_of(LLVMTypeRef type, hd_reduction_ operation) {
    if (ir_is_float(type))
        return LLVMConstReal(type, operation == HD_REDUCE_SUM_ ? -0.0 : NAN);
    const int64_t largest = ir_integer_bits(type) == 32 ? INT32_MAX : INT64_MAX;
    if (operation == HD_REDUCE_MIN_ || operation == HD_REDUCE_MAX_)
        return ir_int(type, operation == HD_REDUCE_MIN_ ? largest : -largest - 1);
    return ir_int(type, operation == HD_REDUCE_UMIN_ || operation == HD_REDUCE_AND_ ? -1 : 0);
}

static LLVMValueRef combine(compile_job *job, hd_reduction_ operation, LLVMValueRef a, LLVMValueRef b) {
    static const LLVMAtomicRMWBinOp of_integers[] = {
        LLVMAtomicRMWBinOpAdd,  LLVMAtomicRMWBinOpMin, LLVMAtomicRMWBinOpMax, LLVMAtomicRMWBinOpUMin,
        LLVMAtomicRMWBinOpUMax, LLVMAtomicRMWBinOpAnd, LLVMAtomicRMWBinOpOr,  LLVMAtomicRMWBinOpXor};
    const LLVMAtomicRMWBinOp of_floats = operation == HD_REDUCE_SUM_   ? LLVMAtomicRMWBinOpFAdd
                                         : operation == HD_REDUCE_MIN_ ? LLVMAtomicRMWBinOpFMin
                                                                       : LLVMAtomicRMWBinOpFMax;
    return opencl_updated(job, ir_is_float(LLVMTypeOf(a)) ? of_floats : of_integers[operation], a, b);
}

/* Combines the words of the warp's threads, or else of the first thread present in each warp. Every thread
 * takes them in the same order, and so gets the same bits. */
static LLVMValueRef fold(const meeting *m, bool within_warp, hd_reduction_ operation, LLVMTypeRef type,
                         LLVMValueRef wanted) {
    const meeting_room *room = m->room;
    compile_job *job = room->job;
    LLVMBuilderRef b = job->builder;
    LLVMValueRef total = opencl_variable(job, type, within_warp ? "of_warp" : "of_group"),
                 next = opencl_variable(job, job->i32, "other"), first = ir_int(job->i32, 0),
                 end = room->threads;
    LLVMBuildStore(b, identity_of(type, operation), total);
    LLVMBasicBlockRef rest = opencl_open_detour(job, m->call),
                      skipped = wanted ? opencl_open_if(job, wanted) : NULL;
    if (within_warp) {
        first = opencl_with(job, LLVMAnd, room->thread, -WARP_LANES);
        end = opencl_with(job, LLVMAdd, first, WARP_LANES);
        if (!LLVMIsNull(opencl_with(job, LLVMURem, room->threads, WARP_LANES)))
            end = opencl_call(job, "min", 0, job->i32, VALUES(end, room->threads));
        opencl_named(job, end, "end");
    }
    const counted_loop loop = opencl_open_loop(job, "other", first, end);
    LLVMBuildStore(b, loop.index, next);
    LLVMBasicBlockRef absent = NULL;
    if (m->is_scheduled)
        absent = opencl_open_if(
            job,
            opencl_compare(job, LLVMIntNE,
                           LLVMBuildLoad2(b, job->i8, meeting_cell(room, room->present, loop.index), ""), 0));
    LLVMValueRef word = word_of(room, loop.index, type);
    LLVMBuildStore(b, combine(job, operation, ir_read(job, total), word), total);
    if (!within_warp)
        LLVMBuildStore(b, opencl_with(job, m->is_scheduled ? LLVMOr : LLVMAdd, loop.index, WARP_LANES - 1),
                       next);
    if (absent)
        opencl_close_if(job, absent);
    opencl_close_loop(job, loop, opencl_with(job, LLVMAdd, ir_read(job, next), 1));
    if (skipped)
        opencl_close_if(job, skipped);
    opencl_close_detour(job, rest);
    return ir_read(job, total);
}

static LLVMValueRef lane_of(const meeting_room *room) {
    return opencl_with(room->job, LLVMURem, room->thread, WARP_LANES);
}

static LLVMValueRef reduce(const meeting *m, bool over_group, hd_reduction_ operation, LLVMValueRef value) {
    stop_here(m, true, value);
    LLVMValueRef leads =
        over_group && !m->is_scheduled ? opencl_compare(m->room->job, LLVMIntEQ, lane_of(m->room), 0) : NULL;
    value = fold(m, true, operation, LLVMTypeOf(value), leads);
    if (!over_group)
        return value;
    stop_here(m, false, value);
    return fold(m, false, operation, LLVMTypeOf(value), NULL);
}

static LLVMValueRef shuffle_source(const meeting *m) {
    compile_job *job = m->room->job;
    LLVMBuilderRef b = job->builder;
    const hd_shuffle_mode_ mode = intrinsic_constant(job, m->call, 1, HD_SHUFFLE_XOR_ + 1);
    LLVMValueRef own = m->room->thread, operand = LLVMGetOperand(m->call, 2),
                 width = LLVMGetOperand(m->call, 3), last = opencl_with(job, LLVMSub, width, 1),
                 lane = LLVMBuildAnd(b, own, last, "");
    switch (mode) {
    case HD_SHUFFLE_INDEX_:
        own = LLVMBuildSub(b, own, lane, "");
        return LLVMBuildAdd(b, own, LLVMBuildAnd(b, operand, last, ""), "");
    case HD_SHUFFLE_UP_:
        return LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULE, operand, lane, ""),
                               LLVMBuildSub(b, own, operand, ""), own, "");
    case HD_SHUFFLE_DOWN_:
        return LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULT, operand, LLVMBuildSub(b, width, lane, ""), ""),
                               LLVMBuildAdd(b, own, operand, ""), own, "");
    default:
        return LLVMBuildSelect(b, LLVMBuildICmp(b, LLVMIntULT, operand, width, ""),
                               LLVMBuildXor(b, own, operand, ""), own, "");
    }
}

static LLVMValueRef vote(compile_job *job, LLVMValueRef predicate) {
    return LLVMBuildZExt(job->builder, opencl_compare(job, LLVMIntNE, predicate, 0), job->i32, "");
}

/* A word with its lowest `count` bits set, for a count from 1 to 32. */
static LLVMValueRef lowest_bits(compile_job *job, LLVMValueRef count) {
    return LLVMBuildLShr(job->builder, ir_int(job->i32, -1),
                         LLVMBuildSub(job->builder, ir_int(job->i32, 32), count, ""), "");
}

static LLVMValueRef ballot(const meeting *m, LLVMValueRef predicate) {
    const meeting_room *room = m->room;
    compile_job *job = room->job;
    LLVMBuilderRef b = job->builder;
    if (m->is_scheduled || predicate != ir_int(job->i32, 1))
        return reduce(m, false, HD_REDUCE_OR_, LLVMBuildShl(b, vote(job, predicate), lane_of(room), ""));
    /* Scans ask in this way which lanes are present, and here all are. */
    if (LLVMIsNull(opencl_with(job, LLVMURem, room->threads, WARP_LANES)))
        return ir_int(job->i32, -1);
    LLVMValueRef rest =
        LLVMBuildSub(b, room->threads, opencl_with(job, LLVMAnd, room->thread, -WARP_LANES), "");
    return lowest_bits(job, opencl_call(job, "min", 0, job->i32, VALUES(rest, ir_int(job->i32, WARP_LANES))));
}

static LLVMValueRef barrier_warps(const meeting *m) {
    const meeting_room *room = m->room;
    compile_job *job = room->job;
    if (m->is_scheduled) {
        LLVMValueRef warp = opencl_with(job, LLVMUDiv, room->thread, WARP_LANES);
        stop_here(m, false, LLVMBuildShl(job->builder, ir_int(job->i32, 1), warp, ""));
        return fold(m, false, HD_REDUCE_OR_, job->i32, NULL);
    }
    stop_here(m, false, NULL);
    LLVMValueRef rounded_up = opencl_with(job, LLVMAdd, room->threads, WARP_LANES - 1);
    return lowest_bits(job, opencl_with(job, LLVMUDiv, rounded_up, WARP_LANES));
}

/* NULL for a plain barrier. */
static LLVMValueRef lower_meeting(const meeting *m) {
    compile_job *job = m->room->job;
    const intrinsic id = intrinsic_of(m->call);
    LLVMValueRef value = LLVMGetOperand(m->call, 0);
    switch (id) {
    case INTRINSIC_BARRIER_COUNT:
        return reduce(m, true, HD_REDUCE_SUM_, vote(job, value));
    case INTRINSIC_GROUP_REDUCE:
    case INTRINSIC_WARP_REDUCE:
        return reduce(m, id == INTRINSIC_GROUP_REDUCE,
                      intrinsic_constant(job, m->call, 1, HD_REDUCE_XOR_ + 1), value);
    case INTRINSIC_BALLOT:
        return LLVMBuildZExt(job->builder, ballot(m, value), job->i64, "");
    case INTRINSIC_BARRIER_WARPS:
        return barrier_warps(m);
    case INTRINSIC_GROUP_BROADCAST:
        stop_here(m, false, value);
        return word_of_any(m->room, LLVMGetOperand(m->call, 1), job->i64);
    case INTRINSIC_SHUFFLE:
        stop_here(m, true, value);
        return word_of_any(m->room, opencl_named(job, shuffle_source(m), "source"), job->i32);
    default:
        stop_here(m, id == INTRINSIC_WARP_BARRIER, NULL);
        return NULL;
    }
}

static bool is_meeting(LLVMValueRef instruction) {
    return intrinsic_has(intrinsic_of(instruction), TRAIT_BARRIER | TRAIT_WARP);
}

static bool only_returns(const flow_graph *graph, uint32_t block) {
    return block == graph->count || LLVMIsAReturnInst(LLVMGetFirstInstruction(graph->blocks[block].ref));
}

/* Whether threads leave the blocks that `start` dominates only by returning. */
static bool holds_the_rest(const flow_graph *graph, uint32_t start) {
    const uint32_t end = graph->blocks[start].span_end;
    for (uint32_t b = start; b < end; b++)
        for (uint32_t i = 0; i < graph->blocks[b].successor_count; i++)
            if (graph->blocks[b].successors[i] >= end && !only_returns(graph, graph->blocks[b].successors[i]))
                return false;
    return true;
}

static bool holds_meeting(const shape_analysis *group, uint32_t block) {
    for (uint32_t id = group->first_value[block]; id < group->first_value[block + 1]; id++)
        if (is_meeting(group->values.items[id]))
            return true;
    return false;
}

/* PoCL copies what follows a barrier once for each sequence of barriers that leads there, so a row of
 * conditional ones would take it hours. The schedule has only one sequence. */
static bool has_too_many_sequences(compile_job *job, const shape_analysis *group) {
    enum { MOST_SEQUENCES = 16 };
    const flow_graph *graph = &group->graph;
    uint32_t *sequences = NEW(job, uint32_t, graph->count),
             *reached_from = NEW(job, uint32_t, graph->count + 1);
    bool *meets = NEW(job, bool, graph->count);
    for (uint32_t b = 0; b < graph->count; b++)
        meets[b] = holds_meeting(group, b);
    sequences[0] = 1;
    for (uint32_t from = 0; from < graph->count; from++) {
        if (sequences[from] > MOST_SEQUENCES)
            return true;
        for (uint32_t b = from; sequences[from] > 0 && b < graph->count; b++) {
            if (b > from && reached_from[b] != from + 1)
                continue;
            if (b > from && meets[b]) {
                sequences[b] += sequences[from];
                continue;
            }
            for (uint32_t i = 0; i < graph->blocks[b].successor_count; i++)
                reached_from[graph->blocks[b].successors[i]] = from + 1;
        }
    }
    return false;
}

/* The last block that can begin the schedule, so that the barriers before it cost nothing. NO_INDEX if
 * none is needed. */
static uint32_t find_start(compile_job *job, const shape_analysis *group) {
    const flow_graph *graph = &group->graph;
    uint32_t first = NO_INDEX, last = 0;
    const bool takes_all = has_too_many_sequences(job, group);
    for (uint32_t b = 1; b < graph->count; b++) {
        if ((takes_all || waiting_at(&group->plan, b).count > 0) && holds_meeting(group, b)) {
            first = first < b ? first : b;
            last = b;
        }
    }
    if (first == NO_INDEX)
        return NO_INDEX;
    uint32_t start = first - 1;
    while (start > 0 && (graph->blocks[start].depth > 0 || graph->blocks[start].span_end <= last ||
                         waiting_at(&group->plan, start).count > 0 || !holds_the_rest(graph, start)))
        start--;
    return start;
}

static void furnish(meeting_room *room, value_list body) {
    compile_job *job = room->job;
    const uint32_t *group = ((const opencl_state *)job->target)->group;
    const uint64_t most = group[0] ? group[0] * group[1] * group[2] : HD_MAX_GROUP_THREADS;
    room->word_type = job->i32;
    for (uint32_t i = 0; i < body.count; i++)
        if (is_meeting(body.items[i]) && LLVMGetNumArgOperands(body.items[i]) > 0 &&
            ir_size_of(job, LLVMTypeOf(LLVMGetOperand(body.items[i], 0))) == sizeof(uint64_t))
            room->word_type = job->i64;
    const unsigned size = (unsigned)ir_size_of(job, room->word_type);
    room->words = opencl_add_array(job, "shown", SPACE_LOCAL, most * size, size);
    room->present = opencl_add_array(job, "present", SPACE_LOCAL, most, 1);
    LLVMValueRef first = body.items[0];
    while (LLVMIsAAllocaInst(first))
        first = LLVMGetNextInstruction(first);
    ir_build_before(job, first);
    room->thread = opencl_thread_index(job);
    room->threads = opencl_thread_count(job);
    room->word = opencl_variable(job, room->word_type, "word");
}

void opencl_lower_meetings(compile_job *job) {
    if (!job->request->kernel.group_reason)
        return;
    job_run_llvm(job, "function(" CFG_CANONICAL_FORM ")");
    const shape_analysis group = shapes_analyse(job, job->thread, WHOLE_GROUP, NULL);
    const uint32_t start = find_start(job, &group);
    LLVMValueRef branch =
        start == NO_INDEX ? NULL : LLVMGetBasicBlockTerminator(group.graph.blocks[start].ref);
    meeting_room room = {.job = job};
    furnish(&room, group.values);
    for (uint32_t b = 0; b < group.graph.count; b++) {
        for (uint32_t id = group.first_value[b]; id < group.first_value[b + 1]; id++) {
            LLVMValueRef call = group.values.items[id];
            if (!is_meeting(call))
                continue;
            ir_build_before(job, call);
            LLVMValueRef result = lower_meeting(
                &(meeting){&room, call, branch && b > start && b < group.graph.blocks[start].span_end});
            if (result)
                opencl_replace(job, call, result);
            else
                LLVMInstructionEraseFromParent(call);
        }
    }
    if (branch)
        schedule_stops(&room, branch);
}
