/* Tells debuggers the name of code that was made at run time, through gdb's JIT interface. */
#ifndef HD_BASE_DEBUGGER_H
#define HD_BASE_DEBUGGER_H

#include "base/bytes.h"

/* Whether a debugger traces this process now. It reads a file, so it is no question for every launch. */
bool hd_debugger_is_attached(void);

typedef struct hd_announcement hd_announcement;

/* Names all of `text`. NULL when memory runs out. */
hd_announcement *hd_debugger_announce(const char *name, hd_span text);
/* NULL is ignored. */
void hd_debugger_withdraw(hd_announcement *announcement);

#endif
