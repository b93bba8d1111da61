#include "cli/json.h"

#include "cli/report.h"

#include "base/json.h"

#include <stdio.h>
#include <stdlib.h>

void cli_print_json_text(const char *text) {
    if (!text) {
        fputs("null", stdout);
        return;
    }
    hd_bytes json = {0};
    hd_json_escape(&json, text);
    if (json.failed)
        exit(CLI_OUT_OF_MEMORY());
    printf("\"%s\"", hd_bytes_text(&json));
    hd_bytes_free(&json);
}
