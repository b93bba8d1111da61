/* Threads are ordered by a tree: a thread, its warp, its group, the launch. So of any number of accesses that
 * nothing orders, two are enough to keep: the two farthest apart in that tree. Whoever comes after both of
 * them comes after all. Fences can order any two threads, so with them a race among three may go unseen; but
 * none is ever made up.
 *
 * A page has a plane for each kind of record, made at its first use, with one record for each granule. The
 * granule is the largest that all accesses so far have been multiples of. */
#include "driver/sim/shadow.h"

#include "base/thread.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_SHIFT = 9, PAGE_BYTES = 1 << PAGE_SHIFT, LARGEST_GRANULE = 16 };

/* Two planes for each hd_sim_touch. The last holds a store whose value has since been replaced: it races
 * even with a store of what the memory holds now. */
enum { REPLACED = 2 * (HD_SIM_UPDATES + 1), PLANES };

#define BOTH(touch) (3U << 2 * (touch))

static const unsigned rivals[] = {
    [HD_SIM_LOADS] = BOTH(HD_SIM_STORES) | BOTH(HD_SIM_UPDATES),
    [HD_SIM_STORES] = (1U << PLANES) - 1,
    [HD_SIM_LOADS_ATOMICALLY] = BOTH(HD_SIM_STORES),
    [HD_SIM_UPDATES] = BOTH(HD_SIM_LOADS) | BOTH(HD_SIM_STORES),
};

typedef struct hd_sim_page {
    atomic_bool is_locked;
    uint8_t shift;    /* of the granule */
    uint16_t present; /* a bit for each plane that may hold a record */
    struct hd_sim_page *older;
    hd_sim_record *planes[PLANES];
} page;

/* ---- Order ---- */

static bool is_known(const hd_sim_viewpoint *view, const hd_sim_record *earlier, bool is_atomic) {
    const uint64_t who = earlier->who;
    const uint64_t keys[] = {(who & ~(uint64_t)HD_SIM_THREAD_MASK) | HD_SIM_KEY_OF_GROUP, who,
                             (who & ~(uint64_t)(view->warp_size - 1)) | HD_SIM_KEY_OF_WARP,
                             who | HD_SIM_KEY_OF_ATOMICS};
    for (size_t i = 0; i < sizeof keys / sizeof *keys - !is_atomic; i++)
        if (earlier->time < hd_sim_clock_time(view->known, keys[i]))
            return true;
    return false;
}

static inline bool follows_in_tree(const hd_sim_viewpoint *view, const hd_sim_record *earlier) {
    const uint64_t apart = earlier->who ^ view->record.who;
    return (apart <= HD_SIM_THREAD_MASK && earlier->time < view->barrier) || apart == 0 ||
           earlier->who == 0 || (apart < view->warp_size && earlier->time < view->warp_barrier);
}

static inline bool comes_after(const hd_sim_viewpoint *view, const hd_sim_record *earlier, unsigned plane) {
    return follows_in_tree(view, earlier) ||
           (view->known &&
            is_known(view, earlier, plane >= 2 * HD_SIM_LOADS_ATOMICALLY && plane != REPLACED));
}

static int distance(const hd_sim_viewpoint *view, uint64_t a, uint64_t b) {
    return ((a ^ b) >= view->warp_size) + ((a ^ b) > HD_SIM_THREAD_MASK);
}

/* ---- Pages ---- */

static hd_sim_record *plane_of(page *own, unsigned plane) {
    if (!own->planes[plane])
        own->planes[plane] = calloc((size_t)PAGE_BYTES >> own->shift, sizeof(hd_sim_record));
    if (own->planes[plane])
        own->present |= (uint16_t)(1U << plane);
    return own->planes[plane];
}

static void free_planes(hd_sim_record *planes[PLANES]) {
    for (unsigned plane = 0; plane < PLANES; plane++)
        free(planes[plane]);
}

