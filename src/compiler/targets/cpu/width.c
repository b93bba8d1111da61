/* How many threads run at once. Two vectors to a step hide most latency and leave room in the registers. A
 * kernel whose time goes to gathers is better off with one lane, which is plain scalar code. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/ir/intrinsics.h"

/* Rough costs, in tenths of a cycle at full throughput. */
enum {
    SCALAR_OPERATION = 3,
    SCALAR_ACCESS = 5,
    VECTOR_OPERATION = 4,
    GATHERED_LANE = 13,
    MASKED_LANE = 20,
    WINDOW = 50, /* for each register */
    DIVERGENT_BRANCH = 20,
    SLOW_OPERATION = 40, /* a division or a square root */
    MATH_CALL = 200,
    ASSUMED_ROUNDS = 8, /* of a loop */
    LONGEST_LIST_OVER_MEAN = 3,
};

static uint32_t vectors_for(const cpu_state *cpu, LLVMTypeRef type, const compile_job *job) {
    const uint64_t bytes = ir_is_scalar(type) ? ir_size_of(job, type) * cpu->width : 0;
    return bytes > cpu->family->vector_bytes ? (uint32_t)(bytes / cpu->family->vector_bytes) : 1;
}

static bool is_free(LLVMValueRef instruction) {
    const LLVMOpcode opcode = ir_opcode(instruction);
    return opcode == LLVMPHI || opcode == LLVMGetElementPtr || opcode == LLVMSExt || opcode == LLVMZExt ||
           opcode == LLVMTrunc || opcode == LLVMBitCast || opcode == LLVMFreeze || opcode == LLVMBr ||
           opcode == LLVMRet || opcode == LLVMExtractElement || opcode == LLVMInsertElement;
}

static double scalar_cost(LLVMValueRef instruction) {
    const LLVMOpcode opcode = ir_opcode(instruction);
    if (opcode == LLVMFDiv || ir_calls(instruction, "llvm.sqrt"))
        return SLOW_OPERATION;
    if (cpu_math_is_a_call(instruction))
        return MATH_CALL;
    if (ir_address(instruction))
        return SCALAR_ACCESS *
               (LLVMGetTypeKind(ir_access_type(instruction)) == LLVMVectorTypeKind ? CHUNK_WORDS : 1);
    return is_free(instruction) ? 0 : SCALAR_OPERATION;
}

static double vector_cost(compile_job *job, const shape_analysis *step, LLVMValueRef instruction,
                          bool masked) {
    const cpu_state *cpu = job->target;
    LLVMValueRef address = ir_address(instruction);
    if (address) {
        const shape along = shape_of(step, address);
        const int64_t size = (int64_t)ir_size_of(job, ir_access_type(instruction));
        const bool is_atomic = !LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction);
        if (along.kind != SHAPE_VARYING && along.stride >= -size && along.stride <= (is_atomic ? 0 : size))
            return SCALAR_ACCESS * vectors_for(cpu, ir_access_type(instruction), job);
        if (cpu_has_window(job, step, instruction))
            return WINDOW * vectors_for(cpu, ir_access_type(instruction), job);
        const uint32_t fields =
            masked && !LLVMIsALoadInst(instruction) ? 0 : cpu_fields_in_stride(job, step, instruction);
        if (fields > 0)
            return 2 * fields * SCALAR_ACCESS * vectors_for(cpu, ir_access_type(instruction), job);
        return (double)cpu->width * (masked ? MASKED_LANE : GATHERED_LANE);
    }
    const double once = scalar_cost(instruction);
    if (shape_of(step, instruction).kind != SHAPE_VARYING)
        return once;
    return once * VECTOR_OPERATION / SCALAR_OPERATION * vectors_for(cpu, LLVMTypeOf(instruction), job);
}

/* A loop from one index in memory to another, such as over a vertex's edges, lasts as long as its longest
 * lane. */
