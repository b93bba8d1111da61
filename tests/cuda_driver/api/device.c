// The cards, and what they say of themselves.
#include "api/driver.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    unsigned sm;
    int threads, blocks, shared_kib;
} multiprocessor_limits;

// Each row holds from its architecture up to the next row's.
static const multiprocessor_limits architectures[] = {
    {0, 2048, 32, 48},   {70, 2048, 32, 96},  {75, 1024, 16, 64},  {80, 2048, 32, 164},
    {86, 1536, 16, 100}, {89, 1536, 24, 100}, {90, 2048, 32, 228}, {120, 1536, 24, 100},
};

bool is_card(int device) {
    return device >= 0 && (uint64_t)device < settings.cards;
}

int card_attribute(int card, int attribute) {
#define FIXED_VALUE(name, number, value) {number, value},
    static const struct {
        int attribute, value;
    } fixed[] = {DEVICE_ATTRIBUTES(FIXED_VALUE)};
    const multiprocessor_limits *limits = &architectures[COUNT_OF(architectures) - 1];
    while (limits->sm > settings.sm)
        limits--;
    int reserved_shared = settings.sm >= 80 ? 1024 : 0;

    switch (attribute) {
    case ATTRIBUTE_PCI_BUS_ID:
        return 0x41 + card;
    case ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return (int)settings.sm / 10;
    case ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return (int)settings.sm % 10;
    case ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return limits->threads;
    case ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
        return limits->blocks;
    case ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
        return limits->shared_kib * 1024;
    case ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        return limits->shared_kib * 1024 - reserved_shared;
    case ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
        return reserved_shared;
    default:
        for (size_t i = 0; i < COUNT_OF(fixed); i++)
            if (fixed[i].attribute == attribute)
                return fixed[i].value;
        return -1;
    }
}

#define CALL_ON_CARD(device, action) CALL(NEEDS_INIT, is_card(device) ? (action) : ERROR_INVALID_DEVICE)

cu_result cuDeviceGetCount(int *count) {
    return CALL(NEEDS_INIT, GIVE(count, (int)settings.cards));
}

cu_result cuDeviceGet(int *device, int ordinal) {
    return CALL_ON_CARD(ordinal, GIVE(device, ordinal));
}

static cu_result give_name(char *name, int capacity, int card) {
    if (!name || capacity <= 0)
        return ERROR_INVALID_VALUE;
    snprintf(name, (size_t)capacity, "Heddle test driver %d (not a GPU)", card);
    return SUCCESS;
}

cu_result cuDeviceGetName(char *name, int capacity, int device) {
    return CALL_ON_CARD(device, give_name(name, capacity, device));
}

// Every byte differs, and some are above 127, to show a wrong order or a signed char.
static cu_result give_identifier(unsigned char *out, int size, int first, int card) {
    if (!out)
        return ERROR_INVALID_VALUE;
    for (int i = 0; i < size - 1; i++)
        out[i] = (unsigned char)(first + 0x11 * i);
    out[size - 1] = (unsigned char)card;
    return SUCCESS;
}

cu_result cuDeviceGetUuid_v2(void *uuid, int device) {
    return CALL_ON_CARD(device, give_identifier(uuid, 16, 0x10, device));
}

static cu_result give_luid(char *luid, unsigned *node_mask, int card) {
    cu_result result = GIVE(node_mask, 1);
    return result ? result : give_identifier((unsigned char *)luid, 8, 0x81, card);
}

cu_result cuDeviceGetLuid(char *luid, unsigned *node_mask, int device) {
    return CALL_ON_CARD(device, give_luid(luid, node_mask, device));
}

cu_result cuDeviceTotalMem_v2(size_t *bytes, int device) {
    return CALL_ON_CARD(device, GIVE(bytes, settings.memory));
}

static cu_result give_attribute(int *value, int attribute, int card) {
    static const struct {
        int attribute;
        unsigned version;
    } first_unknown[] = {{106, 11000}, {113, 11010}, {115, 11020}};
    for (size_t i = 0; i < COUNT_OF(first_unknown); i++)
        if (attribute >= first_unknown[i].attribute && settings.version < first_unknown[i].version)
            return ERROR_INVALID_VALUE;
    int found = card_attribute(card, attribute);
    return found < 0 ? ERROR_INVALID_VALUE : GIVE(value, found);
}

cu_result cuDeviceGetAttribute(int *value, int attribute, int device) {
    return CALL_ON_CARD(device, give_attribute(value, attribute, device));
}

cu_result cuDeviceCanAccessPeer(int *can, int device, int peer) {
    return CALL_ON_CARD(device,
                        is_card(peer) ? GIVE(can, settings.peer && device != peer) : ERROR_INVALID_DEVICE);
}
