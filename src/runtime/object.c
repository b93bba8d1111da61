#include "runtime/object.h"

void *hd_object_create(const hd_class *class, size_t size, hd_object *parent) {
    hd_object *object = calloc(1, size);
    if (!object) {
        hd_error_set("out of memory for the %s", class->name);
        return NULL;
    }
    *object = (hd_object){.class = class, .parent = parent, .references = 1, .holds = 1};
    if (parent)
        hd_hold(hd_retain(parent));
    return object;
}

void *hd_keep_if_ok(void *object, hd_status status) {
    if (status == HD_OK)
        return object;
    hd_release(object);
    return NULL;
}

bool hd_try_hold(hd_object *object) {
    for (size_t holds = atomic_load(&object->holds); holds > 0;)
        if (atomic_compare_exchange_weak(&object->holds, &holds, holds + 1))
            return true;
    return false;
}

void hd_drop(hd_object *object) {
    while (object && atomic_fetch_sub_explicit(&object->holds, 1, memory_order_acq_rel) == 1) {
        hd_object *parent = object->parent;
        object->class->destroy(object);
        free(object);
        object = parent;
    }
}

static hd_object *counted(hd_object *object) {
    return object && object->is_part ? object->parent : object;
}

void *hd_retain(void *object) {
    if (object)
        atomic_fetch_add_explicit(&counted(object)->references, 1, memory_order_relaxed);
    return object;
}

void hd_release(void *object) {
    for (hd_object *self = counted(object), *parent;
         self && atomic_fetch_sub_explicit(&self->references, 1, memory_order_acq_rel) == 1; self = parent) {
        parent = counted(self->parent);
        if (self->class->abandon)
            self->class->abandon(self);
        hd_drop(self);
    }
}

void hd_explain_handle(const void *handle, const hd_class *class) {
    if (handle)
        hd_error_set("the handle passed as the %s is of another type", class->name);
    else
        hd_error_set("the %s is NULL", class->name);
}
