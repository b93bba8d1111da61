#include "compiler/ir/ir.h"

#include "compiler/ir/llvm_version.h"
#include "compiler/ir/map.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

value_list ir_instructions(compile_job *job, LLVMValueRef function) {
    value_list all = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            LIST_PUSH(job, all, at);
    return all;
}

value_list ir_users(compile_job *job, LLVMValueRef value) {
    value_list all = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        LIST_PUSH(job, all, LLVMGetUser(use));
    return all;
}

const char *ir_name(LLVMValueRef value) {
    size_t length = 0;
    const char *name = LLVMGetValueName2(value, &length);
    return length > 0 ? name : "";
}

bool ir_name_starts(LLVMValueRef value, const char *prefix) {
    return strncmp(ir_name(value), prefix, strlen(prefix)) == 0;
}

LLVMOpcode ir_opcode(LLVMValueRef value) {
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

unsigned ir_operand_count(LLVMValueRef value) {
    return (unsigned)LLVMGetNumOperands(value);
}

LLVMValueRef ir_callee(LLVMValueRef value) {
    return LLVMIsACallInst(value) ? LLVMIsAFunction(LLVMGetCalledValue(value)) : NULL;
}

bool ir_calls_helper(LLVMValueRef value) {
    return ir_callee(value) && !LLVMIsDeclaration(ir_callee(value));
}

bool ir_calls(LLVMValueRef value, const char *intrinsic) {
    LLVMValueRef callee = ir_callee(value);
    if (!callee || !ir_name_starts(callee, intrinsic))
        return false;
    const char next = ir_name(callee)[strlen(intrinsic)];
    return next == '.' || next == 0;
}

bool ir_is_ptx(LLVMValueRef instruction) {
    LLVMValueRef called = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    return called && !ir_is_x86(instruction) &&
           (LLVMIsAInlineAsm(called) || ir_name_starts(called, "llvm.nvvm."));
}

bool ir_is_x86(LLVMValueRef instruction) {
    static const char clobber[] = "~{dirflag}"; /* Clang adds it to all of this processor's assembly */
    LLVMValueRef called = LLVMIsACallInst(instruction) ? LLVMGetCalledValue(instruction) : NULL;
    if (!called || !LLVMIsAInlineAsm(called))
        return called && ir_name_starts(called, "llvm.x86.");
    size_t length = 0;
    const char *constraints = LLVMGetInlineAsmConstraintString(called, &length);
    return memmem(constraints, length, clobber, strlen(clobber)) != NULL;
}

LLVMValueRef ir_address(LLVMValueRef instruction) {
    switch (ir_opcode(instruction)) {
    case LLVMLoad:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return LLVMGetOperand(instruction, 0);
    case LLVMStore:
        return LLVMGetOperand(instruction, 1);
    default:
        return NULL;
    }
}

LLVMTypeRef ir_access_type(LLVMValueRef instruction) {
    if (LLVMIsALoadInst(instruction))
        return LLVMTypeOf(instruction);
    return LLVMTypeOf(LLVMGetOperand(instruction, LLVMIsAStoreInst(instruction) ? 0 : 1));
}

bool ir_is_plain(LLVMValueRef access) {
    return !LLVMGetVolatile(access) && LLVMGetOrdering(access) == LLVMAtomicOrderingNotAtomic;
}

bool ir_is_constant(LLVMValueRef value, int64_t *constant) {
    if (!LLVMIsAConstantInt(value) || ir_integer_bits(LLVMTypeOf(value)) > 64)
        return false;
    *constant = LLVMConstIntGetSExtValue(value);
    return true;
}

const char *ir_string(LLVMValueRef value) {
    LLVMValueRef text = LLVMIsAGlobalVariable(value) ? LLVMGetInitializer(value) : NULL;
    if (!text || !LLVMIsAConstantDataArray(text) || !LLVMIsConstantString(text))
        return NULL;
    size_t length = 0;
    const char *bytes = LLVMGetAsString(text, &length);
    return length > 0 && bytes[length - 1] == 0 ? bytes : NULL;
}

bool ir_is_shared_variable(LLVMValueRef value) {
    const char *section = LLVMIsAGlobalVariable(value) ? LLVMGetSection(value) : NULL;
    return section && strcmp(section, "heddle.shared") == 0;
}

bool ir_mentions_shared(LLVMValueRef constant) {
    if (LLVMIsAGlobalValue(constant) || !LLVMIsAConstant(constant))
        return ir_is_shared_variable(constant);
    for (unsigned i = 0; i < ir_operand_count(constant); i++)
        if (ir_mentions_shared(LLVMGetOperand(constant, i)))
            return true;
    return false;
}

static LLVMValueRef without_offsets(LLVMValueRef pointer) {
    while (ir_opcode(pointer) == LLVMGetElementPtr || ir_opcode(pointer) == LLVMFreeze)
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

LLVMValueRef ir_pointer_root(compile_job *job, LLVMValueRef pointer) {
    enum { MOST_MERGES = 64 }; /* keeps the search linear in the size of a kernel */
    LLVMValueRef root = NULL;
    value_list merges = {0};
    index_map seen = {0};
    pointer = without_offsets(pointer);
    if (!LLVMIsAPHINode(pointer) && !LLVMIsASelectInst(pointer))
        return pointer;
    LIST_PUSH(job, merges, pointer);
    for (uint32_t next = 0; next < merges.count; next++) {
        LLVMValueRef merge = merges.items[next];
        for (unsigned i = LLVMIsASelectInst(merge) ? 1 : 0; i < ir_operand_count(merge); i++) {
            LLVMValueRef source = without_offsets(LLVMGetOperand(merge, i));
            if (LLVMIsAPHINode(source) || LLVMIsASelectInst(source)) {
                if (map_add(job, &seen, source))
                    LIST_PUSH(job, merges, source);
            } else if (!LLVMIsUndef(source)) {
                if (root && root != source)
                    return NULL;
                root = source;
            }
        }
        if (merges.count > MOST_MERGES)
            return NULL;
    }
    return root;
}

LLVMValueRef ir_incoming(LLVMValueRef phi, LLVMBasicBlockRef from) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        if (LLVMGetIncomingBlock(phi, i) == from)
            return LLVMGetIncomingValue(phi, i);
    return NULL;
}

bool ir_type_is(LLVMValueRef value, LLVMTypeKind kind) {
    return LLVMGetTypeKind(LLVMTypeOf(value)) == kind;
}

unsigned ir_integer_bits(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}

bool ir_is_float(LLVMTypeRef type) {
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind || kind == LLVMHalfTypeKind ||
           kind == LLVMBFloatTypeKind;
}

bool ir_is_scalar(LLVMTypeRef type) {
    return ir_integer_bits(type) > 0 || ir_is_float(type) || LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

bool ir_packs_like_an_array(const compile_job *job, LLVMTypeRef type) {
    return ir_is_scalar(type) && ir_size_of(job, type) <= sizeof(uint64_t) &&
           LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(job->module), type) == 8 * ir_size_of(job, type);
}

uint64_t ir_size_of(const compile_job *job, LLVMTypeRef type) {
    return LLVMABISizeOfType(LLVMGetModuleDataLayout(job->module), type);
}

uint64_t ir_round_up(uint64_t value, uint64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

LLVMValueRef ir_int(LLVMTypeRef type, int64_t value) {
    const unsigned bits = LLVMGetIntTypeWidth(type);
    return LLVMConstInt(type, bits < 64 ? (uint64_t)value & ((UINT64_C(1) << bits) - 1) : (uint64_t)value,
                        bits >= 64);
}

LLVMBasicBlockRef ir_new_block(compile_job *job, LLVMValueRef function, const char *name) {
    return LLVMAppendBasicBlockInContext(job->context, function, name);
}

void ir_build_before(compile_job *job, LLVMValueRef instruction) {
    LLVMPositionBuilderBefore(job->builder, instruction);
    LLVMSetCurrentDebugLocation2(job->builder, LLVMInstructionGetDebugLoc(instruction));
}

void ir_build_in(compile_job *job, LLVMBasicBlockRef block) {
    LLVMPositionBuilderAtEnd(job->builder, block);
    LLVMSetCurrentDebugLocation2(job->builder, NULL);
}

LLVMValueRef ir_phi(compile_job *job, LLVMBasicBlockRef block, LLVMTypeRef type, const char *name) {
    LLVMPositionBuilderBeforeInstrAndDbgRecords(job->builder, LLVMGetFirstInstruction(block));
    return LLVMBuildPhi(job->builder, type, name);
}

LLVMValueRef ir_variable(compile_job *job, LLVMTypeRef type, const char *name) {
    LLVMBasicBlockRef entry =
        LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(job->builder)));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    LLVMValueRef variable = LLVMBuildAlloca(builder, type, name);
    LLVMDisposeBuilder(builder);
    return variable;
}

