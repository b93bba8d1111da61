/* Failed assertions. Each stream has one record in host memory, which its kernels write.
 *
 * A launch's serial number holds the id of its kernel's variant above the low half of its ticket. So a record
 * says by itself whose sites it means, and a launch keeps no list. */
#ifndef HD_DRIVER_CUDA_FAULTS_H
#define HD_DRIVER_CUDA_FAULTS_H

#include "driver/cuda/context.h"

/* A loaded variant that can fail. */
typedef struct hd_cuda_fault_source {
    const hd_signature *signature;
    const hd_image *image;
    uint32_t id; /* never zero once it is added, so neither is a serial number */
    struct hd_cuda_fault_source *next;
} hd_cuda_fault_source;

void hd_cuda_add_fault_source(hd_cuda_device *device, hd_cuda_fault_source *source);
void hd_cuda_remove_fault_source(hd_cuda_device *device, const hd_cuda_fault_source *source);

static inline uint64_t hd_cuda_serial(const hd_cuda_fault_source *source, hd_ticket ticket) {
    return (uint64_t)source->id << 32 | (uint32_t)ticket;
}

typedef struct hd_cuda_fault_slot {
    volatile hd_fault_record *record; /* the card finds it at the same address */
    struct hd_cuda_fault_slot *next_free;
} hd_cuda_fault_slot;

/* The device keeps the slots' pages until it closes, since freeing one would wait for all of its work. The
 * first and the last of these need the context bound. */
hd_status hd_cuda_take_fault_slot(hd_cuda_device *device, hd_cuda_fault_slot **slot);
void hd_cuda_return_fault_slot(hd_cuda_device *device, hd_cuda_fault_slot *slot);
void hd_cuda_free_fault_pages(hd_cuda_device *device, bool is_bound);

/* If a launch up to `completed` has failed, clears the record, describes the fault unless `message` is NULL,
 * and returns the launch's ticket. Otherwise returns zero. That launch's code must still be loaded. */
hd_ticket hd_cuda_collect_fault(hd_cuda_device *device, const hd_cuda_fault_slot *slot, hd_ticket completed,
                                bool is_idle, hd_bytes *message);

#endif
