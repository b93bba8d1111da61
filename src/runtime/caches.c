/* The public calls on the variants in memory and the entries on disk. */
#include "runtime/abi.h"
#include "runtime/stream.h"
#include "runtime/variants.h"

/* `device` may be NULL. The disk comes first, so that a launch meanwhile does not bring an old entry back. */
static hd_status clear(hd_context *context, const hd_device *device, hd_clear_scope scope) {
    if (scope != HD_CLEAR_VARIANTS && scope != HD_CLEAR_EVERYTHING)
        return HD_FAIL(HD_ERR_ARGUMENT, "the scope is %d, not HD_CLEAR_VARIANTS or HD_CLEAR_EVERYTHING",
                       (int)scope);
    const hd_status status = scope == HD_CLEAR_EVERYTHING
                                 ? hd_disk_cache_clear(&context->cache, device ? device->info.arch : NULL)
                                 : HD_OK;
    hd_variants_clear_all(context, device);
    return status;
}

hd_status hd_context_clear_cache(hd_context *context, hd_clear_scope scope) {
    HD_TRY(hd_require(context, &hd_context_class));
    return clear(context, NULL, scope);
}

hd_status hd_device_clear_cache(hd_device *device, hd_clear_scope scope) {
    HD_TRY(hd_require(device, &hd_device_class));
    HD_TRY(clear(hd_device_context(device), device, scope));
    hd_drop_spares(device);
    return HD_OK;
}

hd_status hd_context_get_cache_info_sized(hd_context *context, hd_cache_info *info, size_t info_size) {
    HD_TRY(hd_clear_info(info, info_size));
    HD_TRY(hd_require(context, &hd_context_class));
    hd_cache_info own = {.hits = atomic_load(&context->cache_hits),
                         .compiler_runs = atomic_load(&context->compiler.request_count)};
    HD_TRY(hd_disk_cache_measure(&context->cache, &own));
    hd_write_info(info, info_size, &own, sizeof own);
    return HD_OK;
}
