/* ISPC leaves its tasks to the program. These run on OpenMP's threads, one launch to a function. */
#include <stdint.h>
#include <stdlib.h>

/* From <omp.h>, which Clang's tools lack where the compiler is GCC. */
int omp_get_max_threads(void), omp_get_num_threads(void), omp_get_thread_num(void);

typedef void task_function(void *data, int thread, int threads, int task, int tasks, int x, int y, int z,
                           int count_x, int count_y, int count_z);

int bench_task_count(void);
void *ISPCAlloc(void **handle, int64_t size, int32_t alignment);
void ISPCLaunch(void **handle, task_function *task, void *data, int count_x, int count_y, int count_z);
void ISPCSync(void *handle);

/* Enough to even out unequal shares. */
int bench_task_count(void) {
    return 16 * omp_get_max_threads();
}

void *ISPCAlloc(void **handle, int64_t size, int32_t alignment) {
    if (posix_memalign(handle, (size_t)alignment, (size_t)size) != 0)
        abort();
    return *handle;
}

void ISPCLaunch(void **handle, task_function *task, void *data, int count_x, int count_y, int count_z) {
    (void)handle;
    const int count = count_x * count_y * count_z;
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < count; i++)
        task(data, omp_get_thread_num(), omp_get_num_threads(), i, count, i % count_x, i / count_x % count_y,
             i / count_x / count_y, count_x, count_y, count_z);
}

void ISPCSync(void *handle) {
    free(handle);
}
