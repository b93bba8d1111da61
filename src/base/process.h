/* Child processes. No shell is ever involved. */
#ifndef HD_BASE_PROCESS_H
#define HD_BASE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Starts the program at the path `arguments[0]` with default signal handling. The child's descriptor i is
 * `descriptors[i]`, or /dev/null where that is -1; all others are closed. With `own_group`, it leads a new
 * process group, which the terminal's signals do not reach. Returns 0 or an errno value. */
int hd_process_start(const char *const *arguments, const int *descriptors, int descriptor_count,
                     bool own_group, pid_t *process);

/* Waits for a child to end. Returns its wait status, or -1 if the host has collected it already. */
int hd_process_wait(pid_t process);

#endif
