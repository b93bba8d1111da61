#include "base/server.h"

#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

int hd_server_start(hd_server *server, const char *const *arguments) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return errno;
    /* If the host has closed a standard stream, what it prints must not land in the socket. */
    server->socket = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int error = server->socket < 0 ? errno
                                         : hd_process_start(arguments, (const int[]){ends[1], -1, -1}, 3,
                                                            true, &server->process);
    close(ends[0]);
    close(ends[1]);
    if (error && server->socket >= 0)
        close(server->socket);
    return error;
}

int hd_server_stop(hd_server *server) {
    /* Once the host has collected the child, its number may be another process's. */
    siginfo_t info;
    const bool is_ours = waitid(P_PID, (id_t)server->process, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
    if (is_ours) {
        kill(-server->process, SIGKILL);
        kill(server->process, SIGKILL);
    }
    close(server->socket);
    return is_ours ? hd_process_wait(server->process) : -1;
}
