/* The parts of a struct, an array or a vector are its scalars, in order. LLVM's scalarizer has been over the
 * arithmetic, so what is left only moves them. */
#include "compiler/targets/opencl/parts.h"

typedef struct leaf {
    LLVMTypeRef type;
    uint64_t offset;
} leaf;

typedef LIST(leaf) leaf_list;

static bool is_aggregate(LLVMTypeRef type) {
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMVectorTypeKind;
}

unsigned opencl_member_count(LLVMTypeRef type) {
    if (!is_aggregate(type))
        return 0;
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return LLVMCountStructElementTypes(type);
    return LLVMGetTypeKind(type) == LLVMArrayTypeKind ? (unsigned)LLVMGetArrayLength2(type)
                                                      : LLVMGetVectorSize(type);
}

static LLVMTypeRef member_type(LLVMTypeRef type, unsigned index) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index)
                                                       : LLVMGetElementType(type);
}

uint64_t opencl_member_offset(const compile_job *job, LLVMTypeRef type, unsigned index) {
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return LLVMOffsetOfElement(LLVMGetModuleDataLayout(job->module), type, index);
    return index * ir_size_of(job, LLVMGetElementType(type));
}

static void add_leaves(compile_job *job, leaf_list *leaves, LLVMTypeRef type, uint64_t offset) {
    if (!is_aggregate(type))
        LIST_PUSH(job, *leaves, (leaf){type, offset});
    for (unsigned i = 0; i < opencl_member_count(type); i++)
        add_leaves(job, leaves, member_type(type, i), offset + opencl_member_offset(job, type, i));
}

static leaf_list leaves_of(compile_job *job, LLVMTypeRef type) {
    leaf_list leaves = {0};
    add_leaves(job, &leaves, type, 0);
    return leaves;
}

static void add_constants(compile_job *job, value_list *parts, LLVMValueRef constant) {
    if (LLVMIsAConstantExpr(constant) && is_aggregate(LLVMTypeOf(constant)))
        opencl_refuse(job, constant);
    if (!is_aggregate(LLVMTypeOf(constant)))
        LIST_PUSH(job, *parts, constant);
    for (unsigned i = 0; i < opencl_member_count(LLVMTypeOf(constant)); i++)
        add_constants(job, parts, LLVMGetAggregateElement(constant, i));
}

static value_list of_constant(compile_job *job, LLVMValueRef constant) {
    value_list parts = {0};
    add_constants(job, &parts, constant);
    return parts;
}

/* Where the member that an extract or an insert names begins among the parts. */
static uint32_t first_part(compile_job *job, LLVMValueRef at) {
    LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(at, 0));
    if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) {
        int64_t index = 0;
        if (!ir_is_constant(LLVMGetOperand(at, ir_operand_count(at) - 1), &index))
            opencl_refuse(job, at);
        return (uint64_t)index < LLVMGetVectorSize(type) ? (uint32_t)index : 0;
    }
    uint32_t first = 0;
    for (unsigned depth = 0; depth < LLVMGetNumIndices(at); depth++) {
        const unsigned index = LLVMGetIndices(at)[depth];
        if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
            first += index * leaves_of(job, LLVMGetElementType(type)).count;
        for (unsigned i = 0; i < index && LLVMGetTypeKind(type) == LLVMStructTypeKind; i++)
            first += leaves_of(job, member_type(type, i)).count;
        type = member_type(type, index);
    }
    return first;
}

/* Goes through one integer of all the bits. */
static value_list reinterpret(const splitter *s, LLVMValueRef cast) {
    compile_job *job = s->job;
    LLVMBuilderRef b = job->builder;
    const value_list from = parts_of(s, LLVMGetOperand(cast, 0));
    const leaf_list to = leaves_of(job, LLVMTypeOf(cast));
    LLVMTypeRef whole = opencl_integer_like(job, LLVMTypeOf(cast));
    const unsigned bits = ir_integer_bits(whole);
    LLVMValueRef all = LLVMConstNull(whole);
    for (uint32_t i = 0; i < from.count && from.count != to.count; i++) {
        LLVMValueRef part =
            LLVMBuildBitCast(b, from.items[i], LLVMIntTypeInContext(job->context, bits / from.count), "");
        all = LLVMBuildOr(b, all,
                          opencl_with(job, LLVMShl, LLVMBuildZExtOrBitCast(b, part, whole, ""),
                                      (int64_t)i * (bits / from.count)),
                          "");
    }
    value_list parts = {0};
    for (uint32_t i = 0; i < to.count; i++) {
        LLVMValueRef part =
            from.count == to.count
                ? from.items[i]
                : LLVMBuildTruncOrBitCast(b, opencl_with(job, LLVMLShr, all, (int64_t)i * (bits / to.count)),
                                          LLVMIntTypeInContext(job->context, bits / to.count), "");
        LIST_PUSH(job, parts, LLVMBuildBitCast(b, part, to.items[i].type, ""));
    }
    return parts;
}

static value_list rebuild(splitter *s, LLVMValueRef at) {
    compile_job *job = s->job;
    value_list parts = {0};
    const value_list whole = parts_of(s, LLVMGetOperand(at, 0));
    switch (ir_opcode(at)) {
    case LLVMLoad:
    case LLVMStore: {
        const leaf_list leaves = leaves_of(job, ir_access_type(at));
        for (uint32_t i = 0; i < leaves.count; i++)
            LIST_PUSH(job, parts,
                      opencl_access_part(job, at, leaves.items[i].offset, leaves.items[i].type,
                                         LLVMIsAStoreInst(at) ? whole.items[i] : NULL));
        return LLVMIsAStoreInst(at) ? (value_list){0} : parts;
    }
    case LLVMExtractValue:
    case LLVMExtractElement:
        return (value_list){whole.items + first_part(job, at), leaves_of(job, LLVMTypeOf(at)).count, 0};
    case LLVMInsertValue:
    case LLVMInsertElement: {
        const value_list member = parts_of(s, LLVMGetOperand(at, 1));
        for (uint32_t i = 0, first = first_part(job, at); i < whole.count; i++)
            LIST_PUSH(job, parts, i - first < member.count ? member.items[i - first] : whole.items[i]);
        return parts;
    }
    case LLVMBitCast:
        return reinterpret(s, at);
    default:
        opencl_refuse(job, at);
    }
}

void opencl_split_aggregates(compile_job *job) {
    parts_split(job, &(split_rules){is_aggregate, of_constant, rebuild});
}
