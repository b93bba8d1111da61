#include "driver/cuda/context.h"

#include <string.h>

/* ---- Errors ---- */

hd_status hd_cuda_status_of_failure(cu_result result) {
    switch (result) {
    case CU_ERROR_OUT_OF_MEMORY:
        return HD_ERR_MEMORY;
    case CU_ERROR_DEVICE_UNAVAILABLE:
        return HD_ERR_NO_DEVICE;
    case CU_ERROR_INVALID_PTX:
    case CU_ERROR_JIT_COMPILER_NOT_FOUND:
    case CU_ERROR_UNSUPPORTED_PTX_VERSION:
    case CU_ERROR_JIT_COMPILATION_DISABLED:
        return HD_ERR_COMPILE;
    case CU_ERROR_LAUNCH_OUT_OF_RESOURCES:
    case CU_ERROR_NOT_SUPPORTED:
        return HD_ERR_UNSUPPORTED;
    /* After these, the driver does no more work in this context. */
    case CU_ERROR_DEINITIALIZED:
    case CU_ERROR_ECC_UNCORRECTABLE:
    case CU_ERROR_NVLINK_UNCORRECTABLE:
    case CU_ERROR_CONTAINED:
    case CU_ERROR_ILLEGAL_ADDRESS:
    case CU_ERROR_LAUNCH_TIMEOUT:
    case CU_ERROR_CONTEXT_IS_DESTROYED:
    case CU_ERROR_ASSERT:
    case CU_ERROR_HARDWARE_STACK_ERROR:
    case CU_ERROR_ILLEGAL_INSTRUCTION:
    case CU_ERROR_MISALIGNED_ADDRESS:
    case CU_ERROR_INVALID_ADDRESS_SPACE:
    case CU_ERROR_INVALID_PC:
    case CU_ERROR_LAUNCH_FAILED:
    case CU_ERROR_TENSOR_MEMORY_LEAK:
    case CU_ERROR_MPS_CLIENT_TERMINATED:
    case CU_ERROR_EXTERNAL_DEVICE:
        return HD_ERR_DEVICE_LOST;
    default:
        return HD_ERR_SYSTEM;
    }
}

static void keep_first_loss(hd_cuda_device *device, cu_result result) {
    atomic_compare_exchange_strong(&device->loss, &(cu_result){CU_SUCCESS}, result);
}

bool hd_cuda_note(hd_cuda_device *device, cu_result result) {
    if (result != CU_SUCCESS && hd_cuda_status_of_failure(result) == HD_ERR_DEVICE_LOST)
        keep_first_loss(device, result);
    return result == CU_SUCCESS;
}

hd_status hd_cuda_check(void *device) {
    const hd_cuda_device *self = device;
    const cu_result loss = atomic_load_explicit(&self->loss, memory_order_relaxed);
    if (loss == CU_SUCCESS)
        return HD_OK;
    return HD_FAIL(HD_ERR_DEVICE_LOST, "%s is lost: %s", self->info.selector,
                   hd_cuda_failure_text("its work", loss).text);
}

hd_status hd_cuda_lose(hd_cuda_device *device, cu_result result) {
    /* All work is about to count as complete, and to let go of its memory. */
    if (hd_cuda_status_of_failure(result) != HD_ERR_DEVICE_LOST && hd_cuda_enter_quietly(device)) {
        hd_cuda_note(device, hd_cu.cuCtxSynchronize());
        hd_cuda_leave(device, HD_OK);
    }
    keep_first_loss(device, result);
    return hd_cuda_check(device);
}

void hd_cuda_explain(hd_cuda_device *device, const char *function, cu_result result) {
    if (hd_cuda_status_of_failure(result) == HD_ERR_DEVICE_LOST)
        (void)hd_cuda_lose(device, result);
    else
        hd_error_set("%s", hd_cuda_failure_text(function, result).text);
}

/* ---- Binding ---- */

hd_status hd_cuda_enter(hd_cuda_device *device) {
    HD_TRY(hd_cuda_check(device));
    return CU_CALL(device, cuCtxPushCurrent, device->context);
}

bool hd_cuda_enter_quietly(hd_cuda_device *device) {
    return hd_cuda_note(device, hd_cu.cuCtxPushCurrent(device->context));
}

/* What was done while bound stands, so a failure to unbind does not change the status. */
hd_status hd_cuda_leave(hd_cuda_device *device, hd_status status) {
    cu_context popped = NULL;
    hd_cuda_note(device, hd_cu.cuCtxPopCurrent(&popped));
    return status;
}

/* ---- Opening ---- */

