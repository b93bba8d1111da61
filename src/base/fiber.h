/* Calls that can be left and resumed, each on a stack of its own, within one thread. */
#ifndef HD_BASE_FIBER_H
#define HD_BASE_FIBER_H

#include <stdint.h>

/* For a function that leaves its fiber for good. AddressSanitizer would take that for a longjmp, and search
 * a stack that it does not know. */
#ifdef __SANITIZE_ADDRESS__
#define HD_ENDS_FIBER
#else
#define HD_ENDS_FIBER __attribute__((noreturn))
#endif

/* Where a call that was left goes on. */
typedef struct hd_fiber {
    uint8_t *stack_pointer;
} hd_fiber;

/* Leaves the caller in `home`, and calls `function(argument)` on the stack that ends at `top`, a multiple of
 * 16. When that returns, `home` goes on, wherever it then is. Debuggers unwind from the fiber into `home`. */
void hd_fiber_start(hd_fiber *home, uint8_t *top, void (*function)(void *), void *argument);
/* Leaves the caller in `from`, and resumes `to`. */
void hd_fiber_switch(hd_fiber *from, const hd_fiber *to);
/* Resumes `home`, and never the caller. */
HD_ENDS_FIBER void hd_fiber_exit(const hd_fiber *home);
/* Makes the stack of fibers that never returned fit for use again. */
void hd_fiber_reclaim(const uint8_t *stack, uint64_t bytes);

#endif
