/* Compiler output for reading, made without a device. */
#include "runtime/abi.h"
#include "runtime/grid.h"
#include "runtime/scalar.h"
#include "runtime/variants.h"

#include <inttypes.h>
#include <string.h>

/* Of one kernel for one architecture. Lists of values multiply. */
enum { MOST_COMBINATIONS = 256 };

struct hd_blob {
    hd_object object;
    hd_bytes bytes;
};

static void destroy_blob(hd_object *object) {
    hd_bytes_free(&((hd_blob *)object)->bytes);
}

static const hd_class blob_class = {.name = "blob", .destroy = destroy_blob};

const char *hd_blob_data(const hd_blob *blob) {
    return hd_is_a(blob, &blob_class) ? hd_bytes_text(&blob->bytes) : "";
}

size_t hd_blob_size(const hd_blob *blob) {
    return hd_is_a(blob, &blob_class) ? blob->bytes.size : 0;
}

typedef struct emitter {
    hd_program *program;
    const hd_emit_desc *desc;
    const hd_signature *kernels;
    uint32_t kernel_count;
    const hd_device_info *host;
    hd_bytes *output;
} emitter;

static bool is_ptx_arch(const char *arch) {
    return strncmp(arch, "sm_", 3) == 0;
}

/* The index of the HD_SPECIALIZE parameter with that name, or -1. */
static int find_specialized(const hd_signature *kernel, const char *name) {
    for (uint32_t i = 0; i < kernel->slot_count; i++)
        if (kernel->slots[i].is_specialized && strcmp(kernel->slots[i].name, name) == 0)
            return (int)i;
    return -1;
}

static hd_status check_specialization(const emitter *self, size_t index) {
    const hd_specialization *lists = self->desc->specializations, *list = &lists[index];
    if (!list->parameter || !list->values || list->value_count == 0)
        return HD_FAIL(HD_ERR_ARGUMENT, "specialization %zu lacks a parameter's name or its values", index);
    for (size_t i = 0; i < index; i++)
        if (strcmp(lists[i].parameter, list->parameter) == 0)
            return HD_FAIL(HD_ERR_ARGUMENT, "parameter '%s' is specialized twice", list->parameter);
    for (size_t i = 0; i < list->value_count; i++)
        if (!hd_arg_is_number(&list->values[i]))
            return HD_FAIL(HD_ERR_ARGUMENT, "a value for parameter '%s' is not a number", list->parameter);
    for (uint32_t i = 0; i < self->kernel_count; i++)
        if (find_specialized(&self->kernels[i], list->parameter) >= 0)
            return HD_OK;
    return HD_FAIL(HD_ERR_ARGUMENT, "there is no HD_SPECIALIZE parameter '%s' in %s", list->parameter,
                   self->desc->kernel ? self->desc->kernel : self->program->name);
}

static hd_status check_request(emitter *self) {
    const hd_emit_desc *desc = self->desc;
    HD_TRY(hd_require_zero(desc->reserved, "descriptor"));
    if ((unsigned)desc->format > HD_EMIT_PTX)
        return HD_FAIL(HD_ERR_UNSUPPORTED, "this version of Heddle has no output format %d",
                       (int)desc->format);
    if (desc->stop_after && desc->format != HD_EMIT_LLVM)
        return HD_FAIL(HD_ERR_ARGUMENT, "only LLVM IR can be emitted after a chosen pass");
    for (const char *const *arch = desc->archs; desc->format == HD_EMIT_PTX && arch && *arch; arch++)
        if (!is_ptx_arch(*arch))
            return HD_FAIL(HD_ERR_ARGUMENT, "PTX is for architectures such as sm_90, not for '%s'", *arch);
    if (desc->specialization_count > 0 && !desc->specializations)
        return HD_FAIL(HD_ERR_ARGUMENT, "the array of specializations is NULL");

    const hd_module *module = &self->program->module;
    self->kernels = module->kernels;
    self->kernel_count = desc->kernel ? 1 : module->kernel_count;
    if (desc->kernel)
        HD_TRY(hd_program_find(self->program, desc->kernel, &self->kernels));
    if (self->kernel_count == 0)
        return HD_FAIL(HD_ERR_COMPILE, "%s has no kernels: no function in it is marked HD_KERNEL",
                       self->program->name);
    for (uint32_t i = 0; i < self->kernel_count; i++)
        if (self->kernels[i].refusal)
            return HD_FAIL(HD_ERR_COMPILE, "%s", self->kernels[i].refusal);
    for (size_t i = 0; i < desc->specialization_count; i++)
        HD_TRY(check_specialization(self, i));
    return HD_OK;
}

/* Sets the values that `combination` stands for, as the digits of a number do, and ends a heading with them.
 */
