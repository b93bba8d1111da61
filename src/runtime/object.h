/* What every public object starts with.
 *
 * An object has two counts. *References* are the user's, and those of its children; when the last one goes,
 * the object is abandoned. *Holds* only keep it from being destroyed, and all references together count as
 * one. Queued work takes holds. With references it would form a cycle (device, stream, work, buffer, device)
 * in which nothing is ever the last to go. */
#ifndef HD_RUNTIME_OBJECT_H
#define HD_RUNTIME_OBJECT_H

#include "base/error.h"

#include <stdatomic.h>

typedef struct hd_object hd_object;

typedef struct hd_class {
    const char *name;
    void (*abandon)(hd_object *object); /* may be NULL */
    void (*destroy)(hd_object *object); /* frees what it owns, even if it is half made, but not itself */
} hd_class;

struct hd_object {
    const hd_class *class;
    hd_object *parent;
    atomic_size_t references, holds;
    bool is_part; /* its references are its parent's, which holds it */
};

/* A zeroed object with one reference, which references and holds `parent`. NULL, with the message set, when
 * memory runs out. */
void *hd_object_create(const hd_class *class, size_t size, hd_object *parent);

/* Ends the making of an object: returns it, or releases it and returns NULL. */
void *hd_keep_if_ok(void *object, hd_status status);

static inline void hd_hold(hd_object *object) {
    atomic_fetch_add_explicit(&object->holds, 1, memory_order_relaxed);
}

/* False if the object is being destroyed. */
bool hd_try_hold(hd_object *object);
/* It may call back into the user's code, so no lock may be held. */
void hd_drop(hd_object *object);

static inline bool hd_is_a(const void *handle, const hd_class *class) {
    return handle && ((const hd_object *)handle)->class == class;
}

void hd_explain_handle(const void *handle, const hd_class *class);

/* Refuses NULL, and the handle of another class that a foreign-function interface can pass. */
static inline hd_status hd_require(const void *handle, const hd_class *class) {
    if (hd_is_a(handle, class))
        return HD_OK;
    hd_explain_handle(handle, class);
    return HD_ERR_ARGUMENT;
}

/* Starts a call that makes something: zeroes the result, or returns a failure if there is nowhere to put it.
 */
#define HD_CLEAR_RESULT(result, zero)                                                                        \
    do {                                                                                                     \
        if (!(result))                                                                                       \
            return HD_FAIL(HD_ERR_ARGUMENT, "the pointer that is to receive the %s is NULL", #result);       \
        *(result) = (zero);                                                                                  \
    } while (0)

#endif
