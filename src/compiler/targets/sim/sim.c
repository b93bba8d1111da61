#include "compiler/targets/sim/sim.h"

#include "compiler/passes/passes.h"
#include "compiler/targets/native/native.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

static bool accept(compile_job *job) {
    if (strcmp(job->request->arch, "sim") != 0)
        return false;
    job->target = NEW(job, sim_state, 1);
    native_create_machine(job, "x86-64-v2", "", LLVMCodeGenLevelNone);
    return true;
}

static void settle_debug_information(compile_job *job) {
    if (job->request->debug == HD_DEBUG_LEVEL_OFF)
        LLVMStripModuleDebugInfo(job->module);
    else
        pass_keep_lines(job);
}

static hd_span make_assembly(compile_job *job) {
    return pipeline_generate(job, LLVMAssemblyFile);
}

static hd_span make_code(compile_job *job) {
    sim_state *sim = job->target;
    hd_sim_image *image = &sim->image;
    image->code = native_link(job, sim->entry);
    image->spots = sim->spots.items;
    image->spot_count = sim->spots.count;
    image->sites = sim->sites.items;
    image->site_count = sim->sites.count;
    image->variables = sim->variables.items;
    image->variable_count = sim->variables.count;
    hd_bytes output = {0};
    hd_codec writer = hd_codec_writer(&output);
    hd_code_sim_image(&writer, image);
    return job_adopt(job, &output);
}

/* No level, fact or fast math changes the code. */
// clang-format off
static const pass passes[] = {
    {"isolate",    0, sim_isolate_kernel,       NULL},
    {"headers",    0, sim_inline_headers,       NULL},
    {"foreign",    0, sim_remove_foreign_code,  "globaldce"},
    {"globals",    0, sim_list_globals,         NULL},
    {"instrument", 0, sim_instrument,           "globaldce"},
    {"debug",      0, settle_debug_information, NULL},
};
// clang-format on

const compile_target sim_target = {"sim", accept, passes, COUNT_OF(passes), make_assembly, make_code, NULL};