static hd_status specialize(const emitter *self, hd_build_request *request, size_t combination) {
    for (size_t i = 0; i < self->desc->specialization_count; i++) {
        const hd_specialization *list = &self->desc->specializations[i];
        const int slot = find_specialized(&request->kernel, list->parameter);
        if (slot < 0)
            continue;
        const hd_arg *value = &list->values[combination % list->value_count];
        combination /= list->value_count;
        request->facts.specialized |= (uint64_t)1 << slot;
        const hd_status status =
            hd_convert_number(&request->kernel.slots[slot], value, &request->facts.values[slot]);
        if (status != HD_OK)
            return HD_BLAME(status, "parameter '%s'", list->parameter);
        if (value->kind == HD_ARG_KIND_FLOAT)
            hd_bytes_print(self->output, ", %s=%.17g", list->parameter, value->as.f);
        else if (value->kind == HD_ARG_KIND_INT)
            hd_bytes_print(self->output, ", %s=%" PRId64, list->parameter, value->as.i);
        else
            hd_bytes_print(self->output, ", %s=%" PRIu64, list->parameter, value->as.u);
    }
    hd_bytes_print(self->output, "\n");
    return HD_OK;
}

/* For one architecture, the PTX of all kernels is one module. */
static bool continues_module(const emitter *self, const hd_build_request *request) {
    const char *const *archs = self->desc->archs;
    return request->output == HD_OUTPUT_ASSEMBLY && is_ptx_arch(request->arch) &&
           !(archs && archs[0] && archs[1]) && request->kernel.name != self->kernels[0].name;
}

static const char *after_ptx_header(const char *text) {
    static const char last_line[] = ".address_size 64\n";
    const char *found = strstr(text, last_line);
    return found ? found + strlen(last_line) : text;
}

static hd_status emit_variant(const emitter *self, hd_build_request *request, size_t combination) {
    const char *comment = is_ptx_arch(request->arch) ? "//" : "#";
    hd_bytes_print(self->output, "%s%s %s for %s", self->output->size > 0 ? "\n" : "",
                   self->desc->format == HD_EMIT_LLVM ? ";" : comment, request->kernel.name, request->arch);
    HD_TRY(specialize(self, request, combination));
    hd_bytes reply = {0};
    const hd_status status = hd_compiler_build(&self->program->context->compiler, request, &reply);
    const char *text = hd_bytes_text(&reply);
    hd_bytes_print(self->output, "%s", continues_module(self, request) ? after_ptx_header(text) : text);
    hd_bytes_free(&reply);
    return status == HD_OK && self->output->failed ? HD_FAIL_MEMORY("the output") : status;
}

static hd_status emit_kernel(const emitter *self, const hd_signature *kernel) {
    const hd_emit_desc *desc = self->desc;
    size_t combinations = 1;
    for (size_t i = 0; i < desc->specialization_count; i++)
        if (find_specialized(kernel, desc->specializations[i].parameter) >= 0 &&
            (__builtin_mul_overflow(combinations, desc->specializations[i].value_count, &combinations) ||
             combinations > MOST_COMBINATIONS))
            return HD_FAIL(HD_ERR_ARGUMENT, "its values make more than %d variants", MOST_COMBINATIONS);
    hd_dim group = desc->group;
    HD_TRY(hd_resolve_group(kernel, self->host, &group));

    hd_build_request request = hd_program_request(self->program, kernel);
    request.output = desc->format == HD_EMIT_LLVM ? HD_OUTPUT_LLVM : HD_OUTPUT_ASSEMBLY;
    request.stop_after = desc->stop_after;
    request.tune_for_host = !desc->archs || !desc->archs[0];
    const char *const usual[] = {desc->format == HD_EMIT_PTX ? "sm_70" : self->host->arch, NULL};
    for (const char *const *arch = request.tune_for_host ? usual : desc->archs; *arch; arch++) {
        request.arch = *arch;
        request.facts = hd_likely_facts(kernel, is_ptx_arch(*arch), group);
        for (size_t combination = 0; combination < combinations; combination++)
            HD_TRY(emit_variant(self, &request, combination));
    }
    return HD_OK;
}

static hd_status emit_all(emitter *self, hd_arena *arena) {
    hd_device_info *host = NULL;
    HD_TRY(check_request(self));
    HD_TRY(hd_drivers[0]->list(arena, &host, &(uint32_t){0}));
    self->host = host;
    for (uint32_t i = 0; i < self->kernel_count; i++) {
        const hd_status status = emit_kernel(self, &self->kernels[i]);
        if (status != HD_OK)
            return HD_BLAME(status, "kernel '%s'", self->kernels[i].name);
    }
    return HD_OK;
}

hd_status hd_program_emit_sized(hd_program *program, const hd_emit_desc *desc, size_t desc_size,
                                hd_blob **output) {
    HD_CLEAR_RESULT(output, NULL);
    HD_TRY(hd_require(program, &hd_program_class));
    hd_emit_desc own;
    HD_TRY(hd_read_desc(&own, sizeof own, desc, desc_size));
    hd_blob *made = hd_object_create(&blob_class, sizeof *made, NULL);
    if (!made)
        return HD_ERR_MEMORY;
    hd_arena arena = {0};
    const hd_status status =
        emit_all(&(emitter){.program = program, .desc = &own, .output = &made->bytes}, &arena);
    hd_arena_free(&arena);
    *output = hd_keep_if_ok(made, status);
    return status;
}