static bool walks_a_list(const shape_analysis *step, uint32_t header) {
    const cfg_block *block = &step->graph.blocks[header];
    for (uint32_t id = step->first_value[header]; block->is_header && LLVMIsAPHINode(step->values.items[id]);
         id++) {
        LLVMValueRef phi = step->values.items[id];
        bool counts = false, starts_in_memory = false;
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
            LLVMValueRef value = LLVMGetIncomingValue(phi, i);
            counts |= ir_opcode(value) == LLVMAdd && LLVMGetOperand(value, 0) == phi &&
                      LLVMIsAConstantInt(LLVMGetOperand(value, 1));
            value = LLVMIsACastInst(value) ? LLVMGetOperand(value, 0) : value;
            starts_in_memory |= LLVMIsALoadInst(value) && shape_of(step, value).kind == SHAPE_VARYING;
        }
        if (counts && starts_in_memory)
            return true;
    }
    return false;
}

static bool one_lane_is_cheaper(compile_job *job, const shape_analysis *step) {
    double scalar = 0, vector = 0;
    uint32_t list_end = 0;
    for (uint32_t b = 0; b < step->graph.count; b++) {
        list_end = b >= list_end && walks_a_list(step, b) ? step->graph.blocks[b].span_end : list_end;
        const double waste = b < list_end ? LONGEST_LIST_OVER_MEAN : 1;
        double weight = 1;
        for (uint32_t depth = 0; depth < step->graph.blocks[b].depth && depth < 6; depth++)
            weight *= ASSUMED_ROUNDS;
        const bool masked = step->graph.blocks[b].depth > 0 && waiting_at(&step->plan, b).count > 0;
        for (uint32_t id = step->first_value[b]; id < step->first_value[b + 1]; id++) {
            scalar += weight * scalar_cost(step->values.items[id]);
            vector += weight * waste * vector_cost(job, step, step->values.items[id], masked);
        }
        vector += step->divergent[b] ? weight * DIVERGENT_BRANCH : 0;
    }
    /* A tie goes to vectors: scalar code pays for each thread's loop and its branches too. */
    return 1.5 * scalar * step->width < vector;
}

static uint32_t thread_cost(const shape_analysis *step) {
    double cost = 1;
    for (uint32_t b = 0; b < step->graph.count; b++)
        if (step->graph.blocks[b].is_header)
            return 0;
    for (uint32_t id = 0; id < step->values.count; id++) {
        LLVMValueRef instruction = step->values.items[id];
        if (intrinsic_of(instruction) == INTRINSIC_PRINTF || LLVMIsAMemIntrinsic(instruction))
            return 0;
        cost += scalar_cost(instruction) / SCALAR_OPERATION;
    }
    return (uint32_t)cost;
}

static bool is_mostly_double(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    int64_t balance = 0;
    for (uint32_t i = 0; i < body.count; i++)
        balance += (int)ir_type_is(body.items[i], LLVMDoubleTypeKind) -
                   (int)ir_type_is(body.items[i], LLVMFloatTypeKind);
    return balance > 0;
}

static uint32_t widest_useful(compile_job *job) {
    enum { FEWEST_LANES = 4 };
    const cpu_state *cpu = job->target;
    uint32_t width =
        2 * cpu->family->vector_bytes / (uint32_t)(is_mostly_double(job) ? sizeof(double) : sizeof(float));
    /* Most groups are at least 16 wide. */
    const uint32_t row = !cpu->uses_groups ? MOST_LANES : cpu->group[0] ? cpu->group[0] : 16;
    while (width > FEWEST_LANES && width / 2 >= row)
        width /= 2;
    if (row % width != 0 && row % (width / 2) == 0 && width > FEWEST_LANES)
        width /= 2;
    return row == 1 ? 1 : width;
}

/* A loop that all lanes run together, with one sum to carry, waits on that sum and has registers to spare. */
static bool waits_on_one_chain(const shape_analysis *step) {
    bool found = false;
    for (uint32_t b = 0; b < step->graph.count; b++) {
        uint32_t carried = 0;
        if (step->graph.blocks[b].depth > 0 && step->divergent[b])
            return false;
        for (uint32_t id = step->first_value[b]; id < step->first_value[b + 1]; id++) {
            LLVMValueRef value = step->values.items[id];
            if (cpu_math_is_a_call(value) ||
                (ir_address(value) && shape_of(step, ir_address(value)).kind == SHAPE_VARYING))
                return false;
            carried += step->graph.blocks[b].is_header && LLVMIsAPHINode(value) &&
                       step->shapes[id].kind == SHAPE_VARYING;
        }
        if (carried > 1)
            return false;
        found |= carried == 1;
    }
    return found;
}

