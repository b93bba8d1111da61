/* OpenCL passes no pointer inside a struct, and promises only 1,024 bytes of parameters. So each buffer is a
 * parameter of its own, and so is each number that the kernel reads at a fixed place in the argument block,
 * while there is room. Whatever else it reads there, such as an array by a variable index, comes from a copy
 * of the block in a buffer. */
#include "compiler/targets/opencl/opencl.h"

#include "compiler/analysis/distance.h"
#include "compiler/ir/map.h"

#include <string.h>

/* What is left of the 1,024 bytes after the launch's own parameters. No parameter takes more than a word. */
enum { WORD = 8, MOST_ARGUMENT_WORDS = 1024 / WORD - 10 };

static bool offset_in_block(compile_job *job, LLVMValueRef address, uint32_t *at) {
    int64_t offset = 0;
    const bool inside = constant_distance(job, LLVMGetParam(job->thread, 0), address, &offset) &&
                        offset >= 0 && offset < job->request->kernel.argument_bytes;
    *at = (uint32_t)offset;
    return inside;
}

static const hd_slot *slot_at(const compile_job *job, uint32_t at) {
    const hd_signature *kernel = &job->request->kernel;
    for (const hd_slot *slot = kernel->slots; slot < kernel->slots + kernel->slot_count; slot++)
        if (at - slot->offset < slot->size)
            return slot;
    return NULL;
}

static void bind_buffer(compile_job *job, LLVMValueRef copy, const hd_slot *slot, const hd_ref_slot *ref) {
    const uint32_t inside = ref ? ref->offset : 0, at = slot->offset + inside;
    const char *name = job_text(job, "%s%s", slot->name, ref ? ref->path : "");
    named_object *buffer = opencl_parameter(job, job_text(job, "%s_buffer", name),
                                            (hd_opencl_parameter){HD_OPENCL_BUFFER, at, 0}, job->pointer);
    buffer->element = ref ? ref->element : slot->type;
    buffer->slot = ref ? NULL : slot;
    LLVMValueRef offset = ir_load_at(job, job->i64, LLVMGetParam(job->thread, 0), at);
    LLVMValueRef first =
        opencl_call(job, OPENCL_BUFFER, 0, job->pointer, VALUES(opencl_refer(job, buffer), offset));
    char *plain = memcpy(NEW(job, char, strlen(name) + 1), name, strlen(name));
    for (char *dot = plain; (dot = strchr(dot, '.'));)
        *dot = '_';
    LLVMValueRef store = LLVMBuildStore(job->builder, opencl_named(job, first, plain),
                                        ir_offset(job, copy, ir_int(job->i64, inside)));
    LLVMSetAlignment(store, opencl_alignment_at(LLVMGetAlignment(copy), inside));
}

/* Whether nothing but `filling` writes the copy. Its lifetime is not marked. */
static bool is_only_read(compile_job *job, LLVMValueRef copy, LLVMValueRef filling) {
    value_list pointers = {0};
    index_map seen = {0};
    LIST_PUSH(job, pointers, copy);
    for (uint32_t next = 0; next < pointers.count; next++) {
        for (LLVMUseRef use = LLVMGetFirstUse(pointers.items[next]); use; use = LLVMGetNextUse(use)) {
            LLVMValueRef user = LLVMGetUser(use);
            if (LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user)) {
                if (map_add(job, &seen, user))
                    LIST_PUSH(job, pointers, user);
            } else if (user != filling && !LLVMIsALoadInst(user) && !LLVMIsAICmpInst(user) &&
                       !(LLVMIsAMemIntrinsic(user) && LLVMGetOperand(user, 0) != pointers.items[next])) {
                return false;
            }
        }
    }
    return true;
}

void opencl_bind_buffers(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    value_list fillings = {0};
    uint32_t at = 0;
    for (uint32_t i = 0; i < body.count; i++)
        if (LLVMIsAMemCpyInst(body.items[i]) && offset_in_block(job, LLVMGetOperand(body.items[i], 1), &at) &&
            !LLVMIsNull(LLVMGetOperand(body.items[i], 2)))
            LIST_PUSH(job, fillings, body.items[i]);
    for (uint32_t i = 0; i < fillings.count; i++) {
        LLVMValueRef filling = fillings.items[i], copy = LLVMGetOperand(filling, 0);
        offset_in_block(job, LLVMGetOperand(filling, 1), &at);
        const hd_slot *slot = slot_at(job, at);
        ir_build_before(job, LLVMGetNextInstruction(filling));
        if (slot->kind == HD_SLOT_POINTER || slot->kind == HD_SLOT_VIEW)
            bind_buffer(job, copy, slot, NULL);
        for (uint32_t r = 0; r < slot->ref_count; r++)
            bind_buffer(job, copy, slot, &slot->refs[r]);
        if (slot->kind == HD_SLOT_STRUCT && slot->ref_count == 0 &&
            LLVMGetAlignment(copy) <= opencl_alignment_at(HD_ARGUMENT_ALIGNMENT, at) &&
            is_only_read(job, copy, filling)) {
            LLVMValueRef original = LLVMGetOperand(filling, 1);
            LLVMInstructionEraseFromParent(filling);
            ir_replace(copy, original);
        }
    }
}

