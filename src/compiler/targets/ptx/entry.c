/* The kernel that the driver starts, and positions in terms of the special registers and the launch. */
#include "compiler/targets/ptx/ptx.h"

#include <ctype.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

static bool is_known(const compile_job *job, uint32_t fact) {
    return (job->request->facts.flags & fact) != 0;
}

/* PTX names hold only ASCII letters, digits, `_` and `$`. */
static const char *ptx_name(compile_job *job, const char *name) {
    hd_bytes text = {0};
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (*at < 0x80 && (isalnum(*at) || *at == '_'))
            hd_bytes_append(&text, at, 1);
        else
            hd_bytes_print(&text, *at == '.' ? "$" : "$%02x", *at);
    /* A lone `_` or `$` is no name. */
    if (text.size == 1 && !isalpha(text.data[0]))
        hd_bytes_print(&text, "$");
    return (const char *)job_adopt(job, &text).data;
}

static void annotate(compile_job *job, LLVMValueRef entry, const char *key, uint32_t value) {
    LLVMMetadataRef fields[] = {LLVMValueAsMetadata(entry), ir_metadata_text(job, key),
                                LLVMValueAsMetadata(ir_int(job->i32, value))};
    LLVMAddNamedMetadataOperand(job->module, "nvvm.annotations", ir_node(job, fields, COUNT_OF(fields)));
}

static void pass_by_value(compile_job *job, LLVMValueRef entry, unsigned parameter, uint64_t size,
                          unsigned alignment) {
    const unsigned kind = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
    LLVMAddAttributeAtIndex(entry, parameter + 1,
                            LLVMCreateTypeAttribute(job->context, kind, LLVMArrayType2(job->i8, size)));
    ir_add_attribute(job, entry, parameter + 1, "align", alignment);
    ir_add_attributes(job, entry, parameter + 1, "noalias readonly");
}

static LLVMValueRef declare_entry(compile_job *job) {
    ptx_state *ptx = job->target;
    const hd_signature *kernel = &job->request->kernel;
    LLVMTypeRef parameters[] = {job->pointer, job->pointer};
    LLVMValueRef entry = LLVMAddFunction(
        job->module, ptx_name(job, kernel->name),
        LLVMFunctionType(job->void_type, parameters, kernel->argument_bytes > 0 ? 2 : 1, false));
    ptx->image.entry = job_text(job, "%s", ir_name(entry));
    LLVMSetSubprogram(entry, job->source_function);
    LLVMSetFunctionCallConv(entry, LLVMPTXKernelCallConv);
    ir_add_attributes(job, entry, ON_FUNCTION, "nounwind convergent");
    pass_by_value(job, entry, 0, sizeof(hd_ptx_launch), _Alignof(hd_ptx_launch));
    if (kernel->argument_bytes > 0)
        pass_by_value(job, entry, 1, kernel->argument_bytes, HD_ARGUMENT_ALIGNMENT);
    /* The assembler then keeps to as many registers as a whole group can have. */
    const uint32_t threads = ptx->group[0] * ptx->group[1] * ptx->group[2];
    if (threads > 256 || (threads == 0 && kernel->group_reason))
        annotate(job, entry, "maxntidx", threads > 0 ? threads : HD_MAX_GROUP_THREADS);
    return entry;
}

static LLVMValueRef position(compile_job *job, intrinsic id, uint32_t axis) {
    return intrinsic_call(job, id, job->i64, VALUES(ir_int(job->i32, axis)));
}

