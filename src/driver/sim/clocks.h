/* A clock says how much a thread knows of others' pasts: it maps keys to times.
 *
 * It is a radix tree that never changes, so clocks share their parts, and a launch in which each group adds
 * to one clock takes no quadratic time. NULL is the empty clock. Any thread may hold and drop one. */
#ifndef HD_DRIVER_SIM_CLOCKS_H
#define HD_DRIVER_SIM_CLOCKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct hd_sim_clock hd_sim_clock;

/* Zero for a key that it lacks. */
uint32_t hd_sim_clock_time(const hd_sim_clock *clock, uint64_t key);
/* Each replaces `*clock` with one that has the later of both times. False when memory runs out. */
bool hd_sim_clock_learn(hd_sim_clock **clock, hd_sim_clock *other);
bool hd_sim_clock_advance(hd_sim_clock **clock, uint64_t key, uint32_t time);
/* Leaves it empty. */
void hd_sim_clock_drop(hd_sim_clock **clock);

/* A clock for each address that atomics have published through. Zero is empty. */
typedef struct hd_sim_clock_table {
    struct hd_sim_clock_entry *entries;
    size_t count, capacity;
} hd_sim_clock_table;

hd_sim_clock *hd_sim_clock_at(const hd_sim_clock_table *table, const void *address);
bool hd_sim_clock_publish(hd_sim_clock_table *table, const void *address, hd_sim_clock *clock);
void hd_sim_clock_table_free(hd_sim_clock_table *table);

#endif
