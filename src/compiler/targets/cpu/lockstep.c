/* In `for (i = start + lane; i < n; i += stride)`, a step that ran its whole loop alone would hop through
 * memory, a cache line or two at a time. So the group takes each round together, as a GPU does, and reads one
 * long run.
 *
 *     header:  on = was_on && condition;  if (!any thread of the group is on) leave;
 *              if (on) body;
 *     latch:   i += stride, for the threads that are off too, which keeps it on its line. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/ir/intrinsics.h"
#include "compiler/passes/cuts.h"

/* Each loop costs two regions. */
enum { MOST_LOOPS = 4, LARGEST_LOOP = 300 };

typedef struct strided_loop {
    LLVMBasicBlockRef header, latch;
    LLVMValueRef counter, next;
} strided_loop;

static bool is_harmless(LLVMValueRef at) {
    return LLVMIsAPHINode(at) || LLVMIsACastInst(at) || LLVMIsAICmpInst(at) || LLVMIsABranchInst(at);
}

/* The phi that the block's branch compares, if its next value is a sum that is not a small step. */
static LLVMValueRef counter_of(const cpu_state *cpu, LLVMBasicBlockRef block, LLVMValueRef *next) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) ||
        !LLVMIsAICmpInst(LLVMGetCondition(branch)))
        return NULL;
    for (unsigned side = 0; side < 2; side++) {
        LLVMValueRef phi = LLVMGetOperand(LLVMGetCondition(branch), side);
        phi = LLVMIsASExtInst(phi) || LLVMIsAZExtInst(phi) ? LLVMGetOperand(phi, 0) : phi;
        for (unsigned i = 0;
             LLVMIsAPHINode(phi) && LLVMGetInstructionParent(phi) == block && i < LLVMCountIncoming(phi);
             i++) {
            int64_t stride = INT64_MAX;
            *next = LLVMGetIncomingValue(phi, i);
            if (!LLVMIsAInstruction(*next) || ir_opcode(*next) != LLVMAdd)
                continue;
            ir_is_constant(LLVMGetOperand(*next, 1), &stride);
            if ((LLVMGetOperand(*next, 0) == phi || LLVMGetOperand(*next, 1) == phi) &&
                stride >= cpu->group[0])
                return phi;
        }
    }
    return NULL;
}

static bool lies_in(const shape_analysis *step, LLVMValueRef value, uint32_t first, uint32_t end) {
    const uint32_t id = shapes_id(step, value);
    return id != NO_INDEX && id >= step->first_value[first] && id < step->first_value[end];
}

/* After the loop a thread that has been off has another count than its own, and other results of it. */
static bool keeps_count_inside(const shape_analysis *step, LLVMValueRef value, uint32_t header,
                               uint32_t end) {
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (!lies_in(step, user, header, end) ||
            (lies_in(step, user, header, header + 1) && !LLVMIsAPHINode(user) &&
             !keeps_count_inside(step, user, header, end)))
            return false;
    }
    return true;
}

static bool streams(compile_job *job, const shape_analysis *step, LLVMValueRef access) {
    if (!cpu_has_vector_access(job, access))
        return false;
    const shape along = shape_of(step, ir_address(access));
    LLVMValueRef root = ir_pointer_root(job, ir_address(access));
    return along.kind != SHAPE_VARYING && along.stride > 0 && root && LLVMIsALoadInst(root);
}

static bool find_loop(compile_job *job, const shape_analysis *group, const shape_analysis *step,
                      uint32_t header, strided_loop *loop) {
    const cfg_block *blocks = step->graph.blocks, *top = &blocks[header];
    const uint32_t end = top->span_end;
    *loop = (strided_loop){.header = top->ref};
    loop->counter = top->is_header ? counter_of(job->target, top->ref, &loop->next) : NULL;
    if (!loop->counter || end == header + 1 || top->predecessors.count != 2 ||
        step->first_value[end] - step->first_value[header] > LARGEST_LOOP)
        return false;
    const bool is_first_inside = top->predecessors.items[0] > header;
    const uint32_t latch = top->predecessors.items[!is_first_inside],
                   before = top->predecessors.items[is_first_inside];
    LLVMValueRef stride = LLVMGetOperand(loop->next, LLVMGetOperand(loop->next, 0) == loop->counter);
    if (waiting_at(&group->plan, before).count > 0 || shape_of(step, loop->counter).kind == SHAPE_VARYING ||
        ir_incoming(loop->counter, blocks[latch].ref) != loop->next || lies_in(step, stride, header, end) ||
        !keeps_count_inside(step, loop->counter, header, end) ||
        (top->successors[0] > header && top->successors[0] < end) ==
            (top->successors[1] > header && top->successors[1] < end))
        return false;
    bool gains = false;
    for (uint32_t b = header; b < end; b++) {
        for (uint32_t i = 0; i < blocks[b].successor_count && b > header; i++)
            if (blocks[b].successors[i] < header || blocks[b].successors[i] >= end)
                return false;
        for (uint32_t id = step->first_value[b]; id < step->first_value[b + 1]; id++) {
            LLVMValueRef at = step->values.items[id];
            /* A second counter would leave its line. */
            const bool also_counts =
                LLVMIsAPHINode(at) && at != loop->counter && step->shapes[id].kind != SHAPE_VARYING;
            if ((b == header && (!is_harmless(at) || also_counts)) ||
                intrinsic_has(intrinsic_of(at), TRAIT_BARRIER | TRAIT_WARP))
                return false;
            gains |= streams(job, step, at);
        }
    }
    loop->latch = blocks[latch].ref;
    return gains && blocks[latch].successor_count == 1;
}

