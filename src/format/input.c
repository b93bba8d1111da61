#include "format/input.h"

#include <errno.h>

hd_digest hd_installed_digest(const hd_file_status *status) {
    const uint64_t stamp[] = {status->size, (uint64_t)status->modified_ns};
    return hd_digest_of((hd_span){(const uint8_t *)stamp, sizeof stamp});
}

static bool has_contents(const char *path, hd_digest digest) {
    hd_bytes contents = {0};
    hd_file_status status;
    const bool is_same = hd_read_regular_file(path, SIZE_MAX, &contents, &status) == 0 &&
                         hd_digests_equal(hd_digest_of(hd_bytes_span(&contents)), digest);
    hd_bytes_free(&contents);
    return is_same;
}

bool hd_input_holds(const hd_input *input) {
    if (input->kind == HD_INPUT_SOURCE)
        return has_contents(input->path, input->digest);
    hd_file_status status;
    const int error = hd_stat_file(input->path, &status);
    if (input->kind == HD_INPUT_ABSENT)
        return !status.is_regular;
    return error == ENOENT || (!error && hd_digests_equal(hd_installed_digest(&status), input->digest));
}

void hd_code_input(hd_codec *codec, hd_input *input) {
    hd_code_text(codec, &input->path);
    hd_code_u32(codec, &input->kind);
    hd_code_bytes(codec, &input->digest, sizeof input->digest);
    hd_code_require(codec, input->kind <= HD_INPUT_INSTALLED);
}
