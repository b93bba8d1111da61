#include "base/digest.h"

#include <string.h>

/* As a header, it adds no library to what libheddle needs. */
#define XXH_INLINE_ALL
#include <xxhash.h>

hd_digest hd_digest_of(hd_span data) {
    XXH128_canonical_t canonical;
    XXH128_canonicalFromHash(&canonical, XXH3_128bits(data.data ? (const void *)data.data : "", data.size));
    hd_digest digest;
    memcpy(digest.bytes, canonical.digest, sizeof digest.bytes);
    return digest;
}

bool hd_digests_equal(hd_digest first, hd_digest second) {
    return memcmp(first.bytes, second.bytes, sizeof first.bytes) == 0;
}
