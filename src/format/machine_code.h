/* x86-64 code that runs in the host's process and needs no linker there. */
#ifndef HD_FORMAT_MACHINE_CODE_H
#define HD_FORMAT_MACHINE_CODE_H

#include "format/codec.h"

enum { HD_CODE_PAGE_BYTES = 4096 };

/* The loader adds an address to the 64-bit word at `offset` in the table. */
typedef struct hd_code_fixup {
    uint32_t offset;
    const char
        *import; /* a function of the driver, libc, libm or libmvec; NULL means the start of the text */
} hd_code_fixup;

/* An ELF file for debuggers, linked as if the text lay at address zero. */
typedef struct hd_debug_object {
    hd_span file;
    uint32_t address_count;
    uint32_t *addresses; /* the offsets of the 64-bit words that the loader adds the text's address to */
} hd_debug_object;

/* The text (code and constants) is mapped executable, and the table at the next page boundary after it.
 * Once the fixups are applied, nothing writes to either. */
typedef struct hd_machine_code {
    hd_span text, table;
    uint32_t fixup_count;
    hd_code_fixup *fixups;
    uint32_t entry; /* an offset in the text */
    hd_debug_object debug;
} hd_machine_code;

void hd_code_machine_code(hd_codec *codec, hd_machine_code *code);

#endif
