#include "runtime/context.h"

#include "base/environment.h"
#include "base/text.h"
#include "runtime/abi.h"

#include <string.h>

enum { DEFAULT_CACHE_BYTES = 256 << 20 };

static const char off[] = "off";

static void destroy_context(hd_object *object) {
    hd_context *context = (hd_context *)object;
    hd_compiler_close(&context->compiler);
    hd_trace_close(&context->trace);
    hd_bytes_free(&context->listing);
    hd_arena_free(&context->listing_arena);
    hd_bytes_free(&context->intrinsics);
    hd_arena_free(&context->intrinsic_arena);
    hd_arena_free(&context->arena);
}

const hd_class hd_context_class = {.name = "context", .destroy = destroy_context};

static const char *variable(const hd_context *context, const char *name) {
    return context->desc.ignore_environment ? NULL : hd_environment_variable(name);
}

/* ---- Devices ---- */

hd_status hd_find_driver(const char *kind, const hd_driver **driver) {
    for (const hd_driver *const *known = hd_drivers; *known; known++) {
        *driver = *known;
        if (strcmp(kind, (*known)->kind) == 0)
            return HD_OK;
    }
    hd_bytes kinds = {0};
    for (const hd_driver *const *known = hd_drivers; *known; known++)
        hd_bytes_print(&kinds, "%s%s", known > hd_drivers ? ", " : "", (*known)->kind);
    hd_error_set("there is no device kind '%s'; the kinds are %s", kind, hd_bytes_text(&kinds));
    hd_bytes_free(&kinds);
    return HD_ERR_NO_DEVICE;
}

bool hd_is_enabled(const hd_context *context, const hd_driver *driver) {
    for (const char *const *kind = context->desc.device_kinds; *kind; kind++)
        if (strcmp(*kind, driver->kind) == 0)
            return true;
    return false;
}

static const char *const *all_kinds(hd_arena *arena) {
    size_t count = 0;
    while (hd_drivers[count])
        count++;
    const char **kinds = (const char **)hd_arena_alloc(arena, count + 1, sizeof *kinds);
    for (size_t i = 0; kinds && i < count; i++)
        kinds[i] = hd_drivers[i]->kind;
    return kinds;
}

static hd_status settle_kinds(hd_context *context) {
    hd_context_desc *desc = &context->desc;
    desc->device_kinds = desc->device_kinds ? hd_arena_copy_texts(&context->arena, desc->device_kinds)
                                            : all_kinds(&context->arena);
    if (!desc->device_kinds)
        return HD_FAIL_MEMORY("the kinds of device");
    for (const char *const *kind = desc->device_kinds; *kind; kind++)
        if (hd_find_driver(*kind, &(const hd_driver *){NULL}) != HD_OK)
            return HD_BLAME(HD_ERR_ARGUMENT, "device_kinds");
    return HD_OK;
}

static hd_status read_extra(hd_context *context, const char *text, hd_selector *extra) {
    const hd_driver *driver = NULL;
    HD_TRY(hd_parse_selector(text, &context->arena, extra));
    if (hd_find_driver(extra->kind, &driver) != HD_OK)
        return HD_ERR_ARGUMENT;
    return hd_is_enabled(context, driver) ? HD_OK
                                          : HD_FAIL(HD_ERR_ARGUMENT, "its kind is not in device_kinds");
}

static hd_status settle_extras(hd_context *context) {
    const size_t count = hd_count_texts(context->desc.extra_devices);
    const char *const *texts = hd_arena_copy_texts(&context->arena, context->desc.extra_devices);
    context->desc.extra_devices = texts;
    context->extras = hd_arena_alloc(&context->arena, count, sizeof *context->extras);
    if (!texts || !context->extras)
        return HD_FAIL_MEMORY("the extra devices");
    for (size_t i = 0; i < count; i++) {
        const hd_status status = read_extra(context, texts[i], &context->extras[i]);
        if (status != HD_OK)
            return HD_BLAME(status, "extra device '%s'", texts[i]);
    }
    return HD_OK;
}

static hd_status settle_devices(hd_context *context) {
    hd_context_desc *desc = &context->desc;
    const char *selector = desc->device ? desc->device : variable(context, "HEDDLE_DEVICE");
    context->selector_is_from_environment = selector && !desc->device;
    desc->device = hd_arena_print(&context->arena, "%s", selector ? selector : "best");
    if (!desc->device)
        return HD_FAIL_MEMORY("the default selector");
    uint32_t fallback = HD_ON;
    HD_TRY(hd_apply_option(&fallback, desc->cpu_fallback, HD_OFF, "cpu_fallback", "hd_switch"));
    desc->cpu_fallback = (hd_switch)fallback;
    HD_TRY(settle_kinds(context));
    return settle_extras(context);
}

