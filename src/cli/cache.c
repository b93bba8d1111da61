/* heddle cache */
#include "cli/commands.h"
#include "cli/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_json(const char *folder, uint64_t limit, const hd_cache_info *info) {
    fputs("{\n  \"folder\": ", stdout);
    cli_print_json_text(folder);
    printf(",\n  \"program_count\": %" PRIu64 ",\n  \"variant_count\": %" PRIu64 ",\n  \"bytes\": %" PRIu64
           ",\n  \"limit_bytes\": %" PRIu64 "\n}\n",
           info->program_count, info->variant_count, info->bytes, limit);
}

static void print_text(const char *folder, uint64_t limit, const hd_cache_info *info) {
    printf("folder    %s\nprograms  %" PRIu64 "\nvariants  %" PRIu64 "\nsize      %.2f MiB of %.2f MiB\n",
           folder, info->program_count, info->variant_count, (double)info->bytes / (1 << 20),
           (double)limit / (1 << 20));
}

cli_status cli_cache(hd_context *context, const cli_options *options) {
    if (options->operands.count > 0)
        return CLI_REFUSE("unexpected '%s'; see 'heddle cache --help'", options->operands.items[0]);
    hd_context_desc desc;
    hd_cache_info info;
    if (options->clear)
        CLI_TRY_LIBRARY(hd_context_clear_cache(context, HD_CLEAR_EVERYTHING));
    CLI_TRY_LIBRARY(hd_context_get_desc(context, &desc));
    CLI_TRY_LIBRARY(hd_context_get_cache_info(context, &info));
    const char *folder = strcmp(desc.cache_dir, "off") == 0 ? NULL : desc.cache_dir;
    if (options->json)
        print_json(folder, desc.cache_limit_bytes, &info);
    else if (folder)
        print_text(folder, desc.cache_limit_bytes, &info);
    else
        puts("the disk cache is off");
    return CLI_OK;
}
