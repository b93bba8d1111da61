/* 128-bit hashes, for keys and checksums. They tell accidents apart, and are no defence against a forger. */
#ifndef HD_BASE_DIGEST_H
#define HD_BASE_DIGEST_H

#include "base/bytes.h"

/* XXH3-128 with no seed, most significant byte first. */
typedef struct hd_digest {
    uint8_t bytes[16];
} hd_digest;

hd_digest hd_digest_of(hd_span data);
bool hd_digests_equal(hd_digest first, hd_digest second);

#endif
