// Primary contexts, one to a card, and each thread's stack of current ones.
#include "api/driver.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_STACK_DEPTH = 64, LIMIT_COUNT = 10 };

typedef struct {
    driver_context *context;
    bool was_pushed; // rather than set, which needs no undoing
} stack_entry;

driver_context contexts[MAX_CARDS];

static _Thread_local stack_entry stack[MAX_STACK_DEPTH];
static _Thread_local size_t depth;

driver_context *current_context(void) {
    return depth ? stack[depth - 1].context : NULL;
}

driver_context *context_of(cu_handle handle) {
    driver_context *context = handle_object(handle, HANDLE_CONTEXT);
    if (context && !context->retains)
        fail_process("%s: stale context handle, destroyed by its last release", call_name());
    return context;
}

size_t unpopped_contexts(void) {
    size_t count = 0;
    for (size_t i = 0; i < depth; i++)
        count += stack[i].was_pushed;
    return count;
}

static cu_result retain(cu_handle *out, int card) {
    if (!is_card(card))
        return ERROR_INVALID_DEVICE;
    if (!out)
        return ERROR_INVALID_VALUE;
    driver_context *context = &contexts[card];
    if (!context->retains) {
        if (sticky_error)
            return sticky_error;
        *context = (driver_context){
            .card = card,
            .flags = context->flags,
            .peers = 1U << card,
            .handle = context->handle ? context->handle : handle_create(HANDLE_CONTEXT, card, context),
            .limits = {[LIMIT_STACK_SIZE] = 1024,
                       [LIMIT_PRINTF_FIFO_SIZE] = 1 << 20,
                       [LIMIT_MALLOC_HEAP_SIZE] = 8 << 20},
            .legacy_stream = {.card = card, .is_legacy = true},
        };
    }
    context->retains++;
    *out = context->handle;
    return SUCCESS;
}

cu_result cuDevicePrimaryCtxRetain(cu_handle *context, int device) {
    return CALL(NEEDS_INIT, retain(context, device));
}

static cu_result release(int card) {
    if (!is_card(card))
        return ERROR_INVALID_DEVICE;
    driver_context *context = &contexts[card];
    if (!context->retains)
        fail_process("%s: card %d's context is released more often than it was retained", call_name(), card);
    if (--context->retains)
        return SUCCESS;
    queue_wait_for_card(card);
    // The reset would free these, but not in a process where another library holds the context too.
    if (leaks_are_bugs() && explain_leaks(card))
        fail_process("leak: card %d's context is released while it holds objects", card);
    forget_leaks(card);
    free(context->output);
    context->output = NULL;
    context->output_size = 0;
    for (int other = 0; other < MAX_CARDS; other++)
        contexts[other].peers &= ~(1U << card);
    return SUCCESS;
}

cu_result cuDevicePrimaryCtxRelease_v2(int device) {
    return CALL(NEEDS_INIT | ALWAYS_ACTS, release(device));
}

static cu_result set_flags(int card, unsigned flags) {
    unsigned scheduling = flags & CTX_SCHED_MASK;
    if (!is_card(card))
        return ERROR_INVALID_DEVICE;
    if (flags > CTX_FLAGS_MASK || (scheduling & (scheduling - 1)))
        return ERROR_INVALID_VALUE;
    contexts[card].flags = flags;
    return SUCCESS;
}

cu_result cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) {
    return CALL(NEEDS_INIT, set_flags(device, flags));
}

static cu_result get_state(int card, unsigned *flags, int *active) {
    if (!is_card(card))
        return ERROR_INVALID_DEVICE;
    cu_result result = GIVE(flags, contexts[card].flags);
    return result ? result : GIVE(active, contexts[card].retains > 0);
}

cu_result cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
    return CALL(NEEDS_INIT, get_state(device, flags, active));
}

static void check_thread_at_exit(void *unused) {
    (void)unused;
    if (unpopped_contexts())
        fail_process("a thread ends with %zu contexts pushed and not popped", unpopped_contexts());
}

static cu_result push(driver_context *context, bool was_pushed) {
    static pthread_key_t thread_exit;
    static bool has_key;
    if (!context)
        return ERROR_INVALID_CONTEXT;
    has_key = has_key || pthread_key_create(&thread_exit, check_thread_at_exit) == 0;
    if (!has_key || pthread_setspecific(thread_exit, context) != 0)
        return ERROR_OUT_OF_MEMORY;
    if (depth == MAX_STACK_DEPTH)
        fail_process("%s: %d contexts are pushed and not popped", call_name(), MAX_STACK_DEPTH);
    stack[depth++] = (stack_entry){context, was_pushed};
    return SUCCESS;
}

