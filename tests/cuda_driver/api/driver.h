// What the files of the API share. One lock, held for the length of each call, guards all of it.
#ifndef TEST_CUDA_DRIVER_H
#define TEST_CUDA_DRIVER_H

#include "api/exports.h"
#include "regions.h"
#include "support.h"

#include <stdbool.h>

enum { MAX_CARDS = 8, MAX_FAILURES = 8 };

// ---- settings.c ----

typedef struct {
    char function[64];
    uint64_t nth, code;
} planned_failure;

typedef struct {
    uint64_t cards, sm, version, memory, init, peer, registers, watchdog;
    planned_failure failures[MAX_FAILURES];
    size_t failure_count;
    char report[4096];
} driver_settings;

extern driver_settings settings;

// Reads HEDDLE_TEST_CUDA, and returns whether it differs from what was last read.
bool settings_read(void);

// ---- call.c ----

typedef enum {
    NEEDS_NOTHING = 0,
    NEEDS_INIT = 1,
    NEEDS_CONTEXT = 2 | NEEDS_INIT, // such a call also reports a sticky error
    // A release or a wait does its job even when it reports a failure, since its caller has no other way.
    ALWAYS_ACTS = 4,
    // When binding a context is made to fail, the caller cannot release what the context holds.
    BINDS = 8,
    READS_SETTINGS = 16,
} call_traits;

// The body of an exported function: takes the lock, makes the common checks, and evaluates the action.
#define CALL(traits, action) call_end(call_begin(__func__, traits) ? (action) : SUCCESS)
bool call_begin(const char *function, unsigned traits);
cu_result call_end(cu_result result);
const char *call_name(void);

// Stores a result through a pointer that may be NULL by mistake.
#define GIVE(out, value) ((out) ? (*(out) = (value), (cu_result)SUCCESS) : (cu_result)ERROR_INVALID_VALUE)

// Once set, this is the result of all work in the process.
extern cu_result sticky_error;
// Whether the caller can be expected to release everything.
bool leaks_are_bugs(void);

// ---- handles.c ----

typedef enum {
    HANDLE_CONTEXT,
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_MODULE,
    HANDLE_FUNCTION,
    HANDLE_EXTERNAL
} handle_kind;

cu_handle handle_create(handle_kind kind, int card, void *object);
void handle_destroy(cu_handle handle);
// Returns NULL for a NULL handle. A stale handle, or one of another kind, fails the process.
void *handle_object(cu_handle handle, handle_kind kind);
// Returns NULL for a handle that has been destroyed.
void *handle_object_if_alive(cu_handle handle);
// Lists the objects and memory that a card's context still holds, and returns their number.
size_t explain_leaks(int card);
// Makes them stale, as the reset of a context does.
void forget_leaks(int card);

// ---- device.c ----

bool is_card(int device);
// Returns -1 for an attribute that is not known.
int card_attribute(int card, int attribute);

// ---- context.c ----

typedef struct {
    int card;
    unsigned flags;
    bool is_legacy;
    uint64_t last; // the serial number of its newest work
} driver_stream;

typedef struct {
    int card, cache_preference;
    unsigned retains, flags, peers;
    cu_handle handle;
    uint64_t used_bytes;
    size_t limits[LIMIT_MALLOC_HEAP_SIZE + 1];
    bool has_printed;
    driver_stream legacy_stream;
    char *output; // from kernels, until the next wait
    size_t output_size, output_capacity;
} driver_context;

extern driver_context contexts[MAX_CARDS];

// Returns NULL if this thread has none.
driver_context *current_context(void);
// Returns NULL for a NULL handle.
driver_context *context_of(cu_handle handle);
// The number of contexts that this thread has pushed and not popped.
size_t unpopped_contexts(void);

// ---- queue.c ----

typedef struct work work;
struct work {
    cu_result (*run)(work *self);                                             // may be NULL
    bool (*uses)(const work *self, const void *object, const region *memory); // may be NULL
    uint64_t awaited; // work of another stream that comes first
    // The rest is the queue's.
    const char *origin;
    uint64_t serial, previous, legacy_previous;
    int card;
    unsigned polls;
    bool is_legacy, is_blocking, is_needed;
};

// Takes over a block from malloc that starts with a `work`, and returns its serial number.
uint64_t queue_submit(driver_stream *stream, work *item);
// The serial number of the newest work that a wait on this stream covers.
uint64_t queue_tail(driver_stream *stream);
bool queue_is_pending(uint64_t serial);
// Runs that work and only what must come before it.
cu_result queue_wait(uint64_t serial);
cu_result queue_poll(uint64_t serial);
cu_result queue_wait_for_card(int card);
// Fails the process if queued work uses the object or the memory. Either may be NULL.
void queue_require_unused(const void *object, const region *memory);

// ---- stream.c ----

driver_stream *stream_of(cu_handle handle);

#endif
