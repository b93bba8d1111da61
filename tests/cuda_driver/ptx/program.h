// Decoded PTX: what the loader makes and the machine runs.
#ifndef TEST_CUDA_PROGRAM_H
#define TEST_CUDA_PROGRAM_H

#include "ptx/ptx.h"
#include "regions.h"
#include "support.h"

typedef enum { KIND_BITS, KIND_UNSIGNED, KIND_SIGNED, KIND_FLOAT, KIND_PREDICATE } type_kind;

typedef struct {
    uint8_t kind;
    uint8_t bits, lanes;   // bits is of one lane
    uint8_t fraction_bits; // of a float
} ptx_type;

typedef enum { SPACE_GENERIC, SPACE_GLOBAL, SPACE_SHARED, SPACE_LOCAL, SPACE_CONST, SPACE_PARAM } state_space;
typedef enum { ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP } rounding_mode;

// A comparison is the set of outcomes for which it holds.
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4, IF_UNORDERED = 8 };

// What an atomic, a reduction, a vote or a shuffle does, or how a comparison joins a predicate.
typedef enum {
    DO_NOTHING,
    DO_AND,
    DO_OR,
    DO_XOR,
    DO_ADD,
    DO_MIN,
    DO_MAX,
    DO_INCREMENT,
    DO_DECREMENT,
    DO_EXCHANGE,
    DO_CAS,
    DO_COUNT,
    DO_ALL,
    DO_ANY,
    DO_UNIFORM,
    DO_BALLOT,
    DO_UP,
    DO_DOWN,
    DO_BUTTERFLY,
    DO_INDEX
} operation;

enum {
    FLAG_FTZ = 1 << 0,
    FLAG_SATURATE = 1 << 1,
    FLAG_RELU = 1 << 2,
    FLAG_NAN = 1 << 3,
    FLAG_APPROXIMATE = 1 << 4,
    FLAG_TO_INTEGRAL = 1 << 5,
    FLAG_SETS_CARRY = 1 << 6,
    FLAG_ALIGNED = 1 << 7,
    FLAG_POLLS = 1 << 8, // a load that may be waiting for another thread
    FLAG_CLAMP = 1 << 9,
    FLAG_HIGH = 1 << 10,
};

// Every frame starts with these registers.
enum { SLOT_ZERO, SLOT_SINK, SLOT_FRAME, SLOT_SPECIAL, FIRST_FREE_SLOT };

// Its value is the register plus the constant. That covers immediates, addresses, and, since only a
// predicate's lowest bit counts, negation. Bits above the instruction's type are junk.
typedef struct {
    uint64_t constant;
    uint32_t slot;
} operand;

typedef struct ptx_thread ptx_thread;
typedef struct instruction instruction;
typedef uint64_t compute_function(const instruction *in, uint64_t a, uint64_t b, uint64_t c);
// Returns false when the thread must give way to others.
typedef bool execute_function(ptx_thread *thread, const instruction *in);

typedef struct {
    const ptx_function *callee; // NULL when the first source holds its address
    const ptx_range *arguments; // in the caller's frame
    size_t argument_count;
    ptx_range result;
} call_site;

enum { MAX_SOURCES = 5, MAX_DESTINATIONS = 4 };

// One with neither function is a branch.
struct instruction {
    compute_function *compute;
    execute_function *execute;
    operand guard;
    uint32_t destinations[MAX_DESTINATIONS];
    ptx_type type, source_type;
    uint16_t flags;
    uint8_t rounding, comparison, operation, space, vector, source_count, destination_count;
    bool has_short_address;
    int32_t jump; // from the next instruction
    operand sources[MAX_SOURCES];
    const call_site *site;
    const char *mnemonic;
    uint32_t line;
};

typedef struct {
    const char *name;
    // Groups of modifiers and types, such as "?ftz rn|rz f32". One word of each group must appear, unless
    // the group starts with '?'. Only the types, and groups that start with '<', have an order.
    const char *pattern;
    // A letter for each operand; those after a '?' may be left out.
    //   Destinations: d of the type, D twice as wide, u 32 bits, p a predicate, P an optional "|p",
    //                 e at least as wide as the type, or a vector, x a register or a vector of its parts
    //   Sources: a of the type, A twice as wide, b of the second type, c at least as wide as that,
    //            w 32 bits, g 64 bits, q a predicate, v like e, y like x, or a variable or a special
    //            register, m an address in brackets, l a label, n like w, but absent unless another operand
    //            follows
    const char *operands;
    compute_function *compute;
    execute_function *execute; // where there are both, this is for several destinations or a vector
    unsigned sm, version;      // the least that have it; version is 10 * major + minor
} instruction_form;

// Each ends with an entry that has no name.
extern const instruction_form integer_forms[], float_forms[], memory_forms[], control_forms[], sync_forms[];

typedef struct use {
    struct use *next;
    const ptx_function *function; // whose address is taken, or that is called
    uint32_t shared_index;        // or else a shared variable
} use;

struct ptx_function {
    const char *name;
    instruction *code; // NULL until it is defined
    execute_function *builtin;
    ptx_range *parameters, result; // in the frame, except for a kernel's
    size_t parameter_count;
    uint32_t index, slot_count, frame_size, frame_alignment, local_bytes, first_use_line;
    bool is_kernel;
    use *uses;
    ptx_kernel kernel;
    bool *reaches_shared; // of a kernel, by shared variable
};

typedef struct {
    const char *name;
    uint32_t size, alignment;
} shared_variable;

typedef struct {
    const char *name;
    region *memory; // NULL in the constant bank
    uint64_t address, size;
} global_variable;

struct ptx_module {
    struct arena_block *arena;
    ptx_function **functions;
    shared_variable *shared; // the first is dynamic shared memory
    global_variable *globals;
    size_t function_count, shared_count, global_count;
    region *const_bank;
    uint32_t const_bytes;
};

// Addresses within each space start away from zero and from each other, so one that has missed its cvta
// faults. Each shared variable has a stretch to itself, at no more than its declared alignment.
enum {
    CONST_START = 0x10000,
    PARAM_START = 0x30000,
    LOCAL_START = 0x40000,
    SHARED_SHIFT = 20,
    WINDOW_SHIFT = 56
};
#define FUNCTION_START ((uint64_t)0x7f << WINDOW_SHIFT)

static inline uint64_t shared_address(const ptx_module *module, size_t index) {
    return ((index + 1) << SHARED_SHIFT) + module->shared[index].alignment;
}

// The generic address of something in a space.
uint64_t to_generic(const ptx_module *module, state_space space, uint64_t address);

// Returns the index of a special register, or -1. `read_special` takes it as its source.
int find_special_register(const char *name, size_t length, unsigned *bits);
execute_function read_special, call_function, return_from_function, call_vprintf, call_assertfail;
bool call_suits(const call_site *site, const ptx_function *callee);

static inline uint64_t zero_extend(uint64_t value, unsigned bits) {
    unsigned unused = (64 - bits) % 64;
    return value << unused >> unused;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits) {
    unsigned unused = (64 - bits) % 64;
    return (int64_t)(value << unused) >> unused;
}

static inline uint64_t extend(uint64_t value, ptx_type type) {
    return type.kind == KIND_SIGNED ? (uint64_t)sign_extend(value, type.bits) : zero_extend(value, type.bits);
}

static inline unsigned width_of(ptx_type type) {
    return (unsigned)type.bits * type.lanes;
}

#endif
