#include "compiler/targets/opencl/opencl.h"

#include "compiler/passes/passes.h"

#include <string.h>

static bool accept(compile_job *job) {
    const hd_build_request *request = job->request;
    if (strcmp(request->arch, "opencl") != 0)
        return false;
    opencl_state *opencl = NEW(job, opencl_state, 1);
    memcpy(opencl->group,
           request->kernel.declared_group[0] ? request->kernel.declared_group : request->facts.group,
           sizeof opencl->group);
    job->target = opencl;
    return true;
}

static void choose_target(compile_job *job) {
    pass_choose_target(job, HD_TARGET_OPENCL, 120);
}

static hd_span make_assembly(compile_job *job) {
    opencl_write_kernel(job);
    const char *text = ((const opencl_state *)job->target)->image.text;
    return (hd_span){(const uint8_t *)text, strlen(text)};
}

static hd_span make_code(compile_job *job) {
    opencl_write_kernel(job);
    hd_bytes code = {0};
    hd_codec codec = hd_codec_writer(&code);
    hd_code_opencl_image(&codec, &((opencl_state *)job->target)->image);
    return job_adopt(job, &code);
}

#define TIDY "instsimplify,early-cse,sccp,adce"
#define STRAIGHTEN "simplifycfg<no-speculate-blocks>"

/* The device's compiler optimizes, so every level is the same, and the code keeps the source's shape. No pass
 * may speculate: a signed overflow that is harmless poison in the IR is undefined in C. */
// clang-format off
static const pass passes[] = {
    {"structs",    0, pass_copy_by_value,      NULL},
    {"flatten",    0, pass_flatten,            NULL},
    {"target",     0, choose_target,           NULL},
    {"survey",     0, opencl_survey,           NULL},
    {"faults",     0, pass_lower_faults,       NULL},
    {"math",       0, pass_recognize_math,     NULL},
    {"arguments",  0, pass_bind_arguments,     "always-inline,globaldce"},
    {"buffers",    0, opencl_bind_buffers,     "function(sroa<preserve-cfg>,instsimplify,adce)"},
    {"positions",  0, opencl_lower_positions,  "function(" TIDY "," STRAIGHTEN ")"},
    {"unroll",     0, opencl_unroll,           "function(jump-threading," STRAIGHTEN ",scalarizer," TIDY ")"},
    {"switches",   0, opencl_lower_switches,   "function(lower-switch,fix-irreducible)"},
    {"guard",      0, opencl_guard_range,      NULL},
    {"meetings",   0, opencl_lower_meetings,   NULL},
    {"atomics",    0, opencl_lower_atomics,    NULL},
    {"operations", 0, opencl_lower_operations, "function(mem2reg,instsimplify,adce)"},
    {"aggregates", 0, opencl_split_aggregates, NULL},
    {"copies",     0, opencl_lower_copies,     "function(sroa<preserve-cfg>,instsimplify,adce)"},
    {"by-value",   0, opencl_pass_by_value,    NULL},
    {"objects",    0, opencl_name_objects,     NULL},
    {"spaces",     0, opencl_resolve_spaces,   "function(adce)"},
    {"numbers",    0, opencl_split_numbers,    "function(" TIDY ")"},
    {"publish",    0, opencl_publish,          "function(fix-irreducible,instsimplify)"},
};
// clang-format on

const compile_target opencl_target = {"opencl",      accept,    passes, COUNT_OF(passes),
                                      make_assembly, make_code, NULL};
