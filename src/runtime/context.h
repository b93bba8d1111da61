/* The options and the compiler that devices and programs share. */
#ifndef HD_RUNTIME_CONTEXT_H
#define HD_RUNTIME_CONTEXT_H

#include "runtime/compiler.h"
#include "runtime/object.h"

typedef struct hd_compile_options {
    uint32_t level;
    bool fast_math, verify;
} hd_compile_options;

struct hd_context {
    hd_object object;
    hd_compile_options options;
    hd_bytes default_selector;
    bool selector_is_from_environment;
    hd_compiler compiler;

    hd_mutex listing_lock;
    hd_arena listing_arena;
    hd_bytes listing; /* of hd_device_info; empty until it is first asked for */
};

extern const hd_class hd_context_class;

/* Changes the options that a descriptor sets. */
hd_status hd_override_options(hd_compile_options *options, hd_optimization optimization, hd_switch fast_math,
                              hd_switch verify);

#endif
