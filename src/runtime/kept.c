#include "runtime/kept.h"

#include <string.h>

typedef struct hd_kept_kernel {
    struct hd_kept_kernel *next;
    hd_program *program; /* its kernel's reference keeps it */
    hd_kernel *kernel;
    const char *name;
    char key[]; /* and then the name */
} hd_kept_kernel;

/* A NULL name stands for any. */
static const hd_kept_kernel *find(const hd_kept_kernel *list, const char *key, const char *name) {
    while (list && ((name && strcmp(list->name, name) != 0) || strcmp(list->key, key) != 0))
        list = list->next;
    return list;
}

static void drop(hd_kept_kernel *kept) {
    hd_object *kernel = (hd_object *)kept->kernel;
    kernel->class->abandon(kernel);
    hd_drop(kernel);
    free(kept);
}

/* Gives the kernel that the device keeps, which is another thread's if that came first. */
static hd_kernel *keep(hd_device *device, hd_kept_kernel *made) {
    ((hd_object *)made->kernel)->is_part = true;
    hd_release(device); /* a part does not reference its whole */
    made->next = atomic_load(&device->kept_kernels);
    do {
        const hd_kept_kernel *earlier = find(made->next, made->key, made->name);
        if (earlier) {
            drop(made);
            return earlier->kernel;
        }
    } while (!atomic_compare_exchange_weak(&device->kept_kernels, &made->next, made));
    return made->kernel;
}

static hd_status load(hd_device *device, const hd_program_desc *desc, size_t desc_size,
                      hd_kept_kernel *made) {
    const hd_kept_kernel *sibling = find(atomic_load(&device->kept_kernels), made->key, NULL);
    if (sibling)
        made->program = hd_retain(sibling->program);
    else
        HD_TRY(hd_program_create_sized(hd_device_context(device), desc, desc_size, &made->program));
    hd_kernel *kernel = NULL;
    const hd_status status = hd_kernel_load(device, made->program, made->name, &kernel);
    made->kernel = kernel;
    hd_release(made->program);
    return status;
}

hd_status hd_kernel_load_once_sized(hd_device *device, const char *key, const hd_program_desc *desc,
                                    size_t desc_size, const char *name, hd_kernel **kernel) {
    HD_CLEAR_RESULT(kernel, NULL);
    HD_TRY(hd_require(device, &hd_device_class));
    if (!key || !name)
        return HD_FAIL(HD_ERR_ARGUMENT, "the %s is NULL", key ? "kernel's name" : "key");
    const hd_kept_kernel *found = find(atomic_load(&device->kept_kernels), key, name);
    if (found) {
        *kernel = found->kernel;
        return HD_OK;
    }
    const size_t key_size = strlen(key) + 1, name_size = strlen(name) + 1;
    hd_kept_kernel *made = calloc(1, sizeof *made + key_size + name_size);
    if (!made)
        return HD_FAIL_MEMORY("the kernel's key");
    made->name = memcpy(mempcpy(made->key, key, key_size), name, name_size);
    const hd_status status = load(device, desc, desc_size, made);
    if (status == HD_OK)
        *kernel = keep(device, made);
    else
        free(made);
    return status;
}

void hd_drop_kept_kernels(hd_device *device) {
    for (hd_kept_kernel *kept = atomic_load(&device->kept_kernels), *next; kept; kept = next) {
        next = kept->next;
        drop(kept);
    }
}
