/* The envelope of all that is stored: a bundle, or an entry of the disk cache. docs/bundle-format.md has its
 * bytes. */
#ifndef HD_FORMAT_SEAL_H
#define HD_FORMAT_SEAL_H

#include "base/digest.h"

enum { HD_SEAL_MAGIC_BYTES = 8 };

typedef struct hd_seal {
    uint8_t magic[HD_SEAL_MAGIC_BYTES];
    uint32_t version;
    uint32_t reserved;
    uint64_t size;      /* of the seal and the body together */
    hd_digest checksum; /* of the body */
} hd_seal;

/* Around the appending of a body to empty bytes. */
void hd_seal_begin(hd_bytes *output);
void hd_seal_end(hd_bytes *output, const char *magic, uint32_t version);

typedef enum hd_seal_state {
    HD_SEAL_INTACT,
    HD_SEAL_FOREIGN, /* the magic differs */
    HD_SEAL_NEWER,   /* than `newest_version` */
    HD_SEAL_CUT_SHORT,
    HD_SEAL_OVERLONG,
    HD_SEAL_ALTERED,
} hd_seal_state;

/* Fills as much of `seal` as the input has. The body is set if the input is intact. */
hd_seal_state hd_seal_open(hd_span input, const char *magic, uint32_t newest_version, hd_seal *seal,
                           hd_span *body);

#endif
