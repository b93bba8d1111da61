// What every call goes through: the lock, the counts, planned failures and the common checks. Also the
// start and the end of the process.
#include "api/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *function;
    uint64_t calls;
} call_count;

cu_result sticky_error;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static call_count counts[160];
static uint64_t total_calls;
static bool is_initialized, binding_has_failed;
static pid_t user;
static int exit_status;
// Of the call in progress:
static const char *name;
static cu_result imposed_result;

const char *call_name(void) {
    return name;
}

bool leaks_are_bugs(void) {
    return !sticky_error && !binding_has_failed;
}

// A function may be named with or without its _v2.
static bool is_named(const char *function, const char *wanted) {
    size_t length = strlen(wanted);
    return strncmp(function, wanted, length) == 0 && (!function[length] || function[length] == '_');
}

static uint64_t count_call(const char *function) {
    call_count *entry = counts;
    while (entry->function && entry->function != function)
        entry++;
    entry->function = function;
    total_calls++;
    return ++entry->calls;
}

unsigned long long heddle_test_cuda_calls(const char *function) {
    pthread_mutex_lock(&lock);
    uint64_t calls = strcmp(function, "*") == 0 ? total_calls : 0;
    for (const call_count *entry = counts; entry->function; entry++)
        calls += is_named(entry->function, function) ? entry->calls : 0;
    pthread_mutex_unlock(&lock);
    return calls;
}

static bool is_sticky(cu_result error) {
    static const cu_result sticky[] = {
        ERROR_ECC_UNCORRECTABLE,  ERROR_NVLINK_UNCORRECTABLE,  ERROR_CONTAINED,
        ERROR_ILLEGAL_ADDRESS,    ERROR_LAUNCH_TIMEOUT,        ERROR_ASSERT,
        ERROR_TENSOR_MEMORY_LEAK, ERROR_MPS_CLIENT_TERMINATED, ERROR_EXTERNAL_DEVICE};
    for (size_t i = 0; i < COUNT_OF(sticky); i++)
        if (error == sticky[i])
            return true;
    return error >= ERROR_HARDWARE_STACK_ERROR && error <= ERROR_LAUNCH_FAILED;
}

static cu_result planned_result(uint64_t nth) {
    for (size_t i = 0; i < settings.failure_count; i++) {
        const planned_failure *failure = &settings.failures[i];
        if (strcmp(failure->function, "*") == 0 ? failure->nth == total_calls
                                                : failure->nth == nth && is_named(name, failure->function))
            return (cu_result)failure->code;
    }
    return SUCCESS;
}

static void require_export(const char *function) {
    char suffixed[80];
    snprintf(suffixed, sizeof suffixed, "%s_v2", function);
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return;
    if (strcmp(function, "*") != 0 && !dlsym(library, function) && !dlsym(library, suffixed))
        fail_process("HEDDLE_TEST_CUDA: fail names '%s', which the driver does not export", function);
    dlclose(library);
}

static void note_exit_status(int status, void *unused) {
    (void)unused;
    exit_status = status;
}

// New settings make a new driver, so that one process can try many. That needs every context released.
static void refresh_settings(void) {
    for (int card = 0; card < MAX_CARDS; card++)
        if (contexts[card].retains)
            return;
    if (!user && on_exit(note_exit_status, NULL) != 0)
        fail_process("the host is out of memory");
    user = getpid();
    if (!settings_read())
        return;
    for (size_t i = 0; i < settings.failure_count; i++)
        require_export(settings.failures[i].function);
    for (int card = 0; card < MAX_CARDS; card++)
        contexts[card].flags = 0;
    memset(counts, 0, sizeof counts);
    total_calls = 0;
    sticky_error = SUCCESS;
    is_initialized = binding_has_failed = false;
}

static cu_result check_needs(unsigned traits) {
    if ((traits & NEEDS_INIT) && !is_initialized)
        return ERROR_NOT_INITIALIZED;
    if ((traits & NEEDS_CONTEXT) != NEEDS_CONTEXT)
        return SUCCESS;
    const driver_context *context = current_context();
    if (!context)
        return ERROR_INVALID_CONTEXT;
    return context->retains ? SUCCESS : ERROR_CONTEXT_IS_DESTROYED;
}

bool call_begin(const char *function, unsigned traits) {
    pthread_mutex_lock(&lock);
    name = function;
    if (traits & READS_SETTINGS)
        refresh_settings();
    cu_result planned = planned_result(count_call(function));
    if (is_sticky(planned) && !sticky_error)
        sticky_error = planned;
    if (planned && (traits & BINDS))
        binding_has_failed = true;

    imposed_result = check_needs(traits);
    if (imposed_result)
        return false;
    imposed_result = sticky_error && (traits & NEEDS_CONTEXT) == NEEDS_CONTEXT ? sticky_error : planned;
    return !imposed_result || (traits & ALWAYS_ACTS);
}

cu_result call_end(cu_result result) {
    result = imposed_result ? imposed_result : result;
    pthread_mutex_unlock(&lock);
    return result;
}

static cu_result initialize(unsigned flags) {
    if (flags)
        return ERROR_INVALID_VALUE;
    if (settings.init)
        return (cu_result)settings.init;
    is_initialized = settings.cards > 0;
    return is_initialized ? SUCCESS : ERROR_NO_DEVICE;
}

cu_result cuInit(unsigned flags) {
    return CALL(READS_SETTINGS, initialize(flags));
}

// This one works before cuInit.
cu_result cuDriverGetVersion(int *version) {
    return CALL(READS_SETTINGS, GIVE(version, (int)settings.version));
}

static cu_result describe_error(int error, bool wants_name, const char **out) {
#define DESCRIBE(name, number, text) {number, "CUDA_ERROR_" #name, text},
    static const struct {
        int number;
        const char *name, *text;
    } errors[] = {{SUCCESS, "CUDA_SUCCESS", "no error"}, ERRORS(DESCRIBE)};
    if (!out)
        return ERROR_INVALID_VALUE;
    *out = NULL;
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (errors[i].number == error)
            *out = wants_name ? errors[i].name : errors[i].text;
    return *out ? SUCCESS : ERROR_INVALID_VALUE;
}

cu_result cuGetErrorName(int error, const char **error_name) {
    return CALL(NEEDS_NOTHING, describe_error(error, true, error_name));
}

cu_result cuGetErrorString(int error, const char **text) {
    return CALL(NEEDS_NOTHING, describe_error(error, false, text));
}

static void write_report(void) {
    FILE *file = fopen(settings.report, "w");
    if (!file)
        fail_process("cannot write %s", settings.report);
    fprintf(file, "* %lu\n", total_calls);
    for (const call_count *entry = counts; entry->function; entry++)
        fprintf(file, "%s %lu\n", entry->function, entry->calls);
    if (fclose(file) != 0)
        fail_process("cannot write %s", settings.report);
}

__attribute__((destructor)) static void check_at_exit(void) {
    if (user != getpid())
        return;
    pthread_mutex_lock(&lock);
    if (*settings.report)
        write_report();
    // A process that gives up need not clean up, and its own status says more than ours would.
    if (exit_status == 0 && unpopped_contexts())
        fail_process("the process ends with %zu contexts pushed and not popped", unpopped_contexts());
    for (int card = 0; card < MAX_CARDS && exit_status == 0 && leaks_are_bugs(); card++) {
        if (contexts[card].retains) {
            explain_leaks(card);
            fail_process("leak: the process ends with card %d's context still retained", card);
        }
    }
    pthread_mutex_unlock(&lock);
}
