#include "algorithms/programs.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#define KEY_PREFIX "heddle-algorithms " HD_VERSION_TEXT " "

enum { BUNDLED_WARP = 32 };

int64_t hd_warp_tile(const hd_call *call) {
    /* The simulator's are small, so that little data reaches every level of a reduction. */
    return call->is_cpu ? 8192 : call->is_sim ? 320 : 2048;
}

hd_status hd_load_source(const hd_call *call, hd_bytes *front, const char *file_name, const char *body,
                         const char *const *include_dirs, const char *name, hd_kernel **kernel) {
    hd_bytes key = {0};
    hd_bytes_print(&key, KEY_PREFIX "%s", file_name);
    for (const char *const *folder = include_dirs; folder && *folder; folder++)
        hd_bytes_print(&key, " %zu:%s", strlen(*folder), *folder);
    hd_bytes_print(&key, "\n%s", hd_bytes_text(front));
    hd_bytes_print(front, "#line 1 \"common.h\"\n%s#line 1 \"operations.h\"\n%s#line 1 \"%s\"\n%s",
                   hd_common_source(), hd_operations_source(), file_name, body);
    /* Fast math would let the order of a sum differ between variants. */
    const hd_program_desc desc = {.source = hd_bytes_text(front),
                                  .name = "<algorithms>",
                                  .include_dirs = include_dirs,
                                  .fast_math = HD_OFF};
    const hd_status status =
        key.failed || front->failed
            ? HD_FAIL_MEMORY("a kernel's source")
            : hd_kernel_load_once(hd_stream_device(call->stream), hd_bytes_text(&key), &desc, name, kernel);
    hd_bytes_free(&key);
    hd_bytes_free(front);
    return status;
}

/* A GPU's group, for the simulator's shape: as many warps, as far as they fit, and a power of two. */
static int32_t simulated_threads(const hd_call *call, const hd_embedded_program *program) {
    const int32_t warp = (int32_t)call->info.warp_size, warps = program->gpu.threads / BUNDLED_WARP;
    int32_t threads = warp;
    while (threads < warps * warp && threads < program->gpu.threads &&
           2 * threads <= (int32_t)call->info.max_group_threads)
        threads *= 2;
    return threads;
}

hd_status hd_load_built_in(const hd_call *call, const char *family, hd_type type, const char *name,
                           hd_loaded *loaded) {
    char key[64];
    if (type.kind == HD_TYPE_NONE)
        (void)snprintf(key, sizeof key, KEY_PREFIX "%s", family);
    else
        (void)snprintf(key, sizeof key, KEY_PREFIX "%s_%c%" PRIu32, family, hd_is_float(type) ? 'f' : 'u',
                       type.size * CHAR_BIT);
    const hd_embedded_program *program = hd_find_embedded(key + strlen(KEY_PREFIX));
    if (!program)
        return HD_FAIL(HD_ERR_UNSUPPORTED, "the library has no kernels for %s", key);
    if (call->is_sim) {
        hd_bytes front = {0};
        loaded->threads = simulated_threads(call, program);
        hd_bytes_print(&front, "%s#define HD_THREADS %" PRId32 "\n#define HD_WARP %" PRIu32 "\n",
                       program->defines, loaded->threads, call->info.warp_size);
        return hd_load_source(call, &front, program->file_name, program->source, NULL, name, &loaded->kernel);
    }
    const hd_embedded_bundle *bundle = call->is_cpu ? &program->cpu : &program->gpu;
    const hd_program_desc desc = {.bundle = bundle->begin,
                                  .bundle_size = (size_t)(bundle->end - bundle->begin)};
    loaded->threads = bundle->threads;
    return hd_kernel_load_once(hd_stream_device(call->stream), key, &desc, name, &loaded->kernel);
}
