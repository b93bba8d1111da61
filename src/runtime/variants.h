/* The compiled variants of one kernel on one device. Finding one takes no lock. */
#ifndef HD_RUNTIME_VARIANTS_H
#define HD_RUNTIME_VARIANTS_H

#include "runtime/device.h"
#include "runtime/program.h"

enum { HD_VARIANT_BUCKETS = 64 };

/* It starts with the first five fields set and all else zero. */
typedef struct hd_variants {
    hd_device *device;
    hd_program *program;
    const hd_signature *signature;
    hd_mutex lock;
    hd_condition finished;
    struct hd_variant *unfinished; /* being compiled */
    atomic_size_t count;
    _Atomic(struct hd_variant *) buckets[HD_VARIANT_BUCKETS];
} hd_variants;

/* Finds or compiles the driver's code for the facts, or for fewer of them once there are many variants. */
hd_status hd_variants_get(hd_variants *variants, const hd_facts *facts, const void **code);
void hd_variants_free(hd_variants *variants);

/* What a typical launch shows, but for its specialized values. */
hd_facts hd_likely_facts(const hd_signature *signature, bool is_gpu, hd_dim group);

#endif
