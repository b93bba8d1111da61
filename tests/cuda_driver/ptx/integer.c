// Integer arithmetic, logic, bit fields and comparisons.
#include "ptx/machine.h"

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

static wide number(uint64_t value, ptx_type type) {
    return type.kind == KIND_SIGNED ? (wide)sign_extend(value, type.bits)
                                    : (wide)zero_extend(value, type.bits);
}

static uint64_t saturate(wide value, ptx_type type) {
    wide least = type.kind == KIND_SIGNED ? -((wide)1 << (type.bits - 1)) : 0;
    wide most = least + ((wide)1 << type.bits) - 1;
    if (value < least)
        return (uint64_t)least;
    return (uint64_t)(value > most ? most : value);
}

static bool is_less(uint64_t a, uint64_t b, ptx_type type) {
    a <<= 64 - type.bits;
    b <<= 64 - type.bits;
    return type.kind == KIND_SIGNED ? (int64_t)a < (int64_t)b : a < b;
}

uint64_t combine(const instruction *in, uint64_t old, uint64_t value) {
    switch (in->operation) {
    case DO_AND:
        return old & value;
    case DO_OR:
        return old | value;
    case DO_XOR:
        return old ^ value;
    case DO_ADD:
        return old + value;
    case DO_MIN:
        return is_less(value, old, in->type) ? value : old;
    case DO_MAX:
        return is_less(old, value, in->type) ? value : old;
    case DO_INCREMENT:
        return is_less(old, value, in->type) ? old + 1 : 0;
    case DO_DECREMENT:
        return old == 0 || is_less(value, old, in->type) ? value : old - 1;
    default:
        return value;
    }
}

// ---- Arithmetic ----

COMPUTE(add) {
    return a + b;
}

COMPUTE(subtract) {
    return a - b;
}

COMPUTE(add_saturated) {
    return saturate(number(a, in->type) + number(b, in->type), in->type);
}

COMPUTE(subtract_saturated) {
    return saturate(number(a, in->type) - number(b, in->type), in->type);
}

// For add, min and max, whose names are also operations.
COMPUTE(combine_lanes) {
    uint64_t result = 0;
    for (unsigned shift = 0; shift < width_of(in->type); shift += in->type.bits) {
        uint64_t lane = combine(in, a >> shift, b >> shift);
        if ((in->flags & FLAG_RELU) && is_less(lane, 0, in->type))
            lane = 0;
        result |= zero_extend(lane, in->type.bits) << shift;
    }
    return result;
}

// In each multiplication, c is zero for mul and the addend for mad.
COMPUTE(multiply_low) {
    return a * b + c;
}

COMPUTE(multiply_high) {
    return (uint64_t)((unsigned_wide)number(a, in->type) * (unsigned_wide)number(b, in->type) >>
                      in->type.bits) +
           c;
}

COMPUTE(multiply_wide) {
    return extend(a, in->type) * extend(b, in->type) + c;
}

COMPUTE(multiply_24) {
    ptx_type short_type = {in->type.kind, 24, 1, 0};
    return (extend(a, short_type) * extend(b, short_type) >> (in->flags & FLAG_HIGH ? 16 : 0)) + c;
}

// Division by zero has an unspecified result and no trap.
COMPUTE(divide) {
    wide divisor = number(b, in->type);
    return divisor ? (uint64_t)(number(a, in->type) / divisor) : JUNK_WORD;
}

COMPUTE(take_remainder) {
    wide divisor = number(b, in->type);
    return divisor ? (uint64_t)(number(a, in->type) % divisor) : JUNK_WORD;
}

COMPUTE(negate) {
    return -a;
}

COMPUTE(absolute) {
    return is_less(a, 0, in->type) ? -a : a;
}

COMPUTE(add_absolute_difference) {
    return (is_less(a, b, in->type) ? b - a : a - b) + c;
}

