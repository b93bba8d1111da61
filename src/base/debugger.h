/* Tells debuggers about code that was made at run time, through gdb's JIT interface. */
#ifndef HD_BASE_DEBUGGER_H
#define HD_BASE_DEBUGGER_H

#include "base/bytes.h"

/* Whether gdb, lldb or a kin traces this process now. It reads files, so it is no question for every launch.
 */
bool hd_debugger_is_attached(void);

/* Zero is withdrawn. The debugger fixes the layout. */
typedef struct hd_announcement {
    struct hd_announcement *next, *previous;
    const void *file;
    uint64_t file_size;
} hd_announcement;

/* `file` is an ELF file with real addresses. It and `announcement` stay where they are until withdrawn. */
void hd_debugger_announce(hd_announcement *announcement, hd_span file);
void hd_debugger_withdraw(hd_announcement *announcement);

#endif
