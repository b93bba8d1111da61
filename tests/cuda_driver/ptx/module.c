// Reads a module: its header, its functions and their blocks. Then checks each kernel against the limits.
#include "ptx/loader.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STATIC_SHARED = 48 * 1024, DYNAMIC_SHARED_ALIGNMENT = 16, MAX_BLOCK_DEPTH = 256 };

// ---- The header ----

// Versions are 10 * major + minor. Returns 0 for one that does not exist.
static unsigned oldest_driver(unsigned version) {
    static const struct {
        unsigned first, last, driver; // within a row, each version comes with the next driver
    } releases[] = {{32, 32, 5050},  {40, 40, 6000},  {41, 41, 6050},  {42, 42, 7000},
                    {43, 43, 7050},  {50, 50, 8000},  {60, 62, 9000},  {63, 65, 10000},
                    {70, 78, 11000}, {80, 85, 12000}, {86, 88, 12070}, {90, 99, 13000}};
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (version >= releases[i].first && version <= releases[i].last)
            return releases[i].driver + 10 * (version - releases[i].first);
    return 0;
}

// Returns 0 for a target that does not exist.
static unsigned oldest_version(unsigned target) {
    static const unsigned targets[][2] = {{30, 30},  {35, 31},  {50, 40},  {52, 41}, {53, 42},  {60, 50},
                                          {61, 50},  {62, 50},  {70, 60},  {72, 61}, {75, 63},  {80, 70},
                                          {86, 71},  {87, 74},  {89, 78},  {90, 78}, {100, 86}, {101, 86},
                                          {103, 88}, {110, 90}, {120, 87}, {121, 88}};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (targets[i][0] == target)
            return targets[i][1];
    return 0;
}

static void require_ascii(loader *load) {
    load->previous_line = 1;
    for (const char *at = load->rest; *at; at++) {
        load->previous_line += *at == '\n';
        if (*at & 0x80)
            refuse(load, "a byte that is not ASCII");
    }
}

static void read_header(loader *load) {
    expect(load, ".version");
    token version = expect_kind(load, TOKEN_NUMBER);
    char *end;
    load->version = 10 * (unsigned)strtoul(version.text, &end, 10);
    if (*end != '.' || end + 2 != version.text + version.length)
        refuse(load, "bad .version %.*s", SPELL(version));
    load->version += (unsigned)(end[1] - '0');
    if (!oldest_driver(load->version) || oldest_driver(load->version) > load->device.driver_version) {
        load->error = ERROR_UNSUPPORTED_PTX_VERSION;
        refuse(load, "a driver of version %u does not support .version %.*s", load->device.driver_version,
               SPELL(version));
    }

    expect(load, ".target");
    token target = expect_kind(load, TOKEN_WORD);
    load->target = strncmp(target.text, "sm_", 3) == 0 ? (unsigned)strtoul(target.text + 3, &end, 10) : 0;
    bool is_specific = *end == 'a';
    if (!oldest_version(load->target) || end + is_specific != target.text + target.length)
        refuse(load, "unknown .target %.*s", SPELL(target));
    if (oldest_version(load->target) > load->version)
        refuse(load, ".version %.*s does not support .target %.*s", SPELL(version), SPELL(target));
    if (load->target > load->device.sm || (is_specific && load->target != load->device.sm))
        refuse(load, ".target %.*s cannot run on sm_%u", SPELL(target), load->device.sm);
    while (accept(load, ","))
        if (!accept(load, "texmode_independent"))
            expect(load, "debug");
    expect(load, ".address_size");
    expect(load, "64");
}

// ---- Functions ----

static void skip_past(loader *load, const char *mark) {
    while (!accept(load, mark))
        if (take(load).kind == TOKEN_END)
            refuse(load, "expected '%s', not the end", mark);
}

