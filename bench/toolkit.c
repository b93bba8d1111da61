#include "toolkit.h"

#include "support.h"

#include "base/io.h"
#include "base/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_OUTPUT = 64 << 20 };

/* ---- Finding and running a tool ---- */

/* NULL if it is absent. The caller frees the path. */
static char *find_tool(const char *name) {
    const char *home = getenv("CUDA_HOME"), *search_path = getenv("PATH");
    char *folders = home && *home ? bench_format("%s/bin", home)
                                  : bench_format("%s:/usr/local/cuda/bin", search_path ? search_path : "");
    char *path = NULL, *rest = folders;
    for (const char *folder; !path && (folder = strsep(&rest, ":"));) {
        path = bench_format("%s/%s", folder, name);
        if (access(path, X_OK) != 0) {
            free(path);
            path = NULL;
        }
    }
    free(folders);
    return path;
}

/* `arguments[0]` is the tool's bare name. Appends all that it prints to `log`. */
static void run_tool(const char **arguments, hd_bytes *log) {
    char *path = find_tool(arguments[0]);
    if (!path)
        bench_fail("there is no %s %s", arguments[0], BENCH_TOOLKIT_PLACES);
    arguments[0] = path;
    int output;
    pid_t child;
    int error = hd_memory_file("toolkit", (hd_span){0}, &output);
    if (!error)
        error = hd_process_start(arguments, (const int[]){-1, output, output}, 3, false, &child);
    if (error)
        bench_fail("cannot start %s: %s", path, strerror(error));
    const int status = hd_process_wait(child);
    error = hd_read_memory_file(output, LARGEST_OUTPUT, log);
    if (error)
        bench_fail("cannot read what %s printed: %s", path, strerror(error));
    if (status != 0)
        bench_fail("%s failed:\n%s", path, hd_bytes_text(log));
    close(output);
    free(path);
}

/* ---- The files that the tools read and write ---- */

static struct scratch {
    char *folder, *input, *output;
} scratch;

static void remove_scratch(void) {
    unlink(scratch.input);
    unlink(scratch.output);
    rmdir(scratch.folder);
}

static void make_scratch(void) {
    if (scratch.folder)
        return;
    const char *parent = getenv("TMPDIR");
    scratch.folder = bench_format("%s/heddle-bench-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(scratch.folder))
        bench_fail("cannot make %s: %s", scratch.folder, strerror(errno));
    scratch.input = bench_format("%s/input.ptx", scratch.folder);
    scratch.output = bench_format("%s/output", scratch.folder);
    if (atexit(remove_scratch) != 0)
        bench_fail("out of memory");
}

static hd_bytes take_output(void) {
    hd_bytes contents = {0};
    const int error = hd_read_file(scratch.output, LARGEST_OUTPUT, &contents);
    if (error || unlink(scratch.output) != 0)
        bench_fail("%s: %s", scratch.output, strerror(error ? error : errno));
    return contents;
}

/* ---- The tools ---- */

bool bench_has_toolkit(void) {
    char *nvcc = find_tool("nvcc"), *ptxas = find_tool("ptxas");
    const bool has_both = nvcc && ptxas;
    free(ptxas);
    free(nvcc);
    return has_both;
}

char *bench_nvcc_version(void) {
    hd_bytes log = {0};
    run_tool((const char *[]){"nvcc", "--version", NULL}, &log);
    const char *found = strstr(hd_bytes_text(&log), ", V");
    if (!found)
        bench_fail("nvcc --version names no version:\n%s", hd_bytes_text(&log));
    found += strlen(", V");
    char *version = bench_format("%.*s", (int)strcspn(found, "\n"), found);
    hd_bytes_free(&log);
    return version;
}

hd_bytes bench_run_nvcc(const char *kernel, const char *index_type, const char *arch,
                        bench_nvcc_output output) {
    make_scratch();
    char *source = bench_format("%s/%s.c", BENCH_KERNEL_FOLDER, kernel);
    char *define = bench_format("index_t=%s", index_type);
    hd_bytes log = {0};
    run_tool((const char *[]){"nvcc", "-O3", "-arch", arch, output == BENCH_NVCC_PTX ? "-ptx" : "-cubin",
                              "-I", BENCH_NVCC_HEADERS, "-D", define, "-x", "cu", source, "-o",
                              scratch.output, NULL},
             &log);
    hd_bytes_free(&log);
    free(define);
    free(source);
    return take_output();
}

void *bench_load_with_nvcc(const char *source, const char *arch) {
    make_scratch();
    hd_bytes log = {0};
    run_tool((const char *[]){"nvcc", "-O3", "-arch", arch, "-shared", "-Xcompiler", "-fPIC", source, "-o",
                              scratch.output, NULL},
             &log);
    hd_bytes_free(&log);
    void *library = dlopen(scratch.output, RTLD_NOW);
    if (!library)
        bench_fail("%s", dlerror());
    unlink(scratch.output);
    return library;
}

hd_bytes bench_run_ptxas(const char *ptx, const char *arch, hd_bytes *report) {
    make_scratch();
    FILE *file = fopen(scratch.input, "we");
    if (!file)
        bench_fail("%s: %s", scratch.input, strerror(errno));
    const bool is_written = fputs(ptx, file) != EOF;
    if (fclose(file) != 0 || !is_written)
        bench_fail("%s: %s", scratch.input, strerror(errno));
    run_tool((const char *[]){"ptxas", "-v", "-O3", "-arch", arch, scratch.input, "-o", scratch.output, NULL},
             report);
    return take_output();
}
