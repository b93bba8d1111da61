// What the test driver's own tests share.
#ifndef TEST_CUDA_FIXTURE_H
#define TEST_CUDA_FIXTURE_H

#include "api/exports.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define OK(call) assert_int_equal(call, SUCCESS)
#define JUNK 0xdbdbdbdbU
// A case that starts with no settings and card 0's context current, and must leave nothing behind.
#define CASE(function) cmocka_unit_test_setup_teardown(function, open_default, close_default)
#define TEST(name) static void name(__attribute__((unused)) void **state)

#define PTX_HEADER ".version 8.0\n.target sm_90\n.address_size 64\n"

extern cu_handle context;

// Starts a new driver with these settings, and returns what cuInit does.
cu_result start_driver(const char *settings);
// Closes the context, and opens it on a new driver.
void reopen(const char *settings);
int open_default(void **state);
int close_default(void **state);

cu_address allocate(size_t size);
cu_handle new_stream(unsigned flags);
uint32_t read_word(cu_address address);

typedef struct {
    cu_handle module, function;
} kernel;

// Loads a module with a kernel `k`. Its body can use the registers %p, %h, %r and %d (0 to 7; predicates
// and 16, 32 and 64 bits), %t (the thread's x), %out (its parameter) and %own (%out + 4 * %t).
kernel load_kernel(const char *globals, const char *directives, const char *body);
cu_result launch(kernel code, unsigned grid_x, unsigned block_x, unsigned shared, cu_handle stream,
                 cu_address out);
// Runs one block of such a kernel on a copy of the words, and returns the result of the wait.
cu_result run(const char *globals, const char *body, unsigned threads, uint32_t *words, size_t count);

typedef struct {
    int status;
    char output[4096]; // standard output and standard error
} ending;

// Calls the function in a child process, which then exits.
ending run_in_child(void (*function)(const void *argument), const void *argument);
void assert_contains(const char *text, const char *part);
// Asserts that the function is caught as a bug, with this in the message.
void assert_bug(void (*function)(const void *argument), const void *argument, const char *message);

#endif
