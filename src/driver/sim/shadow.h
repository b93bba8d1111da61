/* Who has touched each byte of a range of memory, and whether the next to touch it comes after them. */
#ifndef HD_DRIVER_SIM_SHADOW_H
#define HD_DRIVER_SIM_SHADOW_H

#include "driver/sim/clocks.h"

#include <stdatomic.h>

/* A thread is known by 1 + its group's number, above its own number in the group. With one of these bits, or
 * with none for the thread itself, that is also a key of a clock. */
enum {
    HD_SIM_THREAD_MASK = (1 << 10) - 1,
    HD_SIM_KEY_OF_WARP = 1 << 10,    /* of its first lane: all before a warp barrier */
    HD_SIM_KEY_OF_GROUP = 2 << 10,   /* of its first thread: all before a barrier */
    HD_SIM_KEY_OF_ATOMICS = 3 << 10, /* only the thread's atomics */
    HD_SIM_GROUP_SHIFT = 12,
};

/* Each group has a time of its own, which moves on at its barriers and fences. */
typedef struct hd_sim_record {
    uint64_t who; /* zero for none */
    uint32_t time;
    uint32_t place;
} hd_sim_record;

/* An access, and what its thread comes after. */
typedef struct hd_sim_viewpoint {
    hd_sim_record record;
    uint32_t barrier, warp_barrier; /* the times of the last ones */
    uint32_t warp_size;
    const hd_sim_clock *known; /* through fences and atomics */
} hd_sim_viewpoint;

typedef enum hd_sim_touch {
    HD_SIM_LOADS,
    HD_SIM_STORES,
    HD_SIM_LOADS_ATOMICALLY,
    HD_SIM_UPDATES
} hd_sim_touch;

typedef struct hd_sim_conflict {
    hd_sim_record record; /* with no `who`, memory ran out */
    hd_sim_touch touch;
    const uint8_t *address;
} hd_sim_conflict;

typedef struct hd_sim_shadow {
    uintptr_t first_page;
    _Atomic(struct hd_sim_page *) *pages;
    _Atomic(struct hd_sim_page *) newest;
    bool is_contended; /* several host threads use it */
} hd_sim_shadow;

bool hd_sim_shadow_open(hd_sim_shadow *shadow, const uint8_t *begin, uint64_t bytes, bool is_contended);
/* Takes a zeroed shadow too. */
void hd_sim_shadow_close(hd_sim_shadow *shadow);
void hd_sim_shadow_forget(hd_sim_shadow *shadow);

/* Records an access, or gives the earlier one that it races with and returns false. A store comes with its
 * `value`, and has not been made yet. */
bool hd_sim_shadow_touch(hd_sim_shadow *shadow, const hd_sim_viewpoint *view, hd_sim_touch touch,
                         uint8_t *address, uint64_t bytes, const uint8_t *value, hd_sim_conflict *conflict);

/* Records a load in the most usual case, faster. If it returns false it has done nothing. */
bool hd_sim_shadow_try_load(hd_sim_shadow *shadow, const hd_sim_viewpoint *view, const uint8_t *address,
                            uint64_t bytes);

#endif
