/* heddle compile */
#include "cli/array.h"
#include "cli/commands.h"
#include "cli/output.h"

#include "base/arena.h"

#include <string.h>
#include <sys/stat.h>

typedef struct compilation {
    const cli_options *options;
    hd_program *program;
    hd_emit_desc desc;
    hd_blob *output;
    hd_arena arena;
} compilation;

static cli_status parse_format(const char *kind, hd_emit_format *format) {
    static const char *const available[] = {
        [HD_EMIT_LLVM] = "llvm", [HD_EMIT_ASM] = "asm", [HD_EMIT_PTX] = "ptx"};
    static const char *const unavailable[] = {"opencl", "header", "bundle"};
    if (!kind)
        return CLI_REFUSE("compile needs --emit llvm, --emit asm or --emit ptx");
    for (size_t i = 0; i < sizeof available / sizeof *available; i++) {
        if (strcmp(kind, available[i]) == 0) {
            *format = (hd_emit_format)i;
            return CLI_OK;
        }
    }
    for (size_t i = 0; i < sizeof unavailable / sizeof *unavailable; i++)
        if (strcmp(kind, unavailable[i]) == 0)
            return CLI_FAIL("--emit %s is not available in Heddle %s, which emits llvm, asm and ptx", kind,
                            hd_version());
    return CLI_REFUSE("--emit %s: unknown kind; use llvm, asm or ptx", kind);
}

static bool is_same_file(const char *path, const char *other_path) {
    struct stat file, other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && S_ISREG(file.st_mode) &&
           file.st_dev == other.st_dev && file.st_ino == other.st_ino;
}

static cli_status check_usage(const cli_options *options, hd_emit_format *format) {
    if (options->operands.count == 0)
        return CLI_REFUSE("compile needs a FILE; see 'heddle compile --help'");
    if (options->operands.count > 2)
        return CLI_REFUSE("unexpected '%s' after FILE and KERNEL", options->operands.items[2]);
    CLI_TRY(parse_format(options->emit, format));
    if (options->after && *format != HD_EMIT_LLVM)
        return CLI_REFUSE("--after shows IR, so it needs --emit llvm");
    if (options->depfile)
        return CLI_FAIL("--depfile is not available in Heddle %s", hd_version());
    if (options->output && is_same_file(options->output, options->operands.items[0]))
        return CLI_REFUSE("-o %s would overwrite the kernel file", options->output);
    return options->output ? cli_check_output(options->output) : CLI_OK;
}

/* Finds the HD_SPECIALIZE parameter that NAME=VALUES names, in the first chosen kernel that has one. */
static cli_status find_specialized(const compilation *job, const char *word, hd_parameter_info *parameter) {
    const size_t kernel_count = job->desc.kernel ? 1 : hd_program_kernel_count(job->program);
    for (size_t k = 0; k < kernel_count; k++) {
        const char *name = job->desc.kernel ? job->desc.kernel : hd_program_kernel_name(job->program, k);
        hd_kernel_info kernel;
        CLI_TRY_LIBRARY(hd_program_kernel_info(job->program, name, &kernel));
        for (size_t i = 0; i < kernel.parameter_count; i++) {
            CLI_TRY_LIBRARY(hd_program_parameter_info(job->program, name, i, parameter));
            if (parameter->is_specialized && cli_value_for(parameter->name, word))
                return CLI_OK;
        }
    }
    return CLI_REFUSE("--specialize %s: expected NAME=V[,V...], where NAME is an HD_SPECIALIZE parameter",
                      word);
}

static cli_status parse_specialization(compilation *job, const char *word, hd_specialization *result) {
    hd_parameter_info parameter;
    CLI_TRY(find_specialized(job, word, &parameter));
    const char *text = cli_value_for(parameter.name, word);
    const size_t count = cli_list_length(text);
    hd_arg *values = hd_arena_alloc(&job->arena, count, sizeof *values);
    if (!values)
        return CLI_OUT_OF_MEMORY();
    for (size_t i = 0; i < count; i++) {
        const size_t length = strcspn(text, ",");
        CLI_TRY(cli_parse_scalar(&parameter, text, length, &values[i]));
        text += length + 1;
    }
    *result = (hd_specialization){parameter.name, values, count};
    return CLI_OK;
}

static cli_status parse_specializations(compilation *job) {
    const cli_words words = job->options->specializations;
    hd_specialization *all = hd_arena_alloc(&job->arena, words.count, sizeof *all);
    if (!all)
        return CLI_OUT_OF_MEMORY();
    for (size_t i = 0; i < words.count; i++) {
        CLI_TRY(parse_specialization(job, words.items[i], &all[i]));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (cli_value_for(all[i].parameter, words.items[earlier]))
                return CLI_REFUSE("--specialize names %s twice; list its values with commas",
                                  all[i].parameter);
    }
    job->desc.specializations = all;
    job->desc.specialization_count = words.count;
    return CLI_OK;
}

static void write_blob(const void *blob, FILE *stream) {
    fwrite(hd_blob_data(blob), 1, hd_blob_size(blob), stream);
}

static cli_status compile(hd_context *context, compilation *job) {
    const cli_options *options = job->options;
    CLI_TRY(check_usage(options, &job->desc.format));
    job->desc.kernel = options->operands.items[1];
    job->desc.archs = options->archs.items;
    job->desc.group = options->group;
    job->desc.stop_after = options->after;
    CLI_TRY(cli_program_create(context, options, &job->program));
    CLI_TRY(parse_specializations(job));
    CLI_TRY_LIBRARY(hd_program_emit(job->program, &job->desc, &job->output));
    return cli_write_output(options->output ? options->output : "-", write_blob, job->output);
}

cli_status cli_compile(hd_context *context, const cli_options *options) {
    compilation job = {.options = options};
    const cli_status status = compile(context, &job);
    HD_RELEASE(job.output, job.program);
    hd_arena_free(&job.arena);
    return status;
}
