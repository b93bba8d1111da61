/* What the linker knows, for the files of this folder. Addresses count from the start of the text. */
#ifndef HD_COMPILER_LINKER_H
#define HD_COMPILER_LINKER_H

#include "compiler/targets/native/native.h"

#include <elf.h>

enum { STUB_BYTES = 8 };

typedef enum segment { LEFT_OUT, TEXT, TABLE } segment;

typedef struct placement {
    segment segment;
    uint64_t offset;
} placement;

typedef struct object {
    const uint8_t *bytes;
    const Elf64_Shdr *sections;
    uint32_t section_count;
    placement *places; /* by section */
    const Elf64_Sym *symbols;
    uint32_t symbol_count;
    const char *names, *section_names;
} object;

typedef struct import {
    const char *name;
    uint64_t word, stub; /* addresses */
} import;

typedef struct linker {
    compile_job *job;
    object objects[2]; /* the kernel's, and perhaps the helpers' */
    uint32_t object_count;
    uint64_t sizes[TABLE + 1];
    uint64_t unwind_start; /* the unwind tables end the text */
    uint64_t table_start;
    uint8_t *memory; /* the text, and the table at its place */
    LIST(import) imports;
    LIST(hd_code_fixup) fixups;
} linker;

static inline uint64_t address_of(const linker *l, placement place) {
    return place.offset + (place.segment == TABLE ? l->table_start : 0);
}

/* Prepares the module for debuggers: unwind tables, and source paths that hold in any directory. */
void native_prepare_for_debuggers(compile_job *job);
/* Describes the linked code to them. */
hd_debug_object native_write_debug_object(const linker *l);

#endif