// Debug information and hints change no result.
static bool skip_annotation(loader *load) {
    if (accept(load, ".loc") || accept(load, ".file"))
        skip_line(load);
    else if (accept(load, ".pragma"))
        skip_past(load, ";");
    else if (accept(load, ".section"))
        skip_past(load, "}");
    else
        return false;
    return true;
}

static void read_statement(loader *load) {
    if (skip_annotation(load) || accept_variable(load, false))
        return;
    if (load->next.kind == TOKEN_DIRECTIVE) {
        token directive = take(load);
        refuse(load, "unknown directive '%.*s'", SPELL(directive));
    }
    bool is_guarded = accept(load, "@");
    operand guard = is_guarded ? read_predicate(load) : (operand){1, SLOT_ZERO};
    token word = expect_kind(load, TOKEN_WORD);
    if (is_guarded || !accept(load, ":")) {
        read_instruction(load, word, guard);
        return;
    }
    declare(load, word, SYMBOL_LABEL)->address = load->code_count;
    if (accept(load, ".callprototype")) // the call itself is checked against its callee
        skip_past(load, ";");
}

// A branch whose label is not in this block stays open for the enclosing one.
static void resolve_branches(loader *load, size_t first) {
    size_t open = first;
    for (size_t i = first; i < load->branch_count; i++) {
        open_branch branch = load->branches[i];
        const symbol *label = find_symbol(load, branch.label);
        if (label && label->kind == SYMBOL_LABEL && label->depth == load->depth)
            load->code[branch.branch].jump = (int32_t)label->address - (int32_t)branch.branch - 1;
        else
            load->branches[open++] = branch;
    }
    load->branch_count = open;
}

static void read_block(loader *load) {
    size_t first_branch = load->branch_count;
    uint32_t frame_used = load->frame_used;
    if (++load->depth > MAX_BLOCK_DEPTH)
        refuse(load, "blocks nest too deeply");
    while (!accept(load, "}")) {
        if (accept(load, "{"))
            read_block(load);
        else
            read_statement(load);
    }
    resolve_branches(load, first_branch);
    close_scope(load);
    load->frame_used = frame_used;
}

static void read_body(loader *load, ptx_function *function) {
    load->code_count = 0;
    read_block(load);
    if (load->branch_count) {
        load->previous_line = load->branches[0].label.line;
        refuse(load, "unknown label '%.*s'", SPELL(load->branches[0].label));
    }
    emit(load, (instruction){.execute = return_from_function, .guard = {1, SLOT_ZERO}, .mnemonic = "ret"});
    size_t size = load->code_count * sizeof *load->code;
    function->code = memcpy(keep(load, size), load->code, size);
}

static ptx_range declare_parameter(loader *load, declaration variable) {
    if (!load->function->is_kernel)
        return (ptx_range){(uint32_t)declare_in_frame(load, variable, SPACE_PARAM)->address,
                           (uint32_t)variable.size};
    ptx_kernel *kernel = &load->function->kernel;
    uint64_t offset = round_up(kernel->parameter_bytes, variable.alignment);
    unsigned limit = load->version >= 81 && load->target >= 70 ? 32764 : 4352;
    if (offset + variable.size > limit)
        refuse(load, "'%s' has more than %u bytes of parameters", load->function->name, limit);
    kernel->parameter_bytes = (uint32_t)(offset + variable.size);
    symbol *named = declare(load, variable.name, SYMBOL_VARIABLE);
    named->space = SPACE_PARAM;
    named->address = PARAM_START + offset;
    named->size = variable.size;
    return (ptx_range){(uint32_t)offset, (uint32_t)variable.size};
}

static void read_parameters(loader *load, ptx_function *function) {
    size_t most = 1;
    for (const char *at = load->rest; *at && *at != ')'; at++)
        most += *at == ',';
    function->parameter_count = 0;
    if (!accept(load, "(") || accept(load, ")"))
        return;
    function->parameters = keep(load, most * sizeof *function->parameters);
    do {
        expect(load, ".param");
        function->parameters[function->parameter_count++] = declare_parameter(load, read_declaration(load));
    } while (function->parameter_count < most && accept(load, ","));
    expect(load, ")");
}

