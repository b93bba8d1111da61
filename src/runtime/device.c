#include "runtime/device.h"

#include "base/text.h"
#include "runtime/abi.h"
#include "runtime/context.h"
#include "runtime/selector.h"
#include "runtime/stream.h"

#include <string.h>

/* ---- Listing ---- */

static hd_status list_kind(const hd_driver *driver, hd_arena *arena, hd_device_info **devices,
                           uint32_t *count) {
    HD_TRY(driver->list(arena, devices, count));
    for (uint32_t i = 0; i < *count; i++) {
        hd_device_info *info = &(*devices)[i];
        info->kind = driver->kind;
        info->index = i;
        info->selector = hd_arena_print(arena, "%s:%u", driver->kind, i);
        if (!info->selector)
            return HD_FAIL_MEMORY("the list of devices");
    }
    return HD_OK;
}

static hd_status list_all_kinds(hd_arena *arena, hd_bytes *listing) {
    for (const hd_driver *const *driver = hd_drivers; *driver; driver++) {
        hd_device_info *devices = NULL;
        uint32_t count = 0;
        HD_TRY(list_kind(*driver, arena, &devices, &count));
        hd_bytes_append(listing, devices, count * sizeof *devices);
    }
    return listing->failed ? HD_FAIL_MEMORY("the list of devices") : HD_OK;
}

hd_status hd_context_device_count(hd_context *context, size_t *count) {
    HD_CLEAR_RESULT(count, 0);
    HD_TRY(hd_require(context, &hd_context_class));
    hd_lock(&context->listing_lock);
    const hd_status status =
        context->listing.size > 0 ? HD_OK : list_all_kinds(&context->listing_arena, &context->listing);
    if (status != HD_OK) {
        hd_bytes_free(&context->listing);
        hd_arena_free(&context->listing_arena);
    }
    *count = context->listing.size / sizeof(hd_device_info);
    hd_unlock(&context->listing_lock);
    return status;
}

hd_status hd_context_device_info_sized(hd_context *context, size_t index, hd_device_info *info,
                                       size_t info_size) {
    size_t count = 0;
    HD_TRY(hd_clear_info(info, info_size));
    HD_TRY(hd_context_device_count(context, &count));
    if (index >= count)
        return HD_FAIL(HD_ERR_ARGUMENT, "there is no device %zu in a list of %zu", index, count);
    hd_write_info(info, info_size, context->listing.data + index * sizeof *info, sizeof *info);
    return HD_OK;
}

/* ---- Choosing ---- */

static hd_status open_listed(hd_device *device, const hd_driver *driver, const hd_device_info *info,
                             const hd_selector *selector) {
    if (info->unusable)
        return HD_FAIL(HD_ERR_NO_DEVICE, "%s cannot be used: %s", info->selector, info->unusable);
    device->driver = driver;
    device->info = *info;
    device->without_facts = selector->without_facts;
    HD_TRY(driver->open(selector->options, selector->option_count, &device->info, &device->handle));
    const hd_status status = hd_create_default_stream(device);
    if (status != HD_OK) {
        driver->close(device->handle);
        device->handle = NULL;
    }
    return status;
}

static hd_status open_of_kind(hd_device *device, const hd_driver *driver, const hd_selector *selector) {
    hd_device_info *devices = NULL;
    uint32_t count = 0;
    HD_TRY(list_kind(driver, &device->arena, &devices, &count));
    /* Why the only device is unusable says more than that it is another one. */
    uint32_t chosen = count == 1 && devices[0].unusable ? 0 : count;
    for (uint32_t i = 0; i < count; i++)
        if (hd_selector_admits(selector, &devices[i]) &&
            (chosen == count || (devices[chosen].unusable && !devices[i].unusable)))
            chosen = i;
    if (chosen < count)
        return open_listed(device, driver, &devices[chosen], selector);
    if (selector->has_index && selector->index >= count)
        return HD_FAIL(HD_ERR_NO_DEVICE, "there is no %s:%u; the last is %s:%u", driver->kind,
                       selector->index, driver->kind, count - 1);
    return HD_FAIL(HD_ERR_NO_DEVICE, "no %s device matches; 'heddle devices' shows each one's UUID and LUID",
                   driver->kind);
}

