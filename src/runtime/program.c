#include "runtime/program.h"

#include "base/debugger.h"
#include "base/environment.h"
#include "base/text.h"
#include "runtime/abi.h"
#include "runtime/grid.h"

#include <string.h>

static void destroy_program(hd_object *object) {
    hd_program *program = (hd_program *)object;
    hd_bytes_free(&program->reply);
    hd_arena_free(&program->arena);
}

const hd_class hd_program_class = {.name = "program", .destroy = destroy_program};

static hd_status check_desc(const hd_program_desc *desc) {
    HD_TRY(hd_require_zero(desc->reserved, "descriptor"));
    const int given =
        (desc->path != NULL) + (desc->source != NULL) + (desc->bundle != NULL || desc->bundle_size > 0);
    if (given != 1)
        return HD_FAIL(HD_ERR_ARGUMENT, "the descriptor must set one of path, source and bundle, and sets %s",
                       given == 0 ? "none" : "several");
    if (!desc->path && !desc->source)
        return HD_FAIL(HD_ERR_UNSUPPORTED,
                       "this version of Heddle cannot load a bundle; give a path or a source");
    return HD_OK;
}

static uint32_t count_texts(const char *const *texts) {
    uint32_t count = 0;
    while (texts && texts[count])
        count++;
    return count;
}

static hd_status parse(hd_program *program, const hd_program_desc *desc) {
    const char *source_name = desc->name ? desc->name : "<source>";
    program->name = hd_arena_print(&program->arena, "%s", desc->path ? desc->path : source_name);
    if (!program->name)
        return HD_FAIL_MEMORY("the program's name");
    program->options = program->context->options;
    HD_TRY(hd_override_options(&program->options, desc->optimization, desc->fast_math, desc->verify));

    hd_bytes directory = {0};
    hd_append_current_directory(&directory);
    if (directory.size > 0) {
        program->directory = hd_arena_print(&program->arena, "%s", hd_bytes_text(&directory));
        directory.failed |= !program->directory;
    }
    hd_parse_request request = {.path = program->name,
                                .source = desc->source,
                                .directory = (const char *)directory.data,
                                .define_count = count_texts(desc->defines),
                                .include_dir_count = count_texts(desc->include_dirs),
                                .defines = (const char **)desc->defines,
                                .include_dirs = (const char **)desc->include_dirs};
    const hd_status status = directory.failed
                                 ? HD_FAIL_MEMORY("the current directory's name")
                                 : hd_compiler_parse(&program->context->compiler, &request, &program->reply);
    hd_bytes_free(&directory);
    if (status != HD_OK)
        return status;
    hd_codec reader = hd_codec_reader(hd_bytes_span(&program->reply), &program->arena);
    hd_code_module(&reader, &program->module);
    return hd_compiler_check_reply(&reader);
}

hd_status hd_program_create_sized(hd_context *context, const hd_program_desc *desc, size_t desc_size,
                                  hd_program **program) {
    HD_CLEAR_RESULT(program, NULL);
    HD_TRY(hd_require(context, &hd_context_class));
    hd_program_desc own;
    HD_TRY(hd_read_desc(&own, sizeof own, desc, desc_size));
    HD_TRY(check_desc(&own));
    hd_program *made = hd_object_create(&hd_program_class, sizeof *made, &context->object);
    if (!made)
        return HD_ERR_MEMORY;
    made->context = context;
    const hd_status status = parse(made, &own);
    *program = hd_keep_if_ok(made, status);
    return status;
}

hd_build_request hd_program_request(const hd_program *program, const hd_signature *signature) {
    const bool debugs = hd_debugger_is_attached();
    return (hd_build_request){.bitcode = program->module.bitcode,
                              .kernel = *signature,
                              .level = program->options.level,
                              .debug = debugs ? HD_DEBUG_LEVEL_FULL : HD_DEBUG_LEVEL_OFF,
                              .directory = debugs ? program->directory : NULL,
                              .fast_math = program->options.fast_math,
                              .verify = program->options.verify};
}