static void note_gathers(compile_job *job, const shape_analysis *step) {
    for (uint32_t id = 0; id < step->values.count; id++) {
        LLVMValueRef at = step->values.items[id];
        if (!ir_address(at) || vector_cost(job, step, at, false) < step->width * GATHERED_LANE)
            continue;
        cpu_note_line(job, at,
                      LLVMIsALoadInst(at)    ? NOTE_GATHER
                      : LLVMIsAStoreInst(at) ? NOTE_SCATTER
                                             : NOTE_ATOMIC);
    }
    cpu_note_divergent_loops(job, step);
}

uint32_t cpu_likely_width(compile_job *job) {
    return ((const cpu_state *)job->target)->steps_are_warps ? WARP_LANES : widest_useful(job);
}

void cpu_choose_width(compile_job *job) {
    cpu_state *cpu = job->target;
    cpu->width = cpu_likely_width(job);
    const shape_analysis step = shapes_analyse(job, job->thread, cpu->width, NULL);
    cpu->width_reason = cpu->steps_are_warps ? "a warp, since its lanes exchange data"
                                             : "as many threads as the vectors and a group's rows hold";
    if (!cpu->steps_are_warps && job->request->level > 0 && one_lane_is_cheaper(job, &step)) {
        note_gathers(job, &step);
        cpu->width = 1;
        cpu->width_reason = "scalar code, since vectors would spend their time on these lines";
    } else if (cpu->width < MOST_LANES &&
               (!cpu->uses_groups || (cpu->group[0] > 0 && cpu->group[0] % (2 * cpu->width) == 0)) &&
               waits_on_one_chain(&step)) {
        cpu->width *= 2;
        cpu->width_reason = "four vectors, to hide the latency of a loop's one sum";
    }
    cpu->image.thread_cost = thread_cost(&step);
    cpu->image.tile_width = cpu->uses_groups ? 0 : cpu->width;
}

/* Rows that take the same path can run interleaved. That pays when a few values carry a long chain of
 * arithmetic, as in the inner product of a tiled matrix multiplication; loads that rows share merge too. */
uint32_t cpu_rows_in_flight(compile_job *job, uint32_t region, const shape_analysis *step) {
    enum { MOST_VECTORS = 8, FEWEST_OPERATIONS = 8, MOST_INSTRUCTIONS = 2000 };
    const cpu_state *cpu = job->target;
    if (job->request->level < 2 || cpu->group[1] < 2 || cpu->walks_one_row || cpu->width == 1 ||
        cpu->group[0] % cpu->width != 0 || !cpu->cut.regions.items[region].has_everyone)
        return 1;
    const shape_analysis group = regions_analyse(job, &cpu->cut, region, WHOLE_GROUP);
    uint32_t carried = 0, looped = 0, operations = 0;
    for (uint32_t b = 0; b < step->graph.count; b++) {
        if (group.divergent[b] || step->divergent[b])
            return 1;
        for (uint32_t id = step->first_value[b]; id < step->first_value[b + 1]; id++) {
            LLVMValueRef value = step->values.items[id];
            if (step->shapes[id].kind != SHAPE_VARYING)
                continue;
            if (cpu_math_is_a_call(value))
                return 1;
            const uint32_t vectors = vectors_for(cpu, LLVMTypeOf(value), job);
            carried += intrinsic_of(value) == INTRINSIC_RESTORE ? vectors : 0;
            looped += LLVMIsAPHINode(value) && step->graph.blocks[b].is_header ? vectors : 0;
            if (LLVMIsABinaryOperator(value) || LLVMIsAIntrinsicInst(value))
                operations += step->graph.blocks[b].depth > 0 ? ASSUMED_ROUNDS : 1;
        }
    }
    const uint32_t live = carried > looped ? carried : looped;
    uint32_t rows = 1;
    while (live > 0 && operations >= FEWEST_OPERATIONS && 2 * rows * live <= MOST_VECTORS &&
           cpu->group[1] % (2 * rows) == 0 && 2 * rows * step->values.count <= MOST_INSTRUCTIONS)
        rows *= 2;
    return rows;
}
