/* Each address is taken apart into a constant and a short list of scaled terms. If the lists agree, the
 * constants give the distance. */
#include "compiler/analysis/distance.h"

enum { TERMS_OF_AN_INDEX = 4, MOST_TERMS = 24 };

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

/* Under an extension, only a sum that does not wrap can be taken apart. */
static bool is_exact_sum(LLVMValueRef value, bool is_unsigned) {
    if (!LLVMIsABinaryOperator(value))
        return false;
    if (ir_opcode(value) == LLVMOr)
        return LLVMGetIsDisjoint(value);
    return ir_opcode(value) == LLVMAdd && (ir_integer_bits(LLVMTypeOf(value)) == 64 ||
                                           (is_unsigned ? LLVMGetNUW(value) : LLVMGetNSW(value)));
}

/* `room` is how many terms it may become. */
static void add_term(sum *s, term t, unsigned room) {
    int64_t constant = 0;
    if (ir_is_constant(t.value, &constant)) {
        s->constant +=
            (t.is_unsigned ? LLVMConstIntGetZExtValue(t.value) : (uint64_t)constant) * (uint64_t)t.scale;
    } else if (is_exact_sum(t.value, t.is_unsigned) &&
               (room > 1 || LLVMIsAConstantInt(LLVMGetOperand(t.value, 1)))) {
        const unsigned before = s->count;
        add_term(s, (term){LLVMGetOperand(t.value, 1), t.is_unsigned, t.scale}, room / 2);
        add_term(s, (term){LLVMGetOperand(t.value, 0), t.is_unsigned, t.scale}, room - (s->count - before));
    } else if (ir_integer_bits(LLVMTypeOf(t.value)) == 64 &&
               (LLVMIsAZExtInst(t.value) || LLVMIsASExtInst(t.value))) {
        add_term(
            s, (term){LLVMGetOperand(t.value, 0), LLVMIsAZExtInst(t.value) && !LLVMGetNNeg(t.value), t.scale},
            room);
    } else {
        s->terms[s->count++] = t;
    }
}

static sum take_apart(const compile_job *job, LLVMValueRef address) {
    sum s = {0};
    for (; ir_opcode(address) == LLVMGetElementPtr &&
           s.count + TERMS_OF_AN_INDEX * ir_operand_count(address) <= MOST_TERMS;
         address = LLVMGetOperand(address, 0)) {
        for (unsigned i = 1; i < ir_operand_count(address); i++) {
            bool is_field = false;
            const int64_t scale = gep_scale(job, address, i, &is_field);
            if (is_field)
                s.constant += (uint64_t)scale;
            else
                add_term(&s, (term){LLVMGetOperand(address, i), false, scale}, TERMS_OF_AN_INDEX);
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