static bool finish_carry(ptx_thread *thread, const instruction *in, unsigned_wide total) {
    thread->registers[in->destinations[0]] = (uint64_t)total;
    if (in->flags & FLAG_SETS_CARRY)
        thread->carry = total >> in->type.bits != 0;
    return true;
}

static unsigned_wide unsigned_source(const ptx_thread *thread, const instruction *in, unsigned index) {
    return zero_extend(source_value(thread, in, index), in->type.bits);
}

// addc, subc and madc
static bool carry_in(const ptx_thread *thread, const instruction *in) {
    return in->mnemonic[3] == 'c' && thread->carry;
}

static bool add_with_carry(ptx_thread *thread, const instruction *in) {
    return finish_carry(
        thread, in, unsigned_source(thread, in, 0) + unsigned_source(thread, in, 1) + carry_in(thread, in));
}

static bool subtract_with_borrow(ptx_thread *thread, const instruction *in) {
    return finish_carry(
        thread, in, unsigned_source(thread, in, 0) - unsigned_source(thread, in, 1) - carry_in(thread, in));
}

static bool multiply_with_carry(ptx_thread *thread, const instruction *in) {
    uint64_t a = source_value(thread, in, 0), b = source_value(thread, in, 1);
    uint64_t product = zero_extend(in->flags & FLAG_HIGH ? multiply_high(in, a, b, 0) : a * b, in->type.bits);
    return finish_carry(thread, in, product + unsigned_source(thread, in, 2) + carry_in(thread, in));
}

COMPUTE(convert) {
    if (in->flags & FLAG_SATURATE)
        return saturate(number(a, in->source_type), in->type);
    return extend(extend(a, in->source_type), in->type);
}

// ---- Bits ----

COMPUTE(bitwise_and) {
    return a & b;
}

COMPUTE(bitwise_or) {
    return a | b;
}

COMPUTE(bitwise_xor) {
    return a ^ b;
}

COMPUTE(bitwise_not) {
    return ~a;
}

COMPUTE(logical_not) {
    return zero_extend(a, in->type.bits) == 0;
}

static bool look_up_logic(ptx_thread *thread, const instruction *in) {
    uint64_t a = source_value(thread, in, 0), b = source_value(thread, in, 1),
             c = source_value(thread, in, 2);
    uint64_t table = source_value(thread, in, 3), result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    thread->registers[in->destinations[0]] = result;
    return true;
}

// A count above the width acts as the width.
COMPUTE(shift_left) {
    return (uint32_t)b < 64 ? a << (uint32_t)b : 0;
}

COMPUTE(shift_right) {
    return (uint64_t)(number(a, in->type) >> smaller((uint32_t)b, 64));
}

static unsigned funnel_count(const instruction *in, uint64_t count) {
    return (unsigned)(in->flags & FLAG_CLAMP ? smaller((uint32_t)count, 32) : count % 32);
}

static uint64_t join(uint64_t low, uint64_t high) {
    return high << 32 | (uint32_t)low;
}

COMPUTE(funnel_left) {
    return join(a, b) << funnel_count(in, c) >> 32;
}

COMPUTE(funnel_right) {
    return join(a, b) >> funnel_count(in, c);
}

COMPUTE(count_ones) {
    return (uint64_t)__builtin_popcountll(zero_extend(a, in->type.bits));
}

COMPUTE(count_leading_zeros) {
    a <<= 64 - in->type.bits;
    return a ? (uint64_t)__builtin_clzll(a) : in->type.bits;
}

// The distance from the top to the highest bit that differs from the sign
COMPUTE(find_shift) {
    uint64_t zeros = count_leading_zeros(in, is_less(a, 0, in->type) ? ~a : a, 0, 0);
    return zeros == in->type.bits ? UINT32_MAX : zeros;
}

COMPUTE(find_highest_bit) {
    uint64_t shift = find_shift(in, a, 0, 0);
    return shift == UINT32_MAX ? shift : in->type.bits - 1 - shift;
}

