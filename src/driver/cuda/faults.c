#include "driver/cuda/faults.h"

#include "driver/fault.h"

/* Records lie a cache line apart, so that no two streams write to one. */
enum { SLOTS_PER_PAGE = 32, SLOT_BYTES = HD_CACHE_LINE };

typedef struct hd_cuda_fault_page {
    struct hd_cuda_fault_page *next;
    void *records;
    hd_cuda_fault_slot slots[SLOTS_PER_PAGE];
} fault_page;

void hd_cuda_add_fault_source(hd_cuda_device *device, hd_cuda_fault_source *source) {
    hd_lock(&device->faults_lock);
    source->id = device->last_fault_source_id = device->last_fault_source_id % UINT32_MAX + 1;
    source->next = device->fault_sources;
    device->fault_sources = source;
    hd_unlock(&device->faults_lock);
}

void hd_cuda_remove_fault_source(hd_cuda_device *device, const hd_cuda_fault_source *source) {
    hd_lock(&device->faults_lock);
    hd_cuda_fault_source **link = &device->fault_sources;
    while (*link != source)
        link = &(*link)->next;
    *link = source->next;
    hd_unlock(&device->faults_lock);
}

static hd_status add_page(hd_cuda_device *device) {
    fault_page *page = malloc(sizeof *page);
    if (!page)
        return HD_FAIL_MEMORY("the stream");
    const hd_status status = CU_CALL(device, cuMemHostAlloc, &page->records,
                                     (size_t)SLOTS_PER_PAGE * SLOT_BYTES, CU_MEMHOSTALLOC_DEVICEMAP);
    if (status != HD_OK) {
        free(page);
        return status;
    }
    page->next = device->fault_pages;
    device->fault_pages = page;
    for (size_t i = 0; i < SLOTS_PER_PAGE; i++) {
        page->slots[i] =
            (hd_cuda_fault_slot){(void *)((char *)page->records + i * SLOT_BYTES), device->free_fault_slots};
        device->free_fault_slots = &page->slots[i];
    }
    return HD_OK;
}

/* A kernel may claim the record as soon as `site` is zero, so that comes last. */
static void clear(volatile hd_fault_record *record) {
    record->launch = 0;
    atomic_thread_fence(memory_order_seq_cst);
    record->site = 0;
}

hd_status hd_cuda_take_fault_slot(hd_cuda_device *device, hd_cuda_fault_slot **slot) {
    hd_lock(&device->faults_lock);
    const hd_status status = device->free_fault_slots ? HD_OK : add_page(device);
    *slot = device->free_fault_slots;
    if (*slot) {
        device->free_fault_slots = (*slot)->next_free;
        clear((*slot)->record);
    }
    hd_unlock(&device->faults_lock);
    return status;
}

void hd_cuda_return_fault_slot(hd_cuda_device *device, hd_cuda_fault_slot *slot) {
    hd_lock(&device->faults_lock);
    slot->next_free = device->free_fault_slots;
    device->free_fault_slots = slot;
    hd_unlock(&device->faults_lock);
}

void hd_cuda_free_fault_pages(hd_cuda_device *device, bool is_bound) {
    for (fault_page *page = device->fault_pages, *next; page; page = next) {
        next = page->next;
        if (is_bound)
            hd_cuda_note(device, hd_cu.cuMemFreeHost(page->records));
        free(page);
    }
}

static void describe(hd_cuda_device *device, const hd_fault_record *fault, hd_bytes *message) {
    hd_lock(&device->faults_lock);
    const hd_cuda_fault_source *source = device->fault_sources;
    while (source && source->id != fault->launch >> 32)
        source = source->next;
    if (source)
        hd_describe_fault(fault, source->signature, source->image, message);
    else
        hd_bytes_print(message, "a kernel wrote over its stream's fault record");
    hd_unlock(&device->faults_lock);
}

hd_ticket hd_cuda_collect_fault(hd_cuda_device *device, const hd_cuda_fault_slot *slot, hd_ticket completed,
                                bool is_idle, hd_bytes *message) {
    volatile hd_fault_record *record = slot->record;
    const uint64_t serial = record->launch;
    if (serial == 0) {
        /* Over PCIe a card's atomics are not atomic with the host's stores: a thread that lost the claim may
         * have put back the `site` that was just cleared. */
        if (is_idle && record->site != 0)
            record->site = 0;
        return 0;
    }
    const uint32_t age = (uint32_t)completed - (uint32_t)serial;
    if (age > INT32_MAX)
        return 0;
    atomic_thread_fence(memory_order_acquire);
    const hd_fault_record fault = *record;
    clear(record);
    if (message)
        describe(device, &fault, message);
    return age < completed ? completed - age : completed;
}
