#include "driver/cuda/memory.h"

#include "base/io.h"
#include "driver/cuda/context.h"

#include <inttypes.h>

/* What an hd_memory's `allocation` points to. */
typedef struct holding {
    enum { ON_CARD, ON_HOST, REGISTERED, EXTERNAL } kind;
    cu_external external;
} holding;

static holding on_card = {.kind = ON_CARD}, on_host = {.kind = ON_HOST}, registered = {.kind = REGISTERED};

static hd_memory memory_at(hd_cuda_device *device, hd_memory_kind kind, uint64_t address, uint64_t size,
                           holding *held) {
    return (hd_memory){.address = address,
                       .size = size,
                       .allocation = held,
                       .kind = kind,
                       .device = device,
                       .device_address = address};
}

/* ---- Allocating ---- */

static hd_status allocate(hd_cuda_device *device, hd_memory_kind kind, uint64_t size, hd_memory *memory) {
    const size_t bytes = size > 0 ? size : 1; /* the driver refuses zero */
    cu_address address = 0;
    void *pointer = NULL;
    if (kind == HD_MEMORY_PAGE_LOCKED) {
        /* With unified addressing, every card finds it at the host's address. */
        HD_TRY(CU_CALL(device, cuMemHostAlloc, &pointer, bytes,
                       CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
        address = (uintptr_t)pointer;
    } else if (kind == HD_MEMORY_MANAGED) {
        HD_TRY(CU_CALL(device, cuMemAllocManaged, &address, bytes, CU_MEM_ATTACH_GLOBAL));
    } else {
        HD_TRY(CU_CALL(device, cuMemAlloc, &address, bytes));
    }
    *memory = memory_at(device, kind, address, size, pointer ? &on_host : &on_card);
    return HD_OK;
}

hd_status hd_cuda_allocate(void *device, hd_memory_kind kind, uint64_t size, hd_memory *memory) {
    /* No machine has that much, and a driver may call such a size invalid rather than too large. */
    const uint64_t absurd_bytes = (uint64_t)1 << 47;
    HD_TRY(hd_cuda_enter(device));
    const hd_status status =
        hd_cuda_leave(device, size < absurd_bytes ? allocate(device, kind, size, memory) : HD_ERR_MEMORY);
    if (status != HD_ERR_MEMORY)
        return status;
    return HD_FAIL(status, "out of memory for a buffer of %" PRIu64 " bytes on %s", size,
                   ((hd_cuda_device *)device)->info.selector);
}

static void release(hd_cuda_device *device, const hd_memory *memory, const holding *held) {
    void *pointer = (void *)(uintptr_t)memory->address;
    if (held->kind == ON_HOST)
        hd_cuda_note(device, hd_cu.cuMemFreeHost(pointer));
    else if (held->kind == REGISTERED)
        hd_cuda_note(device, hd_cu.cuMemHostUnregister(pointer));
    else
        hd_cuda_note(device, hd_cu.cuMemFree(memory->address));
    if (held->kind == EXTERNAL)
        hd_cuda_note(device, hd_cu.cuDestroyExternalMemory(held->external));
}

void hd_cuda_free_memory(void *device, const hd_memory *memory) {
    holding *held = memory->allocation;
    if (!held)
        return;
    if (hd_cuda_enter_quietly(device)) {
        release(device, memory, held);
        hd_cuda_leave(device, HD_OK);
    }
    if (held->kind == EXTERNAL)
        free(held);
}

hd_status hd_cuda_free_bytes(void *device, uint64_t *bytes) {
    size_t available = 0, total = 0;
    HD_TRY(hd_cuda_enter(device));
    HD_TRY(hd_cuda_leave(device, CU_CALL(device, cuMemGetInfo, &available, &total)));
    *bytes = available;
    return HD_OK;
}

/* ---- Pointers from elsewhere ---- */

typedef struct place {
    hd_memory_kind kind;
    int ordinal;
} place;

static hd_status locate(hd_cuda_device *device, uint64_t address, place *found) {
    cu_enum attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                            CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    unsigned type = 0, is_managed = 0;
    *found = (place){.kind = HD_MEMORY_HOST};
    if (address == 0)
        return HD_OK;
    void *answers[] = {&type, &is_managed, &found->ordinal};
    HD_TRY(CU_CALL(device, cuPointerGetAttributes, sizeof attributes / sizeof *attributes, attributes,
                   answers, address));
    if (is_managed)
        found->kind = HD_MEMORY_MANAGED;
    else if (type == CU_MEMORYTYPE_DEVICE)
        found->kind = HD_MEMORY_DEVICE;
    else if (type == CU_MEMORYTYPE_HOST)
        found->kind = HD_MEMORY_PAGE_LOCKED;
    return HD_OK;
}

hd_status hd_cuda_classify(void *device, const void *pointer, hd_memory_kind *kind) {
    place found;
    HD_TRY(hd_cuda_enter(device));
    HD_TRY(hd_cuda_leave(device, locate(device, (uintptr_t)pointer, &found)));
    *kind = found.kind;
    return HD_OK;
}

static const char *const kind_names[] = {[HD_MEMORY_HOST] = "ordinary host memory",
                                         [HD_MEMORY_DEVICE] = "device memory",
                                         [HD_MEMORY_PAGE_LOCKED] = "page-locked host memory",
                                         [HD_MEMORY_MANAGED] = "managed memory"};

/* Whether memory that is `found` may be imported as `claimed`. Managed memory passes for host and device. */
static hd_status check_claim(const hd_cuda_device *device, hd_memory_kind claimed, place found,
                             const void *pointer) {
    if (claimed == HD_MEMORY_HOST && found.kind == HD_MEMORY_HOST)
        return HD_FAIL(
            HD_ERR_UNSUPPORTED,
            "%s cannot reach ordinary host memory; import it as HD_MEMORY_PAGE_LOCKED, or upload it",
            device->info.selector);
    const bool fits = claimed == found.kind ||
                      (claimed == HD_MEMORY_HOST && found.kind != HD_MEMORY_DEVICE) ||
                      (claimed == HD_MEMORY_DEVICE && found.kind == HD_MEMORY_MANAGED) ||
                      (claimed == HD_MEMORY_PAGE_LOCKED && found.kind == HD_MEMORY_HOST);
    if (!fits)
        return HD_FAIL(HD_ERR_ARGUMENT, "%p is %s, not %s", pointer, kind_names[found.kind],
                       kind_names[claimed]);
    if (found.kind == HD_MEMORY_DEVICE && found.ordinal != (int)device->info.index)
        return HD_FAIL(HD_ERR_ARGUMENT, "%p is memory of cuda:%d, not of %s", pointer, found.ordinal,
                       device->info.selector);
    return HD_OK;
}

static hd_status lock_pages(hd_cuda_device *device, void *pointer, uint64_t size) {
    const cu_result result =
        hd_cu.cuMemHostRegister(pointer, size, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    if (result == CU_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
        return HD_FAIL(HD_ERR_ARGUMENT, "a part of the %" PRIu64 " bytes at %p is page-locked already", size,
                       pointer);
    return hd_cuda_status(device, "cuMemHostRegister", result);
}

static hd_status adopt(hd_cuda_device *device, hd_memory_kind claimed, uint64_t start, uint64_t size,
                       hd_memory *memory) {
    void *pointer = (void *)(uintptr_t)start;
    place first, last;
    HD_TRY(locate(device, start, &first));
    HD_TRY(locate(device, start + size - 1, &last));
    HD_TRY(check_claim(device, claimed, first, pointer));
    if (last.kind != first.kind)
        return HD_FAIL(HD_ERR_ARGUMENT, "the %" PRIu64 " bytes at %p start in %s and end in %s", size,
                       pointer, kind_names[first.kind], kind_names[last.kind]);
    if (first.kind == HD_MEMORY_DEVICE || first.kind == HD_MEMORY_MANAGED) {
        *memory = memory_at(device, first.kind, start, size, NULL);
        return HD_OK;
    }
    holding *held = first.kind == HD_MEMORY_HOST ? &registered : NULL;
    if (held)
        HD_TRY(lock_pages(device, pointer, size));
    *memory = memory_at(device, HD_MEMORY_PAGE_LOCKED, start, size, held);
    cu_address alias = 0;
    const hd_status status = CU_CALL(device, cuMemHostGetDevicePointer, &alias, pointer, 0);
    memory->device_address = alias;
    if (status != HD_OK && held)
        release(device, memory, held);
    return status;
}

hd_status hd_cuda_adopt(void *device, hd_memory_kind kind, const void *pointer, int64_t offset, uint64_t size,
                        hd_memory *memory) {
    const uint64_t start = (uintptr_t)pointer + (uint64_t)offset;
    if (size == 0) {
        *memory = memory_at(device, kind, start, 0, NULL);
        return hd_cuda_check(device);
    }
    HD_TRY(hd_cuda_enter(device));
    return hd_cuda_leave(device, adopt(device, kind, start, size, memory));
}

/* ---- The memory of graphics APIs ---- */

/* The driver takes over a descriptor that it imports, so it gets a copy. */
static hd_status import_object(hd_cuda_device *device, const hd_cuda_external_desc *desc,
                               cu_external *external) {
    const bool is_descriptor = desc->handle_type == HD_CUDA_HANDLE_OPAQUE_FD;
    cu_external_desc object = {
        .type = desc->handle_type, .size = desc->bytes, .flags = desc->dedicated ? CU_DEDICATED_MEMORY : 0};
    if (is_descriptor) {
        const int error = hd_duplicate_descriptor(desc->fd, &object.fd);
        if (error)
            return HD_FAIL(hd_is_open_descriptor(desc->fd) ? HD_ERR_SYSTEM : HD_ERR_ARGUMENT,
                           "cannot use the descriptor %d: %s", desc->fd, hd_errno_text(error));
    } else {
        object.win32.handle = desc->handle;
    }
    const hd_status status = CU_CALL(device, cuImportExternalMemory, external, &object);
    if (status != HD_OK && is_descriptor)
        hd_close_descriptor(object.fd);
    return status;
}

static hd_status map_external(hd_cuda_device *device, const hd_cuda_external_desc *desc,
                              cu_external *external, hd_memory *memory) {
    cu_address address = 0;
    HD_TRY(import_object(device, desc, external));
    const cu_mapping_desc whole = {.size = desc->bytes};
    const hd_status status = CU_CALL(device, cuExternalMemoryGetMappedBuffer, &address, *external, &whole);
    if (status == HD_OK)
        *memory = memory_at(device, HD_MEMORY_DEVICE, address, desc->bytes, NULL);
    else
        hd_cuda_note(device, hd_cu.cuDestroyExternalMemory(*external));
    return status;
}

hd_status hd_cuda_map_external(void *device, const hd_cuda_external_desc *desc, hd_memory *memory) {
    holding *held = malloc(sizeof *held);
    if (!held)
        return HD_FAIL_MEMORY("the import");
    *held = (holding){.kind = EXTERNAL};
    hd_status status = hd_cuda_enter(device);
    if (status == HD_OK)
        status = hd_cuda_leave(device, map_external(device, desc, &held->external, memory));
    if (status == HD_OK)
        memory->allocation = held;
    else
        free(held);
    return status;
}
