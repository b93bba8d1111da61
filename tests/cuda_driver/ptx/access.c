// State spaces, loads, stores, moves and atomics. Threads take turns on one processor, so every access is
// atomic and in order, and orderings and scopes are checked only for their spelling.
#include "ptx/machine.h"
#include "ptx/real.h"

// Shared, local and parameter space each show through a window at the top byte of a generic address.
// Constants are reached at their address in global memory.
static uint64_t window_start(const ptx_module *module, state_space space) {
    if (space == SPACE_CONST)
        return module->const_bank ? module->const_bank->address - CONST_START : 0;
    return space <= SPACE_GLOBAL ? 0 : (uint64_t)space << WINDOW_SHIFT;
}

uint64_t to_generic(const ptx_module *module, state_space space, uint64_t address) {
    return window_start(module, space) + address;
}

static state_space space_of(uint64_t generic) {
    uint64_t top = generic >> WINDOW_SHIFT;
    return top == SPACE_SHARED || top == SPACE_LOCAL || top == SPACE_PARAM ? (state_space)top : SPACE_GLOBAL;
}

static window global_window(ptx_thread *thread, uint64_t address, bool writes) {
    ptx_machine *machine = thread->machine;
    const region **cached = &machine->cached[(uintptr_t)thread->next / sizeof(instruction) % CACHED_REGIONS];
    if (!*cached || address - (*cached)->address >= (*cached)->size) {
        *cached = region_at(address);
        if (!*cached)
            return (window){0};
        if (!region_in_reach(*cached, machine->launch->peers))
            fault(thread, ERROR_ILLEGAL_ADDRESS, "%#lx is %s", address,
                  (*cached)->twin ? "the host's address of registered memory"
                                  : "on a card without peer access, or no longer mapped");
    }
    if (writes && (*cached)->read_only)
        fault(thread, ERROR_ILLEGAL_ADDRESS, "a write to read-only memory at %#lx", address);
    return (window){(*cached)->bytes, (*cached)->address, (*cached)->size};
}

static window window_for(ptx_thread *thread, state_space space, uint64_t address, bool writes) {
    const ptx_machine *machine = thread->machine;
    const ptx_module *module = machine->module;
    uint64_t shared_index = (address >> SHARED_SHIFT) - 1;
    if (space == SPACE_GLOBAL)
        return global_window(thread, address, writes);
    if (space == SPACE_LOCAL)
        return (window){thread->storage->local, LOCAL_START, thread->local_size};
    if (space == SPACE_SHARED && shared_index < module->shared_count)
        return machine->shared[shared_index];
    if (space == SPACE_PARAM && !writes)
        return (window){machine->launch->parameters, PARAM_START, machine->launch->kernel->parameter_bytes};
    if (space == SPACE_CONST && module->const_bank)
        return (window){module->const_bank->bytes, CONST_START, module->const_bytes};
    return (window){0};
}

unsigned char *locate(ptx_thread *thread, state_space space, uint64_t address, unsigned size, bool writes) {
    static const char *const names[] = {"generic", "global", "shared", "local", "const", "param"};
    if (space == SPACE_GENERIC) {
        space = space_of(address);
        address -= window_start(thread->machine->module, space);
    }
    window reach = window_for(thread, space, address, writes);
    if (reach.size < size || address - reach.start > reach.size - size)
        fault(thread, ERROR_ILLEGAL_ADDRESS, "%u bytes at %s address %#lx are out of bounds", size,
              names[space], address);
    if (address & (size - 1))
        fault(thread, ERROR_MISALIGNED_ADDRESS, "%u bytes at %s address %#lx are misaligned", size,
              names[space], address);
    return reach.bytes + (address - reach.start);
}

static uint64_t address_in(const ptx_thread *thread, const instruction *in) {
    uint64_t address = source_value(thread, in, 0);
    return in->has_short_address ? (uint32_t)address : address;
}

