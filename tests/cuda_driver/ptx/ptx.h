// The PTX interpreter, as the API sees it.
#ifndef TEST_CUDA_PTX_H
#define TEST_CUDA_PTX_H

#include "api/types.h"

#include <stdbool.h>

typedef struct ptx_module ptx_module;
typedef struct ptx_function ptx_function;

typedef struct {
    uint32_t offset, size;
} ptx_range;

typedef struct {
    const char *name;
    const ptx_module *module;
    const ptx_function *function;
    const ptx_range *parameters;
    size_t parameter_count;
    uint32_t parameter_bytes, shared_bytes, local_bytes, const_bytes;
    uint32_t required_block[3];          // zeros without .reqntid
    uint32_t max_threads, max_registers; // zero where no directive limits them
    unsigned target;
    bool prints;
} ptx_kernel;

typedef struct {
    int card;
    unsigned sm, driver_version;
} ptx_device;

typedef struct {
    const ptx_kernel *kernel;
    uint32_t grid[3], block[3], dynamic_shared_bytes;
    unsigned char *parameters;
    unsigned peers;
    uint64_t watchdog; // the number of jumps that one block may take
    void (*print)(int card, const char *text, size_t size);
    int card;
} ptx_launch;

enum { PTX_LOG_SIZE = 512 };

// On failure, the log names the line and what is wrong with it.
cu_result ptx_load(const char *text, ptx_device device, ptx_module **out, char log[PTX_LOG_SIZE]);
void ptx_unload(ptx_module *module);
const ptx_kernel *ptx_find_kernel(const ptx_module *module, const char *name);
bool ptx_find_global(const ptx_module *module, const char *name, uint64_t *address, uint64_t *size);

// Returns a kernel's fault, which it has explained on standard error. What PTX leaves undefined, and a
// deadlock, fail the process.
cu_result ptx_run(const ptx_launch *launch);

#endif
