/* The holds that a stream's queued work has on objects, oldest first.
 *
 * They are dropped by the user's threads, inside later calls, and never by a driver's. So a release callback
 * runs where it may do anything, and a worker never has to destroy the device that it belongs to. */
#ifndef HD_RUNTIME_LEDGER_H
#define HD_RUNTIME_LEDGER_H

#include "base/thread.h"
#include "driver/driver.h"
#include "runtime/object.h"

/* It starts with `lock` set and all else zero. The atomic fields may be read without the lock. */
typedef struct hd_ledger {
    hd_mutex lock;
    struct hd_ledger_line *lines; /* a ring */
    size_t capacity, first;
    atomic_size_t count;
    _Atomic hd_ticket oldest; /* the first line's ticket, or zero */
} hd_ledger;

/* One thread at a time reserves and then adds, which cannot fail. */
hd_status hd_ledger_reserve(hd_ledger *ledger, size_t count);
void hd_ledger_add(hd_ledger *ledger, hd_ticket ticket, hd_object *const *objects, size_t count);

/* Drops the holds of the commands up to `completed`. As for hd_drop, no lock may be held. */
void hd_ledger_settle(hd_ledger *ledger, hd_ticket completed);

void hd_ledger_free(hd_ledger *ledger);

#endif