cu_result cuCtxPushCurrent_v2(cu_handle context) {
    return CALL(NEEDS_INIT | BINDS, push(context_of(context), true));
}

static cu_result pop(cu_handle *out) {
    if (!depth)
        return ERROR_INVALID_CONTEXT;
    depth--;
    if (out)
        *out = stack[depth].context->handle;
    return SUCCESS;
}

cu_result cuCtxPopCurrent_v2(cu_handle *context) {
    return CALL(NEEDS_INIT | ALWAYS_ACTS, pop(context));
}

cu_result cuCtxGetCurrent(cu_handle *context) {
    return CALL(NEEDS_INIT | BINDS, GIVE(context, depth ? current_context()->handle : NULL));
}

static cu_result set_current(driver_context *context) {
    if (!depth)
        return context ? push(context, false) : SUCCESS;
    if (!context)
        return pop(NULL);
    stack[depth - 1].context = context;
    return SUCCESS;
}

cu_result cuCtxSetCurrent(cu_handle context) {
    return CALL(NEEDS_INIT | BINDS, set_current(context_of(context)));
}

cu_result cuCtxGetDevice(int *device) {
    return CALL(NEEDS_CONTEXT, GIVE(device, current_context()->card));
}

cu_result cuCtxGetFlags(unsigned *flags) {
    return CALL(NEEDS_CONTEXT, GIVE(flags, current_context()->flags));
}

cu_result cuCtxSynchronize(void) {
    return CALL(NEEDS_CONTEXT | ALWAYS_ACTS, queue_wait_for_card(current_context()->card));
}

cu_result cuCtxGetCacheConfig(int *preference) {
    return CALL(NEEDS_CONTEXT, GIVE(preference, current_context()->cache_preference));
}

static cu_result set_cache_preference(int preference) {
    if (preference < 0 || preference > FUNC_CACHE_PREFER_EQUAL)
        return ERROR_INVALID_VALUE;
    current_context()->cache_preference = preference;
    return SUCCESS;
}

cu_result cuCtxSetCacheConfig(int preference) {
    return CALL(NEEDS_CONTEXT, set_cache_preference(preference));
}

// Since sm_50 the bank size is fixed, and setting it does nothing.
cu_result cuCtxGetSharedMemConfig(int *bank_size) {
    return CALL(NEEDS_CONTEXT, GIVE(bank_size, SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE));
}

cu_result cuCtxSetSharedMemConfig(int bank_size) {
    bool is_valid = bank_size >= 0 && bank_size <= SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE;
    return CALL(NEEDS_CONTEXT, is_valid ? SUCCESS : ERROR_INVALID_VALUE);
}

static cu_result check_limit(int limit) {
    if (limit < 0 || limit >= LIMIT_COUNT)
        return ERROR_INVALID_VALUE;
    return limit <= LIMIT_MALLOC_HEAP_SIZE ? SUCCESS : ERROR_UNSUPPORTED_LIMIT;
}

cu_result cuCtxGetLimit(size_t *value, int limit) {
    cu_result checked = check_limit(limit);
    return CALL(NEEDS_CONTEXT, checked ? checked : GIVE(value, current_context()->limits[limit]));
}

static cu_result set_limit(driver_context *context, int limit, size_t value) {
    if (limit == LIMIT_PRINTF_FIFO_SIZE && context->has_printed)
        return ERROR_INVALID_VALUE;
    context->limits[limit] = value;
    return SUCCESS;
}

cu_result cuCtxSetLimit(int limit, size_t value) {
    cu_result checked = check_limit(limit);
    return CALL(NEEDS_CONTEXT, checked ? checked : set_limit(current_context(), limit, value));
}

static cu_result set_peer_access(const driver_context *peer, bool enable) {
    driver_context *context = current_context();
    if (!peer)
        return ERROR_INVALID_CONTEXT;
    if (peer == context || (enable && !settings.peer))
        return ERROR_PEER_ACCESS_UNSUPPORTED;
    if ((context->peers >> peer->card & 1) == enable)
        return enable ? ERROR_PEER_ACCESS_ALREADY_ENABLED : ERROR_PEER_ACCESS_NOT_ENABLED;
    context->peers ^= 1U << peer->card;
    return SUCCESS;
}

cu_result cuCtxEnablePeerAccess(cu_handle peer, unsigned flags) {
    return CALL(NEEDS_CONTEXT, flags ? ERROR_INVALID_VALUE : set_peer_access(context_of(peer), true));
}

cu_result cuCtxDisablePeerAccess(cu_handle peer) {
    return CALL(NEEDS_CONTEXT, set_peer_access(context_of(peer), false));
}
