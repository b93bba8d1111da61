// Messages and allocation, for the API and the interpreter alike.
#ifndef TEST_CUDA_SUPPORT_H
#define TEST_CUDA_SUPPORT_H

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// What memory holds before it is written. It is odd, and huge as an integer, a float or an address.
enum { JUNK_BYTE = 0xdb };
#define JUNK_WORD 0xdbdbdbdbdbdbdbdbU

// Explains an error on standard error.
PRINTF_LIKE(1) void explain(const char *format, ...);
// Reports a bug in the caller, and ends the process with TEST_CUDA_BUG_STATUS.
PRINTF_LIKE(1) _Noreturn void fail_process(const char *format, ...);

// The driver's own bookkeeping cannot go on without memory, so these end the process when there is none.
void *must_allocate(size_t size); // zeroed
// Returns the array with room for `count` items.
void *must_reserve(void *items, size_t *capacity, size_t count, size_t item_size);

uint64_t nanoseconds_now(void);

static inline uint64_t round_up(uint64_t value, uint64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static inline uint64_t smaller(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

#endif
