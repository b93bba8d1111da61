// The state of one module load, and what its files share. An error leaves by longjmp.
#ifndef TEST_CUDA_LOADER_H
#define TEST_CUDA_LOADER_H

#include "ptx/program.h"

#include <setjmp.h>

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_DIRECTIVE, TOKEN_NUMBER, TOKEN_STRING, TOKEN_MARK } token_kind;

typedef struct {
    token_kind kind;
    const char *text;
    size_t length;
    uint32_t line;
} token;

#define SPELL(word) (int)(word).length, (word).text

typedef enum { SYMBOL_REGISTER, SYMBOL_VARIABLE, SYMBOL_FUNCTION, SYMBOL_LABEL } symbol_kind;

typedef struct symbol {
    struct symbol *next_in_bucket, *older;
    token name;
    symbol_kind kind;
    unsigned depth;
    ptx_type type;
    state_space space;
    bool is_in_frame;
    uint64_t address, size; // for a label, the index of its instruction; for %r<N>, the size is N
    uint32_t *slots;        // of registers, given out on first use
    ptx_function *function;
} symbol;

typedef struct {
    token label;
    size_t branch;
} open_branch;

enum { BUCKETS = 4096 };

typedef struct {
    jmp_buf on_error;
    cu_result error;
    char *log;
    ptx_device device;
    unsigned version, target;
    ptx_module *module;
    size_t function_capacity, shared_capacity, global_capacity;

    const char *rest;
    uint32_t line, previous_line;
    token next;

    symbol *buckets[BUCKETS], *newest;
    unsigned depth;

    // Of the function being read:
    ptx_function *function;
    uint32_t frame_used;
    instruction *code;
    open_branch *branches;
    size_t code_count, code_capacity, branch_count, branch_capacity;
} loader;

// ---- scanner.c ----

PRINTF_LIKE(2) _Noreturn void refuse(loader *load, const char *format, ...);
token take(loader *load);
bool spells(token word, const char *text);
bool accept(loader *load, const char *text);
void expect(loader *load, const char *text);
token expect_kind(loader *load, token_kind kind);
void skip_line(loader *load);
uint64_t expect_integer(loader *load);
// Returns a literal's bits as that type holds them.
uint64_t expect_literal(loader *load, ptx_type type);
// Reads the "+4" or "+-4" that may follow a name.
uint64_t accept_offset(loader *load);
bool find_type(token word, ptx_type *type);

// ---- symbols.c ----

// Zeroed memory that lasts as long as the module.
void *keep(loader *load, size_t size);
const char *keep_name(loader *load, token name);
void free_arena(ptx_module *module);
symbol *declare(loader *load, token name, symbol_kind kind);
symbol *find_symbol(const loader *load, token name);
// Returns the declaration of a register, or NULL if the name is not one.
const symbol *find_register(loader *load, token name, uint32_t *slot);
void close_scope(loader *load);
// The address of a variable or a function, whose use it notes.
operand address_of(loader *load, const symbol *named);

// ---- variables.c ----

typedef struct {
    token name;
    ptx_type type;
    uint32_t alignment;
    uint64_t size; // 0 for an array of no stated length
} declaration;

declaration read_declaration(loader *load);
// Reads a declaration if one comes next.
bool accept_variable(loader *load, bool is_extern);
const symbol *declare_in_frame(loader *load, declaration variable, state_space space);

// ---- decode.c ----

void read_instruction(loader *load, token mnemonic, operand guard);
operand read_predicate(loader *load);
void emit(loader *load, instruction in);

#endif
