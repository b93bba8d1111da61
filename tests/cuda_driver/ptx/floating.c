// Floating-point arithmetic, comparisons and conversions, all done in double and then narrowed. Rounding
// twice is harmless when both go in one direction, and to nearest for all but fma, which takes care.
#include "ptx/machine.h"
#include "ptx/real.h"

#include <fenv.h>
#include <math.h>

typedef double real_function(double a, double b, double c);

// Doubles are never flushed, and in a conversion only singles are.
static bool flushes(const instruction *in, ptx_type type) {
    bool converts = in->type.bits != in->source_type.bits || in->type.kind != in->source_type.kind;
    return (in->flags & FLAG_FTZ) && (type.bits == 32 || (type.bits == 16 && !converts));
}

static inline double read_real(const instruction *in, uint64_t bits) {
    return widen(flushes(in, in->source_type) ? flush_subnormal(bits, in->source_type) : bits,
                 in->source_type);
}

static uint64_t write_with_modifiers(const instruction *in, double value) {
    if (in->flags & FLAG_SATURATE)
        value = value > 0 ? fmin(value, 1) : 0;
    if ((in->flags & FLAG_RELU) && value <= 0)
        value = 0;
    uint64_t bits = narrow(value, in->type, in->rounding);
    // An approximation errs by up to one unit, so that nothing comes to rely on its being exact.
    if ((in->flags & FLAG_APPROXIMATE) && (bits & infinity_bits(in->type)) != infinity_bits(in->type))
        bits = narrow(value, in->type, ROUND_ZERO);
    return flushes(in, in->type) ? flush_subnormal(bits, in->type) : bits;
}

static inline uint64_t write_real(const instruction *in, double value) {
    return in->flags ? write_with_modifiers(in, value) : narrow(value, in->type, in->rounding);
}

static double apply_directed(real_function *function, rounding_mode mode, double a, double b, double c) {
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    // Volatile keeps the arithmetic between the two changes of mode.
    volatile double inputs[] = {a, b, c}, result;
    fesetround(modes[mode]);
    result = function(inputs[0], inputs[1], inputs[2]);
    fesetround(FE_TONEAREST);
    return result;
}

static inline uint64_t apply(real_function *function, const instruction *in, uint64_t a, uint64_t b,
                             uint64_t c) {
    uint64_t result = 0;
    for (unsigned shift = 0; shift < HALF_BITS * in->type.lanes; shift += HALF_BITS) {
        double x = read_real(in, a >> shift), y = read_real(in, b >> shift), z = read_real(in, c >> shift);
        result |=
            write_real(in, in->rounding ? apply_directed(function, in->rounding, x, y, z) : function(x, y, z))
            << shift;
    }
    return result;
}

