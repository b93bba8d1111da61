// Declarations of registers and variables, with their initializers.
#include "ptx/loader.h"

#include <string.h>

enum { CONST_BANK_SIZE = 65536, MAX_REGISTERS = 1 << 24, MAX_FRAME_SIZE = 512 * 1024, MAX_ALIGNMENT = 256 };
#define MAX_VARIABLE_SIZE ((uint64_t)1 << 31)

static ptx_type expect_type(loader *load) {
    token word = expect_kind(load, TOKEN_DIRECTIVE);
    ptx_type type;
    if (!find_type((token){.text = word.text + 1, .length = word.length - 1}, &type))
        refuse(load, "unknown type '%.*s'", SPELL(word));
    return type;
}

static uint32_t expect_alignment(loader *load) {
    uint64_t alignment = expect_integer(load);
    if (!alignment || (alignment & (alignment - 1)) || alignment > 1 << 16)
        refuse(load, "bad alignment %lu", alignment);
    return (uint32_t)alignment;
}

// [.align N] [.v2|.v4] TYPE [.ptr [SPACE] [.align N]] NAME [N]...
declaration read_declaration(loader *load) {
    declaration variable = {.alignment = accept(load, ".align") ? expect_alignment(load) : 0};
    unsigned vector = accept(load, ".v2") ? 2 : accept(load, ".v4") ? 4 : 1;
    variable.type = expect_type(load);
    if (variable.type.kind == KIND_PREDICATE)
        refuse(load, "only a register can be a predicate");
    variable.size = (uint64_t)width_of(variable.type) / 8 * vector;
    if (variable.alignment < variable.size)
        variable.alignment = (uint32_t)variable.size;
    if (accept(load, ".ptr")) {
        (void)(accept(load, ".global") || accept(load, ".shared") || accept(load, ".const") ||
               accept(load, ".local"));
        if (accept(load, ".align"))
            expect_alignment(load);
    }
    variable.name = expect_kind(load, TOKEN_WORD);
    while (accept(load, "[")) {
        uint64_t length = spells(load->next, "]") ? 0 : expect_integer(load);
        expect(load, "]");
        if (length > MAX_VARIABLE_SIZE || (variable.size *= length) > MAX_VARIABLE_SIZE)
            refuse(load, "'%.*s' is too large", SPELL(variable.name));
    }
    return variable;
}

static void read_registers(loader *load) {
    ptx_type type = expect_type(load);
    do {
        symbol *named = declare(load, expect_kind(load, TOKEN_WORD), SYMBOL_REGISTER);
        named->type = type;
        if (accept(load, "<")) {
            named->size = expect_integer(load);
            if (named->size > MAX_REGISTERS)
                refuse(load, "too many registers");
            expect(load, ">");
        }
        named->slots = keep(load, (named->size + 1) * sizeof *named->slots);
    } while (accept(load, ","));
}

static symbol *declare_variable(loader *load, declaration variable, state_space space, uint64_t address) {
    symbol *named = declare(load, variable.name, SYMBOL_VARIABLE);
    named->space = space;
    named->address = address;
    named->size = variable.size;
    return named;
}

const symbol *declare_in_frame(loader *load, declaration variable, state_space space) {
    ptx_function *function = load->function;
    symbol *named = declare_variable(load, variable, space, round_up(load->frame_used, variable.alignment));
    named->is_in_frame = true;
    if (named->address + variable.size > MAX_FRAME_SIZE)
        refuse(load, "'%s' uses too much local memory", function->name);
    load->frame_used = (uint32_t)(named->address + variable.size);
    if (function->frame_size < load->frame_used)
        function->frame_size = load->frame_used;
    if (function->frame_alignment < variable.alignment)
        function->frame_alignment = variable.alignment;
    if (space == SPACE_LOCAL)
        function->local_bytes += (uint32_t)variable.size;
    return named;
}

static void declare_shared(loader *load, declaration variable, bool is_extern) {
    ptx_module *module = load->module;
    size_t index = 0;
    if (!is_extern) {
        index = module->shared_count++;
        if (module->shared_count >> (32 - SHARED_SHIFT))
            refuse(load, "too many shared variables");
        module->shared =
            must_reserve(module->shared, &load->shared_capacity, index + 1, sizeof *module->shared);
        module->shared[index] =
            (shared_variable){keep_name(load, variable.name), (uint32_t)variable.size, variable.alignment};
    }
    declare_variable(load, variable, SPACE_SHARED, shared_address(module, index));
}