/* ---- The disk cache ---- */

/* Appends nothing if there is to be no cache. The XDG specification has relative paths ignored. */
static void find_cache_folder(const hd_context *context, hd_bytes *folder) {
    const char *named =
        context->desc.cache_dir ? context->desc.cache_dir : variable(context, "HEDDLE_CACHE_DIR");
    const char *caches = variable(context, "XDG_CACHE_HOME"), *home = variable(context, "HOME");
    if (named && strcmp(named, off) != 0)
        hd_append_absolute_path(folder, named);
    else if (!named && caches && *caches == '/')
        hd_bytes_print(folder, "%s/heddle", caches);
    else if (!named && home && *home == '/')
        hd_bytes_print(folder, "%s/.cache/heddle", home);
}

static hd_status settle_cache(hd_context *context) {
    hd_context_desc *desc = &context->desc;
    if (desc->cache_dir && !*desc->cache_dir)
        return HD_FAIL(HD_ERR_ARGUMENT, "cache_dir is empty; name a folder, or \"%s\"", off);
    hd_bytes folder = {0};
    find_cache_folder(context, &folder);
    const bool is_on = folder.size > 0 || folder.failed;
    desc->cache_dir = folder.failed ? NULL
                      : is_on       ? hd_arena_print(&context->arena, "%s", hd_bytes_text(&folder))
                                    : off;
    hd_bytes_free(&folder);
    if (desc->cache_limit_bytes == 0)
        desc->cache_limit_bytes = DEFAULT_CACHE_BYTES;
    context->cache =
        (hd_disk_cache){is_on ? desc->cache_dir : NULL, desc->cache_limit_bytes, &context->logger};
    return desc->cache_dir ? HD_OK : HD_FAIL_MEMORY("the cache's path");
}

/* ---- The trace ---- */

static hd_status settle_trace(hd_context *context) {
    hd_context_desc *desc = &context->desc;
    const char *origin = desc->trace_file ? "" : " (from HEDDLE_TRACE)";
    const char *named = desc->trace_file ? desc->trace_file : variable(context, "HEDDLE_TRACE");
    desc->trace_file = off;
    if (!named || strcmp(named, off) == 0)
        return HD_OK;
    if (!*named)
        return HD_FAIL(HD_ERR_ARGUMENT, "trace_file is empty; name a file, or \"%s\"", off);
    hd_bytes path = {0};
    hd_append_absolute_path(&path, named);
    desc->trace_file = path.failed ? NULL : hd_arena_print(&context->arena, "%s", hd_bytes_text(&path));
    hd_bytes_free(&path);
    if (!desc->trace_file)
        return HD_FAIL_MEMORY("the trace's path");
    return hd_trace_open(&context->trace, desc->trace_file, origin, &context->logger);
}

/* ---- Contexts ---- */

static hd_status settle(hd_context *context) {
    hd_context_desc *desc = &context->desc;
    context->lock = HD_NEW_MUTEX;
    context->logger = (hd_logger){desc->log, desc->user_data};
    context->options = hd_default_options;
    HD_TRY(hd_apply_context_options(&context->options, desc));
    hd_show_context_options(context->options, desc);
    HD_TRY(settle_devices(context));
    HD_TRY(settle_cache(context));
    HD_TRY(hd_compiler_open(&context->compiler, desc));
    return settle_trace(context); /* last, so that a refused descriptor costs no earlier trace */
}

hd_status hd_context_create_sized(const hd_context_desc *desc, size_t desc_size, hd_context **context) {
    HD_CLEAR_RESULT(context, NULL);
    hd_context_desc own;
    HD_TRY(hd_read_desc(&own, sizeof own, desc, desc_size));
    HD_TRY(hd_require_zero(own.reserved, "descriptor"));
    hd_context *made = hd_object_create(&hd_context_class, sizeof *made, NULL);
    if (!made)
        return HD_ERR_MEMORY;
    made->desc = own;
    const hd_status status = settle(made);
    *context = hd_keep_if_ok(made, status);
    return status;
}

hd_status hd_context_get_desc_sized(const hd_context *context, hd_context_desc *desc, size_t desc_size) {
    HD_TRY(hd_clear_info(desc, desc_size));
    HD_TRY(hd_require(context, &hd_context_class));
    hd_write_info(desc, desc_size, &context->desc, sizeof context->desc);
    return HD_OK;
}
