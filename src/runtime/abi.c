/* What stays the same from one version to the next: layouts, status names, and how structs grow. */
#include "runtime/abi.h"

#include "base/error.h"

#include <heddle/cuda.h>

#include <string.h>

_Static_assert(sizeof(hd_view) == 96 && sizeof(hd_grid) == 64 && sizeof(hd_arg) == 104 &&
                   sizeof(hd_type) == 16,
               "structs that are passed by value never change");

#define ENDS_WITH(type, field)                                                                               \
    _Static_assert(offsetof(type, field) + sizeof(((type *)0)->field) == sizeof(type),                       \
                   #type " has tail padding, which a later field could not tell from a value")

ENDS_WITH(hd_context_desc, reserved);
ENDS_WITH(hd_device_info, approximates_division);
ENDS_WITH(hd_import_desc, user_data);
ENDS_WITH(hd_stream_desc, reserved);
ENDS_WITH(hd_program_desc, global_count);
ENDS_WITH(hd_global_info, size);
ENDS_WITH(hd_program_info, drop_global_writes);
ENDS_WITH(hd_cache_info, compiler_runs);
ENDS_WITH(hd_kernel_info, argument_bytes);
ENDS_WITH(hd_parameter_info, ref_count);
ENDS_WITH(hd_emit_desc, reserved);
ENDS_WITH(hd_kernel_usage, occupancy);
ENDS_WITH(hd_cuda_external_desc, read_only);

#define TEXT(token) #token
#define VERSION(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *hd_version(void) {
    return VERSION(HD_VERSION_MAJOR, HD_VERSION_MINOR, HD_VERSION_PATCH);
}

const char *hd_status_name(hd_status status) {
#define NAME(name)                                                                                           \
    case name:                                                                                               \
        return #name
    switch (status) {
        NAME(HD_OK);
        NAME(HD_ERR_ARGUMENT);
        NAME(HD_ERR_COMPILE);
        NAME(HD_ERR_UNSUPPORTED);
        NAME(HD_ERR_NO_DEVICE);
        NAME(HD_ERR_MEMORY);
        NAME(HD_ERR_KERNEL_FAULT);
        NAME(HD_ERR_DEVICE_LOST);
        NAME(HD_ERR_SYSTEM);
    }
#undef NAME
    return "an unknown status";
}

const char *hd_last_error(void) {
    return hd_error_text();
}

hd_status hd_read_desc(void *own, size_t own_size, const void *given, size_t given_size) {
    memset(own, 0, own_size);
    if (!given)
        return HD_OK;
    if (given_size % sizeof(uint32_t) != 0)
        return HD_FAIL(HD_ERR_ARGUMENT, "no version of the descriptor has a size of %zu bytes", given_size);
    for (size_t i = own_size; i < given_size; i++)
        if (((const uint8_t *)given)[i] != 0)
            return HD_FAIL(HD_ERR_UNSUPPORTED,
                           "the descriptor sets a field at byte %zu, which is newer than this library (%s)",
                           i, hd_version());
    memcpy(own, given, own_size < given_size ? own_size : given_size);
    return HD_OK;
}

hd_status hd_require_zero(uint64_t reserved, const char *owner) {
    return reserved == 0 ? HD_OK
                         : HD_FAIL(HD_ERR_ARGUMENT, "the reserved field of the %s is not zero", owner);
}

hd_status hd_clear_info(void *wanted, size_t wanted_size) {
    if (!wanted)
        return HD_FAIL(HD_ERR_ARGUMENT, "the pointer that is to receive the info is NULL");
    memset(wanted, 0, wanted_size);
    return HD_OK;
}

void hd_write_info(void *wanted, size_t wanted_size, const void *own, size_t own_size) {
    memcpy(wanted, own, own_size < wanted_size ? own_size : wanted_size);
}
