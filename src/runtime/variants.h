/* The compiled variants of one kernel on one device.
 *
 * A variant is an object that only has holds: its kernel's, until that is cleared or abandoned, and those of
 * the launches that run it. It holds its kernel in turn. So clearing waits for no one. */
#ifndef HD_RUNTIME_VARIANTS_H
#define HD_RUNTIME_VARIANTS_H

#include "runtime/compile.h"
#include "runtime/device.h"

enum { HD_VARIANT_BUCKETS = 64 };

typedef struct hd_variant {
    hd_object object;
    struct hd_variant *next;
    void *code; /* the driver's */
    const hd_device *device;
    hd_facts facts;
    hd_held_image held;
} hd_variant;

/* It starts with the first four fields set and all else zero. */
typedef struct hd_variants {
    hd_object *kernel;
    hd_device *device;
    hd_program *program;
    const hd_signature *signature;
    const hd_bundle_code *bundled;    /* or NULL */
    struct hd_variants *next, **link; /* in the context's list */

    hd_mutex lock; /* of the rest; never held while compiling */
    hd_condition finished;
    hd_variant *unfinished; /* being compiled */
    atomic_size_t count;    /* may be read without the lock */
    hd_variant *buckets[HD_VARIANT_BUCKETS];
} hd_variants;

/* Fails if the program is a bundle with no code for the device. Closing may follow either way. */
hd_status hd_variants_open(hd_variants *variants);
void hd_variants_close(hd_variants *variants);

/* Finds or makes the variant for the facts, or for fewer of them: once there are many variants, or if a
 * bundle has no closer one. The caller drops its hold. */
hd_status hd_variants_get(hd_variants *variants, const hd_facts *facts, hd_variant **variant);

/* Lets go of the variants of every kernel on the device, or for NULL in the context. */
void hd_variants_clear_all(hd_context *context, const hd_device *device);

/* What a typical launch shows, but for its specialized values. */
hd_facts hd_likely_facts(const hd_signature *signature, bool is_gpu, hd_dim group);

#endif
