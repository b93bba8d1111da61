/* What became of a kernel, in its author's terms. The vectorizer leaves a note wherever it settles for less
 * than a plain vector instruction. */
#include "compiler/targets/cpu/cpu.h"

#include "compiler/ir/intrinsics.h"
#include "compiler/ir/source.h"

#include <stdlib.h>
#include <string.h>

typedef struct cpu_note {
    const char *place, *text;
    LLVMValueRef instruction; /* it may be emitted several times, and is gone by the end */
} cpu_note;

static const char *const texts[] = {
    [NOTE_GATHER] = "gather: each lane loads on its own",
    [NOTE_SCATTER] = "scatter: each lane stores on its own",
    [NOTE_UNMASKABLE] = "a lane at a time where only some lanes run, since no masked instruction fits",
    [NOTE_TESTED] = "one vector where a test finds the lanes consecutive, and otherwise a lane at a time",
    [NOTE_SHUFFLED] = "nearby addresses: vector accesses and shuffles",
    [NOTE_CHUNKS] = "16 bytes for each lane, and a transposition",
    [NOTE_ATOMIC] = "atomic, a lane at a time",
    [NOTE_SCALAR_CALL] = "scalarized call",
    [NOTE_DIVERGENT_LOOP] = "divergent loop: it runs until the last lane is done",
};

static const char *name_of_callee(LLVMValueRef call) {
    if (math_function_of(call))
        return math_function_of(call);
    if (LLVMIsAMemIntrinsic(call))
        return ir_calls(call, "llvm.memset") ? "memset" : "memcpy";
    return ir_callee(call) ? ir_name(ir_callee(call)) : "assembly";
}

void cpu_note_line(compile_job *job, LLVMValueRef instruction, note_kind kind) {
    cpu_state *cpu = job->target;
    if (job->request->output != HD_OUTPUT_EXPLANATION || cpu->width == 1)
        return;
    const char *text = texts[kind];
    if (kind == NOTE_SCALAR_CALL)
        text = job_text(job, "%s of %s", text, name_of_callee(instruction));
    LIST_PUSH(job, cpu->notes, (cpu_note){source_place(job, instruction), text, instruction});
}

void cpu_note_divergent_loops(compile_job *job, const shape_analysis *step) {
    const cfg_block *blocks = step->graph.blocks;
    for (uint32_t header = 0; header < step->graph.count; header++) {
        const uint32_t end = blocks[header].span_end;
        for (uint32_t b = header; b < end && blocks[header].is_header; b++) {
            const uint32_t *to = blocks[b].successors;
            const bool leaves = to[0] >= end || to[0] < header || to[1] >= end || to[1] < header;
            if (step->divergent[b] && leaves && blocks[b].depth == blocks[header].depth) {
                cpu_note_line(job, LLVMGetBasicBlockTerminator(blocks[b].ref), NOTE_DIVERGENT_LOOP);
                break;
            }
        }
    }
}

static int by_line_and_text(const cpu_note *a, const cpu_note *b) {
    const int order = strverscmp(a->place, b->place);
    return order ? order : strcmp(a->text, b->text);
}

static int by_line(const void *left, const void *right) {
    const cpu_note *a = left, *b = right;
    const int order = by_line_and_text(a, b);
    return order ? order
                 : ((uintptr_t)a->instruction > (uintptr_t)b->instruction) -
                       ((uintptr_t)a->instruction < (uintptr_t)b->instruction);
}

static void explain_regions(compile_job *job, hd_bytes *text) {
    const cpu_state *cpu = job->target;
    uint64_t kept = 0;
    for (uint32_t i = 0; i < cpu->cut.slots.count; i++)
        kept +=
            cpu->cut.slots.items[i].storage == EVERY_LANE ? ir_size_of(job, cpu->cut.slots.items[i].type) : 0;
    if (cpu->most_rows > 1)
        hd_bytes_print(text, "up to %u rows of a group run interleaved\n", cpu->most_rows);
    if (cpu->cut.regions.count > 1)
        hd_bytes_print(text, "%u regions between barriers; bytes that each thread keeps across them: %lu\n",
                       cpu->cut.regions.count, kept);
    if (cpu->private_bytes > 0)
        hd_bytes_print(text, "each thread has %lu bytes of arrays in memory\n", cpu->private_bytes);
    if (cpu->uses_groups && cpu->group[0] == 0)
        hd_bytes_print(text, "this is for any group size; a launch, or --group, gives better code\n");
}

void cpu_explain(compile_job *job, hd_bytes *text) {
    const cpu_state *cpu = job->target;
    hd_bytes_print(text, "width %u: %s\n", cpu->width, cpu->width_reason);
    explain_regions(job, text);
    cpu_note *notes = cpu->notes.items;
    if (!notes)
        return;
    qsort(notes, cpu->notes.count, sizeof *notes, by_line);
    for (uint32_t first = 0, next = 0; first < cpu->notes.count; first = next) {
        uint32_t times = 0;
        for (; next < cpu->notes.count && by_line_and_text(&notes[first], &notes[next]) == 0; next++)
            times += next == first || notes[next].instruction != notes[next - 1].instruction;
        hd_bytes_print(text, times > 1 ? "%s: %s (%u times)\n" : "%s: %s\n", notes[first].place,
                       notes[first].text, times);
    }
}