static uint32_t read_block_size(loader *load, uint32_t size[3]) {
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t extent = axis == 0 || accept(load, ",") ? expect_integer(load) : 1;
        if (!extent || extent > UINT16_MAX)
            refuse(load, "bad block size");
        size[axis] = (uint32_t)extent;
        threads *= extent;
    }
    return (uint32_t)smaller(threads, UINT32_MAX);
}

static void read_tuning(loader *load, ptx_kernel *kernel) {
    for (;;) {
        uint32_t largest[3];
        bool is_required = accept(load, ".reqntid");
        if (is_required || accept(load, ".maxntid")) {
            if (kernel->max_threads)
                refuse(load, "only one of .maxntid and .reqntid is allowed");
            kernel->max_threads = read_block_size(load, is_required ? kernel->required_block : largest);
        } else if (accept(load, ".maxnreg")) {
            kernel->max_registers = (uint32_t)expect_integer(load);
        } else if (accept(load, ".minnctapersm")) {
            expect_integer(load);
        } else if (!accept(load, ".noreturn") && !skip_annotation(load)) {
            return;
        }
    }
}

static ptx_function *declare_function(loader *load, token name) {
    const symbol *earlier = find_symbol(load, name);
    if (earlier && earlier->kind == SYMBOL_FUNCTION && !earlier->function->code)
        return earlier->function;
    ptx_module *module = load->module;
    ptx_function *function = declare(load, name, SYMBOL_FUNCTION)->function = keep(load, sizeof *function);
    *function = (ptx_function){.name = keep_name(load, name),
                               .index = (uint32_t)module->function_count,
                               .slot_count = FIRST_FREE_SLOT,
                               .frame_alignment = 1};
    module->functions = must_reserve(module->functions, &load->function_capacity, module->function_count + 1,
                                     sizeof(ptx_function *));
    module->functions[module->function_count++] = function;
    return function;
}

static void read_function(loader *load, bool is_kernel, bool is_extern) {
    declaration result = {0};
    if (!is_kernel && accept(load, "(")) {
        expect(load, ".param");
        result = read_declaration(load);
        expect(load, ")");
    }
    token name = expect_kind(load, TOKEN_WORD);
    ptx_function *function = load->function = declare_function(load, name);
    function->is_kernel = is_kernel;
    function->kernel = (ptx_kernel){0};
    load->frame_used = 0;
    load->depth++;
    if (result.size)
        function->result = declare_parameter(load, result);
    read_parameters(load, function);
    read_tuning(load, &function->kernel);
    if (is_extern && spells(name, "vprintf") && function->parameter_count == 2)
        function->builtin = call_vprintf;
    if (is_extern && spells(name, "__assertfail") && function->parameter_count == 5)
        function->builtin = call_assertfail;
    if (!accept(load, ";")) {
        expect(load, "{");
        read_body(load, function);
    }
    close_scope(load);
    load->function = NULL;
}

// ---- The module ----

static void add_resources(ptx_function *entry, const ptx_function *function, bool *visited) {
    if (visited[function->index])
        return;
    visited[function->index] = true;
    entry->kernel.local_bytes += function->local_bytes;
    entry->kernel.prints |= function->builtin == call_vprintf;
    for (const use *used = function->uses; used; used = used->next) {
        if (used->function)
            add_resources(entry, used->function, visited);
        else
            entry->reaches_shared[used->shared_index] = true;
    }
}

