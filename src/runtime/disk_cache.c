/* An entry is the file KEY.ARCH.hdc or KEY.program.hdc: a seal, the key again, and the contents.
 *
 * Looking through the folder would take longer than a small compile, so writers keep a tally of its size: a
 * file that grows by a byte for each block. Appending needs no lock, and a writer that is killed leaves the
 * tally too high, never too low. Whoever takes it past the limit looks, removes entries, and corrects it. */
#include "runtime/disk_cache.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "format/request.h"
#include "format/seal.h"

#include <errno.h>
#include <string.h>

enum { ENTRY_VERSION = 1, BLOCK_BYTES = 4096, KEY_DIGITS = 2 * sizeof(hd_digest) };

static const char magic[] = "\x89HDCACHE", extension[] = ".hdc", tally_name[] = "tally.hdc";
static const char program_kind[] = "program";

/* An entry's time says when it was last used, give or take this much. */
static const int64_t TOUCH_AFTER_NS = INT64_C(60) * 1000000000;

static uint64_t blocks_in(uint64_t bytes) {
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
}

/* NULL when memory runs out. */
static const char *entry_path(const hd_disk_cache *cache, hd_cache_key key, hd_arena *arena) {
    char digits[KEY_DIGITS + 1] = {0};
    for (size_t i = 0; i < KEY_DIGITS; i++)
        digits[i] = "0123456789abcdef"[key.digest.bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return hd_arena_print(arena, "%s/%s.%s%s", cache->folder, digits, key.arch ? key.arch : program_kind,
                          extension);
}

/* ---- Reading ---- */

/* Gives NULL, or what is wrong with the entry. */
static const char *unpack(hd_span file, hd_digest key, hd_span *contents) {
    hd_seal seal;
    hd_span body = {0};
    const hd_seal_state state = hd_seal_open(file, magic, ENTRY_VERSION, &seal, &body);
    if (state != HD_SEAL_INTACT)
        return state == HD_SEAL_CUT_SHORT ? "it is truncated" : "it is damaged";
    if (body.size < sizeof key || memcmp(body.data, &key, sizeof key) != 0)
        return "it is another entry";
    *contents = (hd_span){body.data + sizeof key, body.size - sizeof key};
    return NULL;
}

static bool read_entry(const hd_disk_cache *cache, const char *path, hd_digest key, hd_bytes *file,
                       hd_span *contents) {
    hd_file_status status;
    const int error = hd_read_regular_file(path, HD_MAX_MESSAGE_BYTES, file, &status);
    if (error == ENOENT)
        return false;
    /* An entry is code that this process will run. */
    const char *problem = error            ? hd_errno_text(error)
                          : !status.is_own ? "it is another user's"
                                           : unpack(hd_bytes_span(file), key, contents);
    if (problem)
        hd_log(cache->logger, HD_LOG_NOTICE, "cannot use the cache entry %s: %s", path, problem);
    else if (status.modified_ns < hd_file_clock() - TOUCH_AFTER_NS)
        (void)hd_touch_file(path);
    return !problem;
}

bool hd_disk_cache_get(const hd_disk_cache *cache, hd_cache_key key, hd_bytes *file, hd_span *contents) {
    hd_arena arena = {0};
    const char *path = cache->folder ? entry_path(cache, key, &arena) : NULL;
    const bool is_found = path && read_entry(cache, path, key.digest, file, contents);
    hd_arena_free(&arena);
    return is_found;
}

/* ---- Looking through the folder ---- */

typedef struct entry {
    const char *path;
    const char *kind;   /* an architecture or `program_kind` */
    bool is_unfinished; /* being written, or left by a writer that was killed */
    uint64_t blocks;
    int64_t used_ns;
} entry;

/* Zero is empty. */
typedef struct inventory {
    hd_arena arena;
    entry *entries;
    size_t count;
    uint64_t blocks;
} inventory;

/* Passes over a file that is no entry, or is gone by now. Returns 0 or an errno value, as those below do. */
static int add_entry(const hd_disk_cache *cache, const char *name, inventory *all) {
    if (strspn(name, "0123456789abcdef") != KEY_DIGITS || name[KEY_DIGITS] != '.')
        return 0;
    const char *kind = name + KEY_DIGITS + 1, *end = kind + strcspn(kind, ".");
    if (strncmp(end, extension, strlen(extension)) != 0)
        return 0;
    const char *rest = end + strlen(extension);
    if (*rest && (*rest != '.' || strlen(rest) != strlen(".XXXXXX")))
        return 0;
    entry found = {.path = hd_arena_print(&all->arena, "%s/%s", cache->folder, name),
                   .kind = hd_arena_print(&all->arena, "%.*s", (int)(end - kind), kind),
                   .is_unfinished = *rest != '\0'};
    if (!found.path || !found.kind)
        return ENOMEM;
    hd_file_status status;
    if (hd_stat_file(found.path, &status) == 0 && status.is_regular) {
        found.blocks = blocks_in(status.size);
        found.used_ns = status.modified_ns;
        all->entries[all->count++] = found;
        all->blocks += found.blocks;
    }
    return 0;
}

static int take_inventory(const hd_disk_cache *cache, inventory *all) {
    hd_bytes names = {0};
    int error = cache->folder ? hd_list_folder(cache->folder, &names) : ENOENT;
    if (!error) {
        all->entries = hd_arena_alloc(&all->arena, names.size / KEY_DIGITS, sizeof *all->entries);
        error = all->entries ? 0 : ENOMEM;
    }
    for (size_t at = 0; at < names.size && !error; at += strlen(hd_bytes_text(&names) + at) + 1)
        error = add_entry(cache, hd_bytes_text(&names) + at, all);
    hd_bytes_free(&names);
    return error == ENOENT ? 0 : error;
}

static hd_status explain(const hd_disk_cache *cache, int error, const char *action) {
    if (!error)
        return HD_OK;
    const hd_status status = HD_FAIL_SYSTEM(error, action);
    return HD_BLAME(status, "%s", cache->folder);
}

hd_status hd_disk_cache_measure(const hd_disk_cache *cache, hd_cache_info *info) {
    inventory all = {0};
    const int error = take_inventory(cache, &all);
    for (size_t i = 0; i < all.count; i++) {
        const bool is_program = strcmp(all.entries[i].kind, program_kind) == 0;
        info->program_count += !all.entries[i].is_unfinished && is_program;
        info->variant_count += !all.entries[i].is_unfinished && !is_program;
    }
    info->bytes = all.blocks * BLOCK_BYTES;
    hd_arena_free(&all.arena);
    return explain(cache, error, "read the cache");
}

/* Another process may have been quicker. */
static int remove_if_there(const char *path) {
    const int error = path ? hd_remove_file(path) : ENOMEM;
    return error == ENOENT ? 0 : error;
}

hd_status hd_disk_cache_clear(const hd_disk_cache *cache, const char *arch) {
    if (!cache->folder)
        return HD_OK;
    inventory all = {0};
    int error = take_inventory(cache, &all);
    for (size_t i = 0; i < all.count && !error; i++)
        if (!arch || strcmp(all.entries[i].kind, arch) == 0)
            error = remove_if_there(all.entries[i].path);
    if (!error)
        error = remove_if_there(hd_arena_print(&all.arena, "%s/%s", cache->folder, tally_name));
    hd_arena_free(&all.arena);
    return explain(cache, error, "clear the cache");
}

/* ---- Writing ---- */

static int by_last_use(const void *first, const void *second) {
    const int64_t one = ((const entry *)first)->used_ns, other = ((const entry *)second)->used_ns;
    return (one > other) - (one < other);
}

/* Down to three quarters of the limit, so that the next writers need not look again. */
static void evict(const hd_disk_cache *cache, inventory *all) {
    qsort(all->entries, all->count, sizeof *all->entries, by_last_use);
    size_t next = 0;
    for (; next < all->count && all->blocks * BLOCK_BYTES > cache->limit / 4 * 3; next++)
        if (remove_if_there(all->entries[next].path) == 0)
            all->blocks -= all->entries[next].blocks;
    hd_log(cache->logger, HD_LOG_INFO, "the cache passed its limit, and lost its %zu oldest entries", next);
}

/* `tallied` is what the tally said before. What others add to it meanwhile is kept. */
static int recount(const hd_disk_cache *cache, const char *tally, uint64_t tallied) {
    inventory all = {0};
    uint64_t latest = 0;
    int error = take_inventory(cache, &all);
    if (!error && all.count > 0 && all.blocks * BLOCK_BYTES > cache->limit)
        evict(cache, &all);
    if (!error)
        error = hd_lengthen_file(tally, 0, &latest);
    if (!error)
        error = hd_resize_file(tally, all.blocks + (latest > tallied ? latest - tallied : 0));
    hd_arena_free(&all.arena);
    return error;
}

static int write_entry(const hd_disk_cache *cache, hd_cache_key key, hd_span file, hd_arena *arena) {
    const char *path = entry_path(cache, key, arena);
    const char *tally = hd_arena_print(arena, "%s/%s", cache->folder, tally_name);
    const uint64_t blocks = blocks_in(file.size);
    if (blocks * BLOCK_BYTES > cache->limit)
        return EFBIG;
    uint64_t tallied = 0;
    int error = path && tally ? hd_make_folders(cache->folder) : ENOMEM;
    if (!error)
        error = hd_lengthen_file(tally, blocks, &tallied);
    if (!error)
        error = hd_replace_file(path, file);
    /* A new tally knows nothing of older entries. */
    if (!error && (tallied == blocks || tallied > cache->limit / BLOCK_BYTES))
        error = recount(cache, tally, tallied);
    return error;
}

void hd_disk_cache_put(const hd_disk_cache *cache, hd_cache_key key, hd_span contents) {
    if (!cache->folder)
        return;
    hd_arena arena = {0};
    hd_bytes file = {0};
    hd_seal_begin(&file);
    hd_bytes_append(&file, &key.digest, sizeof key.digest);
    hd_bytes_append(&file, contents.data, contents.size);
    hd_seal_end(&file, magic, ENTRY_VERSION);
    const int error = file.failed ? ENOMEM : write_entry(cache, key, hd_bytes_span(&file), &arena);
    if (error)
        hd_log(cache->logger, HD_LOG_NOTICE, "cannot write to the cache %s: %s", cache->folder,
               hd_errno_text(error));
    hd_bytes_free(&file);
    hd_arena_free(&arena);
}
