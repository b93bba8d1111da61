/* Compiler output, made without a device: checks the request, lists the variants, and compiles them. */
#include "runtime/emit.h"

#include "base/text.h"
#include "format/arch.h"
#include "format/ptx_image.h"
#include "runtime/abi.h"
#include "runtime/blob.h"
#include "runtime/grid.h"
#include "runtime/parallel.h"
#include "runtime/scalar.h"
#include "runtime/type.h"
#include "runtime/variants.h"

#include <inttypes.h>
#include <string.h>

/* Of one kernel for one architecture. Lists of values multiply. */
enum { MOST_COMBINATIONS = 256 };

/* ---- Checks ---- */

/* The index of the HD_SPECIALIZE parameter with that name, or -1. */
static int find_specialized(const hd_signature *kernel, const char *name) {
    for (uint32_t i = 0; i < kernel->slot_count; i++)
        if (kernel->slots[i].is_specialized && strcmp(kernel->slots[i].name, name) == 0)
            return (int)i;
    return -1;
}

static hd_status check_specialization(const hd_emission *self, size_t index) {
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

static hd_status check_request(hd_emission *self) {
    const hd_emit_desc *desc = self->desc;
    HD_TRY(hd_require_zero(desc->reserved, "descriptor"));
    if ((unsigned)desc->format > HD_EMIT_EXPLANATION)
        return HD_FAIL(HD_ERR_UNSUPPORTED, "this version of Heddle has no output format %d",
                       (int)desc->format);
    if (desc->stop_after && desc->format != HD_EMIT_LLVM)
        return HD_FAIL(HD_ERR_ARGUMENT, "only LLVM IR can be emitted after a chosen pass");
    for (const char *const *arch = desc->archs; desc->format == HD_EMIT_PTX && arch && *arch; arch++)
        if (!hd_arch_is_ptx(*arch))
            return HD_FAIL(HD_ERR_ARGUMENT, "PTX is for architectures such as sm_90, not for '%s'", *arch);
    for (const char *const *arch = desc->archs; desc->format == HD_EMIT_OPENCL && arch && *arch; arch++)
        if (strcmp(*arch, hd_opencl_arch) != 0)
            return HD_FAIL(HD_ERR_ARGUMENT, "OpenCL C is for the architecture opencl, not for '%s'", *arch);
    if (desc->specialization_count > 0 && !desc->specializations)
        return HD_FAIL(HD_ERR_ARGUMENT, "the array of specializations is NULL");

    const hd_module *module = &self->program->module;
    if (module->bitcode.size == 0)
        return HD_FAIL(HD_ERR_UNSUPPORTED,
                       "the bundle %s has no bitcode that this library can compile; its %s part holds that",
                       self->program->name, hd_bitcode_arch);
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

/* ---- The list of variants ---- */

static bool names_archs(const hd_emit_desc *desc) {
    return desc->archs && desc->archs[0];
}

/* Code for a card that is newer than all that the compiler knows goes by the name that such a card asks for.
 */
static const char *stored_name(hd_emission *self, const char *arch) {
    const hd_ptx_target *target =
        hd_arch_is_ptx(arch) ? hd_ptx_target_for(hd_arch_level(arch), UINT32_MAX) : NULL;
    return target ? hd_arena_print(&self->arena, "sm_%" PRIu32, target->sm) : arch;
}

static hd_status add_arch(hd_emission *self, const char *arch) {
    const bool is_bundle = self->desc->format == HD_EMIT_BUNDLE;
    if (is_bundle && strcmp(arch, hd_bitcode_arch) == 0) {
        self->keeps_bitcode = true;
        return HD_OK;
    }
    if (is_bundle && !(arch = stored_name(self, arch)))
        return HD_FAIL_MEMORY("the architectures");
    for (uint32_t i = 0; i < self->arch_count; i++)
        if (strcmp(self->archs[i], arch) == 0)
            return HD_OK;
    self->archs[self->arch_count++] = arch;
    return HD_OK;
}

static hd_status choose_archs(hd_emission *self, const hd_device_info *host) {
    const hd_emit_desc *desc = self->desc;
    const char *usual[] = {host->arch, NULL};
    if (desc->format == HD_EMIT_PTX || desc->format == HD_EMIT_OPENCL)
        usual[0] = desc->format == HD_EMIT_PTX ? "sm_70" : hd_opencl_arch;
    const char *const *wanted = names_archs(desc)                ? desc->archs
                                : desc->format == HD_EMIT_BUNDLE ? hd_portable_archs
                                                                 : usual;
    self->archs = (const char **)hd_arena_alloc(&self->arena, hd_count_texts(wanted), sizeof *self->archs);
    if (!self->archs)
        return HD_FAIL_MEMORY("the architectures");
    for (; *wanted; wanted++)
        HD_TRY(add_arch(self, *wanted));
    return HD_OK;
}

static const char *with_value(hd_arena *arena, const char *values, const char *name, const hd_arg *value) {
    if (value->kind == HD_ARG_KIND_FLOAT)
        return hd_arena_print(arena, "%s, %s=%.17g", values, name, value->as.f);
    if (value->kind == HD_ARG_KIND_INT)
        return hd_arena_print(arena, "%s, %s=%" PRId64, values, name, value->as.i);
    return hd_arena_print(arena, "%s, %s=%" PRIu64, values, name, value->as.u);
}

/* Sets the values that `combination` stands for, as the digits of a number do. */
static hd_status specialize(hd_emission *self, hd_emit_task *task, size_t combination) {
    for (size_t i = 0; i < self->desc->specialization_count; i++) {
        const hd_specialization *list = &self->desc->specializations[i];
        const int slot = find_specialized(task->kernel, list->parameter);
        if (slot < 0)
            continue;
        const hd_arg *value = &list->values[combination % list->value_count];
        combination /= list->value_count;
        task->facts.specialized |= (uint64_t)1 << slot;
        const hd_status status =
            hd_convert_number(&task->kernel->slots[slot], value, &task->facts.values[slot]);
        if (status != HD_OK)
            return HD_BLAME(status, "parameter '%s'", list->parameter);
        task->values = with_value(&self->arena, task->values, list->parameter, value);
        if (!task->values)
            return HD_FAIL_MEMORY("the list of variants");
    }
    return HD_OK;
}

static hd_status count_combinations(const hd_emit_desc *desc, const hd_signature *kernel, size_t *count) {
    *count = 1;
    for (size_t i = 0; i < desc->specialization_count; i++)
        if (find_specialized(kernel, desc->specializations[i].parameter) >= 0 &&
            (__builtin_mul_overflow(*count, desc->specializations[i].value_count, count) ||
             *count > MOST_COMBINATIONS))
            return HD_FAIL(HD_ERR_ARGUMENT, "its values make more than %d variants", MOST_COMBINATIONS);
    return HD_OK;
}

/* Adds the variant for fewer facts, unless the last task has no more than those. */
static void add_fallback(hd_bytes *tasks, hd_emit_task *last, hd_facts facts) {
    if (hd_facts_cover(&facts, &last->facts))
        return;
    last->facts = facts;
    last->values = "";
    hd_bytes_append(tasks, last, sizeof *last);
}

static hd_status list_variants(hd_emission *self, const hd_device_info *host, const hd_signature *kernel,
                               hd_bytes *tasks) {
    const hd_emit_desc *desc = self->desc;
    const hd_dim declared = hd_declared_group(kernel);
    hd_dim group = desc->kernel || hd_dim_is_zero(declared) ? desc->group : declared;
    size_t combinations = 0;
    HD_TRY(count_combinations(desc, kernel, &combinations));
    HD_TRY(hd_resolve_group(kernel, host, &group));
    for (uint32_t i = 0; i < self->arch_count; i++) {
        const bool is_gpu = hd_arch_runs_grids(self->archs[i]);
        const hd_facts dense = hd_likely_facts(kernel, is_gpu, group);
        hd_emit_task task = {0};
        for (size_t combination = 0; combination < combinations; combination++) {
            task = (hd_emit_task){.kernel = kernel, .arch = self->archs[i], .facts = dense, .values = ""};
            HD_TRY(specialize(self, &task, combination));
            hd_bytes_append(tasks, &task, sizeof task);
        }
        if (desc->format == HD_EMIT_BUNDLE) {
            add_fallback(tasks, &task, dense);
            add_fallback(tasks, &task, hd_likely_facts(kernel, is_gpu, declared));
            add_fallback(tasks, &task, (hd_facts){0});
        }
    }
    return HD_OK;
}

static hd_status list_tasks(hd_emission *self, hd_bytes *tasks) {
    hd_device_info *host = NULL;
    HD_TRY(hd_drivers[0]->list(&self->arena, &host, &(uint32_t){0}));
    HD_TRY(choose_archs(self, host));
    for (uint32_t i = 0; i < self->kernel_count; i++) {
        const hd_status status = list_variants(self, host, &self->kernels[i], tasks);
        if (status != HD_OK)
            return HD_BLAME(status, "kernel '%s'", self->kernels[i].name);
    }
    if (tasks->failed)
        return HD_FAIL_MEMORY("the list of variants");
    self->tasks = (hd_emit_task *)tasks->data;
    self->task_count = tasks->size / sizeof *self->tasks;
    return HD_OK;
}

/* ---- Compiling ---- */

static hd_status compile_task(void *emission, size_t index) {
    const hd_emission *self = emission;
    const hd_emit_desc *desc = self->desc;
    const bool is_bundle = desc->format == HD_EMIT_BUNDLE;
    hd_emit_task *task = &self->tasks[index];
    hd_build_request request = hd_program_request(self->program, task->kernel, false);
    request.arch = task->arch;
    request.facts = task->facts;
    request.output = is_bundle                      ? HD_OUTPUT_IMAGE
                     : desc->format == HD_EMIT_LLVM ? HD_OUTPUT_LLVM
                                                    : HD_OUTPUT_ASSEMBLY;
    if (desc->format == HD_EMIT_EXPLANATION) {
        request.output = HD_OUTPUT_EXPLANATION;
        request.debug = HD_DEBUG_LEVEL_LINES;
    }
    request.stop_after = desc->stop_after;
    request.tune_for_host = !is_bundle && !names_archs(desc);
    const hd_status status = hd_compile(self->program, &request, &task->answer);
    if (status == HD_OK || (task->answer.is_refusal && is_bundle && !names_archs(desc)))
        return HD_OK;
    return HD_BLAME(status, "kernel '%s'", task->kernel->name);
}

static hd_status emit(hd_emission *self, hd_bytes *tasks, hd_bytes *output) {
    HD_TRY(check_request(self));
    HD_TRY(list_tasks(self, tasks));
    HD_TRY(hd_run_in_parallel(self->program->context->compiler.jobs, self->task_count, compile_task, self));
    return self->desc->format == HD_EMIT_BUNDLE ? hd_assemble_bundle(self, output)
                                                : hd_assemble_text(self, output);
}

hd_status hd_program_emit_sized(hd_program *program, const hd_emit_desc *desc, size_t desc_size,
                                hd_blob **output) {
    HD_CLEAR_RESULT(output, NULL);
    HD_TRY(hd_require(program, &hd_program_class));
    hd_emit_desc own;
    HD_TRY(hd_read_desc(&own, sizeof own, desc, desc_size));
    hd_blob *made = hd_blob_create();
    if (!made)
        return HD_ERR_MEMORY;
    hd_emission emission = {.program = program, .desc = &own};
    hd_bytes tasks = {0};
    const hd_status status = emit(&emission, &tasks, &made->bytes);
    for (size_t i = 0; i < emission.task_count; i++)
        hd_bytes_free(&emission.tasks[i].answer.bytes);
    hd_bytes_free(&tasks);
    hd_arena_free(&emission.arena);
    *output = hd_keep_if_ok(made, status);
    return status;
}
