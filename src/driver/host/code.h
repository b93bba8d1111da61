/* Machine code, mapped into this process and announced to debuggers. */
#ifndef HD_DRIVER_HOST_CODE_H
#define HD_DRIVER_HOST_CODE_H

#include "base/debugger.h"
#include "base/error.h"
#include "base/pages.h"
#include "format/machine_code.h"

/* To be cast to its real type. */
typedef void hd_host_function(void);

/* A function of the driver that the code may call by name. */
typedef struct hd_host_import {
    const char *name;
    hd_host_function *function;
} hd_host_import;

/* Zero is empty. Once loaded, it must not move. */
typedef struct hd_host_code {
    hd_host_function *entry;
    hd_pages pages; /* the text, then the table */
    hd_bytes debug_file;
    hd_announcement announcement;
} hd_host_code;

/* `imports` is NULL or ends with a NULL name, and is searched before the C library. Profilers show the code
 * as `name`. Nothing of the arguments is kept, and `loaded` is empty after a failure. */
hd_status hd_host_code_load(hd_host_code *loaded, const char *name, const hd_machine_code *code,
                            const hd_host_import *imports);
void hd_host_code_unload(hd_host_code *loaded);

#endif
