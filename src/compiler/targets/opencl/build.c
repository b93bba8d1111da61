/* What the passes build with. */
#include "compiler/targets/opencl/opencl.h"

#include <string.h>

/* LLVM makes a name unique by adding to its end, so ours lie between this mark and a dot. */
#define NAME_MARK "$"
/* A builtin is declared as "cl.TRAITS.NAME.TYPES", with one digit for the traits. */
#define BUILTIN_PREFIX "cl."
enum { TRAITS_AT = sizeof BUILTIN_PREFIX - 1, NAME_AT = TRAITS_AT + 2 };

LLVMValueRef opencl_named(compile_job *job, LLVMValueRef value, const char *name) {
    const char *marked = job_text(job, NAME_MARK "%s.", name);
    if (LLVMIsAInstruction(value))
        LLVMSetValueName2(value, marked, strlen(marked));
    return value;
}

const char *opencl_name_of(compile_job *job, LLVMValueRef value) {
    if (!ir_name_starts(value, NAME_MARK))
        return NULL;
    const char *name = ir_name(value) + 1;
    return job_text(job, "%.*s", (int)strcspn(name, "."), name);
}

void opencl_replace(compile_job *job, LLVMValueRef instruction, LLVMValueRef replacement) {
    const char *name = opencl_name_of(job, instruction);
    if (name && !opencl_name_of(job, replacement))
        opencl_named(job, replacement, name);
    ir_replace(instruction, replacement);
}

LLVMValueRef opencl_variable(compile_job *job, LLVMTypeRef type, const char *name) {
    return opencl_named(job, ir_variable(job, type, ""), name);
}

LLVMValueRef opencl_call(compile_job *job, const char *name, unsigned traits, LLVMTypeRef result,
                         LLVMValueRef *arguments, unsigned count) {
    name = job_text(job, BUILTIN_PREFIX "%u.%s", traits, name);
    for (unsigned i = 0; i <= count; i++)
        name = job_text(
            job, "%s.%s", name,
            job_adopt_message(job, LLVMPrintTypeToString(i < count ? LLVMTypeOf(arguments[i]) : result)));
    return ir_call_named(job, name, traits & BUILTIN_TOUCHES_MEMORY ? "nounwind" : "nounwind willreturn pure",
                         result, arguments, count);
}

static const char *builtin_name(LLVMValueRef value) {
    LLVMValueRef callee = ir_callee(value);
    return callee && ir_name_starts(callee, BUILTIN_PREFIX) ? ir_name(callee) + NAME_AT : NULL;
}

const char *opencl_builtin_of(compile_job *job, LLVMValueRef value) {
    const char *name = builtin_name(value);
    return name ? job_text(job, "%.*s", (int)strcspn(name, "."), name) : NULL;
}

bool opencl_calls(LLVMValueRef value, const char *name) {
    const char *called = builtin_name(value);
    return called && strncmp(called, name, strlen(name)) == 0 && called[strlen(name)] == '.';
}

unsigned opencl_builtin_traits(LLVMValueRef call) {
    return (unsigned)(ir_name(ir_callee(call))[TRAITS_AT] - '0');
}

LLVMBasicBlockRef opencl_open_detour(compile_job *job, LLVMValueRef instruction) {
    LLVMValueRef jump = ir_split_before(job, instruction);
    LLVMBasicBlockRef head = LLVMGetInstructionParent(jump);
    LLVMInstructionEraseFromParent(jump);
    ir_build_in(job, head);
    return LLVMGetInstructionParent(instruction);
}

void opencl_close_detour(compile_job *job, LLVMBasicBlockRef rest) {
    LLVMBuildBr(job->builder, rest);
    ir_build_before(job, LLVMGetFirstInstruction(rest));
}

LLVMBasicBlockRef opencl_open_if(compile_job *job, LLVMValueRef condition) {
    LLVMBasicBlockRef then = ir_new_block(job, job->thread, "then"),
                      after = ir_new_block(job, job->thread, "after");
    LLVMBuildCondBr(job->builder, condition, then, after);
    ir_build_in(job, then);
    return after;
}

void opencl_close_if(compile_job *job, LLVMBasicBlockRef after) {
    LLVMBuildBr(job->builder, after);
    ir_build_in(job, after);
}

counted_loop opencl_open_loop(compile_job *job, const char *name, LLVMValueRef first, LLVMValueRef end) {
    LLVMBasicBlockRef before = LLVMGetInsertBlock(job->builder),
                      header = ir_new_block(job, job->thread, "loop");
    opencl_close_if(job, header);
    LLVMValueRef index = opencl_named(job, LLVMBuildPhi(job->builder, LLVMTypeOf(first), ""), name);
    LLVMAddIncoming(index, &first, &before, 1);
    return (counted_loop){index, header,
                          opencl_open_if(job, LLVMBuildICmp(job->builder, LLVMIntULT, index, end, ""))};
}

void opencl_close_loop(compile_job *job, counted_loop loop, LLVMValueRef next) {
    LLVMBasicBlockRef latch = LLVMGetInsertBlock(job->builder);
    LLVMAddIncoming(loop.index, &next, &latch, 1);
    LLVMBuildBr(job->builder, loop.header);
    ir_build_in(job, loop.after);
}

LLVMTypeRef opencl_integer_like(const compile_job *job, LLVMTypeRef type) {
    return LLVMIntTypeInContext(job->context,
                                (unsigned)LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(job->module), type));
}

LLVMValueRef opencl_compare(compile_job *job, LLVMIntPredicate predicate, LLVMValueRef value, int64_t with) {
    return LLVMBuildICmp(job->builder, predicate, value, ir_int(LLVMTypeOf(value), with), "");
}

LLVMValueRef opencl_with(compile_job *job, LLVMOpcode operation, LLVMValueRef value, int64_t constant) {
    return LLVMBuildBinOp(job->builder, operation, value, ir_int(LLVMTypeOf(value), constant), "");
}

unsigned opencl_alignment_at(unsigned alignment, uint64_t offset) {
    return offset % alignment == 0 ? alignment : (unsigned)(offset & -offset);
}

LLVMValueRef opencl_access_part(compile_job *job, LLVMValueRef like, uint64_t offset, LLVMTypeRef type,
                                LLVMValueRef stored) {
    LLVMValueRef address =
        offset ? ir_offset(job, ir_address(like), ir_int(job->i64, (int64_t)offset)) : ir_address(like);
    LLVMValueRef access = stored ? LLVMBuildStore(job->builder, stored, address)
                                 : LLVMBuildLoad2(job->builder, type, address, "");
    LLVMSetAlignment(access, opencl_alignment_at(LLVMGetAlignment(like), offset));
    LLVMSetVolatile(access, LLVMGetVolatile(like));
    return access;
}

void opencl_refuse(compile_job *job, LLVMValueRef value) {
    const char *what =
        ir_callee(value) ? ir_name(ir_callee(value)) : job_adopt_message(job, LLVMPrintValueToString(value));
    job_fail(job, HD_MESSAGE_COMPILE_ERROR, "%s: error: kernel %s uses what OpenCL C cannot express: %.200s",
             ((const opencl_state *)job->target)->kernel_place, job->request->kernel.name,
             what + strspn(what, " "));
}
