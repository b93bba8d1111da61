#include "driver/host/code.h"

#include "base/environment.h"

#include <stdio.h>
#include <string.h>

_Static_assert((size_t)HD_CODE_PAGE_BYTES == HD_PAGE_BYTES, "the code finds its table by a fixed distance");

/* Zero if there is none. Each library is opened only if those before it lack the name. */
static uintptr_t find_import(const char *name, const hd_host_import *imports) {
    static const char vector_prefix[] = "_ZGV";
    for (; imports && imports->name; imports++)
        if (strcmp(imports->name, name) == 0)
            return (uintptr_t)imports->function;
    if (strncmp(name, vector_prefix, sizeof vector_prefix - 1) == 0)
        return (uintptr_t)hd_library_function("libmvec.so.1", name);
    void *function = hd_library_function("libc.so.6", name);
    return (uintptr_t)(function ? function : hd_library_function("libm.so.6", name));
}

static void add_to_word(uint8_t *place, uintptr_t address) {
    uint64_t word = 0;
    memcpy(&word, place, sizeof word);
    word += address;
    memcpy(place, &word, sizeof word);
}

static hd_status apply_fixups(const hd_machine_code *code, const hd_host_import *imports, const uint8_t *text,
                              uint8_t *table) {
    for (uint32_t i = 0; i < code->fixup_count; i++) {
        const hd_code_fixup fixup = code->fixups[i];
        const uintptr_t target = fixup.import ? find_import(fixup.import, imports) : (uintptr_t)text;
        if (!target)
            return HD_FAIL(HD_ERR_UNSUPPORTED, "it calls %s, which is not in libc, libm or libmvec here",
                           fixup.import);
        add_to_word(table + fixup.offset, target);
    }
    return HD_OK;
}

/* Even with no debugger in sight, since one may attach later, or read a core file. */
static hd_status announce(hd_host_code *loaded, const hd_debug_object *debug) {
    hd_bytes_append(&loaded->debug_file, debug->file.data, debug->file.size);
    if (loaded->debug_file.failed)
        return HD_FAIL_MEMORY("its symbols");
    for (uint32_t i = 0; i < debug->address_count; i++)
        add_to_word(loaded->debug_file.data + debug->addresses[i], (uintptr_t)loaded->pages.data);
    hd_debugger_announce(&loaded->announcement, hd_bytes_span(&loaded->debug_file));
    return HD_OK;
}

static hd_status map_code(hd_host_code *loaded, const char *name, const hd_machine_code *code,
                          const hd_host_import *imports) {
    char label[128];
    (void)snprintf(label, sizeof label, "heddle:%.100s", name);
    int error = hd_pages_map_code(&loaded->pages, label, code->text, code->table);
    if (error)
        return HD_FAIL_SYSTEM(error, "map its code");
    const size_t table_offset = hd_round_up(code->text.size, HD_PAGE_BYTES);
    HD_TRY(apply_fixups(code, imports, loaded->pages.data, loaded->pages.data + table_offset));
    error = hd_pages_seal(&loaded->pages, table_offset);
    if (error)
        return HD_FAIL_SYSTEM(error, "protect its imports");

    HD_TRY(announce(loaded, &code->debug));
    const uint8_t *entry = loaded->pages.data + code->entry;
    memcpy((void *)&loaded->entry, (const void *)&entry, sizeof loaded->entry);
    return HD_OK;
}

hd_status hd_host_code_load(hd_host_code *loaded, const char *name, const hd_machine_code *code,
                            const hd_host_import *imports) {
    *loaded = (hd_host_code){0};
    const hd_status status = map_code(loaded, name, code, imports);
    if (status != HD_OK)
        hd_host_code_unload(loaded);
    return status;
}

void hd_host_code_unload(hd_host_code *loaded) {
    hd_debugger_withdraw(&loaded->announcement);
    hd_bytes_free(&loaded->debug_file);
    hd_pages_unmap(&loaded->pages);
    *loaded = (hd_host_code){0};
}
