#include "base/debugger.h"

#include "base/io.h"
#include "base/thread.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT = 1, SYMBOLS, STRINGS, SECTION_COUNT };
enum { REGISTER = 1, UNREGISTER };
enum { MOST_STATUS_BYTES = 1 << 20 };

static const char section_names[] = "\0.text\0.symtab\0.strtab";
enum { TEXT_NAME = 1, SYMBOLS_NAME = 7, STRINGS_NAME = 15 };

/* An ELF file with one symbol. The section names and the symbol's name follow it. */
typedef struct symbol_file {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    Elf64_Sym symbols[2];
} symbol_file;

/* The debugger fixes the first four fields, and the two names below. It looks for them in each library, so
 * they do not clash with another compiler's. */
struct hd_announcement {
    hd_announcement *next, *previous;
    const void *file_address;
    uint64_t file_size;
    symbol_file file;
    char strings[];
};

// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((used)) static struct {
    uint32_t version, action;
    hd_announcement *subject, *first;
} __jit_debug_descriptor = {.version = 1};

__attribute__((used, noinline)) static void __jit_debug_register_code(void) {
    __asm__ volatile("" : : : "memory");
}
// NOLINTEND(bugprone-reserved-identifier)

static hd_mutex lock = PTHREAD_MUTEX_INITIALIZER;

bool hd_debugger_is_attached(void) {
    static const char key[] = "\nTracerPid:";
    hd_bytes status = {0};
    const char *line = hd_read_file("/proc/self/status", MOST_STATUS_BYTES, &status) == 0
                           ? strstr(hd_bytes_text(&status), key)
                           : NULL;
    const bool traced = line && strtol(line + sizeof key - 1, NULL, 10) != 0;
    hd_bytes_free(&status);
    return traced;
}

static void notify(uint32_t action, hd_announcement *subject) {
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.subject = subject;
    __jit_debug_register_code();
}

static symbol_file describe(hd_span text, size_t string_bytes) {
    return (symbol_file){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_type = ET_REL,
                   .e_machine = EM_X86_64,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(symbol_file, sections),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = SECTION_COUNT,
                   .e_shstrndx = STRINGS},
        .sections[TEXT] = {.sh_name = TEXT_NAME,
                           .sh_type = SHT_NOBITS,
                           .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                           .sh_addr = (uintptr_t)text.data,
                           .sh_size = text.size},
        .sections[SYMBOLS] = {.sh_name = SYMBOLS_NAME,
                              .sh_type = SHT_SYMTAB,
                              .sh_offset = offsetof(symbol_file, symbols),
                              .sh_size = 2 * sizeof(Elf64_Sym),
                              .sh_link = STRINGS,
                              .sh_info = 1,
                              .sh_entsize = sizeof(Elf64_Sym)},
        .sections[STRINGS] = {.sh_name = STRINGS_NAME,
                              .sh_type = SHT_STRTAB,
                              .sh_offset = sizeof(symbol_file),
                              .sh_size = string_bytes},
        .symbols[1] = {.st_name = sizeof section_names,
                       .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                       .st_shndx = TEXT,
                       .st_size = text.size},
    };
}

hd_announcement *hd_debugger_announce(const char *name, hd_span text) {
    const size_t name_bytes = strlen(name) + 1, string_bytes = sizeof section_names + name_bytes;
    hd_announcement *entry = calloc(1, sizeof *entry + string_bytes);
    if (!entry)
        return NULL;
    entry->file_address = &entry->file;
    entry->file_size = sizeof entry->file + string_bytes;
    entry->file = describe(text, string_bytes);
    memcpy(entry->strings, section_names, sizeof section_names);
    memcpy(entry->strings + sizeof section_names, name, name_bytes);

    hd_lock(&lock);
    entry->next = __jit_debug_descriptor.first;
    if (entry->next)
        entry->next->previous = entry;
    __jit_debug_descriptor.first = entry;
    notify(REGISTER, entry);
    hd_unlock(&lock);
    return entry;
}

void hd_debugger_withdraw(hd_announcement *announcement) {
    if (!announcement)
        return;
    hd_lock(&lock);
    if (announcement->next)
        announcement->next->previous = announcement->previous;
    if (announcement->previous)
        announcement->previous->next = announcement->next;
    else
        __jit_debug_descriptor.first = announcement->next;
    notify(UNREGISTER, announcement);
    hd_unlock(&lock);
    free(announcement);
}