COMPUTE(reverse_bits) {
    uint64_t reversed = 0;
    for (unsigned i = 0; i < in->type.bits; i++)
        reversed = reversed << 1 | (a >> i & 1);
    return reversed;
}

// A field that runs off the top is filled as the source would be extended.
COMPUTE(extract_field) {
    unsigned length = (unsigned)smaller(c & 0xff, 64);
    return length ? extend(shift_right(in, a, b & 0xff, 0), (ptx_type){in->type.kind, (uint8_t)length, 1, 0})
                  : 0;
}

static bool insert_field(ptx_thread *thread, const instruction *in) {
    uint64_t position = source_value(thread, in, 2) & 0xff, length = source_value(thread, in, 3) & 0xff;
    uint64_t mask = shift_left(in, shift_left(in, 1, length, 0) - 1, position, 0);
    uint64_t field = shift_left(in, source_value(thread, in, 0), position, 0);
    thread->registers[in->destinations[0]] = (source_value(thread, in, 1) & ~mask) | (field & mask);
    return true;
}

COMPUTE(permute_bytes) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, c >>= 4) {
        uint64_t byte = join(a, b) >> (c & 7) * 8 & 0xff;
        result |= (c & 8 ? (byte >> 7) * 0xff : byte) << i * 8;
    }
    return result;
}

// ---- Comparisons ----

bool decide(const instruction *in, unsigned outcome, uint64_t predicate) {
    bool holds = in->comparison & outcome;
    return in->operation ? combine(in, holds, predicate) & 1 : holds;
}

COMPUTE(compare) {
    if (is_less(a, b, in->source_type))
        return decide(in, IF_LESS, c);
    return decide(in, is_less(b, a, in->source_type) ? IF_GREATER : IF_EQUAL, c);
}

static bool compare_both_ways(ptx_thread *thread, const instruction *in) {
    uint64_t a = source_value(thread, in, 0), b = source_value(thread, in, 1),
             c = source_value(thread, in, 2);
    instruction opposite = *in;
    opposite.comparison = (uint8_t)~in->comparison;
    thread->registers[in->destinations[0]] = compare(in, a, b, c);
    thread->registers[in->destinations[1]] = compare(&opposite, a, b, c);
    return true;
}

COMPUTE(compare_to_value) {
    return compare(in, a, b, c) ? truth_value(in->type) : 0;
}

COMPUTE(select_by_predicate) {
    return c & 1 ? a : b;
}

#define SIGNED "s16|s32|s64"
#define UNSIGNED "u16|u32|u64"
#define INTEGERS SIGNED "|" UNSIGNED
#define WORDS "s32|u32|s64|u64"
#define BITS "b16|b32|b64"
#define COMPARISONS(relations, types)                                                                        \
    {"setp", relations " " types, "pPaa", compare, compare_both_ways, 0, 0},                                 \
        {"setp", relations " and|or|xor " types, "pPaaq", compare, compare_both_ways, 0, 0},                 \
        {"set", relations " u32|s32|f32 " types, "dbb", compare_to_value, NULL, 0, 0}

