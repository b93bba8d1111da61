/* Turns LLVM's object file into an image that needs no linker where it runs. Code and plain constants form
 * the text. Whatever holds an address goes to the table, with a word for each import. The helper routines
 * that LLVM's code may call are a second object, which is added only if one of them is used. */
#include "compiler/targets/native/linker.h"

#include "base/io.h"
#include "compiler/ir/ir.h"
#include "compiler/passes/pipeline.h"

#include <string.h>

enum { MOST_HELPER_BYTES = 1 << 20 };

/* Both objects are our own, so they are not checked as input would be. */
static object read_object(compile_job *job, hd_span file) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.data;
    if (file.size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) > file.size)
        job_fail(job, HD_MESSAGE_COMPILE_ERROR, "an object file of the compiler is damaged");
    object o = {.bytes = file.data,
                .sections = (const Elf64_Shdr *)(file.data + header->e_shoff),
                .section_count = header->e_shnum,
                .places = NEW(job, placement, header->e_shnum)};
    o.section_names = (const char *)o.bytes + o.sections[header->e_shstrndx].sh_offset;
    for (const Elf64_Shdr *section = o.sections; section < o.sections + o.section_count; section++) {
        if (section->sh_type != SHT_SYMTAB)
            continue;
        o.symbols = (const Elf64_Sym *)(o.bytes + section->sh_offset);
        o.symbol_count = (uint32_t)(section->sh_size / sizeof *o.symbols);
        o.names = (const char *)o.bytes + o.sections[section->sh_link].sh_offset;
    }
    return o;
}

static const Elf64_Sym *find_definition(const object *o, const char *name) {
    for (uint32_t i = 0; i < o->symbol_count; i++)
        if (o->symbols[i].st_shndx != SHN_UNDEF && ELF64_ST_BIND(o->symbols[i].st_info) != STB_LOCAL &&
            strcmp(o->names + o->symbols[i].st_name, name) == 0)
            return &o->symbols[i];
    return NULL;
}

/* Helpers' names begin with two underscores, and those of libm and libmvec do not. */
static void add_helpers_if_used(linker *l) {
    const object *kernel = &l->objects[0];
    for (uint32_t i = 1; i < kernel->symbol_count && l->object_count == 1; i++) {
        if (kernel->symbols[i].st_shndx != SHN_UNDEF ||
            strncmp(kernel->names + kernel->symbols[i].st_name, "__", 2) != 0)
            continue;
        const char *path = job_text(l->job, "%s/cpu_helpers.o", l->job->resources);
        hd_bytes file = {0};
        const int error = hd_read_file(path, MOST_HELPER_BYTES, &file);
        const hd_span helpers = job_adopt(l->job, &file);
        if (error)
            job_fail(l->job, HD_MESSAGE_COMPILE_ERROR, "cannot read %s: %s", path, strerror(error));
        l->objects[l->object_count++] = read_object(l->job, helpers);
    }
}

static uint64_t take(linker *l, segment where, uint64_t size, uint64_t alignment) {
    const uint64_t offset = ir_round_up(l->sizes[where], alignment > 0 ? alignment : 1);
    l->sizes[where] = offset + size;
    return offset;
}

static void place_sections(linker *l, object *o, bool unwind_tables) {
    for (uint32_t i = 0; i < o->section_count; i++) {
        const Elf64_Shdr *section = &o->sections[i];
        if (!(section->sh_flags & SHF_ALLOC) || section->sh_type == SHT_NOTE ||
            (strcmp(o->section_names + section->sh_name, ".eh_frame") == 0) != unwind_tables)
            continue;
        const segment where = section->sh_flags & SHF_WRITE ? TABLE : TEXT;
        o->places[i] = (placement){where, take(l, where, section->sh_size, section->sh_addralign)};
    }
}

/* The address of a symbol, or for an import that of its stub. Then it also sets `*imported`. */
static uint64_t resolve(const linker *l, const object *o, const Elf64_Sym *symbol, const import **imported) {
    const char *name = o->names + symbol->st_name;
    for (uint32_t i = 1; i < l->object_count && symbol->st_shndx == SHN_UNDEF; i++) {
        const Elf64_Sym *definition = find_definition(&l->objects[i], name);
        o = definition ? &l->objects[i] : o;
        symbol = definition ? definition : symbol;
    }
    if (symbol->st_shndx != SHN_UNDEF)
        return address_of(l, o->places[symbol->st_shndx]) + symbol->st_value;
    for (*imported = l->imports.items; strcmp((*imported)->name, name) != 0;)
        ++*imported;
    return (*imported)->stub;
}

static void reserve_imports(linker *l, const object *o) {
    for (uint32_t i = 1; i < o->symbol_count; i++) {
        const char *name = o->names + o->symbols[i].st_name;
        if (o->symbols[i].st_shndx == SHN_UNDEF && strcmp(name, "_GLOBAL_OFFSET_TABLE_") != 0 &&
            !find_definition(&l->objects[l->object_count - 1], name))
            LIST_PUSH(l->job, l->imports,
                      (import){name, take(l, TABLE, sizeof(uint64_t), sizeof(uint64_t)),
                               take(l, TEXT, STUB_BYTES, STUB_BYTES)});
    }
}

static void write_distance(const linker *l, uint64_t at, uint64_t target) {
    const int32_t distance = (int32_t)(target - at);
    memcpy(l->memory + at, &distance, sizeof distance);
}

