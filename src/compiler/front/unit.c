#include "compiler/front/cuda.h"

#include <string.h>

static void add_notes(compile_job *job, parse_notes *notes, const clang_output *parsed,
                      const parse_inputs *inputs) {
    const char *before = notes->warnings;
    /* A file that serves several targets would warn of the same thing for each. */
    if (!strstr(before, parsed->warnings))
        notes->warnings = job_text(job, "%s%s%s", before, *before ? "\n" : "", parsed->warnings);
    notes->record_layouts = job_text(job, "%s%s", notes->record_layouts, parsed->record_layouts);
    notes->is_repeatable &= inputs->is_repeatable && !inputs->is_unsettled;

    const uint32_t earlier = notes->inputs.count;
    for (const hd_input *input = inputs->list.items; input < inputs->list.items + inputs->list.count;
         input++) {
        bool is_known = false;
        for (const hd_input *known = notes->inputs.items; known < notes->inputs.items + earlier; known++) {
            if (strcmp(known->path, input->path) != 0)
                continue;
            is_known = true;
            notes->is_repeatable &= known->kind == input->kind &&
                                    memcmp(&known->digest, &input->digest, sizeof known->digest) == 0;
        }
        if (!is_known)
            LIST_PUSH(job, notes->inputs, *input);
    }
}

void front_load_unit(compile_job *job, const hd_parse_request *request, const char *processor,
                     parse_notes *notes) {
    clang_output parsed = front_run_clang(job, request, processor);
    parse_inputs inputs = front_find_inputs(job, request, &parsed);
    /* Otherwise the cache could take what was made of a file for what its next version makes. */
    if (inputs.is_unsettled) {
        parsed = front_run_clang(job, request, processor);
        inputs = front_find_inputs(job, request, &parsed);
    }
    add_notes(job, notes, &parsed, &inputs);
    job_load_bitcode(job, parsed.bitcode);
    if (hd_is_cuda_file(request->path)) {
        cuda_adopt_module(job);
        cuda_lower_positions(job);
    }
}