const instruction_form integer_forms[] = {
    {"add", INTEGERS, "daa", add, NULL, 0, 0},
    {"add", "sat s32", "daa", add_saturated, NULL, 0, 0},
    {"add", "s16x2|u16x2", "daa", combine_lanes, NULL, 90, 80},
    {"add", "cc " WORDS, "daa", NULL, add_with_carry, 0, 0},
    {"addc", "?cc " WORDS, "daa", NULL, add_with_carry, 0, 0},
    {"sub", INTEGERS, "daa", subtract, NULL, 0, 0},
    {"sub", "sat s32", "daa", subtract_saturated, NULL, 0, 0},
    {"sub", "cc " WORDS, "daa", NULL, subtract_with_borrow, 0, 0},
    {"subc", "?cc " WORDS, "daa", NULL, subtract_with_borrow, 0, 0},
    {"mul", "lo " INTEGERS, "daa", multiply_low, NULL, 0, 0},
    {"mul", "hi " INTEGERS, "daa", multiply_high, NULL, 0, 0},
    {"mul", "wide s16|u16|s32|u32", "Daa", multiply_wide, NULL, 0, 0},
    {"mad", "lo " INTEGERS, "daaa", multiply_low, NULL, 0, 0},
    {"mad", "hi " INTEGERS, "daaa", multiply_high, NULL, 0, 0},
    {"mad", "wide s16|u16|s32|u32", "DaaA", multiply_wide, NULL, 0, 0},
    {"mad", "lo|hi cc " WORDS, "daaa", NULL, multiply_with_carry, 0, 0},
    {"madc", "lo|hi ?cc " WORDS, "daaa", NULL, multiply_with_carry, 0, 0},
    {"mul24", "lo|hi s32|u32", "daa", multiply_24, NULL, 0, 0},
    {"mad24", "lo|hi s32|u32", "daaa", multiply_24, NULL, 0, 0},
    {"div", INTEGERS, "daa", divide, NULL, 0, 0},
    {"rem", INTEGERS, "daa", take_remainder, NULL, 0, 0},
    {"neg", SIGNED, "da", negate, NULL, 0, 0},
    {"abs", SIGNED, "da", absolute, NULL, 0, 0},
    {"sad", INTEGERS, "daaa", add_absolute_difference, NULL, 0, 0},
    {"min", INTEGERS, "daa", combine_lanes, NULL, 0, 0},
    {"max", INTEGERS, "daa", combine_lanes, NULL, 0, 0},
    {"min", "s16x2|u16x2", "daa", combine_lanes, NULL, 90, 80},
    {"max", "s16x2|u16x2", "daa", combine_lanes, NULL, 90, 80},
    {"min", "relu s16x2|s32", "daa", combine_lanes, NULL, 90, 80},
    {"max", "relu s16x2|s32", "daa", combine_lanes, NULL, 90, 80},
    {"cvt", "?sat s8|u8|" INTEGERS " s8|u8|" INTEGERS, "ec", convert, NULL, 0, 0},
    {"and", "pred|" BITS, "daa", bitwise_and, NULL, 0, 0},
    {"or", "pred|" BITS, "daa", bitwise_or, NULL, 0, 0},
    {"xor", "pred|" BITS, "daa", bitwise_xor, NULL, 0, 0},
    {"not", "pred|" BITS, "da", bitwise_not, NULL, 0, 0},
    {"cnot", BITS, "da", logical_not, NULL, 0, 0},
    {"lop3", "b32", "daaaa", NULL, look_up_logic, 50, 43},
    {"shl", BITS, "daw", shift_left, NULL, 0, 0},
    {"shr", BITS "|" INTEGERS, "daw", shift_right, NULL, 0, 0},
    {"shf", "l wrap|clamp b32", "daaw", funnel_left, NULL, 0, 0},
    {"shf", "r wrap|clamp b32", "daaw", funnel_right, NULL, 0, 0},
    {"popc", "b32|b64", "ua", count_ones, NULL, 0, 0},
    {"clz", "b32|b64", "ua", count_leading_zeros, NULL, 0, 0},
    {"bfind", WORDS, "ua", find_highest_bit, NULL, 0, 0},
    {"bfind", "shiftamt " WORDS, "ua", find_shift, NULL, 0, 0},
    {"brev", "b32|b64", "da", reverse_bits, NULL, 0, 0},
    {"bfe", WORDS, "daww", extract_field, NULL, 0, 0},
    {"bfi", "b32|b64", "daaww", NULL, insert_field, 0, 0},
    {"prmt", "b32", "daaa", permute_bytes, NULL, 0, 0},
    COMPARISONS("eq|ne", BITS),
    COMPARISONS("eq|ne|lt|le|gt|ge", INTEGERS),
    COMPARISONS("lo|ls|hi|hs", UNSIGNED),
    {"selp", BITS "|" INTEGERS "|f32|f64", "daaq", select_by_predicate, NULL, 0, 0},
    {0},
};