static void write_stubs(linker *l) {
    static const uint8_t jump_through_word[STUB_BYTES] = {0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc};
    for (import *i = l->imports.items; i && i < l->imports.items + l->imports.count; i++) {
        LIST_PUSH(l->job, l->fixups, (hd_code_fixup){(uint32_t)i->word, i->name});
        i->word += l->table_start;
        memcpy(l->memory + i->stub, jump_through_word, STUB_BYTES);
        write_distance(l, i->stub + 2, i->word - sizeof(int32_t));
    }
}

static void relocate(linker *l, const object *o, const Elf64_Rela *relocation, placement section) {
    const import *imported = NULL;
    const uint64_t at = address_of(l, section) + relocation->r_offset,
                   addend = (uint64_t)relocation->r_addend;
    const uint64_t target = resolve(l, o, &o->symbols[ELF64_R_SYM(relocation->r_info)], &imported) + addend;
    const uint64_t type = ELF64_R_TYPE(relocation->r_info);
    const bool through_table =
        type == R_X86_64_GOTPCREL || type == R_X86_64_GOTPCRELX || type == R_X86_64_REX_GOTPCRELX;
    if (type == R_X86_64_PC32 || type == R_X86_64_PLT32) {
        write_distance(l, at, target);
    } else if (through_table && imported) {
        write_distance(l, at, imported->word + addend);
    } else if (through_table) {
        /* LLVM keeps the address of a routine that it calls often in a register, a helper's too. */
        const uint64_t word = take(l, TABLE, sizeof(uint64_t), sizeof(uint64_t)), address = target - addend;
        memcpy(l->memory + l->table_start + word, &address, sizeof address);
        LIST_PUSH(l->job, l->fixups, (hd_code_fixup){(uint32_t)word, NULL});
        write_distance(l, at, l->table_start + word + addend);
    } else if (type == R_X86_64_64 && section.segment == TABLE) {
        memcpy(l->memory + at, &target, sizeof target);
        LIST_PUSH(l->job, l->fixups, (hd_code_fixup){(uint32_t)(at - l->table_start), NULL});
    } else {
        job_fail(l->job, HD_MESSAGE_COMPILE_ERROR, "internal error: relocation type %lu is not supported",
                 type);
    }
}

static void write_sections(linker *l, const object *o) {
    for (uint32_t i = 0; i < o->section_count; i++)
        if (o->places[i].segment != LEFT_OUT && o->sections[i].sh_type != SHT_NOBITS)
            memcpy(l->memory + address_of(l, o->places[i]), o->bytes + o->sections[i].sh_offset,
                   o->sections[i].sh_size);
    for (const Elf64_Shdr *section = o->sections; section < o->sections + o->section_count; section++) {
        if (section->sh_type != SHT_RELA || o->places[section->sh_info].segment == LEFT_OUT)
            continue;
        const Elf64_Rela *relocations = (const Elf64_Rela *)(o->bytes + section->sh_offset);
        for (uint64_t i = 0; i < section->sh_size / sizeof *relocations; i++)
            relocate(l, o, &relocations[i], o->places[section->sh_info]);
    }
}

static uint64_t relocation_count(const object *o) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < o->section_count; i++)
        count += o->sections[i].sh_type == SHT_RELA ? o->sections[i].sh_size / sizeof(Elf64_Rela) : 0;
    return count;
}

hd_machine_code native_link(compile_job *job, LLVMValueRef entry) {
    native_prepare_for_debuggers(job);
    linker l = {
        .job = job, .objects = {read_object(job, pipeline_generate(job, LLVMObjectFile))}, .object_count = 1};
    add_helpers_if_used(&l);
    uint64_t spare_words = 1; /* any relocation may need one */
    for (uint32_t i = 0; i < l.object_count; i++) {
        place_sections(&l, &l.objects[i], false);
        reserve_imports(&l, &l.objects[i]);
        spare_words += relocation_count(&l.objects[i]);
    }
    l.unwind_start = take(&l, TEXT, 0, sizeof(uint64_t));
    for (uint32_t i = 0; i < l.object_count; i++)
        place_sections(&l, &l.objects[i], true);
    l.table_start = ir_round_up(l.sizes[TEXT], HD_CODE_PAGE_BYTES);
    if (l.table_start + l.sizes[TABLE] > HD_MAX_MESSAGE_BYTES / 2)
        job_fail(job, HD_MESSAGE_COMPILE_ERROR, "kernel %s: its code and constants pass the limit of %d MiB",
                 job->request->kernel.name, HD_MAX_MESSAGE_BYTES / 2 >> 20);
    l.memory = NEW(job, uint8_t, l.table_start + l.sizes[TABLE] + spare_words * sizeof(uint64_t));
    write_stubs(&l);
    for (uint32_t i = 0; i < l.object_count; i++)
        write_sections(&l, &l.objects[i]);

    const import *imported = NULL;
    const Elf64_Sym *start = find_definition(&l.objects[0], ir_name(entry));
    return (hd_machine_code){.text = {l.memory, l.sizes[TEXT]},
                             .table = {l.memory + l.table_start, l.sizes[TABLE]},
                             .fixup_count = l.fixups.count,
                             .fixups = l.fixups.items,
                             .entry = (uint32_t)resolve(&l, &l.objects[0], start, &imported),
                             .debug = native_write_debug_object(&l)};
}
