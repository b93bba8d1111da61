#include "driver/cuda/api.h"

#include "base/environment.h"
#include "base/thread.h"

#include <stdio.h>
#include <string.h>

cu_functions hd_cu;

/* The name without a number may be the toolkit's stub, which is only for linking. */
static const char library_name[] = "libcuda.so.1";

typedef struct symbol {
    const char *name, *bare_name;
    size_t offset;
} symbol;

#define SYMBOL(name, suffix, ...) {#name #suffix, #name, offsetof(cu_functions, name)},
static const symbol first_symbols[] = {CU_FIRST_FUNCTIONS(SYMBOL){0}};
static const symbol needed_symbols[] = {CU_NEEDED_FUNCTIONS(SYMBOL){0}};
static const symbol optional_symbols[] = {CU_OPTIONAL_FUNCTIONS(SYMBOL){0}};

static bool bind_symbol(void *library, const char *name, size_t offset) {
    void *address = hd_library_symbol(library, name);
    memcpy((char *)&hd_cu + offset, (const void *)&address, sizeof address);
    return address != NULL;
}

/* Returns the first name that the library lacks, or NULL. */
static const char *bind_symbols(void *library, const symbol *symbols) {
    for (; symbols->name; symbols++)
        if (!bind_symbol(library, symbols->name, symbols->offset))
            return symbols->name;
    return NULL;
}

static struct {
    hd_mutex lock;
    void *library;
    const char *missing_first, *missing_needed;
} loaded = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool load(hd_bytes *reason) {
    if (loaded.library)
        return true;
    hd_bytes cause = {0};
    loaded.library = hd_library_open(library_name, &cause);
    if (loaded.library) {
        loaded.missing_first = bind_symbols(loaded.library, first_symbols);
        loaded.missing_needed = bind_symbols(loaded.library, needed_symbols);
        for (const symbol *next = optional_symbols; next->name; next++)
            if (!bind_symbol(loaded.library, next->name, next->offset))
                bind_symbol(loaded.library, next->bare_name, next->offset);
    } else {
        hd_bytes_print(reason, "NVIDIA's driver cannot be loaded (%s)", hd_bytes_text(&cause));
    }
    hd_bytes_free(&cause);
    return loaded.library != NULL;
}

cu_failure_text hd_cuda_failure_text(const char *function, cu_result result) {
    const char *name = NULL, *meaning = NULL;
    if (hd_cu.cuGetErrorName(result, &name) != CU_SUCCESS || !name)
        name = "no name";
    if (hd_cu.cuGetErrorString(result, &meaning) != CU_SUCCESS || !meaning)
        meaning = "an unknown error";
    cu_failure_text failure;
    (void)snprintf(failure.text, sizeof failure.text, "%s failed: %s (%s, %u)", function, meaning, name,
                   result);
    return failure;
}

static void explain_init(cu_result result, hd_bytes *reason) {
    if (result == CU_ERROR_STUB_LIBRARY)
        hd_bytes_print(reason, "%s is the toolkit's stub library, not the driver", library_name);
    else if (result == CU_ERROR_NO_DEVICE)
        hd_bytes_print(reason, "the driver finds no card%s",
                       hd_environment_variable("CUDA_VISIBLE_DEVICES") ? " that CUDA_VISIBLE_DEVICES allows"
                                                                       : "");
    else if (result == CU_ERROR_SYSTEM_DRIVER_MISMATCH || result == CU_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE)
        hd_bytes_print(reason, "%s does not match the kernel's driver (error %u)", library_name, result);
    else
        hd_bytes_print(reason, "%s", hd_cuda_failure_text("cuInit", result).text);
}

static uint32_t initialize(hd_bytes *reason) {
    int version = 0;
    cu_result result = hd_cu.cuInit(0);
    if (result != CU_SUCCESS) {
        explain_init(result, reason);
        return 0;
    }
    result = hd_cu.cuDriverGetVersion(&version);
    if (result != CU_SUCCESS)
        hd_bytes_print(reason, "%s", hd_cuda_failure_text("cuDriverGetVersion", result).text);
    else if (version < CU_OLDEST_DRIVER)
        hd_bytes_print(reason, "the driver is too old: it has CUDA %d.%d, and Heddle needs %d.0",
                       version / 1000, version % 1000 / 10, CU_OLDEST_DRIVER / 1000);
    else if (loaded.missing_needed)
        hd_bytes_print(reason, "%s lacks %s", library_name, loaded.missing_needed);
    else
        return (uint32_t)version;
    return 0;
}

uint32_t hd_cuda_start(hd_bytes *reason) {
    hd_lock(&loaded.lock);
    const bool is_loaded = load(reason);
    hd_unlock(&loaded.lock);
    if (is_loaded && loaded.missing_first)
        hd_bytes_print(reason, "%s lacks %s", library_name, loaded.missing_first);
    return is_loaded && !loaded.missing_first ? initialize(reason) : 0;
}