LLVMValueRef ir_read(compile_job *job, LLVMValueRef variable) {
    return LLVMBuildLoad2(job->builder, LLVMGetAllocatedType(variable), variable, "");
}

LLVMValueRef ir_offset(compile_job *job, LLVMValueRef pointer, LLVMValueRef bytes) {
    return LLVMBuildGEP2(job->builder, job->i8, pointer, &bytes, 1, "");
}

LLVMValueRef ir_load_at(compile_job *job, LLVMTypeRef type, LLVMValueRef pointer, uint64_t bytes) {
    return LLVMBuildLoad2(job->builder, type, ir_offset(job, pointer, ir_int(job->i64, (int64_t)bytes)), "");
}

LLVMValueRef ir_place_shared(compile_job *job, LLVMValueRef constant, shared_placer *place, void *data) {
    if (!ir_mentions_shared(constant))
        return constant;
    if (ir_is_shared_variable(constant))
        return place(job, data, constant);
    LLVMBuilderRef b = job->builder;
    const unsigned count = ir_operand_count(constant);
    const LLVMOpcode opcode = ir_opcode(constant);
    LLVMValueRef *operands = NEW(job, LLVMValueRef, count), whole = LLVMGetPoison(LLVMTypeOf(constant));
    for (unsigned i = 0; i < count; i++)
        operands[i] = ir_place_shared(job, LLVMGetOperand(constant, i), place, data);
    if (opcode == LLVMGetElementPtr)
        return LLVMBuildGEP2(b, LLVMGetGEPSourceElementType(constant), operands[0], operands + 1, count - 1,
                             "");
    if (LLVMIsAConstantExpr(constant))
        return count == 1 ? LLVMBuildCast(b, opcode, operands[0], LLVMTypeOf(constant), "")
                          : LLVMBuildBinOp(b, opcode, operands[0], operands[1], "");
    for (unsigned i = 0; i < count; i++)
        whole = ir_type_is(constant, LLVMVectorTypeKind)
                    ? LLVMBuildInsertElement(b, whole, operands[i], ir_int(job->i32, i), "")
                    : LLVMBuildInsertValue(b, whole, operands[i], i, "");
    return whole;
}

