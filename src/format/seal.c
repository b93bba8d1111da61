#include "format/seal.h"

#include <string.h>

void hd_seal_begin(hd_bytes *output) {
    hd_bytes_extend(output, sizeof(hd_seal));
}

static hd_span body_of(hd_span sealed) {
    return (hd_span){sealed.data + sizeof(hd_seal), sealed.size - sizeof(hd_seal)};
}

void hd_seal_end(hd_bytes *output, const char *magic, uint32_t version) {
    if (output->failed)
        return;
    hd_seal seal = {
        .version = version, .size = output->size, .checksum = hd_digest_of(body_of(hd_bytes_span(output)))};
    memcpy(seal.magic, magic, sizeof seal.magic);
    memcpy(output->data, &seal, sizeof seal);
}

hd_seal_state hd_seal_open(hd_span input, const char *magic, uint32_t newest_version, hd_seal *seal,
                           hd_span *body) {
    *seal = (hd_seal){0};
    if (input.size > 0)
        memcpy(seal, input.data, input.size < sizeof *seal ? input.size : sizeof *seal);
    if (memcmp(seal->magic, magic, input.size < sizeof seal->magic ? input.size : sizeof seal->magic) != 0)
        return HD_SEAL_FOREIGN;
    /* A later version may change all that follows its number. */
    if (seal->version > newest_version)
        return HD_SEAL_NEWER;
    if (input.size < sizeof *seal || input.size < seal->size)
        return HD_SEAL_CUT_SHORT;
    if (input.size > seal->size)
        return HD_SEAL_OVERLONG;
    if (seal->version == 0 || seal->reserved != 0 ||
        !hd_digests_equal(seal->checksum, hd_digest_of(body_of(input))))
        return HD_SEAL_ALTERED;
    *body = body_of(input);
    return HD_SEAL_INTACT;
}
