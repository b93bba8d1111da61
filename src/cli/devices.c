/* heddle devices */
#include "cli/commands.h"

#include <inttypes.h>
#include <stdio.h>

static void print_json_field(const char *key, const char *text) {
    printf("    \"%s\": %s", key, text ? "\"" : "null");
    for (const char *next = text; next && *next; next++) {
        if ((unsigned char)*next < ' ')
            printf("\\u%04x", (unsigned)*next);
        else
            printf("%s%c", *next == '"' || *next == '\\' ? "\\" : "", *next);
    }
    printf("%s,\n", text ? "\"" : "");
}

static void print_json(const hd_device_info *info) {
    printf("  {\n");
    print_json_field("selector", info->selector);
    print_json_field("kind", info->kind);
    print_json_field("name", info->name);
    print_json_field("arch", info->arch);
    print_json_field("unusable", info->unusable);
    printf("    \"index\": %" PRIu32 ",\n", info->index);
    printf("    \"compute_units\": %" PRIu32 ",\n", info->compute_units);
    printf("    \"warp_size\": %" PRIu32 ",\n", info->warp_size);
    printf("    \"max_group_threads\": %" PRIu32 ",\n", info->max_group_threads);
    printf("    \"max_group_size\": [%" PRId64 ", %" PRId64 ", %" PRId64 "],\n", info->max_group_size.x,
           info->max_group_size.y, info->max_group_size.z);
    printf("    \"max_shared_bytes\": %" PRIu64 ",\n", info->max_shared_bytes);
    printf("    \"max_argument_bytes\": %" PRIu64 ",\n", info->max_argument_bytes);
    printf("    \"memory_bytes\": %" PRIu64 ",\n", info->memory_bytes);
    printf("    \"is_gpu\": %s,\n", info->is_gpu ? "true" : "false");
    printf("    \"shares_host_memory\": %s\n", info->shares_host_memory ? "true" : "false");
    printf("  }");
}

static void print_text(const hd_device_info *info) {
    printf("%s  %s\n", info->selector, info->name);
    if (info->unusable) {
        printf("  unusable: %s\n", info->unusable);
        return;
    }
    printf("  architecture   %s\n", info->arch);
    printf("  compute units  %" PRIu32 "\n", info->compute_units);
    printf("  memory         %.1f GiB\n", (double)info->memory_bytes / (1 << 30));
    printf("  warp           %" PRIu32 " threads\n", info->warp_size);
    printf("  group          up to %" PRIu32 " threads and %" PRIu64 " KiB of shared memory\n",
           info->max_group_threads, info->max_shared_bytes / 1024);
    printf("  arguments      up to %" PRIu64 " bytes\n", info->max_argument_bytes);
}

cli_status cli_devices(hd_context *context, const cli_options *options) {
    if (options->operands.count > 0)
        return CLI_REFUSE("unexpected '%s'; see 'heddle devices --help'", options->operands.items[0]);
    size_t count;
    CLI_TRY_LIBRARY(hd_context_device_count(context, &count));
    if (options->json)
        puts("[");
    for (size_t i = 0; i < count; i++) {
        hd_device_info info;
        CLI_TRY_LIBRARY(hd_context_device_info(context, i, &info));
        if (options->json) {
            print_json(&info);
            puts(i + 1 < count ? "," : "");
        } else {
            print_text(&info);
        }
    }
    if (options->json)
        puts("]");
    return CLI_OK;
}
