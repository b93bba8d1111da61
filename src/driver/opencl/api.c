#include "driver/opencl/api.h"

#include "base/environment.h"
#include "base/thread.h"

#include <stdio.h>
#include <string.h>

hd_cl_functions hd_cl;

static const char library_name[] = "libOpenCL.so.1";

/* Returns the first name that the library lacks, or NULL. What the process has already comes first, as it
 * would for a program that links the loader: tools such as Oclgrind are preloaded. */
static const char *bind_symbols(void *library) {
#define SYMBOL(name) {#name, offsetof(hd_cl_functions, name)},
    static const struct {
        const char *name;
        size_t offset;
    } symbols[] = {HD_CL_FUNCTIONS(SYMBOL)};
    for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
        void *address = hd_library_symbol(NULL, symbols[i].name);
        if (!address)
            address = hd_library_symbol(library, symbols[i].name);
        if (!address)
            return symbols[i].name;
        memcpy((char *)&hd_cl + symbols[i].offset, (const void *)&address, sizeof address);
    }
    return NULL;
}

static bool load(hd_bytes *reason) {
    hd_bytes cause = {0};
    void *library = hd_library_open(library_name, &cause);
    const char *missing = library ? bind_symbols(library) : NULL;
    if (!library)
        hd_bytes_print(reason, "the OpenCL loader cannot be loaded (%s)", hd_bytes_text(&cause));
    else if (missing)
        hd_bytes_print(reason, "%s lacks %s, and Heddle needs OpenCL 1.2", library_name, missing);
    hd_bytes_free(&cause);
    return library && !missing;
}

bool hd_opencl_start(hd_bytes *reason) {
    static hd_mutex lock = PTHREAD_MUTEX_INITIALIZER;
    static bool is_loaded;
    hd_lock(&lock);
    const bool is_ready = is_loaded = is_loaded || load(reason);
    hd_unlock(&lock);
    return is_ready;
}

/* The errors that the functions which Heddle calls can give. */
#define RESULTS(X)                                                                                           \
    X(CL_DEVICE_NOT_FOUND)                                                                                   \
    X(CL_DEVICE_NOT_AVAILABLE)                                                                               \
    X(CL_COMPILER_NOT_AVAILABLE)                                                                             \
    X(CL_MEM_OBJECT_ALLOCATION_FAILURE)                                                                      \
    X(CL_OUT_OF_RESOURCES)                                                                                   \
    X(CL_OUT_OF_HOST_MEMORY)                                                                                 \
    X(CL_PROFILING_INFO_NOT_AVAILABLE)                                                                       \
    X(CL_MEM_COPY_OVERLAP)                                                                                   \
    X(CL_BUILD_PROGRAM_FAILURE)                                                                              \
    X(CL_MAP_FAILURE)                                                                                        \
    X(CL_MISALIGNED_SUB_BUFFER_OFFSET)                                                                       \
    X(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)                                                          \
    X(CL_INVALID_VALUE)                                                                                      \
    X(CL_INVALID_PLATFORM)                                                                                   \
    X(CL_INVALID_DEVICE)                                                                                     \
    X(CL_INVALID_CONTEXT)                                                                                    \
    X(CL_INVALID_QUEUE_PROPERTIES)                                                                           \
    X(CL_INVALID_COMMAND_QUEUE)                                                                              \
    X(CL_INVALID_HOST_PTR)                                                                                   \
    X(CL_INVALID_MEM_OBJECT)                                                                                 \
    X(CL_INVALID_BINARY)                                                                                     \
    X(CL_INVALID_BUILD_OPTIONS)                                                                              \
    X(CL_INVALID_PROGRAM_EXECUTABLE)                                                                         \
    X(CL_INVALID_KERNEL_NAME)                                                                                \
    X(CL_INVALID_ARG_INDEX)                                                                                  \
    X(CL_INVALID_ARG_VALUE)                                                                                  \
    X(CL_INVALID_ARG_SIZE)                                                                                   \
    X(CL_INVALID_KERNEL_ARGS)                                                                                \
    X(CL_INVALID_WORK_GROUP_SIZE)                                                                            \
    X(CL_INVALID_WORK_ITEM_SIZE)                                                                             \
    X(CL_INVALID_GLOBAL_OFFSET)                                                                              \
    X(CL_INVALID_EVENT_WAIT_LIST)                                                                            \
    X(CL_INVALID_EVENT)                                                                                      \
    X(CL_INVALID_OPERATION)                                                                                  \
    X(CL_INVALID_BUFFER_SIZE)                                                                                \
    X(CL_INVALID_GLOBAL_WORK_SIZE)

static const char *name_of(cl_int result) {
#define NAME(name)                                                                                           \
    case name:                                                                                               \
        return #name;
    switch (result) {
        RESULTS(NAME)
    default:
        return "an error of the driver's own";
    }
}

hd_opencl_failure hd_opencl_describe_failure(const char *function, cl_int result) {
    hd_opencl_failure failure;
    (void)snprintf(failure.text, sizeof failure.text, "%s failed: %s (%d)", function, name_of(result),
                   result);
    return failure;
}