// NAME or generic(NAME), with an offset
static uint64_t read_initial_address(loader *load) {
    bool is_generic = accept(load, "generic");
    if (is_generic)
        expect(load, "(");
    token name = expect_kind(load, TOKEN_WORD);
    const symbol *named = find_symbol(load, name);
    if (!named ||
        (named->kind != SYMBOL_FUNCTION && named->space != SPACE_GLOBAL && named->space != SPACE_CONST))
        refuse(load, "'%.*s' cannot be part of an initializer", SPELL(name));
    uint64_t address = address_of(load, named).constant;
    if (is_generic) {
        expect(load, ")");
        address = to_generic(load->module, named->space, address);
    }
    return address + accept_offset(load);
}

// A literal, an address, or MASK(address) for one of its bytes
static uint64_t read_initial_value(loader *load, ptx_type type) {
    if (load->next.kind == TOKEN_WORD)
        return read_initial_address(load);
    uint64_t value = expect_literal(load, type);
    if (!value || !accept(load, "("))
        return value;
    if (load->version < 71)
        refuse(load, "a mask in an initializer needs PTX 7.1");
    value = (read_initial_address(load) & value) >> __builtin_ctzll(value);
    expect(load, ")");
    return value;
}

static void read_initializer(loader *load, declaration variable, unsigned char *bytes) {
    size_t element = width_of(variable.type) / 8, used = 0, depth = 0;
    do {
        while (accept(load, "{"))
            depth++;
        uint64_t value = read_initial_value(load, variable.type);
        if (used + element > variable.size)
            refuse(load, "'%.*s' has too many initial values", SPELL(variable.name));
        memcpy(bytes + used, &value, element);
        used += element;
        while (depth && accept(load, "}"))
            depth--;
    } while (depth && accept(load, ","));
    if (depth)
        expect(load, "}");
}

static region *allocate_for_module(loader *load, uint64_t size) {
    region *memory = region_allocate(REGION_MODULE, load->device.card, size);
    if (!memory) {
        load->error = ERROR_OUT_OF_MEMORY;
        refuse(load, "out of memory");
    }
    memset(memory->bytes, 0, size);
    return memory;
}

static void declare_global(loader *load, declaration variable, state_space space) {
    ptx_module *module = load->module;
    global_variable global = {.name = keep_name(load, variable.name), .size = variable.size};
    uint64_t offset = 0;
    if (variable.alignment > MAX_ALIGNMENT)
        refuse(load, "an alignment above %d is not supported", MAX_ALIGNMENT);
    if (space == SPACE_CONST) {
        offset = round_up(module->const_bytes, variable.alignment);
        if (offset + variable.size > CONST_BANK_SIZE)
            refuse(load, "more than %d bytes of constant data", CONST_BANK_SIZE);
        module->const_bytes = (uint32_t)(offset + variable.size);
        if (!module->const_bank)
            module->const_bank = allocate_for_module(load, CONST_BANK_SIZE);
        module->const_bank->read_only = true;
    } else {
        global.memory = allocate_for_module(load, variable.size);
    }
    const region *memory = global.memory ? global.memory : module->const_bank;
    global.address = memory->address + offset;
    module->globals =
        must_reserve(module->globals, &load->global_capacity, module->global_count + 1, sizeof global);
    module->globals[module->global_count++] = global;
    declare_variable(load, variable, space, space == SPACE_CONST ? CONST_START + offset : global.address);
    if (accept(load, "="))
        read_initializer(load, variable, memory->bytes + offset);
}

static state_space accept_space(loader *load) {
    static const char *const names[] = {[SPACE_GLOBAL] = ".global", ".shared", ".local", ".const", ".param"};
    for (state_space space = SPACE_GLOBAL; space <= SPACE_PARAM; space++)
        if (accept(load, names[space]))
            return space;
    return SPACE_GENERIC;
}

bool accept_variable(loader *load, bool is_extern) {
    if (load->function && accept(load, ".reg")) {
        read_registers(load);
        expect(load, ";");
        return true;
    }
    state_space space = accept_space(load);
    if (space == SPACE_GENERIC)
        return false;
    declaration variable = read_declaration(load);
    if (is_extern && (space != SPACE_SHARED || variable.size))
        refuse(load, "unresolved extern variable '%.*s'", SPELL(variable.name));
    if (!is_extern && !variable.size)
        refuse(load, "'%.*s' has no size", SPELL(variable.name));
    if (space == SPACE_SHARED)
        declare_shared(load, variable, is_extern);
    else if (space == SPACE_GLOBAL || space == SPACE_CONST)
        declare_global(load, variable, space);
    else if (load->function)
        declare_in_frame(load, variable, space);
    else
        refuse(load, "'%.*s' must be inside a function", SPELL(variable.name));
    expect(load, ";");
    return true;
}
