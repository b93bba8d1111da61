/* Single numbers of any element type: in memory, from text and to text. */
#ifndef HD_CLI_NUMBER_H
#define HD_CLI_NUMBER_H

#include <heddle/types.h>

/* Holds every value of every element type exactly. */
typedef long double cli_number;

enum { CLI_NUMBER_TEXT_SIZE = 48 };

typedef struct cli_number_type {
    hd_type_kind kind;
    const char *name; /* as C spells it */
    uint32_t size;
    bool is_float;
    int precision; /* bits of the significand, or of an integer's magnitude */
    bool is_signed;
    char numpy_code; /* 'b', 'i', 'u' or 'f'; 0 if NumPy has no such type */
} cli_number_type;

/* Each gives NULL if there is no such number type. */
const cli_number_type *cli_number_type_of(uint32_t kind);
const cli_number_type *cli_number_type_for_numpy(char code, uint32_t size);

cli_number cli_number_load(const cli_number_type *type, const void *element);

/* Floats round to nearest. False if a finite value would become infinite, or an integer type lacks it. */
bool cli_number_store(const cli_number_type *type, cli_number value, void *element);

typedef enum cli_parse_result {
    CLI_PARSED,
    CLI_NOT_A_NUMBER,
    CLI_NOT_AN_INTEGER,
    CLI_TOO_LARGE
} cli_parse_result;

/* Reads the `length` characters at `text`, which a comma or a NUL must follow. */
cli_parse_result cli_number_parse(const cli_number_type *type, const char *text, size_t length,
                                  void *element);

/* Integers in decimal; floats with the fewest digits that read back as the same value. */
void cli_number_format(const cli_number_type *type, const void *element, char text[CLI_NUMBER_TEXT_SIZE]);

#endif
