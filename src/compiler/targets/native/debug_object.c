/* Writes the ELF file that a debugger reads in place of a program's: the symbols, the unwind tables, and the
 * DWARF sections if the module had debug information. It is fully linked, and holds no code. */
#include "compiler/targets/native/linker.h"

#include "compiler/ir/ir.h"

#include <string.h>

enum { TEXT_SECTION = 1, TABLE_SECTION, UNWIND_SECTION, SYMBOL_SECTION, STRING_SECTION };

typedef struct writer {
    const linker *l;
    LIST(Elf64_Shdr) sections;
    LIST(const void *) contents; /* by section */
    LIST(Elf64_Sym) symbols;
    LIST(char) strings;
    LIST(uint32_t) addresses;
} writer;

static uint32_t add_string(writer *w, const char *text) {
    const uint32_t start = w->strings.count;
    for (size_t i = 0, length = strlen(text); i <= length; i++)
        LIST_PUSH(w->l->job, w->strings, text[i]);
    return start;
}

static void add_section(writer *w, const char *name, Elf64_Shdr section, const void *contents) {
    section.sh_name = add_string(w, name);
    LIST_PUSH(w->l->job, w->sections, section);
    LIST_PUSH(w->l->job, w->contents, contents);
}

static void add_symbol(writer *w, const char *name, unsigned type, uint64_t address, uint64_t size) {
    LIST_PUSH(w->l->job, w->symbols,
              (Elf64_Sym){.st_name = add_string(w, name),
                          .st_info = (unsigned char)ELF64_ST_INFO(STB_LOCAL, type),
                          .st_shndx = address < w->l->table_start ? TEXT_SECTION : TABLE_SECTION,
                          .st_value = address,
                          .st_size = size});
}

/* Without DWARF, "kernel.entry" is all that there is to see of a kernel, and goes by its name. */
static const char *shown_name(compile_job *job, const char *name) {
    const char *kernel = job->request->kernel.name;
    const size_t length = strlen(kernel);
    const bool is_entry = strncmp(name, kernel, length) == 0 && strcmp(name + length, ".entry") == 0;
    return is_entry && job->request->debug == HD_DEBUG_LEVEL_OFF ? kernel : name;
}

static void add_symbols(writer *w) {
    const linker *l = w->l;
    LIST_PUSH(l->job, w->symbols, (Elf64_Sym){0});
    for (const object *o = l->objects; o < l->objects + l->object_count; o++) {
        for (const Elf64_Sym *symbol = o->symbols; symbol < o->symbols + o->symbol_count; symbol++) {
            const unsigned type = ELF64_ST_TYPE(symbol->st_info);
            if ((type == STT_FUNC || type == STT_OBJECT) && symbol->st_shndx < o->section_count &&
                o->places[symbol->st_shndx].segment != LEFT_OUT)
                add_symbol(w, shown_name(l->job, o->names + symbol->st_name), type,
                           address_of(l, o->places[symbol->st_shndx]) + symbol->st_value, symbol->st_size);
        }
    }
    /* gdb would follow a stub named "@plt". It steps over these, and so over a driver's own functions. */
    for (uint32_t i = 0; i < l->imports.count; i++)
        add_symbol(w, job_text(l->job, "%s.import", l->imports.items[i].name), STT_FUNC,
                   l->imports.items[i].stub, STUB_BYTES);
}

static void add_loaded_sections(writer *w) {
    const linker *l = w->l;
    add_section(w, "", (Elf64_Shdr){0}, NULL);
    add_section(w, ".text",
                (Elf64_Shdr){
                    .sh_type = SHT_NOBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_size = l->unwind_start},
                NULL);
    add_section(w, ".data.rel.ro",
                (Elf64_Shdr){.sh_type = SHT_NOBITS,
                             .sh_flags = SHF_ALLOC | SHF_WRITE,
                             .sh_addr = l->table_start,
                             .sh_size = l->sizes[TABLE]},
                NULL);
    add_section(w, ".eh_frame",
                (Elf64_Shdr){.sh_type = SHT_PROGBITS,
                             .sh_flags = SHF_ALLOC,
                             .sh_addr = l->unwind_start,
                             .sh_size = l->sizes[TEXT] - l->unwind_start},
                l->memory + l->unwind_start);
    add_section(w, ".symtab",
                (Elf64_Shdr){.sh_type = SHT_SYMTAB,
                             .sh_size = w->symbols.count * sizeof(Elf64_Sym),
                             .sh_link = STRING_SECTION,
                             .sh_info = w->symbols.count,
                             .sh_entsize = sizeof(Elf64_Sym)},
                w->symbols.items);
    add_section(w, ".strtab", (Elf64_Shdr){.sh_type = SHT_STRTAB}, NULL);
}

