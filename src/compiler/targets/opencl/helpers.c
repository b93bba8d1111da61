/* The functions that a text may need besides OpenCL's own. None holds a barrier. */
#include "compiler/targets/opencl/writer.h"

#include <string.h>

#define TEXT_OF(value) #value
#define QUOTED(macro) TEXT_OF(macro)

/* Pointers that printf is given are tagged numbers, so it takes every pool. */
#define POOLS                                                                                                \
    "const __private uchar *own, const __local uchar *shared, const __local uchar *dynamic,\n    "           \
    "__constant uchar *constants"
#define BYTE_AT(address) "hd_byte_at(" address ", own, shared, dynamic, constants)"
#define MUL_ADD(name, T)                                                                                     \
    "static " T " " name "(" T " a, " T " b, " T                                                             \
    " c)\n{\n#pragma OPENCL FP_CONTRACT ON\n    return a * b + c;\n}\n"
// clang-format off
#define MINUS(name, T, BITS) \
    "static " T " " name "(" T " x)\n" \
    "{\n" \
    "#ifdef cl_intel_vec_len_hint /* Intel's CPU runtime, which keeps one -x for all work-items at a barrier */\n" \
    "    return copysign(x, as_" T "(~as_" BITS "(x)));\n" \
    "#else\n" \
    "    return -x;\n" \
    "#endif\n" \
    "}\n"
/* PoCL's log1p loses the sign of the least subnormal number. */
#define LOG1P(name, T) \
    "static " T " " name "(" T " x)\n" \
    "{\n" \
    "    return fabs(x) < 0x1p-60f ? x : log1p(x);\n" \
    "}\n"
/* PoCL's tgamma loses the digits and the sign of tiny results. Below START, x is walked up to there, and the
 * product of the steps is kept as a sum of two numbers. Below END the result is zero. */
#define TGAMMA(name, T, START, END) \
    "static " T " " name "(" T " x)\n" \
    "{\n" \
    "    " T " whole = floor(x), high = 1, low = 0;\n" \
    "    if (x < " END " && x != whole)\n" \
    "        return whole == 2 * floor(whole * 0.5f) ? 0.0f : -0.0f;\n" \
    "    for (bool walks = x != whole; walks && x < " START "; x += 1) {\n" \
    "        " T " product = high * x;\n" \
    "        low = low * x + fma(high, x, -product);\n" \
    "        high = product;\n" \
    "    }\n" \
    "    return tgamma(x) / (high + low);\n" \
    "}\n"
// clang-format on

_Static_assert(OPENCL_TAG + SPACE_PRIVATE == 0xa55a0001 && OPENCL_TAG + SPACE_CONSTANT == 0xa55a0004,
               "hd_byte_at knows the tags");

