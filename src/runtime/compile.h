/* Gets a program's module and its variants: from the disk cache if they are there, else from the compiler. */
#ifndef HD_RUNTIME_COMPILE_H
#define HD_RUNTIME_COMPILE_H

#include "format/image.h"
#include "runtime/program.h"

/* Fills the program's module, and the bytes and the arena that it points into. */
hd_status hd_obtain_module(hd_program *program, hd_parse_request *request);

/* Zero is empty. */
typedef struct hd_held_image {
    hd_image image; /* points into the next two, or into a bundle */
    hd_bytes bytes;
    hd_arena arena;
} hd_held_image;

/* The caller frees the image after either, even if it fails. */
hd_status hd_obtain_image(const hd_program *program, hd_build_request *request, hd_held_image *held);
hd_status hd_decode_image(hd_span coded, hd_held_image *held);
void hd_held_image_free(hd_held_image *held);

/* Asks the compiler, whatever the cache holds, and logs how long that took. */
hd_status hd_compile(const hd_program *program, hd_build_request *request, hd_answer *answer);

#endif