/* Returns, by section of the kernel's object, its copy; or zero. */
static const uint32_t *add_dwarf_sections(writer *w) {
    const object *o = &w->l->objects[0];
    uint32_t *copies = NEW(w->l->job, uint32_t, o->section_count);
    for (uint32_t i = 0; i < o->section_count; i++) {
        const char *name = o->section_names + o->sections[i].sh_name;
        if (strncmp(name, ".debug_", strlen(".debug_")) != 0 || o->sections[i].sh_flags & SHF_ALLOC)
            continue;
        copies[i] = w->sections.count;
        add_section(w, name, (Elf64_Shdr){.sh_type = SHT_PROGBITS, .sh_size = o->sections[i].sh_size},
                    o->bytes + o->sections[i].sh_offset);
    }
    return copies;
}

static void note_address(writer *w, uint64_t offset) {
    LIST_PUSH(w->l->job, w->addresses, (uint32_t)offset);
}

/* DWARF holds offsets into its own sections, which are whole copies, and addresses. */
static void relocate(writer *w, uint8_t *file, uint64_t at, const Elf64_Rela *relocation) {
    const object *o = &w->l->objects[0];
    const Elf64_Sym *symbol = &o->symbols[ELF64_R_SYM(relocation->r_info)];
    uint64_t value = symbol->st_value + (uint64_t)relocation->r_addend;
    if (symbol->st_shndx < o->section_count && o->places[symbol->st_shndx].segment != LEFT_OUT) {
        value += address_of(w->l, o->places[symbol->st_shndx]);
        note_address(w, at);
    }
    memcpy(file + at, &value,
           ELF64_R_TYPE(relocation->r_info) == R_X86_64_64 ? sizeof(uint64_t) : sizeof(uint32_t));
}

static void relocate_dwarf(writer *w, uint8_t *file, const uint32_t *copies) {
    const object *o = &w->l->objects[0];
    for (const Elf64_Shdr *section = o->sections; section < o->sections + o->section_count; section++) {
        if (section->sh_type != SHT_RELA || !copies[section->sh_info])
            continue;
        const Elf64_Rela *relocations = (const Elf64_Rela *)(o->bytes + section->sh_offset);
        const uint64_t start = w->sections.items[copies[section->sh_info]].sh_offset;
        for (uint64_t i = 0; i < section->sh_size / sizeof *relocations; i++)
            relocate(w, file, start + relocations[i].r_offset, &relocations[i]);
    }
}

/* Gives each section its place after the headers, and returns the size of the file. */
static uint64_t lay_out(writer *w) {
    w->sections.items[STRING_SECTION].sh_size = w->strings.count;
    w->contents.items[STRING_SECTION] = w->strings.items;
    uint64_t size = sizeof(Elf64_Ehdr) + w->sections.count * sizeof(Elf64_Shdr);
    for (uint32_t i = 1; i < w->sections.count; i++) {
        Elf64_Shdr *section = &w->sections.items[i];
        section->sh_offset = size;
        size += w->contents.items[i] ? ir_round_up(section->sh_size, sizeof(uint64_t)) : 0;
        if (section->sh_flags & SHF_ALLOC)
            note_address(w, sizeof(Elf64_Ehdr) + i * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_addr));
    }
    for (uint32_t i = 1; i < w->symbols.count; i++)
        note_address(w, w->sections.items[SYMBOL_SECTION].sh_offset + i * sizeof(Elf64_Sym) +
                            offsetof(Elf64_Sym, st_value));
    return size;
}

hd_debug_object native_write_debug_object(const linker *l) {
    writer w = {.l = l};
    add_string(&w, "");
    add_symbols(&w);
    add_loaded_sections(&w);
    const uint32_t *copies = add_dwarf_sections(&w);
    const uint64_t size = lay_out(&w);

    uint8_t *file = NEW(l->job, uint8_t, size);
    const Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof header,
        .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = (uint16_t)w.sections.count,
        .e_shstrndx = STRING_SECTION};
    memcpy(file, &header, sizeof header);
    memcpy(file + sizeof header, w.sections.items, w.sections.count * sizeof(Elf64_Shdr));
    for (uint32_t i = 0; i < w.sections.count; i++)
        if (w.contents.items[i])
            memcpy(file + w.sections.items[i].sh_offset, w.contents.items[i], w.sections.items[i].sh_size);
    relocate_dwarf(&w, file, copies);
    return (hd_debug_object){{file, size}, w.addresses.count, w.addresses.items};
}
