/* Each address is taken apart into a constant and a short list of scaled terms. If the lists agree, the
 * constants give the distance. */
#include "compiler/analysis/distance.h"

enum { MOST_TERMS = 6 };

typedef struct term {
    LLVMValueRef value;
    bool is_unsigned; /* how it is extended */
    int64_t scale;
} term;

typedef struct sum {
    uint64_t constant;
    term terms[MOST_TERMS];
    unsigned count;
} sum;

int64_t gep_scale(const compile_job *job, LLVMValueRef gep, unsigned index, bool *is_field) {
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    *is_field = false;
    for (unsigned i = 2; i <= index; i++) {
        *is_field = LLVMGetTypeKind(type) == LLVMStructTypeKind;
        const unsigned field = *is_field ? (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(gep, i)) : 0;
        if (*is_field && i == index)
            return (int64_t)LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, field);
        type = *is_field ? LLVMStructGetTypeAtIndex(type, field) : LLVMGetElementType(type);
    }
    return (int64_t)ir_size_of(job, type);
}

/* Under an extension, a constant can be taken out only of a sum that does not wrap. */
static bool adds_constant(LLVMValueRef value, bool is_unsigned, int64_t *constant) {
    if (!LLVMIsABinaryOperator(value) || !ir_is_constant(LLVMGetOperand(value, 1), constant) ||
        (is_unsigned && *constant < 0))
        return false;
    if (ir_opcode(value) == LLVMOr)
        return LLVMGetIsDisjoint(value);
    return ir_opcode(value) == LLVMAdd && (ir_integer_bits(LLVMTypeOf(value)) == 64 ||
                                           (is_unsigned ? LLVMGetNUW(value) : LLVMGetNSW(value)));
}

static void add_index(sum *s, LLVMValueRef value, int64_t scale) {
    const bool is_unsigned = LLVMIsAZExtInst(value) && !LLVMGetNNeg(value);
    if (LLVMIsAZExtInst(value) || LLVMIsASExtInst(value))
        value = LLVMGetOperand(value, 0);
    int64_t constant = 0;
    for (; adds_constant(value, is_unsigned, &constant); value = LLVMGetOperand(value, 0))
        s->constant += (uint64_t)constant * (uint64_t)scale;
    if (ir_is_constant(value, &constant))
        s->constant += (uint64_t)constant * (uint64_t)scale;
    else
        s->terms[s->count++] = (term){value, is_unsigned, scale};
}

static sum take_apart(const compile_job *job, LLVMValueRef address) {
    sum s = {0};
    for (; ir_opcode(address) == LLVMGetElementPtr && s.count + ir_operand_count(address) <= MOST_TERMS;
         address = LLVMGetOperand(address, 0)) {
        for (unsigned i = 1; i < ir_operand_count(address); i++) {
            bool is_field = false;
            const int64_t scale = gep_scale(job, address, i, &is_field);
            if (is_field)
                s.constant += (uint64_t)scale;
            else
                add_index(&s, LLVMGetOperand(address, i), scale);
        }
    }
    s.terms[s.count++] = (term){.value = address};
    return s;
}

bool constant_distance(const compile_job *job, LLVMValueRef from, LLVMValueRef to, int64_t *bytes) {
    const sum a = take_apart(job, from), b = take_apart(job, to);
    for (unsigned i = 0; i < a.count; i++)
        if (a.terms[i].value != b.terms[i].value || a.terms[i].is_unsigned != b.terms[i].is_unsigned ||
            a.terms[i].scale != b.terms[i].scale)
            return false;
    *bytes = (int64_t)(b.constant - a.constant);
    return a.count == b.count;
}
