/* The kernels that are built into the library. CMakeLists.txt lists them. */
#ifndef HD_ALGORITHMS_EMBEDDED_H
#define HD_ALGORITHMS_EMBEDDED_H

#include <stdint.h>

typedef struct hd_embedded_bundle {
    const char *begin, *end;
    int32_t threads; /* of its groups */
} hd_embedded_bundle;

typedef struct hd_embedded_program {
    const char *name, *file_name;
    const char *source;  /* which the two headers below must precede */
    const char *defines; /* as lines of C */
    hd_embedded_bundle cpu, gpu;
} hd_embedded_program;

const char *hd_common_source(void);
const char *hd_operations_source(void);

/* NULL if there is none. */
const hd_embedded_program *hd_find_embedded(const char *name);

#endif
