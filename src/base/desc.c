#include "base/desc.h"

#include "base/error.h"

#include <string.h>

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
                           i, HD_VERSION_TEXT);
    memcpy(own, given, own_size < given_size ? own_size : given_size);
    return HD_OK;
}

hd_status hd_require_zero(uint64_t reserved, const char *owner) {
    return reserved == 0 ? HD_OK
                         : HD_FAIL(HD_ERR_ARGUMENT, "the reserved field of the %s is not zero", owner);
}