static state_space actual_space(const instruction *in, uint64_t address) {
    return in->space == SPACE_GENERIC ? space_of(address) : (state_space)in->space;
}

// Copies of a constant size become single moves.
static inline void copy_element(void *to, const void *from, unsigned size) {
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 2)
        memcpy(to, from, 2);
    else
        memcpy(to, from, 1);
}

static bool load(ptx_thread *thread, const instruction *in) {
    unsigned size = in->type.bits / 8U;
    uint64_t address = address_in(thread, in);
    const unsigned char *bytes = locate(thread, in->space, address, size * in->vector, false);
    for (unsigned i = 0; i < in->vector; i++, bytes += size) {
        uint64_t value = 0;
        copy_element(&value, bytes, size);
        thread->registers[in->destinations[i]] = extend(value, in->type);
    }
    if (!(in->flags & FLAG_POLLS) || actual_space(in, address) == SPACE_LOCAL)
        return true;
    thread->machine->idle_polls++;
    return false;
}

static bool store(ptx_thread *thread, const instruction *in) {
    unsigned size = in->type.bits / 8U;
    uint64_t address = address_in(thread, in);
    unsigned char *bytes = locate(thread, in->space, address, size * in->vector, true);
    for (unsigned i = 0; i < in->vector; i++, bytes += size) {
        uint64_t value = source_value(thread, in, i + 1);
        copy_element(bytes, &value, size);
    }
    if (actual_space(in, address) != SPACE_LOCAL)
        thread->machine->idle_polls = 0;
    return true;
}

static uint64_t add_floats(ptx_type type, uint64_t old, uint64_t value, bool flushes) {
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < HALF_BITS * type.lanes; shift += HALF_BITS) {
        uint64_t a = old >> shift, b = value >> shift;
        if (flushes) {
            a = flush_subnormal(a, type);
            b = flush_subnormal(b, type);
        }
        uint64_t lane = narrow(widen(a, type) + widen(b, type), type, ROUND_NEAREST);
        sum |= (flushes ? flush_subnormal(lane, type) : lane) << shift;
    }
    return sum;
}

// It gives way afterwards, so that a compare-and-swap loop meets contention.
static bool update_atomically(ptx_thread *thread, const instruction *in) {
    unsigned bits = width_of(in->type);
    uint64_t address = address_in(thread, in), value = source_value(thread, in, 1), old = 0, updated;
    state_space space = actual_space(in, address);
    if (space != SPACE_GLOBAL && space != SPACE_SHARED)
        fault(thread, ERROR_INVALID_ADDRESS_SPACE, "an atomic on memory that is neither global nor shared");
    unsigned char *bytes = locate(thread, in->space, address, bits / 8, true);
    copy_element(&old, bytes, bits / 8);
    if (in->operation == DO_CAS)
        updated = old == zero_extend(value, bits) ? source_value(thread, in, 2) : old;
    else if (in->type.kind == KIND_FLOAT) // in global memory, single precision flushes subnormals
        updated = add_floats(in->type, old, value, in->type.bits == 32 && space == SPACE_GLOBAL);
    else
        updated = combine(in, old, value);
    copy_element(bytes, &updated, bits / 8);
    thread->registers[in->destinations[0]] = old;
    bool may_be_waiting = in->destination_count && zero_extend(updated, bits) == old;
    thread->machine->idle_polls = may_be_waiting ? thread->machine->idle_polls + 1 : 0;
    return false;
}

COMPUTE(move) {
    return a;
}

static bool move_parts(ptx_thread *thread, const instruction *in) {
    unsigned source_bits = in->type.bits / in->source_count,
             part_bits = in->type.bits / in->destination_count;
    uint64_t whole = 0;
    for (unsigned i = 0; i < in->source_count; i++)
        whole |= zero_extend(source_value(thread, in, i), source_bits) << (i * source_bits);
    for (unsigned i = 0; i < in->destination_count; i++)
        thread->registers[in->destinations[i]] = whole >> (i * part_bits);
    return true;
}