/* Clang names the address of a field after the field. */
static const char *field_name(compile_job *job, const hd_slot *slot, uint32_t inside, LLVMValueRef load) {
    static const char *const of_view[] = {"offset",   "size_x",   "size_y",  "size_z",
                                          "stride_x", "stride_y", "stride_z"};
    if (slot->kind == HD_SLOT_SCALAR && inside == 0)
        return slot->name;
    if (slot->kind == HD_SLOT_POINTER || slot->kind == HD_SLOT_VIEW)
        return job_text(job, "%s_%s", slot->name, of_view[inside / WORD]);
    if (slot->is_dim)
        return job_text(job, "%s_%c", slot->name, "xyz"[inside / WORD]);
    for (const hd_ref_slot *ref = slot->refs; ref && ref < slot->refs + slot->ref_count; ref++)
        if (inside - ref->offset < offsetof(hd_packed_ref, unused))
            return job_text(job, "%s%s_%s", slot->name, ref->path,
                            inside == ref->offset ? "offset" : "count");
    LLVMValueRef address = ir_address(load);
    const int length = (int)strcspn(ir_name(address), ".");
    if (LLVMIsAGetElementPtrInst(address) && length > 0 && !opencl_name_of(job, address) &&
        LLVMGetTypeKind(LLVMGetGEPSourceElementType(address)) == LLVMStructTypeKind)
        return job_text(job, "%s_%.*s", slot->name, length, ir_name(address));
    return job_text(job, "%s_at_%u", slot->name, inside);
}

static named_object *parameter_for(compile_job *job, LLVMValueRef load) {
    LLVMTypeRef type = LLVMTypeOf(load);
    uint32_t at = 0;
    if (!ir_packs_like_an_array(job, type) || type == job->pointer ||
        !offset_in_block(job, ir_address(load), &at))
        return NULL;
    const uint32_t size = (uint32_t)ir_size_of(job, type);
    const hd_slot *slot = slot_at(job, at);
    if (!slot || at + size > job->request->kernel.argument_bytes)
        return NULL;
    named_object *parameter = opencl_parameter(job, field_name(job, slot, at - slot->offset, load),
                                               (hd_opencl_parameter){HD_OPENCL_ARGUMENT_BYTES, at, size},
                                               size == 2 ? opencl_integer_like(job, type) : type);
    if (slot->kind == HD_SLOT_SCALAR)
        parameter->element = slot->type;
    else if (LLVMGetFirstUse(load) && opencl_calls(LLVMGetUser(LLVMGetFirstUse(load)), OPENCL_BUFFER))
        parameter->element.kind = HD_TYPE_U64;
    return parameter;
}

void opencl_pass_by_value(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    index_map passed = {0};
    for (uint32_t i = 0; i < body.count; i++)
        if (opencl_calls(body.items[i], OPENCL_BUFFER))
            map_add(job, &passed, opencl_object_of(job, LLVMGetOperand(body.items[i], 0)));
    for (uint32_t i = 0; i < body.count; i++) {
        LLVMValueRef load = LLVMIsALoadInst(body.items[i]);
        const named_object *parameter = load ? parameter_for(job, load) : NULL;
        if (!parameter || (passed.count >= MOST_ARGUMENT_WORDS && map_get(&passed, parameter) == NO_INDEX))
            continue;
        map_add(job, &passed, parameter);
        ir_build_before(job, load);
        ir_replace(load, LLVMBuildBitCast(job->builder, opencl_refer(job, parameter), LLVMTypeOf(load), ""));
    }
    ir_build_before(job, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(job->thread)));
    named_object *block = opencl_parameter(
        job, "arguments", (hd_opencl_parameter){HD_OPENCL_ARGUMENT_BLOCK, 0, 0}, job->pointer);
    LLVMReplaceAllUsesWith(LLVMGetParam(job->thread, 0), opencl_refer(job, block));
}