/* A GPU that does not open, because it is busy, full or lost, is passed over. */
static hd_status open_best(hd_device *device, const hd_selector *selector) {
    const bool names_one = selector->uuid || selector->luid;
    if (selector->has_index)
        return HD_FAIL(HD_ERR_ARGUMENT, "best takes no index");
    for (const hd_driver *const *driver = hd_drivers + 1; *driver; driver++) {
        hd_device_info *devices = NULL;
        uint32_t count = 0;
        HD_TRY(list_kind(*driver, &device->arena, &devices, &count));
        for (uint32_t i = 0; i < count; i++) {
            if (!devices[i].is_gpu || !hd_selector_admits(selector, &devices[i]) ||
                (devices[i].unusable && !names_one))
                continue;
            const hd_status status = open_listed(device, *driver, &devices[i], selector);
            if (status == HD_OK || status == HD_ERR_ARGUMENT || names_one)
                return status;
        }
    }
    if (names_one)
        return HD_FAIL(HD_ERR_NO_DEVICE, "no GPU matches; 'heddle devices' shows each one's UUID and LUID");
    return open_of_kind(device, hd_drivers[0], selector);
}

static hd_status choose_and_open(hd_device *device, const hd_selector *selector) {
    if (strcmp(selector->kind, "best") == 0)
        return open_best(device, selector);
    for (const hd_driver *const *driver = hd_drivers; *driver; driver++)
        if (strcmp(selector->kind, (*driver)->kind) == 0)
            return open_of_kind(device, *driver, selector);

    hd_bytes kinds = {0};
    for (const hd_driver *const *driver = hd_drivers; *driver; driver++)
        hd_bytes_print(&kinds, "%s, ", (*driver)->kind);
    hd_error_set("there is no device kind '%s'; the kinds are %sbest", selector->kind, hd_bytes_text(&kinds));
    hd_bytes_free(&kinds);
    return HD_ERR_NO_DEVICE;
}

/* ---- Open devices ---- */

static void abandon_device(hd_object *object) {
    hd_finish_streams((hd_device *)object);
}

static void destroy_device(hd_object *object) {
    hd_device *device = (hd_device *)object;
    if (device->handle)
        device->driver->close(device->handle);
    hd_arena_free(&device->arena);
}

const hd_class hd_device_class = {.name = "device", .abandon = abandon_device, .destroy = destroy_device};

static hd_status open_device(hd_device *device, const char *text) {
    hd_selector selector;
    device->streams_lock = HD_NEW_MUTEX;
    HD_TRY(hd_parse_selector(text, &device->arena, &selector));
    return choose_and_open(device, &selector);
}

hd_status hd_device_open(hd_context *context, const char *selector, hd_device **device) {
    HD_CLEAR_RESULT(device, NULL);
    HD_TRY(hd_require(context, &hd_context_class));
    hd_device *made = hd_object_create(&hd_device_class, sizeof *made, &context->object);
    if (!made)
        return HD_ERR_MEMORY;
    const char *text = selector ? selector : hd_bytes_text(&context->default_selector);
    const hd_status status = open_device(made, text);
    if (status != HD_OK)
        hd_error_prefix("device '%s'%s", text,
                        !selector && context->selector_is_from_environment ? " (from HEDDLE_DEVICE)" : "");
    *device = hd_keep_if_ok(made, status);
    return status;
}

hd_status hd_device_get_info_sized(const hd_device *device, hd_device_info *info, size_t info_size) {
    HD_TRY(hd_clear_info(info, info_size));
    HD_TRY(hd_require(device, &hd_device_class));
    hd_write_info(info, info_size, &device->info, sizeof device->info);
    return HD_OK;
}

hd_status hd_device_free_memory(hd_device *device, uint64_t *bytes) {
    HD_CLEAR_RESULT(bytes, 0);
    HD_TRY(hd_require(device, &hd_device_class));
    hd_sweep_streams(device);
    return device->driver->free_bytes(device->handle, bytes);
}

hd_context *hd_device_context(hd_device *device) {
    return hd_is_a(device, &hd_device_class) ? (hd_context *)device->object.parent : NULL;
}

hd_stream *hd_device_stream(hd_device *device) {
    return hd_is_a(device, &hd_device_class) ? device->default_stream : NULL;
}
