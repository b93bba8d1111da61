/* Calls that do not depend on which thread makes them. */
#ifndef HD_BASE_STACK_H
#define HD_BASE_STACK_H

#include "base/pages.h"

/* Calls `function(argument)` on `stack`, with the default floating-point environment. The caller's own
 * environment and errno are as they were afterwards. Debuggers can unwind through the call. */
void hd_call_on_stack(const hd_pages *stack, void (*function)(void *), void *argument);

#endif