static hd_status read_wait(const char *value, unsigned *scheduling) {
    static const struct {
        const char *name;
        unsigned flag;
    } ways[] = {{"auto", CU_CTX_SCHED_AUTO},
                {"spin", CU_CTX_SCHED_SPIN},
                {"yield", CU_CTX_SCHED_YIELD},
                {"block", CU_CTX_SCHED_BLOCKING_SYNC}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(value, ways[i].name) == 0) {
            *scheduling = ways[i].flag;
            return HD_OK;
        }
    }
    return HD_FAIL(HD_ERR_ARGUMENT, "wait is '%s', not auto, spin, yield or block", value);
}

/* The flags are shared with the context's other users, so `auto` leaves them as they are. */
static hd_status retain_context(hd_cuda_device *device, unsigned scheduling) {
    unsigned flags = 0;
    int is_active = 0;
    HD_TRY(CU_CALL(device, cuDeviceGet, &device->card, (int)device->info.index));
    HD_TRY(CU_CALL(device, cuDevicePrimaryCtxGetState, device->card, &flags, &is_active));
    if (scheduling != CU_CTX_SCHED_AUTO && scheduling != (flags & CU_CTX_SCHED_MASK)) {
        /* Mapping is always on, and is not among the flags that may be set. */
        flags = (flags & ~(unsigned)(CU_CTX_SCHED_MASK | CU_CTX_MAP_HOST)) | scheduling;
        HD_TRY(CU_CALL(device, cuDevicePrimaryCtxSetFlags, device->card, flags));
    }
    device->event_flags = flags & CU_CTX_SCHED_BLOCKING_SYNC ? CU_EVENT_BLOCKING_SYNC : 0;
    return CU_CALL(device, cuDevicePrimaryCtxRetain, &device->context, device->card);
}

hd_status hd_cuda_open_context(const hd_option *options, size_t option_count, hd_device_info *info,
                               void **device) {
    unsigned scheduling = CU_CTX_SCHED_AUTO;
    for (size_t i = 0; i < option_count; i++) {
        if (strcmp(options[i].key, "wait") != 0)
            return HD_FAIL(HD_ERR_ARGUMENT, "cuda has no option '%s'; it has wait, uuid, luid and facts",
                           options[i].key);
        HD_TRY(read_wait(options[i].value, &scheduling));
    }
    hd_cuda_device *made = malloc(sizeof *made);
    if (!made)
        return HD_FAIL_MEMORY("the device");
    *made = (hd_cuda_device){
        .info = *info, .faults_lock = PTHREAD_MUTEX_INITIALIZER, .mover_lock = PTHREAD_MUTEX_INITIALIZER};
    const hd_status status = retain_context(made, scheduling);
    if (status == HD_OK)
        *device = made;
    else
        free(made);
    return status;
}

void hd_cuda_close_context(hd_cuda_device *device) {
    hd_cuda_note(device, hd_cu.cuDevicePrimaryCtxRelease(device->card));
    free(device);
}

/* ---- Settings ---- */

hd_status hd_cuda_get_cache(void *device, uint32_t *preference) {
    HD_TRY(hd_cuda_enter(device));
    return hd_cuda_leave(device, CU_CALL(device, cuCtxGetCacheConfig, preference));
}

hd_status hd_cuda_set_cache(void *device, uint32_t preference) {
    HD_TRY(hd_cuda_enter(device));
    return hd_cuda_leave(device, CU_CALL(device, cuCtxSetCacheConfig, preference));
}

static hd_status enter_for_banks(hd_cuda_device *device) {
    if (!hd_cu.cuCtxGetSharedMemConfig || !hd_cu.cuCtxSetSharedMemConfig)
        return HD_FAIL(HD_ERR_UNSUPPORTED,
                       "this CUDA driver has no setting for the size of shared-memory banks");
    return hd_cuda_enter(device);
}

hd_status hd_cuda_get_bank_bytes(void *device, uint32_t *bytes) {
    cu_enum config = 0;
    HD_TRY(enter_for_banks(device));
    HD_TRY(hd_cuda_leave(device, CU_CALL(device, cuCtxGetSharedMemConfig, &config)));
    *bytes = config == CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE ? 8 : 4;
    return HD_OK;
}

hd_status hd_cuda_set_bank_bytes(void *device, uint32_t bytes) {
    static const cu_enum configs[] = {[0] = CU_SHARED_MEM_CONFIG_DEFAULT_BANK_SIZE,
                                      [4] = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE,
                                      [8] = CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE};
    HD_TRY(enter_for_banks(device));
    return hd_cuda_leave(device, CU_CALL(device, cuCtxSetSharedMemConfig, configs[bytes]));
}
