// The unified address space: every range of memory that the driver knows.
#ifndef TEST_CUDA_REGIONS_H
#define TEST_CUDA_REGIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    REGION_DEVICE,
    REGION_MANAGED,
    REGION_PAGE_LOCKED,
    REGION_REGISTERED,       // the caller's memory at its host address, which kernels cannot use
    REGION_REGISTERED_ALIAS, // the same memory at its device address
    REGION_EXTERNAL,
    REGION_MODULE,
} region_kind;

typedef struct region {
    region_kind kind;
    int card;
    bool read_only; // to kernels
    uint64_t address, size, id;
    unsigned char *bytes; // NULL in a mapping that has outlived its external memory
    struct region *twin;  // the other address of registered memory
    void *owner;          // the external memory that a mapping came from
} region;

// Returns a region full of junk, or NULL if the host lacks the memory.
region *region_allocate(region_kind kind, int card, uint64_t size);
// Returns a region over bytes that stay the caller's.
region *region_borrow(region_kind kind, int card, void *bytes, uint64_t size);
void region_destroy(region *doomed);

// Returns the lowest region with a byte in the range, or NULL.
region *region_overlapping(uint64_t address, uint64_t size);
region *region_at(uint64_t address);
// Returns NULL past the last one.
region *region_by_index(size_t index);

// Whether an address is, or ever was, one that only a card can use.
bool is_device_address(uint64_t address);
// `peers` has a bit for each card whose memory is in reach, the user's own included.
bool region_in_reach(const region *memory, unsigned peers);

static inline bool region_holds(const region *memory, uint64_t address, uint64_t size) {
    return size <= memory->size && address - memory->address <= memory->size - size;
}

#endif
