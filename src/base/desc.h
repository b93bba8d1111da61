/* Descriptors, which a program built against another version of the headers passes with their size. */
#ifndef HD_BASE_DESC_H
#define HD_BASE_DESC_H

#include <heddle/heddle.h>

#define HD_DOTTED_NOW(major, minor, patch) #major "." #minor "." #patch
#define HD_DOTTED(major, minor, patch) HD_DOTTED_NOW(major, minor, patch)
#define HD_VERSION_TEXT HD_DOTTED(HD_VERSION_MAJOR, HD_VERSION_MINOR, HD_VERSION_PATCH)

#define HD_ENDS_WITH(type, field)                                                                            \
    _Static_assert(offsetof(type, field) + sizeof(((type *)0)->field) == sizeof(type),                       \
                   #type " has tail padding, which a later field could not tell from a value")

/* Copies the caller's descriptor, which may be NULL, into this version's. Fields that the caller lacks are
 * zero. Fields that this version lacks must be. */
hd_status hd_read_desc(void *own, size_t own_size, const void *given, size_t given_size);
hd_status hd_require_zero(uint64_t reserved, const char *owner);

#endif