void ptx_build_entry(compile_job *job) {
    const ptx_state *ptx = job->target;
    LLVMBuilderRef b = job->builder;
    LLVMValueRef thread = job->thread, entry = job->thread = declare_entry(job), inside = ir_int(job->i1, 1);
    LLVMSetLinkage(thread, LLVMInternalLinkage);
    ir_force_inlining(job, thread);
    LLVMBasicBlockRef start = ir_new_block(job, entry, "start"), run = ir_new_block(job, entry, "run"),
                      end = ir_new_block(job, entry, "end");
    ir_build_in(job, start);
    for (uint32_t axis = 0; axis < 3 && !ptx->group[0] && !job->request->kernel.group_reason; axis++) {
        LLVMValueRef id = position(job, INTRINSIC_GLOBAL_ID, axis);
        inside = LLVMBuildAnd(
            b, LLVMBuildICmp(b, LLVMIntULT, id, position(job, INTRINSIC_GLOBAL_SIZE, axis), ""), inside, "");
    }
    LLVMBuildCondBr(b, inside, run, end);
    ir_build_in(job, run);
    ir_call(job, thread,
            VALUES(LLVMCountParams(entry) > 1 ? LLVMGetParam(entry, 1) : LLVMConstNull(job->pointer)));
    LLVMBuildBr(b, end);
    ir_build_in(job, end);
    LLVMBuildRetVoid(b);
}

/* With the kernel's name in front, the texts of several kernels can form one module. */
static void name_after_kernel(compile_job *job, LLVMValueRef global) {
    const char *name = ptx_name(job, job_text(job, "%s.%s", job->request->kernel.name, ir_name(global)));
    LLVMSetValueName2(global, name, strlen(name));
}

void ptx_name_globals(compile_job *job) {
    for (LLVMValueRef global = LLVMGetFirstGlobal(job->module); global; global = LLVMGetNextGlobal(global))
        name_after_kernel(job, global);
    for (LLVMValueRef function = LLVMGetFirstFunction(job->module); function;
         function = LLVMGetNextFunction(function))
        if (function != job->thread && !LLVMIsDeclaration(function))
            name_after_kernel(job, function);
}

/* ---- Positions ---- */

static LLVMValueRef special_register(compile_job *job, const char *name, uint32_t axis, int64_t low,
                                     int64_t high) {
    if (high == low + 1)
        return ir_int(job->i32, low);
    LLVMValueRef call = ir_call_llvm(job, job_text(job, "llvm.nvvm.read.ptx.sreg.%s.%c", name, "xyz"[axis]),
                                     NULL, NULL, NULL, 0);
    return ir_set_range(job, call, low, high);
}

static LLVMValueRef launch_field(compile_job *job, LLVMTypeRef type, size_t offset) {
    return ir_load_at(job, type, LLVMGetParam(job->thread, 0), offset);
}

static bool is_flat(const compile_job *job, uint32_t axis) {
    return axis > 0 && is_known(job, HD_FACT_ONE_ROW);
}

static LLVMTypeRef index_type(const compile_job *job) {
    return is_known(job, HD_FACT_SMALL_RANGE) ? job->i32 : job->i64;
}

/* One axis of a hd_dim in the launch. Numbers are little-endian, so a small one is the first half. */
static LLVMValueRef launch_extent(compile_job *job, size_t dim, uint32_t axis, int64_t least) {
    if (is_flat(job, axis))
        return ir_int(index_type(job), least);
    return ir_set_range(job, launch_field(job, index_type(job), dim + axis * sizeof(int64_t)), least, 0);
}

static uint32_t known_size(const compile_job *job, uint32_t axis) {
    return is_flat(job, axis) ? 1 : ((const ptx_state *)job->target)->group[axis];
}

static LLVMValueRef local_size(compile_job *job, uint32_t axis) {
    const uint32_t size = known_size(job, axis);
    return special_register(job, "ntid", axis, size ? size : 1, (size ? size : HD_MAX_GROUP_THREADS) + 1);
}

static LLVMValueRef local_id(compile_job *job, uint32_t axis) {
    return special_register(job, "tid", axis, 0,
                            known_size(job, axis) ? known_size(job, axis) : HD_MAX_GROUP_THREADS);
}

static LLVMValueRef as_index(compile_job *job, LLVMValueRef value) {
    return LLVMBuildZExtOrBitCast(job->builder, value, index_type(job), "");
}