LLVMValueRef ir_insert_copy(compile_job *job, LLVMValueRef instruction) {
    LLVMValueRef copy = LLVMInstructionClone(instruction);
    LLVMInsertIntoBuilderWithName(job->builder, copy, ir_name(instruction));
    return copy;
}

LLVMValueRef ir_call(compile_job *job, LLVMValueRef function, LLVMValueRef *arguments, unsigned count) {
    return LLVMBuildCall2(job->builder, LLVMGlobalGetValueType(function), function, arguments, count, "");
}

LLVMValueRef ir_call_named(compile_job *job, const char *name, const char *attributes, LLVMTypeRef result,
                           LLVMValueRef *arguments, unsigned count) {
    LLVMValueRef function = LLVMGetNamedFunction(job->module, name);
    if (!function) {
        LLVMTypeRef *types = NEW(job, LLVMTypeRef, count);
        for (unsigned i = 0; i < count; i++)
            types[i] = LLVMTypeOf(arguments[i]);
        function = LLVMAddFunction(job->module, name, LLVMFunctionType(result, types, count, false));
        ir_add_attributes(job, function, ON_FUNCTION, attributes);
    }
    return ir_call(job, function, arguments, count);
}

LLVMValueRef ir_call_llvm(compile_job *job, const char *name, LLVMTypeRef type, LLVMTypeRef second_type,
                          LLVMValueRef *arguments, unsigned count) {
    LLVMTypeRef types[] = {type, second_type};
    const unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    return ir_call(
        job,
        LLVMGetIntrinsicDeclaration(job->module, id, types, (size_t)(type != NULL) + (second_type != NULL)),
        arguments, count);
}