static bool convert_to_generic(ptx_thread *thread, const instruction *in) {
    thread->registers[in->destinations[0]] =
        to_generic(thread->machine->module, in->space, source_value(thread, in, 0));
    return true;
}

static bool convert_from_generic(ptx_thread *thread, const instruction *in) {
    thread->registers[in->destinations[0]] =
        source_value(thread, in, 0) - window_start(thread->machine->module, in->space);
    return true;
}

static bool is_in_space(ptx_thread *thread, const instruction *in) {
    const region *bank = thread->machine->module->const_bank;
    uint64_t address = source_value(thread, in, 0);
    thread->registers[in->destinations[0]] =
        in->space == SPACE_CONST ? bank && region_holds(bank, address, 1) : space_of(address) == in->space;
    return true;
}

static bool fence(ptx_thread *thread, const instruction *in) {
    (void)thread, (void)in;
    return true;
}

#define ELEMENTS " ?v2|v4 b8|b16|b32|b64|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64"
#define SCOPE "cta|gpu|sys"
#define ATOM "?global|shared ?relaxed|acquire|release|acq_rel ?" SCOPE " "
#define RED "?global|shared ?relaxed|release ?" SCOPE " "
#define UPDATE(pattern, sm, version)                                                                         \
    {"atom", ATOM pattern, "dma", NULL, update_atomically, sm, version}, {                                   \
        "red", RED pattern, "ma", NULL, update_atomically, sm, version                                       \
    }

const instruction_form memory_forms[] = {
    {"mov", "pred|b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64", "xy", move, move_parts, 0, 0},
    {"ld", "?weak ?global|shared|local|const|param ?ca|cg|cs|lu|cv" ELEMENTS, "em", NULL, load, 0, 0},
    {"ld", "global nc ?ca|cg|cs" ELEMENTS, "em", NULL, load, 0, 0},
    {"ld", "volatile ?global|shared" ELEMENTS, "em", NULL, load, 0, 0},
    {"ld", "relaxed|acquire " SCOPE " ?global|shared" ELEMENTS, "em", NULL, load, 70, 60},
    {"ldu", "?global" ELEMENTS, "em", NULL, load, 0, 0},
    {"st", "?weak ?global|shared|local|param ?wb|cg|cs|wt" ELEMENTS, "mv", NULL, store, 0, 0},
    {"st", "volatile ?global|shared" ELEMENTS, "mv", NULL, store, 0, 0},
    {"st", "relaxed|release " SCOPE " ?global|shared" ELEMENTS, "mv", NULL, store, 70, 60},
    {"cvta", "global|shared|local|const u64", "dy", NULL, convert_to_generic, 0, 0},
    {"cvta", "param u64", "dy", NULL, convert_to_generic, 70, 77},
    {"cvta", "to global|shared|local|const u64", "da", NULL, convert_from_generic, 0, 0},
    {"cvta", "to param u64", "da", NULL, convert_from_generic, 70, 77},
    {"isspacep", "global|shared|local|const", "pg", NULL, is_in_space, 0, 0},
    UPDATE("and|or|xor b32|b64", 0, 0),
    UPDATE("add u32|s32|u64|f32", 0, 0),
    UPDATE("add f64", 60, 50),
    UPDATE("add noftz f16|f16x2", 70, 63),
    UPDATE("add noftz bf16|bf16x2", 90, 78),
    UPDATE("min|max u32|s32|u64|s64", 0, 0),
    UPDATE("inc|dec u32", 0, 0),
    {"atom", ATOM "exch b32|b64", "dma", NULL, update_atomically, 0, 0},
    {"atom", ATOM "cas b32|b64", "dmaa", NULL, update_atomically, 0, 0},
    {"atom", ATOM "cas b16", "dmaa", NULL, update_atomically, 70, 63},
    {"membar", "cta|gl|sys", "", NULL, fence, 0, 0},
    {"fence", "?sc|acq_rel " SCOPE, "", NULL, fence, 70, 60},
    {0},
};
