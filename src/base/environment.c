#include "base/environment.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *hd_environment_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

int hd_process_number(void) {
    return getpid();
}

const char *hd_process_name(void) {
    return program_invocation_short_name;
}

bool hd_append_current_directory(hd_bytes *path) {
    char directory[PATH_MAX];
    if (!getcwd(directory, sizeof directory))
        return false;
    hd_bytes_print(path, "%s", directory);
    return true;
}

void hd_append_absolute_path(hd_bytes *path, const char *given) {
    if (given[0] != '/' && hd_append_current_directory(path))
        hd_bytes_print(path, "/");
    hd_bytes_print(path, "%s", given);
}

/* The loader may have found the library by a path relative to a directory that the process has left since.
 * It remembers that as the library's origin. */
static bool find_own_file(char file[PATH_MAX]) {
    static const char anchor = 0;
    Dl_info info;
    struct link_map *library = NULL;
    if (!dladdr1(&anchor, &info, (void **)&library, RTLD_DL_LINKMAP))
        return false;
    const char *name = strrchr(library->l_name, '/');
    if (!name)
        return realpath("/proc/self/exe", file) != NULL;
    char path[2 * PATH_MAX];
    if (dlinfo(library, RTLD_DI_ORIGIN, path) != 0)
        return false;
    const size_t length = strlen(path);
    (void)snprintf(path + length, sizeof path - length, "%s", name);
    return realpath(path, file) != NULL;
}

bool hd_append_own_directory(hd_bytes *path) {
    char file[PATH_MAX];
    if (!find_own_file(file))
        return false;
    hd_bytes_append(path, file, (size_t)(strrchr(file, '/') - file));
    return true;
}

bool hd_is_executable(const char *path) {
    return access(path, X_OK) == 0;
}

void *hd_library_function(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    void *function = handle ? dlsym(handle, name) : NULL;
    if (handle)
        dlclose(handle);
    dlerror(); /* a failure here is not the host's to find */
    return function;
}

void *hd_library_open(const char *name, hd_bytes *reason) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    const char *error = dlerror();
    if (!library)
        hd_bytes_print(reason, "%s", error ? error : name);
    return library;
}

void *hd_library_symbol(void *library, const char *name) {
    void *address = dlsym(library ? library : RTLD_DEFAULT, name);
    dlerror();
    return address;
}

int hd_output_print(const char *format, va_list values) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return -1;
    const locale_t original = uselocale(plain);
    /* An unbuffered stream is otherwise locked only for each piece of a long text. */
    flockfile(stdout);
    const int length = vprintf(format, values);
    funlockfile(stdout);
    uselocale(original);
    freelocale(plain);
    return length;
}

void hd_output_flush(void) {
    const int saved_errno = errno;
    (void)fflush(stdout);
    errno = saved_errno;
}