/* The C API cannot edit a phi's blocks. So the old latch keeps only its jump, and becomes the place where the
 * threads that are off rejoin. */
static void run_in_lockstep(compile_job *job, const strided_loop *loop, bool stays_if) {
    LLVMBuilderRef b = job->builder;
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop->header),
                 back = LLVMGetBasicBlockTerminator(loop->latch);
    LLVMBasicBlockRef worked = LLVMGetInstructionParent(ir_split_before(job, back));
    LLVMBasicBlockRef body = LLVMGetSuccessor(branch, !stays_if),
                      choice = ir_new_block(job, job->thread, "round");

    ir_build_before(job, LLVMGetFirstInstruction(loop->header));
    LLVMPositionBuilderBeforeInstrAndDbgRecords(b, LLVMGetFirstInstruction(loop->header));
    LLVMValueRef was_on = LLVMBuildPhi(b, job->i1, "was.on");
    ir_build_before(job, branch);
    LLVMValueRef condition =
        stays_if ? LLVMGetCondition(branch) : LLVMBuildNot(b, LLVMGetCondition(branch), "");
    LLVMValueRef on = LLVMBuildSelect(b, was_on, condition, ir_int(job->i1, 0), "on");
    LLVMValueRef any =
        intrinsic_call(job, INTRINSIC_GROUP_REDUCE, job->i32,
                       VALUES(LLVMBuildSExt(b, on, job->i32, ""), ir_int(job->i32, HD_REDUCE_OR_)));
    LLVMSetCondition(branch, stays_if ? LLVMBuildIsNotNull(b, any, "") : LLVMBuildIsNull(b, any, ""));
    LLVMSetSuccessor(branch, !stays_if, choice);
    LLVMPositionBuilderAtEnd(b, choice);
    LLVMBuildCondBr(b, on, body, loop->latch);

    for (LLVMValueRef phi = LLVMGetNextInstruction(was_on); LLVMIsAPHINode(phi);
         phi = LLVMGetNextInstruction(phi)) {
        const unsigned from_latch = LLVMGetIncomingBlock(phi, 1) == loop->latch;
        LLVMValueRef next = NULL;
        if (phi == loop->counter) {
            ir_build_before(job, back);
            next = ir_insert_copy(job, loop->next);
            LLVMAddIncoming(was_on, (LLVMValueRef[]){on, ir_int(job->i1, 1)},
                            (LLVMBasicBlockRef[]){loop->latch, LLVMGetIncomingBlock(phi, !from_latch)}, 2);
        } else {
            LLVMPositionBuilderBeforeInstrAndDbgRecords(b, LLVMGetFirstInstruction(loop->latch));
            next = LLVMBuildPhi(b, LLVMTypeOf(phi), "");
            LLVMAddIncoming(next, (LLVMValueRef[]){LLVMGetOperand(phi, from_latch), phi},
                            (LLVMBasicBlockRef[]){worked, choice}, 2);
        }
        LLVMSetOperand(phi, from_latch, next);
    }
}

static bool has_candidate(compile_job *job) {
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(job->thread); block;
         block = LLVMGetNextBasicBlock(block))
        if (counter_of(job->target, block, &(LLVMValueRef){NULL}))
            return true;
    return false;
}

void cpu_run_loops_in_lockstep(compile_job *job) {
    const cpu_state *cpu = job->target;
    if (cpu->group[0] < 4 * cpu_likely_width(job) || !has_candidate(job))
        return;
    job_run_llvm(job, "function(loop-mssa(licm)," CFG_CANONICAL_FORM ")");
    const shape_analysis group = shapes_analyse(job, job->thread, WHOLE_GROUP, NULL);
    const shape_analysis step = shapes_analyse(job, job->thread, cpu_likely_width(job), NULL);
    const bool *bypassed = find_bypassed_blocks(job, &step, &group);
    strided_loop loops[MOST_LOOPS];
    bool stays_if[MOST_LOOPS];
    uint32_t count = 0;
    for (uint32_t b = 0; b < step.graph.count && count < MOST_LOOPS; b++) {
        const cfg_block *header = &step.graph.blocks[b];
        if (bypassed[b] || !find_loop(job, &group, &step, b, &loops[count]))
            continue;
        stays_if[count] = header->successors[0] > b && header->successors[0] < header->span_end;
        count += !LLVMIsAPHINode(
            LLVMGetFirstInstruction(step.graph.blocks[header->successors[!stays_if[count]]].ref));
        b = header->span_end - 1;
    }
    for (uint32_t i = 0; i < count; i++)
        run_in_lockstep(job, &loops[i], stays_if[i]);
}
