/* A program's finished code for several targets.
 *
 * Unlike the protocol of request.h, this outlives the build that wrote it. docs/bundle-format.md gives each
 * byte, those of the signatures and images inside too, and says what a change to any of them takes. */
#ifndef HD_FORMAT_BUNDLE_H
#define HD_FORMAT_BUNDLE_H

#include "format/facts.h"
#include "format/options.h"

enum { HD_BUNDLE_VERSION = 1, HD_MAX_BUNDLE_BYTES = 1 << 30 };

typedef struct hd_bundle_variant {
    hd_facts facts;
    hd_span image; /* a coded hd_image */
} hd_bundle_variant;

/* One kernel for one target. A launch runs the first variant whose facts hold, and the last has none. */
typedef struct hd_bundle_code {
    const char *refusal; /* why there are no variants, or NULL */
    uint32_t variant_count;
    hd_bundle_variant *variants;
} hd_bundle_code;

typedef struct hd_bundle_target {
    const char *arch;
    uint32_t abi;            /* see hd_arch_abi */
    hd_bundle_code *kernels; /* one for each of the bundle's */
} hd_bundle_target;

typedef struct hd_bundle {
    uint32_t version;   /* of the format that it was read from */
    const char *name;   /* the program's */
    const char *writer; /* the version of Heddle that made it */
    hd_compile_options options;
    uint32_t kernel_count, target_count;
    hd_signature *kernels;
    hd_bundle_target *targets;
    uint32_t bitcode_abi;
    hd_span bitcode; /* may be empty */
} hd_bundle;

/* Whether a file that starts so is meant as a bundle, even a damaged one. */
bool hd_looks_like_bundle(hd_span start);

hd_status hd_bundle_write(hd_bundle *bundle, hd_bytes *output);

/* The bundle points into the input and the arena. HD_ERR_UNSUPPORTED for a newer format, and HD_ERR_COMPILE
 * for all else that is wrong with it. */
hd_status hd_bundle_read(hd_span input, hd_arena *arena, hd_bundle *bundle);

#endif
