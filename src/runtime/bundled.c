#include "runtime/bundled.h"

#include "base/files.h"
#include "format/arch.h"
#include "format/seal.h"

#include <errno.h>
#include <string.h>

bool hd_is_bundle_file(const char *path) {
    const char *extension = strrchr(path, '.');
    if (extension && strcmp(extension, ".hdb") == 0)
        return true;
    hd_bytes start = {0};
    hd_file_status status;
    const bool is_bundle = hd_read_regular_file(path, sizeof(hd_seal), &start, &status) == 0 &&
                           hd_looks_like_bundle(hd_bytes_span(&start));
    hd_bytes_free(&start);
    return is_bundle;
}

static hd_status take_bytes(const hd_program_desc *desc, hd_bytes *bytes) {
    hd_file_status file = {.size = desc->bundle_size};
    int error = desc->path ? hd_stat_file(desc->path, &file) : 0;
    if (file.size > HD_MAX_BUNDLE_BYTES)
        return HD_FAIL(HD_ERR_COMPILE, "the bundle passes the limit of %d MiB", HD_MAX_BUNDLE_BYTES >> 20);
    if (!desc->path)
        hd_bytes_append(bytes, desc->bundle, desc->bundle_size);
    else if (!error)
        error = hd_read_regular_file(desc->path, HD_MAX_BUNDLE_BYTES, bytes, &file);
    if (bytes->failed)
        return HD_FAIL_MEMORY("the bundle");
    return error ? HD_FAIL(HD_ERR_COMPILE, "cannot read the bundle: %s", hd_errno_text(error)) : HD_OK;
}

static hd_status keep_own_options(hd_program *program, const hd_program_desc *desc) {
    program->options = program->bundle->options;
    hd_compile_options wanted = program->options;
    HD_TRY(hd_apply_program_options(&wanted, desc));
    const char *changed = hd_differing_option(wanted, program->options);
    if (desc->defines && *desc->defines)
        changed = "defines";
    if (desc->instances && *desc->instances)
        changed = "instances";
    if (desc->include_dirs && *desc->include_dirs)
        changed = "include_dirs";
    if (desc->global_count > 0)
        changed = "globals";
    return changed
               ? HD_FAIL(HD_ERR_ARGUMENT, "a bundle is compiled already, so its %s cannot change", changed)
               : HD_OK;
}

static hd_status list_archs(hd_program *program) {
    const hd_bundle *bundle = program->bundle;
    const char **archs =
        (const char **)hd_arena_alloc(&program->arena, bundle->target_count + 2, sizeof *archs);
    if (!archs)
        return HD_FAIL_MEMORY("the bundle");
    for (uint32_t i = 0; i < bundle->target_count; i++)
        archs[i] = bundle->targets[i].arch;
    archs[bundle->target_count] = bundle->bitcode.size > 0 ? hd_bitcode_arch : NULL;
    program->archs = archs;
    return HD_OK;
}

hd_status hd_open_bundle(hd_program *program, const hd_program_desc *desc) {
    HD_TRY(take_bytes(desc, &program->bytes));
    hd_bundle *bundle = hd_arena_alloc(&program->arena, 1, sizeof *bundle);
    if (!bundle)
        return HD_FAIL_MEMORY("the bundle");
    HD_TRY(hd_bundle_read(hd_bytes_span(&program->bytes), &program->arena, bundle));
    program->bundle = bundle;
    const bool knows_bitcode = bundle->bitcode_abi <= hd_arch_abi(hd_bitcode_arch);
    program->module = (hd_module){.bitcode = knows_bitcode ? bundle->bitcode : (hd_span){0},
                                  .warnings = "",
                                  .kernel_count = bundle->kernel_count,
                                  .kernels = bundle->kernels};
    HD_TRY(keep_own_options(program, desc));
    return list_archs(program);
}

static hd_status refuse_arch(const hd_program *program, const hd_device_info *device) {
    hd_bytes archs = {0};
    for (const char *const *arch = program->archs; *arch; arch++)
        hd_bytes_print(&archs, "%s%s", arch > program->archs ? ", " : "", *arch);
    hd_error_set("the bundle %s has no code that %s (%s) runs; it has %s", program->name, device->selector,
                 device->arch, hd_bytes_text(&archs));
    hd_bytes_free(&archs);
    return HD_ERR_UNSUPPORTED;
}

static hd_status refuse_newer(const hd_program *program, const char *arch) {
    return HD_FAIL(HD_ERR_UNSUPPORTED,
                   "the bundle %s was made by Heddle %s, and its code for %s needs a newer library than %s",
                   program->name, program->bundle->writer, arch, hd_version());
}

hd_status hd_find_bundled(const hd_program *program, const hd_signature *kernel, const hd_device_info *device,
                          const hd_bundle_code **code) {
    const hd_bundle *bundle = program->bundle;
    *code = NULL;
    if (!bundle)
        return HD_OK;
    if (strcmp(device->arch, hd_bitcode_arch) == 0 && bundle->bitcode.size > 0)
        return program->module.bitcode.size > 0 ? HD_OK : refuse_newer(program, hd_bitcode_arch);
    const char *best = NULL, *refusal = NULL, *newer = NULL;
    for (uint32_t i = 0; i < bundle->target_count; i++) {
        const hd_bundle_target *target = &bundle->targets[i];
        const hd_bundle_code *candidate = &target->kernels[kernel - bundle->kernels];
        if (!hd_arch_runs(device->arch, target->arch))
            continue;
        if (target->abi > hd_arch_abi(target->arch)) {
            newer = target->arch;
        } else if (candidate->refusal) {
            refusal = candidate->refusal;
        } else if (!best || hd_arch_level(target->arch) > hd_arch_level(best)) {
            best = target->arch;
            *code = candidate;
        }
    }
    if (!best && refusal)
        return HD_FAIL(HD_ERR_UNSUPPORTED, "the bundle %s leaves it out for %s: %s", program->name,
                       device->arch, refusal);
    if (!best)
        return newer ? refuse_newer(program, newer) : refuse_arch(program, device);
    hd_trace_step(&program->context->trace, "bundle hit",
                  (hd_trace_subject){program->name, kernel->name, best}, hd_nanoseconds());
    hd_log(&program->context->logger, HD_LOG_INFO, "%s: kernel '%s' for %s: found in the bundle",
           program->name, kernel->name, best);
    return HD_OK;
}

const hd_bundle_variant *hd_choose_bundled(const hd_bundle_code *code, const hd_facts *facts) {
    const hd_bundle_variant *variant = code->variants;
    while (!hd_facts_cover(facts, &variant->facts))
        variant++;
    return variant;
}
