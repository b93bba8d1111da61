/* Small jobs on strings, the same in every locale. */
#ifndef HD_BASE_TEXT_H
#define HD_BASE_TEXT_H

#include "base/arena.h"
#include "base/bytes.h"

/* A formatted string that the arena owns. NULL when memory runs out. */
__attribute__((format(printf, 2, 3))) char *hd_arena_print(hd_arena *arena, const char *format, ...);

/* For lists that end with NULL. A list that is NULL itself is empty. The copy is NULL only when memory runs
 * out. */
size_t hd_count_texts(const char *const *texts);
const char **hd_arena_copy_texts(hd_arena *arena, const char *const *texts);

/* Reads a whole string of decimal digits. False for anything else, and for a value above `limit`. */
bool hd_parse_count(const char *text, uint32_t limit, uint32_t *value);

#endif
