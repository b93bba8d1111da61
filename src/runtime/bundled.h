/* A program that comes from a bundle. */
#ifndef HD_RUNTIME_BUNDLED_H
#define HD_RUNTIME_BUNDLED_H

#include "runtime/program.h"

/* By its extension, or else its first bytes. Any other file that cannot be read is the compiler's to explain.
 */
bool hd_is_bundle_file(const char *path);

/* Reads the bundle that the descriptor holds or names. */
hd_status hd_open_bundle(hd_program *program, const hd_program_desc *desc);

/* The best of a kernel's code that the device runs, or NULL if that is to be compiled. */
hd_status hd_find_bundled(const hd_program *program, const hd_signature *kernel, const hd_device_info *device,
                          const hd_bundle_code **code);

/* The variant for a launch that shows these facts. */
const hd_bundle_variant *hd_choose_bundled(const hd_bundle_code *code, const hd_facts *facts);

#endif