static bool split(page *own, uint8_t shift) {
    hd_sim_record *finer[PLANES] = {0};
    const size_t count = (size_t)PAGE_BYTES >> shift;
    for (unsigned plane = 0; plane < PLANES; plane++) {
        if (!(own->present >> plane & 1))
            continue;
        finer[plane] = malloc(count * sizeof(hd_sim_record));
        if (!finer[plane]) {
            free_planes(finer);
            return false;
        }
        for (size_t i = 0; i < count; i++)
            finer[plane][i] = own->planes[plane][i >> (own->shift - shift)];
    }
    free_planes(own->planes);
    memcpy((void *)own->planes, (const void *)finer, sizeof finer);
    own->shift = shift;
    return true;
}

static page *page_at(hd_sim_shadow *shadow, const uint8_t *address) {
    _Atomic(page *) *entry = &shadow->pages[((uintptr_t)address >> PAGE_SHIFT) - shadow->first_page];
    page *found = atomic_load_explicit(entry, memory_order_acquire);
    if (found)
        return found;
    page *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return NULL;
    fresh->shift = (uint8_t)__builtin_ctz(LARGEST_GRANULE);
    if (!atomic_compare_exchange_strong(entry, &found, fresh)) {
        free(fresh);
        return found;
    }
    fresh->older = atomic_exchange(&shadow->newest, fresh);
    return fresh;
}

/* ---- Accesses ---- */

static inline void keep_farthest(const hd_sim_viewpoint *view, hd_sim_record *first, bool is_first_spent,
                                 hd_sim_record *second, bool is_second_spent) {
    if (is_first_spent)
        *first = view->record;
    if (is_first_spent && is_second_spent)
        second->who = 0;
    else if (!is_first_spent && (is_second_spent || distance(view, first->who, view->record.who) >
                                                        distance(view, first->who, second->who)))
        *second = view->record;
}

static inline bool remember(page *own, size_t at, const hd_sim_viewpoint *view, hd_sim_touch touch) {
    const unsigned plane = 2 * touch;
    if (!(own->present >> plane & 1) && !plane_of(own, plane))
        return false;
    hd_sim_record *first = &own->planes[plane][at], none = {0};
    const bool is_first_spent = comes_after(view, first, plane);
    if (!is_first_spent && !plane_of(own, plane + 1))
        return false;
    hd_sim_record *second = own->present >> (plane + 1) & 1 ? &own->planes[plane + 1][at] : &none;
    keep_farthest(view, first, is_first_spent, second, comes_after(view, second, plane));
    return true;
}

/* The store comes after those that made the old value. */
static bool replace_value(page *own, size_t at) {
    const hd_sim_record *first = &own->planes[(size_t)2 * HD_SIM_STORES][at];
    if (!first->who)
        return true;
    if (!plane_of(own, REPLACED))
        return false;
    own->planes[REPLACED][at] = *first;
    return true;
}

static inline bool touch_page(page *own, const hd_sim_viewpoint *view, hd_sim_touch touch, uint8_t *address,
                              size_t bytes, const uint8_t *value, hd_sim_conflict *conflict) {
    const size_t offset = (uintptr_t)address % PAGE_BYTES;
    const uint8_t shift = (uint8_t)__builtin_ctzll(offset | bytes);
    if (shift < own->shift && !split(own, shift))
        return false;
    const size_t granule = (size_t)1 << own->shift;
    for (size_t done = 0; done < bytes; done += granule) {
        const size_t at = (offset + done) >> own->shift;
        unsigned planes = own->present & rivals[touch];
        const bool follows_store = value && (planes & BOTH(HD_SIM_STORES));
        const bool is_same = follows_store && memcmp(address + done, value + done, granule) == 0;
        for (planes &= is_same ? ~BOTH(HD_SIM_STORES) : ~0U; planes; planes &= planes - 1) {
            const unsigned plane = (unsigned)__builtin_ctz(planes);
            if (comes_after(view, &own->planes[plane][at], plane))
                continue;
            *conflict = (hd_sim_conflict){own->planes[plane][at],
                                          plane == REPLACED ? HD_SIM_STORES : (hd_sim_touch)(plane / 2),
                                          address + done};
            return false;
        }
        if ((follows_store && !is_same && !replace_value(own, at)) || !remember(own, at, view, touch))
            return false;
    }
    return true;
}

