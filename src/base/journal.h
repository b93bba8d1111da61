/* A file of records between a head and a tail, to which several writers may add at once, in any processes.
 * The tail is written again behind each addition, so the file is whole whenever its writers stop.
 * Each function that can fail returns 0 or an errno value. */
#ifndef HD_BASE_JOURNAL_H
#define HD_BASE_JOURNAL_H

#include "base/bytes.h"

typedef struct hd_journal {
    int descriptor;
    const char *tail;
} hd_journal;

/* Starts the file afresh, unless another writer has it open or it already starts with this head. The tail is
 * borrowed. ESPIPE for a pipe or a terminal. */
int hd_journal_open(hd_journal *journal, const char *path, const char *head, const char *tail);
/* Adds all of the records or none. They get the tail appended. One call at a time for each hd_journal. */
int hd_journal_add(const hd_journal *journal, hd_bytes *records);
void hd_journal_close(const hd_journal *journal);

#endif
