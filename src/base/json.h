/* Writing JSON. */
#ifndef HD_BASE_JSON_H
#define HD_BASE_JSON_H

#include "base/bytes.h"

/* Appends what stands between a string's quotes. A byte that is no part of UTF-8 becomes U+FFFD. */
void hd_json_escape(hd_bytes *json, const char *text);

#endif