static LLVMValueRef group_id(compile_job *job, uint32_t axis) {
    int64_t end = axis == 0 ? INT32_MAX : UINT16_MAX;
    if (is_known(job, HD_FACT_SMALL_RANGE) && known_size(job, axis) > 0 &&
        INT32_MAX / known_size(job, axis) < end)
        end = INT32_MAX / known_size(job, axis);
    LLVMValueRef id = as_index(job, special_register(job, "ctaid", axis, 0, is_flat(job, axis) ? 1 : end));
    if (is_known(job, HD_FACT_ONE_GRID))
        return id;
    return LLVMBuildNUWAdd(job->builder, id,
                           launch_extent(job, offsetof(hd_ptx_launch, first_group), axis, 0), "");
}

/* A thread past the end of the range can be past INT32_MAX, but not past UINT32_MAX. */
static LLVMValueRef global_id(compile_job *job, uint32_t axis) {
    LLVMValueRef first =
        LLVMBuildNUWMul(job->builder, group_id(job, axis), as_index(job, local_size(job, axis)), "");
    return LLVMBuildNUWAdd(job->builder, first, as_index(job, local_id(job, axis)), "");
}

static LLVMValueRef linear_id(compile_job *job) {
    LLVMValueRef id = local_id(job, 2);
    for (uint32_t axis = 2; axis-- > 0;)
        id = LLVMBuildNUWAdd(job->builder, LLVMBuildNUWMul(job->builder, id, local_size(job, axis), ""),
                             local_id(job, axis), "");
    return id;
}

static LLVMValueRef lower_position(compile_job *job, LLVMValueRef call) {
    const intrinsic id = intrinsic_of(call);
    const uint32_t axis = intrinsic_has(id, TRAIT_PURE) && LLVMGetNumArgOperands(call) == 1
                              ? intrinsic_constant(job, call, 0, 3)
                              : 0;
    switch (id) {
    case INTRINSIC_GLOBAL_ID:
        return global_id(job, axis);
    case INTRINSIC_GLOBAL_SIZE:
        return launch_extent(job, offsetof(hd_ptx_launch, range), axis, 1);
    case INTRINSIC_LOCAL_ID:
        return local_id(job, axis);
    case INTRINSIC_LOCAL_SIZE:
        return local_size(job, axis);
    case INTRINSIC_GROUP_ID:
        return group_id(job, axis);
    case INTRINSIC_GROUP_COUNT:
        return launch_extent(job, offsetof(hd_ptx_launch, groups), axis, 1);
    case INTRINSIC_DYNAMIC_SIZE:
        return launch_field(job, job->i32, offsetof(hd_ptx_launch, dynamic_shared_bytes));
    case INTRINSIC_WARP_SIZE:
        return ir_int(job->i32, WARP_LANES);
    case INTRINSIC_LANE_ID:
        return LLVMBuildURem(job->builder, linear_id(job), ir_int(job->i32, WARP_LANES), "");
    case INTRINSIC_WARP_ID: /* %warpid is the hardware's slot, and may change */
        return LLVMBuildUDiv(job->builder, linear_id(job), ir_int(job->i32, WARP_LANES), "");
    case INTRINSIC_FAULT_RECORD:
        return launch_field(job, job->pointer, offsetof(hd_ptx_launch, fault));
    case INTRINSIC_LAUNCH_SERIAL:
        return launch_field(job, job->i64, offsetof(hd_ptx_launch, serial));
    default:
        return NULL;
    }
}

void ptx_lower_positions(compile_job *job) {
    const value_list body = ir_instructions(job, job->thread);
    for (uint32_t i = 0; i < body.count; i++) {
        ir_build_before(job, body.items[i]);
        LLVMValueRef lowered = lower_position(job, body.items[i]);
        if (lowered)
            ir_replace(body.items[i],
                       LLVMBuildZExtOrBitCast(job->builder, lowered, LLVMTypeOf(body.items[i]), ""));
    }
}
