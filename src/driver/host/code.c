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

static hd_status apply_fixups(const hd_machine_code *code, const hd_host_import *imports, const uint8_t *text,
                              uint8_t *table) {
    for (uint32_t i = 0; i < code->fixup_count; i++) {
        const hd_code_fixup fixup = code->fixups[i];
        const uintptr_t target = fixup.import ? find_import(fixup.import, imports) : (uintptr_t)text;
        if (!target)
            return HD_FAIL(HD_ERR_UNSUPPORTED, "it calls %s, which is not in libc, libm or libmvec here",
                           fixup.import);
        uint64_t word = 0;
        memcpy(&word, table + fixup.offset, sizeof word);
        word += target;
        memcpy(table + fixup.offset, &word, sizeof word);
    }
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

    loaded->announcement = hd_debugger_announce(name, (hd_span){loaded->pages.data, code->text.size});
    if (!loaded->announcement)
        return HD_FAIL_MEMORY("its symbols");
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
    hd_debugger_withdraw(loaded->announcement);
    hd_pages_unmap(&loaded->pages);
    *loaded = (hd_host_code){0};
}
