/* The files that a parse depends on. The compiler notes them, and the cache checks that they still hold. */
#ifndef HD_FORMAT_INPUT_H
#define HD_FORMAT_INPUT_H

#include "base/digest.h"
#include "base/files.h"
#include "format/codec.h"

typedef enum hd_input_kind {
    HD_INPUT_SOURCE,    /* the user's; the digest is of its contents */
    HD_INPUT_ABSENT,    /* no file is there, and one that appeared might be included */
    HD_INPUT_INSTALLED, /* part of Heddle, Clang or LLVM; the digest is of its size and time */
} hd_input_kind;

typedef struct hd_input {
    const char *path; /* absolute, or from the directory of the parse */
    uint32_t kind;    /* an hd_input_kind */
    hd_digest digest;
} hd_input;

hd_digest hd_installed_digest(const hd_file_status *status);

/* Whether a new parse would find the same. An installed file that is gone does not outdate its work. */
bool hd_input_holds(const hd_input *input);

void hd_code_input(hd_codec *codec, hd_input *input);

#endif
