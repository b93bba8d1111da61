/* The options, the compiler and the caches that devices and programs share. */
#ifndef HD_RUNTIME_CONTEXT_H
#define HD_RUNTIME_CONTEXT_H

#include "runtime/compiler.h"
#include "runtime/disk_cache.h"
#include "runtime/object.h"
#include "runtime/options.h"
#include "runtime/selector.h"
#include "runtime/trace.h"

struct hd_context {
    hd_object object;
    hd_context_desc desc; /* with every default filled in */
    hd_arena arena;       /* owns what that points to */
    hd_compile_options options;
    bool selector_is_from_environment;
    hd_selector *extras; /* one for each of desc.extra_devices */
    hd_logger logger;
    hd_compiler compiler;
    hd_disk_cache cache;
    _Atomic uint64_t cache_hits;
    hd_trace trace;

    hd_mutex lock; /* of the rest */
    hd_arena listing_arena;
    hd_bytes listing; /* of hd_device_info */
    bool is_listed;
    hd_arena intrinsic_arena;
    hd_bytes intrinsics;         /* of hd_implementation */
    struct hd_variants *kernels; /* those that are loaded, on any device */
};

extern const hd_class hd_context_class;

/* Fails, and lists the kinds, if there is no such kind. */
hd_status hd_find_driver(const char *kind, const hd_driver **driver);
bool hd_is_enabled(const hd_context *context, const hd_driver *driver);

#endif