void ir_replace(LLVMValueRef instruction, LLVMValueRef replacement) {
    if (LLVMGetFirstUse(instruction))
        LLVMReplaceAllUsesWith(instruction, replacement);
    LLVMInstructionEraseFromParent(instruction);
}

/* Moving the head and not the tail spares every phi: the C API cannot edit their blocks. */
LLVMValueRef ir_split_before(compile_job *job, LLVMValueRef instruction) {
    LLVMBasicBlockRef tail = LLVMGetInstructionParent(instruction);
    LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(job->context, tail, LLVMGetBasicBlockName(tail));
    const value_list jumps = ir_users(job, LLVMBasicBlockAsValue(tail));
    for (uint32_t j = 0; j < jumps.count; j++)
        for (unsigned i = 0; i < LLVMGetNumSuccessors(jumps.items[j]); i++)
            if (LLVMGetSuccessor(jumps.items[j], i) == tail)
                LLVMSetSuccessor(jumps.items[j], i, head);
    ir_build_in(job, head);
    for (LLVMValueRef moved; (moved = LLVMGetFirstInstruction(tail)) != instruction;) {
        const char *name = job_text(job, "%s", ir_name(moved));
        LLVMInstructionRemoveFromParent(moved);
        LLVMInsertIntoBuilderWithName(job->builder, moved, name);
    }
    return LLVMBuildBr(job->builder, tail);
}

void ir_add_attribute(compile_job *job, LLVMValueRef function_or_call, LLVMAttributeIndex index,
                      const char *name, uint64_t value) {
    const unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    LLVMAttributeRef attribute = LLVMCreateEnumAttribute(job->context, kind, value);
    if (LLVMIsAFunction(function_or_call))
        LLVMAddAttributeAtIndex(function_or_call, index, attribute);
    else
        LLVMAddCallSiteAttribute(function_or_call, index, attribute);
}

void ir_add_attributes(compile_job *job, LLVMValueRef function, LLVMAttributeIndex index, const char *names) {
    while (*names) {
        const size_t length = strcspn(names, " ");
        const char *name = job_text(job, "%.*s", (int)length, names);
        if (strcmp(name, "pure") == 0)
            ir_add_attribute(job, function, index, "memory", LLVM_MEMORY_NONE);
        else if (strcmp(name, "hidden") == 0)
            ir_add_attribute(job, function, index, "memory", LLVM_MEMORY_INACCESSIBLE);
        else
            ir_add_attribute(job, function, index, name, 0);
        names += length + (names[length] == ' ');
    }
}

bool ir_has_attribute(LLVMValueRef function, const char *name) {
    const unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    return LLVMGetEnumAttributeAtIndex(function, ON_FUNCTION, kind) != NULL;
}

void ir_remove_attribute(LLVMValueRef function_or_call, LLVMAttributeIndex index, const char *name) {
    const unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
    if (LLVMIsAFunction(function_or_call))
        LLVMRemoveEnumAttributeAtIndex(function_or_call, index, kind);
    else
        LLVMRemoveCallSiteEnumAttribute(function_or_call, index, kind);
}

static unsigned metadata_kind(const compile_job *job, const char *name) {
    return LLVMGetMDKindIDInContext(job->context, name, (unsigned)strlen(name));
}

void ir_set_metadata(compile_job *job, LLVMValueRef instruction, const char *kind, LLVMValueRef node) {
    LLVMSetMetadata(instruction, metadata_kind(job, kind), node);
}

LLVMValueRef ir_metadata(const compile_job *job, LLVMValueRef instruction, const char *kind) {
    return LLVMGetMetadata(instruction, metadata_kind(job, kind));
}

