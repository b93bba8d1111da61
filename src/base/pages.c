#include "base/pages.h"

#include "base/io.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GUARD_BYTES = 64 << 10 };

static int map(hd_pages *pages, size_t size, size_t margin, int protection, int flags) {
    *pages = (hd_pages){0};
    if (size > SIZE_MAX / 2)
        return ENOMEM;
    size = hd_round_up(size, HD_PAGE_BYTES);
    uint8_t *start = mmap(NULL, size + 2 * margin, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    if (start == MAP_FAILED)
        return ENOMEM; /* any other reason is a limit on memory too */
    *pages = (hd_pages){start + margin, size, margin};
    return 0;
}

static int give_up(hd_pages *pages, int error) {
    hd_pages_unmap(pages);
    return error;
}

int hd_pages_map_guarded(hd_pages *pages, size_t size) {
    const int error = map(pages, size, GUARD_BYTES, PROT_NONE, MAP_STACK);
    if (error)
        return error;
    if (mprotect(pages->data, pages->size, PROT_READ | PROT_WRITE) != 0)
        return give_up(pages, errno);
    madvise(pages->data, pages->size, MADV_NOHUGEPAGE);
    return 0;
}

int hd_pages_map_huge(hd_pages *pages, size_t size) {
    hd_pages wide;
    *pages = (hd_pages){0};
    const int error = map(&wide, size, HD_HUGE_PAGE_BYTES / 2, PROT_READ | PROT_WRITE, 0);
    if (error)
        return error;
    uint8_t *start = wide.data - wide.margin;
    const size_t before = -(uintptr_t)start % HD_HUGE_PAGE_BYTES;
    if (before > 0)
        munmap(start, before);
    munmap(start + before + wide.size, HD_HUGE_PAGE_BYTES - before);
    *pages = (hd_pages){start + before, wide.size, 0};
    madvise(pages->data, pages->size, MADV_HUGEPAGE);
    return 0;
}

int hd_pages_map_code(hd_pages *pages, const char *label, hd_span text, hd_span table) {
    const size_t text_bytes = hd_round_up(text.size, HD_PAGE_BYTES);
    int file = -1;
    int error = map(pages, text_bytes + table.size, 0, PROT_READ | PROT_WRITE, 0);
    if (!error)
        error = hd_memory_file(label, text, &file);
    if (error)
        return give_up(pages, error);
    if (mmap(pages->data, text_bytes, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, 0) == MAP_FAILED)
        error = give_up(pages, errno);
    else if (table.size > 0)
        memcpy(pages->data + text_bytes, table.data, table.size);
    close(file);
    return error;
}

int hd_pages_seal(const hd_pages *pages, size_t offset) {
    /* QEMU refuses an empty range. */
    return offset == pages->size || mprotect(pages->data + offset, pages->size - offset, PROT_READ) == 0
               ? 0
               : errno;
}

void hd_pages_unmap(hd_pages *pages) {
    if (pages->data)
        munmap(pages->data - pages->margin, pages->size + 2 * pages->margin);
    *pages = (hd_pages){0};
}
