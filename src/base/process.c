#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static int reset_signals(posix_spawnattr_t *attributes, bool own_group) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    int error = posix_spawnattr_setsigmask(attributes, &none);
    if (!error)
        error = posix_spawnattr_setsigdefault(attributes, &all);
    const int flags =
        POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | (own_group ? POSIX_SPAWN_SETPGROUP : 0);
    return error ? error : posix_spawnattr_setflags(attributes, (short)flags);
}

/* A host that has closed its standard streams hands out low numbers, which could be overwritten before
 * they are copied. So each descriptor is first moved above them all. */
static int place_descriptors(posix_spawn_file_actions_t *actions, const int *descriptors, int count) {
    int spare = count, error = 0;
    for (int i = 0; i < count; i++)
        spare = descriptors[i] >= spare ? descriptors[i] + 1 : spare;
    for (int i = 0; i < count && !error; i++)
        if (descriptors[i] >= 0 && descriptors[i] < count)
            error = posix_spawn_file_actions_adddup2(actions, descriptors[i], spare + i);
    for (int i = 0; i < count && !error; i++)
        error = descriptors[i] < 0 ? posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0)
                                   : posix_spawn_file_actions_adddup2(
                                         actions, descriptors[i] < count ? spare + i : descriptors[i], i);
    return error ? error : posix_spawn_file_actions_addclosefrom_np(actions, count);
}

int hd_process_start(const char *const *arguments, const int *descriptors, int descriptor_count,
                     bool own_group, pid_t *process) {
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    int error = posix_spawnattr_init(&attributes);
    if (error)
        return error;
    error = posix_spawn_file_actions_init(&actions);
    if (!error) {
        error = reset_signals(&attributes, own_group);
        if (!error)
            error = place_descriptors(&actions, descriptors, descriptor_count);
        if (!error)
            error =
                posix_spawn(process, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
        posix_spawn_file_actions_destroy(&actions);
    }
    posix_spawnattr_destroy(&attributes);
    return error;
}

int hd_process_wait(pid_t process) {
    int status = 0;
    while (waitpid(process, &status, 0) < 0)
        if (errno != EINTR)
            return -1;
    return status;
}
