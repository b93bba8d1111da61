/* Running the CUDA toolkit's nvcc and ptxas. Neither needs a card. */
#ifndef BENCH_TOOLKIT_H
#define BENCH_TOOLKIT_H

#include "base/bytes.h"

#define BENCH_TOOLKIT_PLACES "in $CUDA_HOME/bin if that is set, else on the PATH and in /usr/local/cuda/bin"

typedef enum bench_nvcc_output { BENCH_NVCC_PTX, BENCH_NVCC_CUBIN } bench_nvcc_output;

bool bench_has_toolkit(void);
/* As "13.0.88". The caller frees it. */
char *bench_nvcc_version(void);

/* Compiles one of the benchmark's kernel files with nvcc -O3. `arch` is as "sm_90". */
hd_bytes bench_run_nvcc(const char *kernel, const char *index_type, const char *arch,
                        bench_nvcc_output output);
/* Compiles a .cu file to a shared library, and gives its handle for dlsym. */
void *bench_load_with_nvcc(const char *source, const char *arch);
/* Returns the cubin, and appends what ptxas -v says of it to `report`. */
hd_bytes bench_run_ptxas(const char *ptx, const char *arch, hd_bytes *report);

#endif
