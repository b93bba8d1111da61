#include "driver/cpu/code.h"

#include "base/environment.h"
#include "base/error.h"

#include <string.h>

_Static_assert((size_t)HD_CPU_PAGE_BYTES == HD_PAGE_BYTES, "the code finds its table by a fixed distance");

/* Each library is opened only if those before it lack the name. */
static void *find_import(const char *name) {
    static const char vector_prefix[] = "_ZGV";
    if (strncmp(name, vector_prefix, sizeof vector_prefix - 1) == 0)
        return hd_library_function("libmvec.so.1", name);
    void *function = hd_library_function("libc.so.6", name);
    return function ? function : hd_library_function("libm.so.6", name);
}

static hd_status apply_fixups(const hd_cpu_image *image, const uint8_t *text, uint8_t *table) {
    for (uint32_t i = 0; i < image->fixup_count; i++) {
        const hd_cpu_fixup fixup = image->fixups[i];
        const void *target = fixup.import ? find_import(fixup.import) : text;
        if (!target)
            return HD_FAIL(HD_ERR_UNSUPPORTED, "it calls %s, which is not in libc, libm or libmvec here",
                           fixup.import);
        uint64_t word = 0;
        memcpy(&word, table + fixup.offset, sizeof word);
        word += (uintptr_t)target;
        memcpy(table + fixup.offset, &word, sizeof word);
    }
    return HD_OK;
}

static hd_status map_image(hd_cpu_code *code, const hd_cpu_image *image) {
    char label[128];
    (void)snprintf(label, sizeof label, "heddle:%.100s", code->signature->name);
    int error = hd_pages_map_code(&code->pages, label, image->text, image->table);
    if (error)
        return HD_FAIL_SYSTEM(error, "map its code");
    const size_t table_offset = hd_round_up(image->text.size, HD_PAGE_BYTES);
    HD_TRY(apply_fixups(image, code->pages.data, code->pages.data + table_offset));
    error = hd_pages_seal(&code->pages, table_offset);
    if (error)
        return HD_FAIL_SYSTEM(error, "protect its imports");

    code->announcement =
        hd_debugger_announce(code->signature->name, (hd_span){code->pages.data, image->text.size});
    if (!code->announcement)
        return HD_FAIL_MEMORY("its symbol");
    const uint8_t *entry = code->pages.data + image->entry;
    memcpy((void *)&code->entry, (const void *)&entry, sizeof code->entry);
    code->tile_width = image->tile_width;
    code->thread_cost = image->thread_cost;
    code->scratch_bytes = image->scratch_bytes;
    return HD_OK;
}

static hd_status read_and_map(hd_cpu_code *code, hd_arena *arena) {
    hd_cpu_image image = {0};
    hd_codec reader = hd_codec_reader(code->image->code, arena);
    hd_code_cpu_image(&reader, &image);
    const hd_codec_result result = hd_codec_finish(&reader);
    if (result == HD_CODEC_NO_MEMORY)
        return HD_FAIL_MEMORY("its image");
    if (result != HD_CODEC_OK || image.scratch_bytes > INT64_MAX)
        return HD_FAIL(HD_ERR_COMPILE, "its image is malformed");
    return map_image(code, &image);
}

hd_status hd_cpu_load(void *device, const hd_signature *signature, const hd_facts *facts,
                      const hd_image *image, void **code) {
    (void)facts;
    hd_cpu_code *loaded = malloc(sizeof *loaded);
    if (!loaded)
        return HD_FAIL_MEMORY("its code");
    *loaded = (hd_cpu_code){.signature = signature, .image = image};
    hd_arena arena = {0};
    const hd_status status = read_and_map(loaded, &arena);
    hd_arena_free(&arena);
    if (status == HD_OK)
        *code = loaded;
    else
        hd_cpu_unload(device, loaded);
    return status;
}

void hd_cpu_unload(void *device, void *code) {
    (void)device;
    hd_cpu_code *loaded = code;
    hd_debugger_withdraw(loaded->announcement);
    hd_pages_unmap(&loaded->pages);
    free(loaded);
}
