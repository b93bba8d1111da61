#include "runtime/ledger.h"

enum { SMALLEST_CAPACITY = 64, BATCH = 32 };

typedef struct hd_ledger_line {
    hd_ticket ticket;
    hd_object *object;
} line;

static line *line_at(const hd_ledger *ledger, size_t index) {
    return &ledger->lines[(ledger->first + index) & (ledger->capacity - 1)];
}

static size_t count_of(const hd_ledger *ledger) {
    return atomic_load_explicit(&ledger->count, memory_order_relaxed);
}

static void set_count(hd_ledger *ledger, size_t count) {
    atomic_store_explicit(&ledger->count, count, memory_order_relaxed);
    atomic_store_explicit(&ledger->oldest, count > 0 ? line_at(ledger, 0)->ticket : 0, memory_order_relaxed);
}

hd_status hd_ledger_reserve(hd_ledger *ledger, size_t count) {
    const size_t needed = count_of(ledger) + count;
    if (needed <= ledger->capacity)
        return HD_OK;
    size_t capacity = SMALLEST_CAPACITY;
    while (capacity < needed)
        capacity *= 2;
    line *lines = malloc(capacity * sizeof *lines);
    if (!lines)
        return HD_FAIL_MEMORY("the stream's queue");
    hd_lock(&ledger->lock);
    for (size_t i = 0; i < count_of(ledger); i++)
        lines[i] = *line_at(ledger, i);
    free(ledger->lines);
    ledger->lines = lines;
    ledger->capacity = capacity;
    ledger->first = 0;
    hd_unlock(&ledger->lock);
    return HD_OK;
}

void hd_ledger_add(hd_ledger *ledger, hd_ticket ticket, hd_object *const *objects, size_t count) {
    hd_lock(&ledger->lock);
    const size_t end = count_of(ledger);
    for (size_t i = 0; i < count; i++) {
        hd_hold(objects[i]);
        *line_at(ledger, end + i) = (line){ticket, objects[i]};
    }
    set_count(ledger, end + count);
    hd_unlock(&ledger->lock);
}

static bool has_due_lines(const hd_ledger *ledger, hd_ticket completed) {
    const hd_ticket oldest = atomic_load_explicit(&ledger->oldest, memory_order_relaxed);
    return oldest != 0 && oldest <= completed;
}

void hd_ledger_settle(hd_ledger *ledger, hd_ticket completed) {
    while (has_due_lines(ledger, completed)) {
        hd_object *due[BATCH];
        size_t taken = 0;
        hd_lock(&ledger->lock);
        const size_t count = count_of(ledger);
        for (; taken < BATCH && taken < count && line_at(ledger, taken)->ticket <= completed; taken++)
            due[taken] = line_at(ledger, taken)->object;
        ledger->first += taken;
        set_count(ledger, count - taken);
        hd_unlock(&ledger->lock);
        for (size_t i = 0; i < taken; i++)
            hd_drop(due[i]);
    }
}

void hd_ledger_free(hd_ledger *ledger) {
    free(ledger->lines);
}
