/* A child process that answers on a socket, which is its standard input. Its output is discarded. */
#ifndef HD_BASE_SERVER_H
#define HD_BASE_SERVER_H

#include <sys/types.h>

typedef struct hd_server {
    pid_t process;
    int socket;
} hd_server;

/* Returns 0 or an errno value. */
int hd_server_start(hd_server *server, const char *const *arguments);

/* Ends the process and all that it started, and collects it. Returns its wait status, in which SIGKILL
 * means that it was still running, or -1 if the host has collected it already. */
int hd_server_stop(hd_server *server);

#endif