// clang-format off
static const struct {
    const char *name, *uses, *text;
} helpers[] = {
    {"hd_mul_addf", NULL, MUL_ADD("hd_mul_addf", "float")},
    {"hd_mul_add", NULL, MUL_ADD("hd_mul_add", "double")},
    {"hd_minusf", NULL, MINUS("hd_minusf", "float", "uint")},
    {"hd_minus", NULL, MINUS("hd_minus", "double", "ulong")},
    {"hd_log1pf", NULL, LOG1P("hd_log1pf", "float")},
    {"hd_log1p", NULL, LOG1P("hd_log1p", "double")},
    {"hd_tgammaf", NULL, TGAMMA("hd_tgammaf", "float", "-25", "-45")},
    {"hd_tgamma", NULL, TGAMMA("hd_tgamma", "double", "-160", "-190")},
    {"hd_tanhf", NULL,
     "static float hd_tanhf(float x)\n"
     "{\n"
     "    return fabs(x) > 10 ? copysign(1.0f, x) : tanh(x); /* PoCL's never reaches 1 */\n"
     "}\n"},
    {"hd_opaque", NULL,
     "static int hd_opaque(int value)\n"
     "{\n"
     "    volatile int cell = value;\n"
     "    return cell;\n"
     "}\n"},
    {"hd_fence_group", NULL,
     "static void hd_fence_group(void)\n"
     "{\n"
     "    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
     "}\n"},
    {"hd_fence_device", NULL,
     "static void hd_fence_device(void)\n"
     "{\n"
     "    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
     "#ifdef __NV_CL_C_VERSION /* whose mem_fence may order only within the group */\n"
     "    __asm__ volatile(\"membar.gl;\" ::: \"memory\");\n"
     "#endif\n"
     "}\n"},
    {"hd_half_to_float", NULL,
     "static float hd_half_to_float(ushort bits)\n"
     "{\n"
     "    typedef ushort __attribute__((may_alias)) any_ushort;\n"
     "    any_ushort cell = bits;\n"
     "    return vload_half(0, (const __private half *)&cell);\n"
     "}\n"},
    {"hd_float_to_half", NULL,
     "static ushort hd_float_to_half(float value)\n"
     "{\n"
     "    typedef ushort __attribute__((may_alias)) any_ushort;\n"
     "    any_ushort cell = 0;\n"
     "    vstore_half_rte(value, 0, (__private half *)&cell);\n"
     "    return cell;\n"
     "}\n"},
    {"hd_bfloat_to_float", NULL,
     "static float hd_bfloat_to_float(ushort bits)\n"
     "{\n"
     "    return as_float((uint)bits << 16);\n"
     "}\n"},
    {"hd_float_to_bfloat", NULL,
     "static ushort hd_float_to_bfloat(float value)\n"
     "{\n"
     "    uint bits = as_uint(value);\n"
     "    return (ushort)((isnan(value) ? bits | 0x400000u : bits + 0x7fffu + (bits >> 16 & 1u)) >> 16);\n"
     "}\n"},
    {"hd_round_to_odd", NULL,
     "/* Rounding the result again, to fewer bits, is the same as rounding once. */\n"
     "static float hd_round_to_odd(double value)\n"
     "{\n"
     "    float nearest = (float)value;\n"
     "    if (!islessgreater((double)nearest, value))\n"
     "        return nearest;\n"
     "    return as_float((as_uint(nearest) - (fabs((double)nearest) > fabs(value))) | 1u);\n"
     "}\n"},
    {"hd_double_bits", NULL,
     "static ulong hd_double_bits(float value)\n"
     "{\n"
     "    uint size = as_uint(value) & 0x7fffffffu;\n"
     "    ulong sign = (ulong)(as_uint(value) >> 31) << 63;\n"
     "    if (size == 0)\n"
     "        return sign;\n"
     "    uint shift = size < 0x800000u ? clz(size) - 8 : 0;\n"
     "    ulong bias = size >= 0x7f800000u ? 2047 - 255 : 1023 - 127 - shift;\n"
     "    return sign | (((ulong)(size << shift) << 29) + (bias << 52));\n"
     "}\n"},
    {"hd_byte_at", NULL,
     "static uchar hd_byte_at(ulong address, " POOLS ")\n"
     "{\n"
     "    uint tag = (uint)(address >> 32), offset = (uint)address;\n"
     "    if (tag == 0xa55a0001u && own)\n"
     "        return own[offset];\n"
     "    if (tag == 0xa55a0002u && shared)\n"
     "        return shared[offset];\n"
     "    if (tag == 0xa55a0003u && dynamic)\n"
     "        return dynamic[offset];\n"
     "    if (tag == 0xa55a0004u && constants)\n"
     "        return constants[offset];\n"
     "    return *(const __global uchar *)(uintptr_t)address;\n"
     "}\n"},
    {"hd_record", "hd_byte_at",
     "__constant char hd_modifiers[] = " QUOTED(HD_OPENCL_FORMAT_MODIFIERS) ", hd_null[] = \"(null)\";\n"
     "\n"
     "/* Returns the size of a call's record, and writes as much of it as there is room for. */\n"
     "static uint hd_record(__global uchar *to, uint room, const __private ulong *words, int count,\n"
     "    " POOLS ")\n"
     "{\n"
     "    uint size = 0;\n"
     "    for (uchar c = 1; c != 0; size++) {\n"
     "        c = " BYTE_AT("words[0] + size") ";\n"
     "        if (size < room)\n"
     "            to[size] = c;\n"
     "    }\n"
     "    bool converts = false;\n"
     "    int next = 1;\n"
     "    long precision = -1;\n"
     "    for (uint at = 0, length = size - 1, start = size; at <= length; at++) {\n"
     "        uchar c = " BYTE_AT("words[0] + at") ";\n"
     "        if (!converts || c == '%' || c == 0) {\n"
     "            size = converts && c == 0 ? start : size;\n"
     "            converts = !converts && c == '%';\n"
     "            precision = -1;\n"
     "            start = size;\n"
     "            continue;\n"
     "        }\n"
     "        converts = false;\n"
     "        for (int i = 0; hd_modifiers[i] != 0; i++)\n"
     "            converts = converts || hd_modifiers[i] == c;\n"
     "        if (c == '.')\n"
     "            precision = 0;\n"
     "        if (c >= '0' && c <= '9' && precision >= 0 && precision <= INT_MAX)\n"
     "            precision = 10 * precision + (c - '0');\n"
     "        if (converts && c != '*')\n"
     "            continue;\n"
     "        ulong word = next < count ? words[next++] : 0;\n"
     "        if (c == '*' && precision >= 0)\n"
     "            precision = (int)word;\n"
     "        for (long i = 0, end = c == 's' ? LONG_MAX : 8; i < end; i++, size++) {\n"
     "            uchar byte = (uchar)(word >> 8 * (i & 7));\n"
     "            if (c == 's') {\n"
     "                byte = i == precision ? 0 : word == 0 ? hd_null[i] : " BYTE_AT("word + i") ";\n"
     "                end = byte == 0 ? 0 : end;\n"
     "            }\n"
     "            if (size < room)\n"
     "                to[size] = byte;\n"
     "        }\n"
     "    }\n"
     "    return size;\n"
     "}\n"},
    {"hd_printf", "hd_record",
     "/* `output` begins with the bytes used, its capacity and the count of calls lost. */\n"
     "__attribute__((noinline))\n"
     "static int hd_printf(__global uchar *output, const __private uchar *words, int count,\n"
     "    " POOLS ")\n"
     "{\n"
     "    __global uint *header = (__global uint *)output;\n"
     "    uint start = 0, room = 0;\n"
     "    for (;;) {\n"
     "        uint size = hd_record(output + 16 + start, room, (const __private ulong *)words, count, own, shared,\n"
     "            dynamic, constants);\n"
     "        if (room > 0)\n"
     "            return 0;\n"
     "        for (uint guess = 1; guess != start;) {\n"
     "            if (size > header[1] - start) {\n"
     "                atomic_inc(header + 2);\n"
     "                return -1;\n"
     "            }\n"
     "            guess = start;\n"
     "            start = atomic_cmpxchg(header, guess, guess + size);\n"
     "        }\n"
     "        room = size;\n"
     "    }\n"
     "}\n"},
};
// clang-format on

static size_t find(const char *name) {
    size_t i = 0;
    while (i < COUNT_OF(helpers) && strcmp(helpers[i].name, name) != 0)
        i++;
    return i;
}

void helpers_use(writer *w, const char *name) {
    const size_t found = find(name);
    if (found == COUNT_OF(helpers))
        return;
    for (uint32_t i = 0; i < w->helpers.count; i++)
        if (w->helpers.items[i] == helpers[found].name)
            return;
    if (helpers[found].uses)
        helpers_use(w, helpers[found].uses);
    LIST_PUSH(w->job, w->helpers, helpers[found].name);
}

const char *helpers_text(const char *name) {
    return helpers[find(name)].text;
}