void ir_add_loop_hint(compile_job *job, LLVMValueRef branch, const char *name, LLVMValueRef argument) {
    LLVMValueRef old = ir_metadata(job, branch, "llvm.loop");
    const unsigned count = old ? LLVMGetMDNodeNumOperands(old) : 1;
    LLVMMetadataRef *fields = NEW(job, LLVMMetadataRef, count + 1);
    LLVMMetadataRef hint[] = {ir_metadata_text(job, name), argument ? LLVMValueAsMetadata(argument) : NULL};
    /* The first field is the node itself. */
    fields[0] = LLVMTemporaryMDNode(job->context, NULL, 0);
    for (unsigned i = 1; i < count; i++)
        fields[i] = LLVMValueAsMetadata(LLVMGetOperand(old, i));
    fields[count] = LLVMMDNodeInContext2(job->context, hint, argument ? 2 : 1);
    LLVMMetadataRef loop = LLVMMDNodeInContext2(job->context, fields, count + 1);
    LLVMMetadataReplaceAllUsesWith(fields[0], loop);
    ir_set_metadata(job, branch, "llvm.loop", LLVMMetadataAsValue(job->context, loop));
}

bool ir_has_loop_hint(const compile_job *job, LLVMValueRef branch, const char *prefix) {
    LLVMValueRef loop = ir_metadata(job, branch, "llvm.loop");
    for (unsigned i = 1; loop && i < LLVMGetMDNodeNumOperands(loop); i++) {
        LLVMValueRef hint = LLVMGetOperand(loop, i);
        LLVMValueRef first = LLVMGetMDNodeNumOperands(hint) > 0 ? LLVMGetOperand(hint, 0) : NULL;
        unsigned length = 0;
        const char *name = first ? LLVMGetMDString(first, &length) : NULL;
        if (name && length >= strlen(prefix) && memcmp(name, prefix, strlen(prefix)) == 0)
            return true;
    }
    return false;
}

void ir_copy_fast_math(LLVMValueRef to, LLVMValueRef from) {
    if (LLVMIsAInstruction(to) && LLVMCanValueUseFastMathFlags(to) && LLVMCanValueUseFastMathFlags(from))
        LLVMSetFastMathFlags(to, LLVMGetFastMathFlags(from));
}

void ir_describe_constant_block(compile_job *job, LLVMValueRef function, unsigned parameter, uint64_t size,
                                unsigned alignment) {
    ir_add_attributes(job, function, parameter + 1, "noalias readonly");
    if (size > 0) {
        ir_add_attribute(job, function, parameter + 1, "dereferenceable", size);
        ir_add_attribute(job, function, parameter + 1, "align", alignment);
    }
}

void ir_force_inlining(compile_job *job, LLVMValueRef function) {
    ir_remove_attribute(function, ON_FUNCTION, "noinline");
    ir_remove_attribute(function, ON_FUNCTION, "optnone");
    ir_add_attributes(job, function, ON_FUNCTION, "alwaysinline");
    /* The inliner refuses a function that was compiled for other features than its caller. */
    LLVMRemoveStringAttributeAtIndex(function, ON_FUNCTION, "target-cpu", strlen("target-cpu"));
    LLVMRemoveStringAttributeAtIndex(function, ON_FUNCTION, "target-features", strlen("target-features"));
    /* `restrict` would let LLVM keep a load across a barrier. Launches tell us more than it does. */
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        ir_remove_attribute(function, i + 1, "noalias");
}

LLVMValueRef ir_node(compile_job *job, LLVMMetadataRef *fields, size_t count) {
    return LLVMMetadataAsValue(job->context, LLVMMDNodeInContext2(job->context, fields, count));
}

LLVMMetadataRef ir_metadata_text(compile_job *job, const char *text) {
    return LLVMMDStringInContext2(job->context, text, strlen(text));
}

LLVMValueRef ir_set_range(compile_job *job, LLVMValueRef value, int64_t low, int64_t high) {
    LLVMTypeRef type = LLVMTypeOf(value);
    const int64_t end = high > 0 ? high : type == job->i32 ? INT32_MIN : INT64_MIN;
    LLVMMetadataRef bounds[] = {LLVMValueAsMetadata(ir_int(type, low)),
                                LLVMValueAsMetadata(ir_int(type, end))};
    ir_set_metadata(job, value, "range", ir_node(job, bounds, COUNT_OF(bounds)));
    return value;
}