bool hd_sim_shadow_touch(hd_sim_shadow *shadow, const hd_sim_viewpoint *view, hd_sim_touch touch,
                         uint8_t *address, uint64_t bytes, const uint8_t *value, hd_sim_conflict *conflict) {
    conflict->record.who = 0;
    for (uint64_t done = 0, part = 0; done < bytes; done += part) {
        part = PAGE_BYTES - (uintptr_t)(address + done) % PAGE_BYTES;
        part = part < bytes - done ? part : bytes - done;
        page *own = page_at(shadow, address + done);
        if (!own)
            return false;
        while (shadow->is_contended && atomic_exchange_explicit(&own->is_locked, true, memory_order_acquire))
            hd_thread_yield();
        const bool is_fine =
            touch_page(own, view, touch, address + done, part, value ? value + done : NULL, conflict);
        /* The next store must find this one's value, as well as its record. */
        if (shadow->is_contended && is_fine && value)
            memcpy(address + done, value + done, part);
        atomic_store_explicit(&own->is_locked, false, memory_order_release);
        if (!is_fine)
            return false;
    }
    return true;
}

/* One granule of memory that one thread has stored and many load, such as a tile. */
bool hd_sim_shadow_try_load(hd_sim_shadow *shadow, const hd_sim_viewpoint *view, const uint8_t *address,
                            uint64_t bytes) {
    enum { LOADED = 2 * HD_SIM_LOADS, STORED = 2 * HD_SIM_STORES };
    if (shadow->is_contended || view->known)
        return false;
    page *own = atomic_load_explicit(&shadow->pages[((uintptr_t)address >> PAGE_SHIFT) - shadow->first_page],
                                     memory_order_relaxed);
    if (!own ||
        (own->present & (rivals[HD_SIM_LOADS] | BOTH(HD_SIM_LOADS))) != (1U << STORED | BOTH(HD_SIM_LOADS)) ||
        bytes != 1U << own->shift || ((uintptr_t)address & (bytes - 1)) != 0)
        return false;
    const size_t at = (uintptr_t)address % PAGE_BYTES >> own->shift;
    hd_sim_record *first = &own->planes[LOADED][at], *second = &own->planes[LOADED + 1][at];
    if (!follows_in_tree(view, &own->planes[STORED][at]))
        return false;
    keep_farthest(view, first, follows_in_tree(view, first), second, follows_in_tree(view, second));
    return true;
}

bool hd_sim_shadow_open(hd_sim_shadow *shadow, const uint8_t *begin, uint64_t bytes, bool is_contended) {
    *shadow = (hd_sim_shadow){.first_page = (uintptr_t)begin >> PAGE_SHIFT,
                              .pages = calloc((bytes >> PAGE_SHIFT) + 2, sizeof *shadow->pages),
                              .is_contended = is_contended};
    return shadow->pages != NULL;
}

void hd_sim_shadow_forget(hd_sim_shadow *shadow) {
    for (page *own = atomic_load_explicit(&shadow->newest, memory_order_relaxed); own; own = own->older)
        for (; own->present; own->present &= (uint16_t)(own->present - 1))
            memset(own->planes[__builtin_ctz(own->present)], 0,
                   ((size_t)PAGE_BYTES >> own->shift) * sizeof(hd_sim_record));
}

void hd_sim_shadow_close(hd_sim_shadow *shadow) {
    for (page *own = atomic_load(&shadow->newest), *older; own; own = older) {
        older = own->older;
        free_planes(own->planes);
        free(own);
    }
    free((void *)shadow->pages);
}
