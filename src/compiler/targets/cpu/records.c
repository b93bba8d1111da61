/* A thread that stores every field of a small record, such as a pixel, leaves no gaps between lanes. Those
 * stores can wait for the last of them, and be one store of interleaved vectors. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/analysis/distance.h"

/* Keeps the search linear. */
enum { FARTHEST_INSTRUCTION = 200 };

static int64_t size_of(const compile_job *job, LLVMValueRef access) {
    return (int64_t)ir_size_of(job, ir_access_type(access));
}

uint32_t cpu_fields_in_stride(const compile_job *job, const shape_analysis *step, LLVMValueRef access) {
    const shape along = shape_of(step, ir_address(access));
    const int64_t size = size_of(job, access);
    if (along.kind == SHAPE_VARYING || !cpu_has_vector_access(job, access) || along.stride % size != 0)
        return 0;
    return along.stride >= 2 * size && along.stride <= MOST_FIELDS * size ? (uint32_t)(along.stride / size)
                                                                          : 0;
}

bool cpu_may_reach(const compile_job *job, LLVMValueRef first, LLVMValueRef other, int64_t margin) {
    int64_t distance = 0;
    if (ir_calls(other, "llvm.prefetch"))
        return false;
    if (!LLVMIsALoadInst(other) && !LLVMIsAStoreInst(other))
        return ir_address(other) || ir_type_is(other, LLVMVoidTypeKind) ||
               (LLVMIsACallInst(other) && !LLVMIsAIntrinsicInst(other) && !cpu_math_is_a_call(other));
    if (!ir_is_plain(other))
        return true;
    if (constant_distance(job, ir_address(first), ir_address(other), &distance))
        return distance < size_of(job, first) + margin && distance > -size_of(job, other) - margin;
    LLVMValueRef own_class = ir_metadata(job, first, "alias.scope"),
                 other_class = ir_metadata(job, other, "alias.scope");
    return !own_class || !other_class || own_class == other_class;
}

static bool is_candidate(const compile_job *job, const shape_analysis *step, LLVMValueRef instruction) {
    return LLVMIsAStoreInst(instruction) && shape_of(step, ir_address(instruction)).kind == SHAPE_LINEAR &&
           cpu_fields_in_stride(job, step, instruction) > 0;
}

/* Looks for the rest of the record that the store `start` begins, before `end`. */
static record_stores *gather_record(compile_job *job, const shape_analysis *step,
                                    const record_stores *const *taken, uint32_t start, uint32_t end) {
    LLVMValueRef found[MOST_FIELDS] = {step->values.items[start]};
    const int64_t fields = cpu_fields_in_stride(job, step, found[0]), size = size_of(job, found[0]);
    int64_t places[MOST_FIELDS] = {0}, lowest = 0, highest = 0, count = 1;
    for (uint32_t id = start + 1; id < end && id < start + FARTHEST_INSTRUCTION && count < fields; id++) {
        LLVMValueRef at = step->values.items[id];
        for (int64_t i = 0; i < count; i++)
            if (cpu_may_reach(job, found[i], at, 0))
                return NULL;
        int64_t distance = 0;
        if (taken[id] || !is_candidate(job, step, at) || size_of(job, at) != size ||
            !constant_distance(job, ir_address(found[0]), ir_address(at), &distance) ||
            distance % size != 0 || distance / size >= lowest + fields || distance / size <= highest - fields)
            continue;
        found[count] = at;
        places[count++] = distance / size;
        lowest = distance / size < lowest ? distance / size : lowest;
        highest = distance / size > highest ? distance / size : highest;
    }
    if (count < fields)
        return NULL;
    record_stores *record = NEW(job, record_stores, 1);
    *record = (record_stores){.count = (uint32_t)count, .last = found[count - 1]};
    for (int64_t i = 0; i < count; i++)
        record->fields[places[i] - lowest] = found[i];
    return record;
}

const record_stores *const *cpu_find_records(compile_job *job, const shape_analysis *step) {
    const record_stores **records = NEW(job, const record_stores *, step->values.count);
    /* A debugger expects each store at its own line. */
    for (uint32_t b = 0; b < step->graph.count && !cpu_shows_variables(job); b++) {
        for (uint32_t id = step->first_value[b]; id < step->first_value[b + 1]; id++) {
            const record_stores *record =
                !records[id] && is_candidate(job, step, step->values.items[id])
                    ? gather_record(job, step, records, id, step->first_value[b + 1])
                    : NULL;
            for (uint32_t i = 0; record && i < record->count; i++)
                records[shapes_id(step, record->fields[i])] = record;
        }
    }
    return records;
}