static void describe_kernel(loader *load, ptx_function *entry) {
    const ptx_module *module = load->module;
    ptx_kernel *kernel = &entry->kernel;
    kernel->name = entry->name;
    kernel->module = module;
    kernel->function = entry;
    kernel->parameters = entry->parameters;
    kernel->parameter_count = entry->parameter_count;
    kernel->const_bytes = module->const_bytes;
    kernel->target = load->target;
    entry->reaches_shared = keep(load, module->shared_count);
    add_resources(entry, entry, keep(load, module->function_count));

    uint64_t shared = 0;
    for (size_t i = 1; i < module->shared_count; i++)
        if (entry->reaches_shared[i])
            shared = round_up(shared, module->shared[i].alignment) + module->shared[i].size;
    if (shared > MAX_STATIC_SHARED)
        refuse(load, "'%s' uses %lu bytes of static shared memory; the limit is %d", entry->name, shared,
               MAX_STATIC_SHARED);
    kernel->shared_bytes =
        (uint32_t)round_up(shared, entry->reaches_shared[0] ? DYNAMIC_SHARED_ALIGNMENT : 1);
}

static void read_module(loader *load) {
    ptx_module *module = load->module;
    module->shared = must_reserve(NULL, &load->shared_capacity, 1, sizeof *module->shared);
    module->shared[module->shared_count++] =
        (shared_variable){"dynamic shared memory", 0, DYNAMIC_SHARED_ALIGNMENT};
    require_ascii(load);
    take(load);
    read_header(load);
    while (load->next.kind != TOKEN_END) {
        if (skip_annotation(load))
            continue;
        bool is_extern = accept(load, ".extern");
        (void)(is_extern || accept(load, ".visible") || accept(load, ".weak") || accept(load, ".common"));
        if (accept_variable(load, is_extern))
            continue;
        token directive = take(load);
        if (!spells(directive, ".entry") && !spells(directive, ".func"))
            refuse(load, "unknown directive '%.*s'", SPELL(directive));
        read_function(load, spells(directive, ".entry"), is_extern);
    }
    for (size_t i = 0; i < module->function_count; i++) {
        ptx_function *function = module->functions[i];
        if (function->first_use_line && !function->code && !function->builtin) {
            load->previous_line = function->first_use_line;
            refuse(load, "unresolved function '%s'", function->name);
        }
        if (function->is_kernel && function->code)
            describe_kernel(load, function);
    }
}

static cu_result try_to_read(loader *load) {
    if (setjmp(load->on_error))
        return load->error;
    read_module(load);
    return SUCCESS;
}

cu_result ptx_load(const char *text, ptx_device device, ptx_module **out, char log[PTX_LOG_SIZE]) {
    loader *load = must_allocate(sizeof *load);
    load->error = ERROR_INVALID_PTX;
    load->log = log;
    load->device = device;
    load->module = must_allocate(sizeof *load->module);
    load->rest = text;
    load->line = load->next.line = 1;
    cu_result result = try_to_read(load);
    if (result)
        ptx_unload(load->module);
    else
        *out = load->module;
    free(load->code);
    free(load->branches);
    free(load);
    return result;
}

void ptx_unload(ptx_module *module) {
    for (size_t i = 0; i < module->global_count; i++)
        if (module->globals[i].memory)
            region_destroy(module->globals[i].memory);
    if (module->const_bank)
        region_destroy(module->const_bank);
    free_arena(module);
    free(module->functions);
    free(module->shared);
    free(module->globals);
    free(module);
}

const ptx_kernel *ptx_find_kernel(const ptx_module *module, const char *name) {
    for (size_t i = 0; i < module->function_count; i++)
        if (module->functions[i]->kernel.name && strcmp(module->functions[i]->name, name) == 0)
            return &module->functions[i]->kernel;
    return NULL;
}

bool ptx_find_global(const ptx_module *module, const char *name, uint64_t *address, uint64_t *size) {
    for (size_t i = 0; i < module->global_count; i++) {
        if (strcmp(module->globals[i].name, name) == 0) {
            *address = module->globals[i].address;
            *size = module->globals[i].size;
            return true;
        }
    }
    return false;
}
