/* A context's link to heddle-compiler. Threads that compile at the same time each get a process. */
#ifndef HD_RUNTIME_COMPILER_H
#define HD_RUNTIME_COMPILER_H

#include "base/server.h"
#include "base/thread.h"
#include "format/request.h"

#include <heddle/heddle.h>

enum { HD_MAX_COMPILERS = 8 };

typedef struct hd_compiler {
    hd_bytes path;
    const char *origin; /* where the path came from, for messages */
    int timeout_ms;
    hd_mutex lock;
    hd_condition returned;
    uint32_t busy_count, idle_count;
    hd_server idle[HD_MAX_COMPILERS]; /* these may have ended by themselves */
} hd_compiler;

/* Settles which program to run, and starts nothing. `path` may be NULL, and `timeout_ms` zero. */
hd_status hd_compiler_open(hd_compiler *compiler, const char *path, bool reads_environment,
                           uint32_t timeout_ms);
void hd_compiler_close(hd_compiler *compiler);

/* Both block, and put the answer into `reply`, which the caller frees even after a failure. */
hd_status hd_compiler_parse(hd_compiler *compiler, hd_parse_request *request, hd_bytes *reply);
hd_status hd_compiler_build(hd_compiler *compiler, hd_build_request *request, hd_bytes *reply);

/* Ends the reading of an answer. */
hd_status hd_compiler_check_reply(const hd_codec *reader);

#endif
