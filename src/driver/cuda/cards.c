#include "driver/cuda/cards.h"

#include "base/error.h"
#include "base/text.h"
#include "driver/cuda/api.h"
#include "driver/uuid.h"
#include "format/ptx_image.h"

#include <stdio.h>
#include <string.h>

enum { NAME_BYTES = 256, LUID_BYTES = 8, FIRST_WITH_BF16 = 80 };

/* Its size is one more than the highest attribute's number. */
#define ROOM(name, value) char name[(value) + 1];
typedef union attribute_room {
    CU_CARD_ATTRIBUTES(ROOM)
} attribute_room;

typedef struct card_facts {
    cu_card card;
    char name[NAME_BYTES], uuid[HD_UUID_TEXT_BYTES], luid[2 * LUID_BYTES + 1];
    size_t memory_bytes;
    uint32_t attributes[sizeof(attribute_room)];
} card_facts;

/* Calls the driver. If that fails, says why in `reason` and returns false from the calling function. */
#define ASK(function, ...)                                                                                   \
    do {                                                                                                     \
        const cu_result result = hd_cu.function(__VA_ARGS__);                                                \
        if (result != CU_SUCCESS) {                                                                          \
            hd_bytes_print(reason, "%s", hd_cuda_failure_text(#function, result).text);                      \
            return false;                                                                                    \
        }                                                                                                    \
    } while (0)

static bool read_attributes(card_facts *facts, hd_bytes *reason) {
#define NUMBER(name, value) value,
    static const cu_enum wanted[] = {CU_CARD_ATTRIBUTES(NUMBER)};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        int value = 0;
        ASK(cuDeviceGetAttribute, &value, wanted[i], facts->card);
        facts->attributes[wanted[i]] = (uint32_t)value;
    }
    return true;
}

static bool read_uuid(card_facts *facts, hd_bytes *reason) {
    cu_uuid uuid;
    if (!hd_cu.cuDeviceGetUuid)
        return true;
    ASK(cuDeviceGetUuid, &uuid, facts->card);
    hd_write_uuid(facts->uuid, uuid.bytes);
    return true;
}

/* Only Windows gives cards an LUID, so a failure here is the usual answer. */
static void read_luid(card_facts *facts) {
    char luid[LUID_BYTES] = {0};
    unsigned node_mask = 0;
    if (hd_cu.cuDeviceGetLuid && hd_cu.cuDeviceGetLuid(luid, &node_mask, facts->card) == CU_SUCCESS &&
        memcmp(luid, (char[LUID_BYTES]){0}, LUID_BYTES) != 0)
        for (size_t i = 0; i < LUID_BYTES; i++)
            (void)snprintf(facts->luid + 2 * i, 3, "%02x", (unsigned char)luid[i]);
}

static bool read_card(int ordinal, card_facts *facts, hd_bytes *reason) {
    ASK(cuDeviceGet, &facts->card, ordinal);
    ASK(cuDeviceGetName, facts->name, NAME_BYTES - 1, facts->card);
    ASK(cuDeviceTotalMem, &facts->memory_bytes, facts->card);
    read_luid(facts);
    return read_uuid(facts, reason) && read_attributes(facts, reason);
}

static void copy_numbers(const card_facts *facts, hd_device_info *info) {
    const uint32_t *value = facts->attributes;
    info->compute_units = value[CU_CARD_MULTIPROCESSOR_COUNT];
    info->warp_size = value[CU_CARD_WARP_SIZE];
    info->max_group_threads = value[CU_CARD_MAX_THREADS_PER_BLOCK] < HD_MAX_GROUP_THREADS
                                  ? value[CU_CARD_MAX_THREADS_PER_BLOCK]
                                  : HD_MAX_GROUP_THREADS;
    info->max_group_size = (hd_dim){value[CU_CARD_MAX_BLOCK_DIM_X], value[CU_CARD_MAX_BLOCK_DIM_Y],
                                    value[CU_CARD_MAX_BLOCK_DIM_Z]};
    info->max_group_count =
        (hd_dim){value[CU_CARD_MAX_GRID_DIM_X], value[CU_CARD_MAX_GRID_DIM_Y], value[CU_CARD_MAX_GRID_DIM_Z]};
    if (value[CU_CARD_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] > HD_PTX_COLLECTIVE_SHARED_BYTES)
        info->max_shared_bytes =
            value[CU_CARD_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN] - HD_PTX_COLLECTIVE_SHARED_BYTES;
    info->max_argument_bytes = HD_PTX_MAX_ARGUMENT_BYTES;
    info->memory_bytes = facts->memory_bytes;
    info->shared_bytes_per_unit = value[CU_CARD_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR];
    info->constant_bytes = value[CU_CARD_TOTAL_CONSTANT_MEMORY];
    info->l2_cache_bytes = value[CU_CARD_L2_CACHE_SIZE];
    info->max_pitch_bytes = value[CU_CARD_MAX_PITCH];
    info->pitch_alignment = value[CU_CARD_TEXTURE_ALIGNMENT];
    info->threads_per_unit = value[CU_CARD_MAX_THREADS_PER_MULTIPROCESSOR];
    info->registers_per_group = value[CU_CARD_MAX_REGISTERS_PER_BLOCK];
    info->registers_per_unit = value[CU_CARD_MAX_REGISTERS_PER_MULTIPROCESSOR];
    info->core_clock_khz = value[CU_CARD_CLOCK_RATE];
    info->memory_clock_khz = value[CU_CARD_MEMORY_CLOCK_RATE];
    info->memory_bus_bits = value[CU_CARD_GLOBAL_MEMORY_BUS_WIDTH];
    info->copy_engines = value[CU_CARD_ASYNC_ENGINE_COUNT];
    info->compute_capability =
        value[CU_CARD_COMPUTE_CAPABILITY_MAJOR] * 10 + value[CU_CARD_COMPUTE_CAPABILITY_MINOR];
    info->has_f16 = info->has_f64 = info->has_atomics64 = true;
    info->has_bf16 = info->compute_capability >= FIRST_WITH_BF16;
    info->has_ecc = value[CU_CARD_ECC_ENABLED];
    info->has_managed_memory = value[CU_CARD_MANAGED_MEMORY];
    info->has_preemption = value[CU_CARD_COMPUTE_PREEMPTION_SUPPORTED];
    info->pci_domain = value[CU_CARD_PCI_DOMAIN_ID];
    info->pci_bus = value[CU_CARD_PCI_BUS_ID];
    info->pci_device = value[CU_CARD_PCI_DEVICE_ID];
    info->is_tcc = value[CU_CARD_TCC_DRIVER];
}

/* NULL, with the reason, for a card that cannot be used. */
static const hd_ptx_target *choose_target(const card_facts *facts, const hd_device_info *info,
                                          hd_bytes *reason) {
    const hd_ptx_target *target = hd_ptx_target_for(info->compute_capability, info->driver_version);
    if (!target)
        hd_bytes_print(reason, "it is too old: it is sm_%u, and Heddle needs sm_70",
                       info->compute_capability);
    else if (facts->attributes[CU_CARD_COMPUTE_MODE] == CU_COMPUTEMODE_PROHIBITED)
        hd_bytes_print(reason, "its compute mode is 'prohibited'");
    else if (!facts->attributes[CU_CARD_UNIFIED_ADDRESSING] ||
             !facts->attributes[CU_CARD_CAN_MAP_HOST_MEMORY])
        hd_bytes_print(reason, "it lacks unified addressing or mapped host memory");
    else
        return target;
    return NULL;
}

/* False when memory runs out. */
static bool describe_card(hd_arena *arena, int ordinal, hd_device_info *info) {
    card_facts *facts = hd_arena_alloc(arena, 1, sizeof *facts);
    if (!facts)
        return false;
    hd_bytes reason = {0};
    const hd_ptx_target *target = NULL;
    if (read_card(ordinal, facts, &reason)) {
        copy_numbers(facts, info);
        target = choose_target(facts, info, &reason);
    }
    info->name = facts->name[0] ? facts->name : "an unknown card";
    info->uuid = facts->uuid[0] ? facts->uuid : NULL;
    info->luid = facts->luid[0] ? facts->luid : NULL;
    if (target) {
        info->arch = hd_arena_print(arena, "sm_%u", target->sm);
        info->ptx_version = target->ptx_version;
    } else if (!reason.failed) {
        info->unusable = hd_arena_print(arena, "%s", hd_bytes_text(&reason));
    }
    hd_bytes_free(&reason);
    return info->arch || info->unusable;
}

static bool count_cards(int *cards, hd_bytes *reason) {
    ASK(cuDeviceGetCount, cards);
    if (*cards <= 0)
        hd_bytes_print(reason, "the driver finds no card");
    return *cards > 0;
}

static bool describe_all(hd_arena *arena, hd_device_info **devices, uint32_t *count, hd_bytes *reason) {
    int cards = 0;
    const uint32_t version = hd_cuda_start(reason);
    const bool has_cards = version != 0 && count_cards(&cards, reason);
    *count = has_cards ? (uint32_t)cards : 1;
    hd_device_info *infos = *devices = hd_arena_alloc(arena, *count, sizeof *infos);
    if (!infos || reason->failed)
        return false;
    if (!has_cards) {
        infos->name = "none";
        infos->unusable = hd_arena_print(arena, "no CUDA devices: %s", hd_bytes_text(reason));
        return infos->unusable != NULL;
    }
    for (int i = 0; i < cards; i++) {
        infos[i] = (hd_device_info){.is_gpu = true, .driver_version = version};
        if (!describe_card(arena, i, &infos[i]))
            return false;
    }
    return true;
}

hd_status hd_cuda_list(hd_arena *arena, hd_device_info **devices, uint32_t *count) {
    hd_bytes reason = {0};
    const bool is_listed = describe_all(arena, devices, count, &reason);
    hd_bytes_free(&reason);
    return is_listed ? HD_OK : HD_FAIL_MEMORY("the list of devices");
}
