/* Compiler output for shipping. */
#include "runtime/emit.h"

#include "format/arch.h"

/* Takes the tasks from `*next` on that have its kernel and architecture. */
static hd_status gather_variants(hd_emission *emission, size_t *next, hd_bundle_code *code) {
    const hd_emit_task *first = &emission->tasks[*next];
    for (; *next < emission->task_count; ++*next) {
        const hd_emit_task *task = &emission->tasks[*next];
        if (task->kernel != first->kernel || task->arch != first->arch)
            break;
        if (task->answer.is_refusal)
            code->refusal = hd_bytes_text(&task->answer.bytes);
        code->variant_count++;
    }
    if (code->refusal)
        code->variant_count = 0;
    code->variants = hd_arena_alloc(&emission->arena, code->variant_count, sizeof *code->variants);
    if (!code->variants)
        return HD_FAIL_MEMORY("the bundle");
    for (uint32_t i = 0; i < code->variant_count; i++)
        code->variants[i] = (hd_bundle_variant){first[i].facts, hd_bytes_span(&first[i].answer.bytes)};
    return HD_OK;
}

/* A kernel that only some targets can have, such as one with inline PTX, is worth a warning. */
static hd_status report_refusals(const hd_emission *emission, const hd_bundle *bundle, uint32_t kernel) {
    const char *name = bundle->kernels[kernel].name;
    uint32_t refusals = 0;
    for (uint32_t i = 0; i < bundle->target_count; i++)
        refusals += bundle->targets[i].kernels[kernel].refusal != NULL;
    if (refusals > 0 && refusals == bundle->target_count)
        return HD_FAIL(HD_ERR_COMPILE, "kernel '%s': %s", name, bundle->targets[0].kernels[kernel].refusal);
    for (uint32_t i = 0; i < bundle->target_count; i++)
        if (bundle->targets[i].kernels[kernel].refusal)
            hd_log(&emission->program->context->logger, HD_LOG_WARNING,
                   "%s: warning: the bundle leaves out kernel '%s' for %s: %s", bundle->name, name,
                   bundle->targets[i].arch, bundle->targets[i].kernels[kernel].refusal);
    return HD_OK;
}

static hd_status gather_targets(hd_emission *emission, hd_bundle *bundle) {
    bundle->targets = hd_arena_alloc(&emission->arena, bundle->target_count, sizeof *bundle->targets);
    if (!bundle->targets)
        return HD_FAIL_MEMORY("the bundle");
    for (uint32_t i = 0; i < bundle->target_count; i++) {
        bundle->targets[i] = (hd_bundle_target){
            .arch = emission->archs[i],
            .abi = hd_arch_abi(emission->archs[i]),
            .kernels = hd_arena_alloc(&emission->arena, bundle->kernel_count, sizeof(hd_bundle_code))};
        if (!bundle->targets[i].kernels)
            return HD_FAIL_MEMORY("the bundle");
    }
    size_t next = 0;
    for (uint32_t kernel = 0; kernel < bundle->kernel_count; kernel++) {
        for (uint32_t i = 0; i < bundle->target_count; i++)
            HD_TRY(gather_variants(emission, &next, &bundle->targets[i].kernels[kernel]));
        HD_TRY(report_refusals(emission, bundle, kernel));
    }
    return HD_OK;
}

hd_status hd_assemble_bundle(hd_emission *emission, hd_bytes *output) {
    const hd_program *program = emission->program;
    hd_bundle bundle = {.name = program->name,
                        .writer = hd_version(),
                        .options = program->options,
                        .kernel_count = emission->kernel_count,
                        .kernels = (hd_signature *)emission->kernels,
                        .target_count = emission->arch_count,
                        .bitcode_abi = hd_arch_abi(hd_bitcode_arch),
                        .bitcode = emission->keeps_bitcode ? program->module.bitcode : (hd_span){0}};
    if (bundle.options.debug_info == HD_DEBUG_AUTO)
        bundle.options.debug_info = HD_DEBUG_OFF;
    HD_TRY(gather_targets(emission, &bundle));
    return hd_bundle_write(&bundle, output);
}
