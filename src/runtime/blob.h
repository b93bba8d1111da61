/* Bytes that a call gives to its user. */
#ifndef HD_RUNTIME_BLOB_H
#define HD_RUNTIME_BLOB_H

#include "base/bytes.h"
#include "runtime/object.h"

struct hd_blob {
    hd_object object;
    hd_bytes bytes;
};

/* As hd_object_create. */
hd_blob *hd_blob_create(void);

#endif
