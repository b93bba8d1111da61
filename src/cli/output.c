#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct destination {
    char *path;   /* with links resolved */
    char *folder; /* that holds it; NULL for a pipe or a device, which is written in place */
    mode_t mode;
} destination;

static cli_status cannot_write(const char *path, int error) {
    return error ? CLI_FAIL("cannot write %s: %s", path, strerror(error)) : CLI_OK;
}

static mode_t new_file_mode(void) {
    const mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* Returns 0 or an errno value, as do the functions below. The caller frees the strings either way. */
static int locate(const char *path, destination *place) {
    struct stat file;
    const bool exists = stat(path, &file) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return errno;
    if (exists && S_ISDIR(file.st_mode))
        return EISDIR;
    if (exists && access(path, W_OK) != 0)
        return errno;
    if (exists && !S_ISREG(file.st_mode))
        return 0;

    place->mode = exists ? file.st_mode & 0777 : new_file_mode();
    place->path = exists ? realpath(path, NULL) : strdup(path);
    if (!place->path)
        return errno;
    const char *slash = strrchr(place->path, '/');
    place->folder = slash ? strndup(place->path, (size_t)(slash + 1 - place->path)) : strdup("./");
    if (!place->folder)
        return ENOMEM;
    return access(place->folder, W_OK | X_OK) == 0 ? 0 : errno;
}

/* Closes the descriptor. */
static int write_to(int descriptor, bool must_reach_disk, cli_writer *writer, const void *contents) {
    FILE *stream = fdopen(descriptor, "wb");
    if (!stream) {
        const int error = errno;
        close(descriptor);
        return error;
    }
    writer(contents, stream);
    const bool failed = ferror(stream) || fflush(stream) != 0 || (must_reach_disk && fsync(descriptor) != 0);
    const int error = failed ? errno : 0;
    return fclose(stream) != 0 && !failed ? errno : error;
}

static int write_in_place(const char *path, cli_writer *writer, const void *contents) {
    const int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    return descriptor < 0 ? errno : write_to(descriptor, false, writer, contents);
}

static int write_and_rename(const destination *place, cli_writer *writer, const void *contents) {
    char *temporary;
    if (asprintf(&temporary, "%s.heddle-XXXXXX", place->folder) < 0)
        return ENOMEM;
    const int descriptor = mkostemp(temporary, O_CLOEXEC);
    int error = descriptor < 0 ? errno : 0;
    if (descriptor >= 0) {
        (void)fchmod(descriptor, place->mode); /* some file systems have no permissions */
        error = write_to(descriptor, true, writer, contents);
        if (!error && rename(temporary, place->path) != 0)
            error = errno;
        if (error)
            unlink(temporary);
    }
    free(temporary);
    return error;
}

/* /dev/stdout is named too: where it leads to a file, replacing that would lose what was printed. */
static bool is_standard_output(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

cli_status cli_check_output(const char *path) {
    destination place = {0};
    const int error = is_standard_output(path) ? 0 : locate(path, &place);
    free(place.path);
    free(place.folder);
    return cannot_write(path, error);
}

cli_status cli_write_output(const char *path, cli_writer *writer, const void *contents) {
    if (is_standard_output(path)) {
        writer(contents, stdout);
        return cli_flush_standard_output();
    }
    destination place = {0};
    int error = locate(path, &place);
    if (!error)
        error = place.folder ? write_and_rename(&place, writer, contents)
                             : write_in_place(path, writer, contents);
    free(place.path);
    free(place.folder);
    return cannot_write(path, error);
}

cli_status cli_flush_standard_output(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return CLI_OK;
    return cannot_write("standard output", errno ? errno : EIO);
}
