/* What the cuda tests share: mostly, how they reach the driver behind the library's back. */
#ifndef HD_TESTS_CUDA_NATIVE_H
#define HD_TESTS_CUDA_NATIVE_H

#include "driver/cuda/api.h"

#include <heddle/cuda.h>

#include "copies.h"
#include "support.h"

#define assert_driver(call) assert_int_equal((call), CU_SUCCESS)

/* Fills this program's own `hd_cu`. */
int start_driver(void **state);
cu_context current_context(void);
cu_context context_of(hd_device *owner);
cu_address address_of(hd_view view);

/* For programs that set the test driver up. Their default device is the cpu, since it takes new settings only
 * while no card is open. Both of these skip the test with any other driver. */
int default_to_cpu(void **state);
__attribute__((format(printf, 1, 2))) void restart_test_driver(const char *settings, ...);
/* How often a function, or with "*" any, has been called since the restart. */
uint64_t driver_calls(const char *function);

#endif