// Defines a compute_function from an expression in the doubles x, y and z.
#define ARITHMETIC(name, expression)                                                                         \
    static double name##_reals(double x, UNUSED double y, UNUSED double z) {                                 \
        return expression;                                                                                   \
    }                                                                                                        \
    COMPUTE(name) {                                                                                          \
        return apply(name##_reals, in, a, b, c);                                                             \
    }

// The product of narrow floats is exact. An inexact sum is made odd, so that it is no tie when it is
// narrowed.
static double fuse_to_odd(double x, double y, double z) {
    double product = x * y, sum = product + z, part = sum - product;
    double error = (product - (sum - part)) + (z - part);
    if (!isfinite(sum) || error == 0 || (bits_of_double(sum) & 1))
        return sum;
    return nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

// NaN is ignored, and -0 is less than +0.
static double least(double x, double y) {
    return isnan(y) || x < y || (x == y && signbit(x)) ? x : y;
}

static double greatest(double x, double y) {
    return isnan(y) || x > y || (x == y && !signbit(x)) ? x : y;
}

ARITHMETIC(add, x + y)
ARITHMETIC(subtract, x - y)
ARITHMETIC(multiply, (x * y))
ARITHMETIC(divide, x / y)
ARITHMETIC(divide_roughly, fabs(y) > 0x1p126 ? x * copysign(0, y) : x / y)
ARITHMETIC(fuse_directly, fma(x, y, z))
ARITHMETIC(fuse_narrow, fuse_to_odd(x, y, z))
ARITHMETIC(reciprocal, 1 / x)
ARITHMETIC(square_root, sqrt(x))
ARITHMETIC(reciprocal_root, 1 / sqrt(x))
ARITHMETIC(sine, sin(x))
ARITHMETIC(cosine, cos(x))
ARITHMETIC(logarithm, log2(x))
ARITHMETIC(exponential, exp2(x))
ARITHMETIC(hyperbolic_tangent, tanh(x))
ARITHMETIC(minimum, least(x, y))
ARITHMETIC(maximum, greatest(x, y))
ARITHMETIC(minimum_or_nan, isunordered(x, y) ? NAN : least(x, y))
ARITHMETIC(maximum_or_nan, isunordered(x, y) ? NAN : greatest(x, y))

COMPUTE(fuse) {
    return in->type.bits == 64 || in->rounding ? fuse_directly(in, a, b, c) : fuse_narrow(in, a, b, c);
}

// The flushing approximations for doubles see and give only the upper 32 bits.
static uint64_t upper_half(uint64_t bits) {
    return flush_subnormal(bits, TYPE_F64) >> 32 << 32;
}

COMPUTE(coarse_reciprocal) {
    return isnan(double_of_bits(a)) ? upper_half(INT64_MAX) : upper_half(reciprocal(in, upper_half(a), 0, 0));
}

COMPUTE(coarse_reciprocal_root) {
    return isnan(double_of_bits(a)) ? upper_half(INT64_MAX)
                                    : upper_half(reciprocal_root(in, upper_half(a), 0, 0));
}

static uint64_t signs_of(ptx_type type) {
    return type.lanes == 2 ? 0x80008000 : sign_bit(type);
}

COMPUTE(flush_if_asked) {
    if (!flushes(in, in->type))
        return a;
    uint64_t low = zero_extend(flush_subnormal(a, in->type), in->type.bits);
    return low | flush_subnormal(a >> in->type.bits, in->type) << in->type.bits;
}

COMPUTE(negate) {
    return flush_if_asked(in, a, 0, 0) ^ signs_of(in->type);
}

COMPUTE(absolute) {
    return flush_if_asked(in, a, 0, 0) & ~signs_of(in->type);
}

// The sign comes from the first operand.
COMPUTE(copy_sign) {
    return (a & sign_bit(in->type)) | (b & ~sign_bit(in->type));
}

// ---- Comparisons ----

#define TEST(name, expression)                                                                               \
    COMPUTE(name) {                                                                                          \
        UNUSED uint64_t magnitude = a & (sign_bit(in->type) - 1), infinity = infinity_bits(in->type);        \
        return expression;                                                                                   \
    }

TEST(is_finite, magnitude < infinity)
TEST(is_infinite, magnitude == infinity)
TEST(is_number, magnitude <= infinity)
TEST(is_not_a_number, magnitude > infinity)
TEST(is_subnormal, magnitude != 0 && !(a & infinity))
TEST(is_normal_or_zero, magnitude < infinity && (!magnitude || (a & infinity)))

COMPUTE(compare) {
    double x = read_real(in, a), y = read_real(in, b);
    if (isunordered(x, y))
        return decide(in, IF_UNORDERED, c);
    if (x == y)
        return decide(in, IF_EQUAL, c);
    return decide(in, x < y ? IF_LESS : IF_GREATER, c);
}

// The second predicate is for the upper lane, or else for the opposite comparison.
static bool compare_twice(ptx_thread *thread, const instruction *in) {
    uint64_t a = source_value(thread, in, 0), b = source_value(thread, in, 1),
             c = source_value(thread, in, 2);
    instruction opposite = *in;
    opposite.comparison = (uint8_t)~in->comparison;
    thread->registers[in->destinations[0]] = compare(in, a, b, c);
    thread->registers[in->destinations[1]] =
        in->type.lanes == 2 ? compare(in, a >> 16, b >> 16, c) : compare(&opposite, a, b, c);
    return true;
}

COMPUTE(compare_to_value) {
    uint64_t low = compare(in, a, b, c) ? truth_value(in->type) : 0;
    if (in->source_type.lanes == 1)
        return low;
    return (uint16_t)low |
           (compare(in, a >> HALF_BITS, b >> HALF_BITS, c) ? truth_value(in->type) << HALF_BITS : 0);
}

// ---- Conversions ----

static double read_rounded(const instruction *in, uint64_t bits) {
    static double (*const to_integral[])(double) = {nearbyint, trunc, floor, ceil};
    double value = read_real(in, bits);
    return in->flags & FLAG_TO_INTEGRAL ? to_integral[in->rounding](value) : value;
}

COMPUTE(convert) {
    return write_real(in, read_rounded(in, a));
}

COMPUTE(convert_pair) {
    return convert(in, a, 0, 0) << 16 | convert(in, b, 0, 0);
}

COMPUTE(convert_to_integer) {
    ptx_type type = in->type;
    double value = read_rounded(in, a);
    if (isnan(value))
        return type.bits == 64 || in->source_type.bits == 64 ? extend(sign_bit(type), type) : 0;
    bool is_signed = type.kind == KIND_SIGNED;
    double bound = (double)sign_bit(type) * (is_signed ? 1 : 2);
    if (value >= bound)
        return zero_extend(UINT64_MAX, (unsigned)type.bits - is_signed);
    if (value < 0)
        return is_signed ? (uint64_t)(int64_t)fmax(value, -bound) : 0;
    return (uint64_t)value;
}

COMPUTE(convert_from_integer) {
    uint64_t value = extend(a, in->source_type);
    bool is_negative = in->source_type.kind == KIND_SIGNED && (int64_t)value < 0;
    uint64_t bits = round_to_type(is_negative, is_negative ? -value : value, 0, in->type, in->rounding);
    return in->flags ? write_real(in, widen(bits, in->type)) : bits;
}

#define ROUND "rn|rz|rm|rp"
#define TO_INTEGRAL "rni|rzi|rmi|rpi"
#define WIDER_INTEGERS "s16|u16|s32|u32|s64|u64"
#define INTEGERS "s8|u8|" WIDER_INTEGERS
#define HALVES "f16|f16x2"
#define BFLOATS "bf16|bf16x2"
#define RELATIONS "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan"

// clang-format off
#define BASIC(name, function) \
    {name, "?" ROUND " ?ftz ?sat f32", "daa", function, NULL, 0, 0}, \
    {name, "?" ROUND " f64", "daa", function, NULL, 0, 0}, \
    {name, "?rn ?ftz ?sat " HALVES, "daa", function, NULL, 53, 42}, \
    {name, "?rn " BFLOATS, "daa", function, NULL, 90, 78}
#define ROUNDED(name, operands, function) \
    {name, ROUND " ?ftz f32", operands, function, NULL, 0, 0}, \
    {name, ROUND " f64", operands, function, NULL, 0, 0}
#define EXTREME(name, function) \
    {name, "?ftz f32", "daa", function, NULL, 0, 0}, \
    {name, "f64", "daa", function, NULL, 0, 0}, \
    {name, "?ftz " HALVES, "daa", function, NULL, 80, 70}, \
    {name, BFLOATS, "daa", function, NULL, 80, 70}, \
    {name, "NaN ?ftz f32|" HALVES, "daa", function##_or_nan, NULL, 80, 70}, \
    {name, "NaN " BFLOATS, "daa", function##_or_nan, NULL, 80, 70}
#define OF_SIGN(name, function, version_for_halves) \
    {name, "?ftz f32", "da", function, NULL, 0, 0}, \
    {name, "f64", "da", function, NULL, 0, 0}, \
    {name, "?ftz " HALVES, "da", function, NULL, 53, version_for_halves}, \
    {name, BFLOATS, "da", function, NULL, 80, 70}
#define COMPARISONS(types, sm, version) \
    {"setp", RELATIONS " " types, "pPaa", compare, compare_twice, sm, version}, \
    {"setp", RELATIONS " and|or|xor " types, "pPaaq", compare, compare_twice, sm, version}
// clang-format on

const instruction_form float_forms[] = {
    BASIC("add", add),
    BASIC("sub", subtract),
    BASIC("mul", multiply),
    {"fma", ROUND " ?ftz ?sat f32", "daaa", fuse, NULL, 0, 0},
    {"fma", ROUND " f64", "daaa", fuse, NULL, 0, 0},
    {"fma", "rn ?ftz ?sat " HALVES, "daaa", fuse, NULL, 53, 42},
    {"fma", "rn ?ftz relu " HALVES, "daaa", fuse, NULL, 80, 70},
    {"fma", "rn ?relu " BFLOATS, "daaa", fuse, NULL, 80, 70},
    ROUNDED("mad", "daaa", fuse),
    ROUNDED("div", "daa", divide),
    ROUNDED("rcp", "da", reciprocal),
    ROUNDED("sqrt", "da", square_root),
    {"div", "full ?ftz f32", "daa", divide, NULL, 0, 0},
    {"div", "approx ?ftz f32", "daa", divide_roughly, NULL, 0, 0},
    {"rcp", "approx ?ftz f32", "da", reciprocal, NULL, 0, 0},
    {"rcp", "approx ftz f64", "da", coarse_reciprocal, NULL, 0, 0},
    {"sqrt", "approx ?ftz f32", "da", square_root, NULL, 0, 0},
    {"rsqrt", "approx ?ftz f32", "da", reciprocal_root, NULL, 0, 0},
    {"rsqrt", "approx f64", "da", reciprocal_root, NULL, 0, 0},
    {"rsqrt", "approx ftz f64", "da", coarse_reciprocal_root, NULL, 0, 0},
    {"sin", "approx ?ftz f32", "da", sine, NULL, 0, 0},
    {"cos", "approx ?ftz f32", "da", cosine, NULL, 0, 0},
    {"lg2", "approx ?ftz f32", "da", logarithm, NULL, 0, 0},
    {"ex2", "approx ?ftz f32", "da", exponential, NULL, 0, 0},
    {"ex2", "approx " HALVES, "da", exponential, NULL, 75, 70},
    {"ex2", "approx ftz " BFLOATS, "da", exponential, NULL, 90, 78},
    {"tanh", "approx f32|" HALVES, "da", hyperbolic_tangent, NULL, 75, 70},
    {"tanh", "approx " BFLOATS, "da", hyperbolic_tangent, NULL, 90, 78},
    EXTREME("min", minimum),
    EXTREME("max", maximum),
    OF_SIGN("neg", negate, 60),
    OF_SIGN("abs", absolute, 65),
    {"copysign", "f32|f64", "daa", copy_sign, NULL, 0, 0},
    {"testp", "finite f32|f64", "pa", is_finite, NULL, 0, 0},
    {"testp", "infinite f32|f64", "pa", is_infinite, NULL, 0, 0},
    {"testp", "number f32|f64", "pa", is_number, NULL, 0, 0},
    {"testp", "notanumber f32|f64", "pa", is_not_a_number, NULL, 0, 0},
    {"testp", "normal f32|f64", "pa", is_normal_or_zero, NULL, 0, 0},
    {"testp", "subnormal f32|f64", "pa", is_subnormal, NULL, 0, 0},
    COMPARISONS("?ftz f32", 0, 0),
    COMPARISONS("f64", 0, 0),
    COMPARISONS("?ftz " HALVES, 53, 42),
    COMPARISONS(BFLOATS, 90, 78),
    {"set", RELATIONS " ?ftz u32|s32|f32 f32", "dbb", compare_to_value, NULL, 0, 0},
    {"set", RELATIONS " u32|s32|f32 f64", "dbb", compare_to_value, NULL, 0, 0},
    {"set", RELATIONS " f16 f16", "dbb", compare_to_value, NULL, 53, 42},
    {"set", RELATIONS " f16x2 f16x2", "dbb", compare_to_value, NULL, 53, 42},
    {"set", RELATIONS " u32|s32 " HALVES, "dbb", compare_to_value, NULL, 53, 65},
    {"set", RELATIONS " bf16x2 bf16x2", "dbb", compare_to_value, NULL, 90, 78},
    {"set", RELATIONS " u32|s32 " BFLOATS, "dbb", compare_to_value, NULL, 90, 78},
    {"cvt", ROUND " ?ftz ?sat f32 " INTEGERS, "ec", convert_from_integer, NULL, 0, 0},
    {"cvt", ROUND " ?sat f16|f64 " INTEGERS, "ec", convert_from_integer, NULL, 0, 0},
    {"cvt", ROUND " bf16 " WIDER_INTEGERS, "ec", convert_from_integer, NULL, 90, 78},
    {"cvt", TO_INTEGRAL " ?ftz ?sat " INTEGERS " f32", "ec", convert_to_integer, NULL, 0, 0},
    {"cvt", TO_INTEGRAL " ?sat " INTEGERS " f16|f64", "ec", convert_to_integer, NULL, 0, 0},
    {"cvt", TO_INTEGRAL " " WIDER_INTEGERS " bf16", "ec", convert_to_integer, NULL, 90, 78},
    {"cvt", "?" TO_INTEGRAL " ?ftz ?sat f32 f32", "ec", convert, NULL, 0, 0},
    {"cvt", "?" TO_INTEGRAL " ?sat f64 f64", "ec", convert, NULL, 0, 0},
    {"cvt", "?" TO_INTEGRAL " ?sat f16 f16", "ec", convert, NULL, 0, 0},
    {"cvt", "?" TO_INTEGRAL " bf16 bf16", "ec", convert, NULL, 90, 78},
    {"cvt", "?ftz ?sat f64 f32", "ec", convert, NULL, 0, 0},
    {"cvt", "?ftz ?sat f32 f16", "ec", convert, NULL, 0, 0},
    {"cvt", "?sat f64 f16", "ec", convert, NULL, 0, 0},
    {"cvt", "f32 bf16", "ec", convert, NULL, 80, 71},
    {"cvt", "ftz f32 bf16", "ec", convert, NULL, 90, 78},
    {"cvt", "f64 bf16", "ec", convert, NULL, 90, 78},
    {"cvt", ROUND " ?ftz ?sat f32 f64", "ec", convert, NULL, 0, 0},
    {"cvt", ROUND " ?ftz ?sat f16 f32", "ec", convert, NULL, 0, 0},
    {"cvt", ROUND " ?sat f16 f64", "ec", convert, NULL, 0, 0},
    {"cvt", "rn|rz ?relu f16|bf16 f32", "ec", convert, NULL, 80, 70},
    {"cvt", "rn|rz ?relu f16x2|bf16x2 f32", "dbb", convert_pair, NULL, 80, 70},
    {"cvt", ROUND " ?ftz bf16 f32", "ec", convert, NULL, 90, 78},
    {"cvt", ROUND " bf16 f64", "ec", convert, NULL, 90, 78},
    {"cvt", "?" ROUND " bf16 f16", "ec", convert, NULL, 90, 78},
    {"cvt", "?" ROUND " f16 bf16", "ec", convert, NULL, 90, 78},
    {0},
};
