/* What the commands with --json share. */
#ifndef HD_CLI_JSON_H
#define HD_CLI_JSON_H

/* Prints a string, or null. A byte that is no part of UTF-8 becomes U+FFFD. */
void cli_print_json_text(const char *text);

#endif