/* ---- Reflection ---- */

static hd_status refuse_name(const hd_program *program, const char *name) {
    hd_bytes names = {0};
    for (uint32_t i = 0; i < program->module.kernel_count; i++)
        hd_bytes_print(&names, "%s %s", i == 0 ? "its kernels are" : ",", program->module.kernels[i].name);
    hd_error_set("%s has no kernel '%s'; %s", program->name, name,
                 program->module.kernel_count > 0 ? hd_bytes_text(&names)
                                                  : "no function in it is marked HD_KERNEL");
    hd_bytes_free(&names);
    return HD_ERR_ARGUMENT;
}

hd_status hd_program_find(const hd_program *program, const char *name, const hd_signature **signature) {
    HD_TRY(hd_require(program, &hd_program_class));
    if (!name)
        return HD_FAIL(HD_ERR_ARGUMENT, "the kernel's name is NULL");
    for (uint32_t i = 0; i < program->module.kernel_count; i++) {
        *signature = &program->module.kernels[i];
        if (strcmp((*signature)->name, name) == 0)
            return (*signature)->refusal ? HD_FAIL(HD_ERR_COMPILE, "%s", (*signature)->refusal) : HD_OK;
    }
    return refuse_name(program, name);
}

const char *hd_program_warnings(const hd_program *program) {
    return hd_is_a(program, &hd_program_class) ? program->module.warnings : "";
}

size_t hd_program_kernel_count(const hd_program *program) {
    return hd_is_a(program, &hd_program_class) ? program->module.kernel_count : 0;
}

const char *hd_program_kernel_name(const hd_program *program, size_t index) {
    return index < hd_program_kernel_count(program) ? program->module.kernels[index].name : NULL;
}

hd_status hd_program_kernel_info_sized(const hd_program *program, const char *kernel, hd_kernel_info *info,
                                       size_t info_size) {
    const hd_signature *signature = NULL;
    HD_TRY(hd_clear_info(info, info_size));
    HD_TRY(hd_program_find(program, kernel, &signature));
    const hd_kernel_info own = {.name = signature->name,
                                .parameter_count = signature->slot_count,
                                .declared_group = hd_declared_group(signature),
                                .group_reason = signature->group_reason,
                                .shared_bytes = signature->shared_bytes,
                                .argument_bytes = signature->argument_bytes};
    hd_write_info(info, info_size, &own, sizeof own);
    return HD_OK;
}

hd_status hd_program_parameter_info_sized(const hd_program *program, const char *kernel, size_t index,
                                          hd_parameter_info *info, size_t info_size) {
    static const hd_parameter_kind kinds[] = {[HD_SLOT_SCALAR] = HD_PARAMETER_SCALAR,
                                              [HD_SLOT_STRUCT] = HD_PARAMETER_STRUCT,
                                              [HD_SLOT_POINTER] = HD_PARAMETER_POINTER,
                                              [HD_SLOT_VIEW] = HD_PARAMETER_VIEW};
    const hd_signature *signature = NULL;
    HD_TRY(hd_clear_info(info, info_size));
    HD_TRY(hd_program_find(program, kernel, &signature));
    if (index >= signature->slot_count)
        return HD_FAIL(HD_ERR_ARGUMENT, "kernel '%s' has %u parameters, and so none at index %zu", kernel,
                       signature->slot_count, index);
    const hd_slot *slot = &signature->slots[index];
    const hd_parameter_info own = {.name = slot->name,
                                   .type_name = slot->type_name,
                                   .type = slot->type,
                                   .kind = slot->kind == HD_SLOT_STRUCT && slot->is_dim ? HD_PARAMETER_DIM
                                                                                        : kinds[slot->kind],
                                   .is_const = slot->is_const,
                                   .is_specialized = slot->is_specialized,
                                   .ref_count = slot->ref_count};
    hd_write_info(info, info_size, &own, sizeof own);
    return HD_OK;
}
