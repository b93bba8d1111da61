/* Files and folders by name. What gives an int gives 0 or an errno value. None waits for a pipe, or raises a
 * signal. */
#ifndef HD_BASE_FILES_H
#define HD_BASE_FILES_H

#include "base/bytes.h"

typedef struct hd_file_status {
    uint64_t size;
    int64_t modified_ns; /* since 1970; a program can set it */
    int64_t changed_ns;  /* the same, but any change sets it, and nothing else can */
    bool is_regular;
    bool is_own; /* it belongs to this process's user, or to root */
} hd_file_status;

/* Follows links. */
int hd_stat_file(const char *path, hd_file_status *status);
/* The time that a file would get if it were written now. */
int64_t hd_file_clock(void);

/* Appends a regular file's contents, or their first `most` bytes. EINVAL for any other kind of file. */
int hd_read_regular_file(const char *path, size_t most, hd_bytes *contents, hd_file_status *status);

/* Writes a file that only its owner can read, by way of `path`.XXXXXX. Readers see the old one or all of the
 * new one, but a power failure may leave anything. */
int hd_replace_file(const char *path, hd_span contents);
int hd_remove_file(const char *path);
/* Sets the modification time to now. */
int hd_touch_file(const char *path);

/* Adds `count` zero bytes to a file, which it makes if need be, and gives the new size. Any number of
 * processes may do that at once. */
int hd_lengthen_file(const char *path, size_t count, uint64_t *size);
int hd_resize_file(const char *path, uint64_t size);

/* Makes a folder and those above it, for the owner alone. It is fine if they exist. */
int hd_make_folders(const char *path);
/* Appends the name of each entry, with a NUL after it. */
int hd_list_folder(const char *path, hd_bytes *names);

#endif
